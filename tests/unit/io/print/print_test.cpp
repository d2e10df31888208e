// Every expected text is what `str` gives for the same array in NumPy 2.5, whose precision is 8, or
// what printf gives for each element where the stream names a notation.
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <iomanip>
#include <limits>
#include <locale>
#include <sstream>
#include <string>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class E>
std::string text(const E& expression, int precision = 8) {
  std::ostringstream stream;
  stream << std::setprecision(precision) << expression;
  return stream.str();
}

template <class T = double>
std::string row(std::initializer_list<T> values, int precision = 8) {
  return text(nd::wrap(values.begin(), {values.size()}), precision);
}

template <class T>
std::string scalar(T value, int precision = 17) {
  return text(nd::wrap(&value, nd::DDim{}), precision);
}

struct DecimalComma : std::numpunct<char> {
 protected:
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

TEST_CASE("floats line up on the point, with the fewest digits up to eight") {
  CHECK(row({1.0, 2.5, -30.125}) == "[  1.      2.5   -30.125]");
  CHECK(row({1.0 / 3, 2.0 / 3}) == "[0.33333333 0.66666667]");
  CHECK(row({0.1F, 1.0F / 3}) == "[0.1        0.33333334]");
  CHECK(row({0.0, -0.0}) == "[ 0. -0.]");
  CHECK(row({0.999999999, 2.0}) == "[1. 2.]");
}

TEST_CASE("large, small and widely spread floats print in scientific notation") {
  CHECK(row({1.0, 1000.0}) == "[   1. 1000.]");
  CHECK(row({1.0, 1001.0}) == "[1.000e+00 1.001e+03]");
  CHECK(row({1e-4}) == "[0.0001]");
  CHECK(row({9e-5}) == "[9.e-05]");
  CHECK(row({99999999.0}) == "[99999999.]");
  CHECK(row({1e8}) == "[1.e+08]");
  CHECK(row({999999.0F}) == "[999999.]");
  CHECK(row({1e6F}) == "[1.e+06]");
  CHECK(row({1e-100, -1.5}) == "[ 1.0e-100 -1.5e+000]");
  CHECK(row({1e-5F, 1.0F / 3}) == "[9.9999997e-06 3.3333334e-01]");
  CHECK(row({5e-324, 1.7976931348623157e308}) == "[4.94065646e-324 1.79769313e+308]");
}

TEST_CASE("nan and inf are aligned, and do not choose the notation") {
  CHECK(row({not_a_number, 1.5, -infinity}) == "[ nan  1.5 -inf]");
  CHECK(row({-not_a_number, infinity}) == "[nan inf]");
  CHECK(row({not_a_number, 1e10}) == "[   nan 1.e+10]");
}

TEST_CASE("bools print as words, and integers of every width as numbers") {
  CHECK(row({true, false}) == "[ True False]");
  CHECK(row({true, true}) == "[ True  True]");
  CHECK(row<std::int8_t>({-128, 65}) == "[-128   65]");
  CHECK(row<std::uint64_t>({18446744073709551615U, 0}) ==
        "[18446744073709551615                    0]");
}

TEST_CASE("rank 0 prints as a Python number") {
  CHECK(scalar(2.5) == "2.5");
  CHECK(scalar(1.0) == "1.0");
  CHECK(scalar(-0.0) == "-0.0");
  CHECK(scalar(1.0 / 3) == "0.3333333333333333");
  CHECK(scalar(1e15) == "1000000000000000.0");
  CHECK(scalar(1e16) == "1e+16");
  CHECK(scalar(1e-4) == "0.0001");
  CHECK(scalar(1.5e-5) == "1.5e-05");
  CHECK(scalar(-infinity) == "-inf");
  CHECK(scalar(0.1F) == "0.1");
  CHECK(scalar(1e6F) == "1e+06");
  CHECK(scalar(true) == "True");
  CHECK(scalar(std::int8_t{65}) == "65");
}

TEST_CASE("an empty array of any shape prints as []") {
  CHECK(text(nd::zeros<double>({0, 3})) == "[]");
  CHECK(text(nd::zeros<double>({3, 0})) == "[]");
  CHECK(text(nd::NDArray<double>{}) == "[]");
}

TEST_CASE("axes nest, with blank lines between blocks") {
  CHECK(text(nd::arange<int>(12).reshape({2, 2, 3})) ==
        "[[[ 0  1  2]\n  [ 3  4  5]]\n\n [[ 6  7  8]\n  [ 9 10 11]]]");
  CHECK(text(nd::arange<int>(6).reshape({2, 3}).transpose()) == "[[0 3]\n [1 4]\n [2 5]]");
}

TEST_CASE("rows wrap at 75 columns") {
  CHECK(text(nd::arange<int>(30)) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n"
        " 24 25 26 27 28 29]");
  CHECK(text(nd::arange<int>(100, 120).reshape({1, 1, 20})) ==
        "[[[100 101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116\n"
        "   117 118 119]]]");
}

TEST_CASE("past 1000 elements, long axes show three items at each end") {
  CHECK(text(nd::arange<int>(1000)).find("...") == std::string::npos);
  CHECK(text(nd::arange<int>(1001)) == "[   0    1    2 ...  998  999 1000]");
  CHECK(text(nd::arange<int>(1002).reshape({2, 501}).slice(nd::all,
                                                           nd::range(nd::none, nd::none, -1))) ==
        "[[ 500  499  498 ...    2    1    0]\n [1001 1000  999 ...  503  502  501]]");
  CHECK(text(nd::arange<int>(2000).reshape({40, 50})) ==
        "[[   0    1    2 ...   47   48   49]\n"
        " [  50   51   52 ...   97   98   99]\n"
        " [ 100  101  102 ...  147  148  149]\n"
        " ...\n"
        " [1850 1851 1852 ... 1897 1898 1899]\n"
        " [1900 1901 1902 ... 1947 1948 1949]\n"
        " [1950 1951 1952 ... 1997 1998 1999]]");
}

TEST_CASE("elements that are not shown are not read") {
  const auto values = nd::ones<double>({2000});
  values(1000) = 1e300;
  CHECK(text(values) == "[1. 1. 1. ... 1. 1. 1.]");
  CHECK(text(values.slice(0).broadcast_to({std::int64_t{1} << 50})) == "[1. 1. 1. ... 1. 1. 1.]");
}

TEST_CASE("an expression prints its result") {
  const auto values = nd::arange<double>(3);
  CHECK(text(values + 0.5) == "[0.5 1.5 2.5]");
}

TEST_CASE("setprecision acts as NumPy's precision option") {
  CHECK(row({1.0 / 3, 2.5, 10.0}, 3) == "[ 0.333  2.5   10.   ]");
  CHECK(row({1e-7 / 3, 2.5}, 3) == "[3.333e-08 2.500e+00]");
  CHECK(row({0.75, 2.5, 10.0}, 0) == "[ 1.  2. 10.]");
  CHECK(row({1.0 / 3, 0.1}, 1000) == "[0.3333333333333333 0.1               ]");
  // NumPy ignores the option at rank 0, but a C++ stream's precision applies to lone numbers.
  CHECK(scalar(1.0 / 3, 3) == "0.333");
}

TEST_CASE("a stream's precision of 6 and its notation are obeyed") {
  const auto printed = [](const auto& array, auto... manipulators) {
    std::ostringstream stream;
    (stream << ... << manipulators) << array;
    return stream.str();
  };
  const nd::NDArray<double> x = {1.0 / 3, -20, infinity};
  CHECK(printed(x, std::setprecision(6)) == "[  0.333333 -20.              inf]");
  CHECK(printed(x.slice(0), std::setprecision(6)) == "0.333333");
  CHECK(printed(x, std::fixed) == "[  0.333333 -20.000000        inf]");
  CHECK(printed(x, std::fixed, std::setprecision(0)) == "[  0 -20 inf]");
  CHECK(printed(x, std::scientific, std::setprecision(2)) == "[ 3.33e-01 -2.00e+01       inf]");
  CHECK(printed(x.slice(0), std::fixed, std::setprecision(40)) ==
        "0.3333333333333333148296162562473909929395");
  CHECK(printed(nd::asarray(-1e308), std::fixed).size() == 317);
  CHECK(printed(nd::asarray(nd::float16(0.1)), std::fixed) == "0.099976");
  CHECK(printed(nd::asarray(std::complex(0.0, -2.0)), std::fixed, std::setprecision(1)) ==
        "(0.0-2.0j)");
}

TEST_CASE("printing ignores the stream's locale and other flags, and leaves them as they were") {
  std::ostringstream stream;
  stream.imbue(std::locale(std::locale::classic(), new DecimalComma));
  stream << std::hex << std::showpos << std::setfill('*');
  const std::ios::fmtflags flags = stream.flags();
  stream << nd::full<double>({1}, 1234.5) << nd::full<int>({1}, 1234) << 1234.5;
  CHECK(stream.str() == "[1234.5][1234]+1.234,5");
  CHECK(stream.flags() == flags);
  CHECK(stream.precision() == 6);
  CHECK(stream.fill() == '*');
}

TEST_CASE("float16 prints the fewest digits that identify it") {
  CHECK(row<nd::float16>({0.1, 2.5, 3.14159}) == "[0.1  2.5  3.14]");
  CHECK(row<nd::float16>({1000, 65504}) == "[1.00e+03 6.55e+04]");
  CHECK(text(nd::asarray(nd::float16(0.1))) == "0.1");
}

TEST_CASE("complex numbers print with both parts lined up") {
  using Complex = std::complex<double>;
  CHECK(row<Complex>({{1, 2}, {-10.5, -0.25}, {0, 30}}) ==
        "[  1.  +2.j   -10.5 -0.25j   0. +30.j  ]");
  CHECK(row<Complex>({{1e10, infinity}, {1, 1}}) == "[1.e+10+infj 1.e+00 +1.j]");
  CHECK(text(nd::asarray(Complex(1, -2.5))) == "(1-2.5j)");
  CHECK(text(nd::asarray(Complex(0, 2))) == "2j");
}
