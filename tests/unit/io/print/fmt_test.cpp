// Each test runs with fmt and with std::format, where those are there. An expected number is what
// Python's `format` gives, and an expected layout is NumPy's.
//
// fmt's own headers come after ours here, and before it in emulated_fmt_test.cpp.
#include <complex>
#include <cstdint>
#include <limits>
#include <locale>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/fmt.hpp>

#if defined(FMT_VERSION)
#include <fmt/ostream.h>
#include <fmt/ranges.h>
#include <fmt/std.h>
#endif

namespace nd = ndfuse;

// Macros, because a format is checked at compile time only where it is a literal.
#if defined(FMT_VERSION)
#define CHECK_FMT(expected, ...) CHECK(fmt::format(__VA_ARGS__) == (expected))
#else
#define CHECK_FMT(...)
#endif
#if defined(__cpp_lib_format)
#define CHECK_STD_FORMAT(expected, ...) CHECK(std::format(__VA_ARGS__) == (expected))
#else
#define CHECK_STD_FORMAT(...)
#endif
#define CHECK_FORMAT(...) \
  CHECK_FMT(__VA_ARGS__); \
  CHECK_STD_FORMAT(__VA_ARGS__)

namespace {

template <class... Arguments>
void check_format_refused(std::string_view format, const Arguments&... arguments) {
  CAPTURE(format);
#if defined(FMT_VERSION)
  CHECK_THROWS_AS(fmt::format(fmt::runtime(format), arguments...), fmt::format_error);
#endif
#if defined(__cpp_lib_format)
  CHECK_THROWS_AS(std::vformat(format, std::make_format_args(arguments...)), std::format_error);
#endif
}

struct CommaForPoint : std::numpunct<char> {
 protected:
  char do_decimal_point() const override { return ','; }
};

struct StreamedOnly {
  int number;

  friend std::ostream& operator<<(std::ostream& stream, const StreamedOnly& value) {
    return stream << '#' << value.number;
  }
};

struct Kelvin {
  double degrees;
};

}  // namespace

#if defined(FMT_VERSION)
template <>
struct fmt::formatter<Kelvin> : fmt::formatter<double> {
  auto format(Kelvin value, fmt::format_context& context) const {
    return fmt::format_to(fmt::formatter<double>::format(value.degrees, context), "K");
  }
};
#endif

TEST_CASE("with no format, an array reads as it prints") {
  const nd::NDArray<float> a = {{0, 1}, {2, 30}};
  CHECK_FORMAT("a = [[ 0.  2.]\n [ 1. 30.]]!", "a = {}!", a.transpose());
  CHECK_FORMAT("[0.       0.333333]", "{:}", a.slice(0) / 3);
  CHECK_FORMAT("[ 2. 30.] float32 (2, 2)", "{} {} {}", nd::DArray(a).slice(1), nd::dtype_of<float>,
               a.shape());
}

TEST_CASE("a number's format applies to each element, and the columns line up") {
  const nd::NDArray<float> a = {{0, -1}, {2.5, 300}};
  CHECK_FORMAT("[0.00 0.33]", "{:.2f}", -a.slice(0) / 3 + 0);
  CHECK_FORMAT("[[  0.0  -1.0]\n [  2.5 300.0]]", "{:.1f}", a);
  CHECK_FORMAT("[-1.0e+00 +3.0e+02]", "{:+.1e}", a.transpose().slice(1));
  CHECK_FORMAT("[0000.0 -001.0]", "{:06.1f}", a.slice(0));
  CHECK_FORMAT("[2.5  300 ]", "{:<4}", a.slice(1));
  CHECK_FORMAT("[··0 ·-1]", "{:·>3g}", a.slice(0));
  CHECK_FORMAT("[0.. -1.]", "{:.<3}", a.slice(0));
  CHECK_FORMAT("2.500 []", "{:.3f} {:.3f}", a.slice(1, 0), a.slice(nd::range(0, 0)));
  const nd::NDArray<float> special = {std::numeric_limits<float>::infinity(), -0.0F};
  CHECK_FORMAT("[ INF -0.0]", "{:.1F}", special);
}

TEST_CASE("formatted arrays wrap and are summarised as printed ones are") {
  const nd::NDArray<float> a = nd::arange<float>(1001);
  CHECK_FORMAT("[   0.0    1.0    2.0 ...  998.0  999.0 1000.0]", "{:.1f}", a);
  const std::string pad(29, ' ');
  CHECK_FORMAT('[' + pad + "0 " + pad + "1\n " + pad + "2]", "{:30}", a.slice(nd::range(0, 3)));
}

TEST_CASE("a width and a precision may be arguments") {
  const nd::NDArray<float> a = {1, 2.5};
  CHECK_FORMAT("[ 1.00  2.50] next", "{:{}.{}f} {}", a, 5, std::size_t{2}, "next");
  CHECK_FORMAT("[001.0 002.5]", "{2:0{0}.{1}f}", 5, 1, a);
  CHECK_FORMAT("[1 2]", "{:0{}.{}f}", a, 0, 0);
  CHECK_FMT("[1.000 2.500]", "{0:.{digits}f}", a, fmt::arg("digits", 3));
  check_format_refused("{:{}}", a, -1);
  check_format_refused("{:{}}", a, 2.0);
  check_format_refused("{:.{}f}", a);
}

TEST_CASE("each kind of element takes its own formats") {
  const nd::NDArray<std::int8_t> bytes = {65, -1};
  CHECK_FORMAT("[ 65  -1] [0x41 -0x1]", "{:3} {:#x}", bytes, nd::DArray(bytes));
  const nd::NDArray<std::uint64_t> large = {std::numeric_limits<std::uint64_t>::max()};
  CHECK_FORMAT("[18446744073709551615]", "{:d}", nd::DArray(large));

  const nd::NDArray<bool> mask = {true, false};
  CHECK_FORMAT("[ True False] [1 0] [  True  False]", "{0} {0:d} {0:>6}", nd::DArray(mask));

  const nd::NDArray<nd::float16> halves = {0.1F, 2};
  CHECK_FORMAT("[0.099976 2.000000] [ 0.1    2]", "{0:f} {0:4}", nd::DArray(halves));
  CHECK_FORMAT("0.1 0.1001", "{} {:.4f}", halves(0), nd::bfloat16(0.1F));

  const nd::NDArray<std::complex<float>> z = {std::complex(1.F, -2.F), std::complex(0.F, 10.F)};
  CHECK_FORMAT("[1.0 -2.0j 0.0+10.0j] (0+10j)", "{:.1f} {:g}", nd::DArray(z),
               nd::DArray(z).slice(1));
  CHECK_FORMAT("[  1 -2j   0+10j]", "{:7g}", nd::DArray(z));
}

TEST_CASE("vectors, matrices, structs and shapes are formatted") {
  const nd::Vec<float, 2> vector{1, 2};
  CHECK_FORMAT("[1. 2.] [1.0 2.0]", "{0} {0:.1f}", vector);
  CHECK_FORMAT("[[1 2]]", "{:g}", nd::wrap(&vector, {1}));
  CHECK_FORMAT("[[1.0 0.0]\n [0.0 1.0]]", "{:.1f}", nd::Mat<float, 2, 2>::identity());
  CHECK_FORMAT("(02, 30) ()   int8", "{:02} {} {:>6}", nd::Dim{2, 30}, nd::DDim{}, nd::DType::int8);

  const StreamedOnly streamed[] = {{1}, {2}};
  CHECK_FORMAT("[#1 #2]", "{}", nd::wrap(streamed));
  check_format_refused("{:3}", nd::wrap(streamed));
  [[maybe_unused]] const Kelvin temperatures[] = {{4}, {273.14}};
  CHECK_FMT("[  4.0K 273.1K]", "{:.1f}", nd::wrap(temperatures));
}

TEST_CASE("only L uses the locale") {
  const std::locale comma(std::locale::classic(), new CommaForPoint);
  const nd::NDArray<float> a = {1.5};
  CHECK_FORMAT("[1.5] [1.5] [1,5]", comma, "{0} {0:.1f} {0:.1Lf}", a);
}

TEST_CASE("a format that does not suit the elements is the library's error") {
  const nd::NDArray<float> a = {1, 2};
  for (const char* format : {"{:d}", "{:.f}", "{:++f}", "{:.2ff}", "{:.2f", "{:{", "{::.2f}"}) {
    check_format_refused(format, a);
    check_format_refused(format, nd::DArray(a));
  }
  check_format_refused("{:.2f}", a.shape());
}

TEST_CASE("arrays are formatted within the libraries' own ranges") {
  const std::vector<nd::NDArray<float>> arrays = {nd::NDArray<float>{1, 2}, nd::NDArray<float>{3}};
  CHECK_FMT("[[1.0 2.0], [3.0]]", "{::.1f}", arrays);
  CHECK_FMT("1;2 [3.]", "{} {}", fmt::join(arrays[0], ";"), fmt::streamed(arrays[1]));
#if defined(__cpp_lib_format_ranges)
  CHECK_STD_FORMAT("[[1.0 2.0], [3.0]]", "{::.1f}", arrays);
#endif
}

#undef CHECK_FORMAT
#undef CHECK_STD_FORMAT
#undef CHECK_FMT
