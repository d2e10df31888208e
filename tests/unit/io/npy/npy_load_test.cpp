// Files are built byte by byte from the format's description, so no test here relies on save_npy.
#include <cmath>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;
using nd::test::npy;
using nd::test::npy_with_header;
using nd::test::ScratchFolder;

namespace {

template <class T>
nd::NDArray<T> load(const std::string& bytes) {
  const ScratchFolder folder;
  return nd::load_npy<T>(folder.file(bytes));
}

template <class T>
std::vector<T> values(const std::string& bytes) {
  const nd::NDArray<T> array = load<T>(bytes);
  return std::vector<T>(array.begin(), array.end());
}

template <class T>
std::string type_error(const std::string& bytes) {
  try {
    load<T>(bytes);
  } catch (const nd::TypeError& error) {
    CHECK_THAT(error.what(), ContainsSubstring("load_npy: '") && ContainsSubstring("a.npy'"));
    return error.what();
  }
  return "no error";
}

template <class T>
std::string npy_of(const std::string& descriptor, T value) {
  return npy(descriptor, "(1,)", {reinterpret_cast<const char*>(&value), sizeof value});
}

}  // namespace

TEST_CASE("load_npy reads either byte order") {
  CHECK(values<std::int16_t>(npy("<i2", "(2,)", "\1\2\xfe\xff")) ==
        std::vector<std::int16_t>{0x0201, -2});
  CHECK(values<std::int16_t>(npy(">i2", "(2,)", "\1\2\xff\xfe")) ==
        std::vector<std::int16_t>{0x0102, -2});
  CHECK(values<double>(npy("<f8", "(1,)", "\0\0\0\0\0\0\x04\x40"s)) == std::vector{2.5});
  CHECK(values<double>(npy(">f8", "(1,)", "\x40\x04\0\0\0\0\0\0"s)) == std::vector{2.5});
  CHECK(values<double>(npy(">f4", "(1,)", "\x40\x20\0\0"s)) == std::vector{2.5});
}

TEST_CASE("load_npy reads versions 2 and 3, whose length field has four bytes") {
  for (const char version : {'\2', '\3'}) {
    std::string bytes = npy("|u1", "(1,)", "\7");
    bytes[6] = version;
    bytes.insert(10, 2, '\0');
    CHECK(values<int>(bytes) == std::vector{7});
  }
}

TEST_CASE("load_npy accepts the ways in which other writers spell a header") {
  for (const char* header : {
           R"({"shape": (1, 2), "fortran_order": False, "descr": "|u1"})",
           "{u'descr': u'|u1', u'fortran_order': False, u'shape': (1, 2)}",
           "{'descr':'u1','fortran_order':False,'shape':(1,2,),}",
           "{'descr': '<u1', 'fortran_order': False, 'shape': (1L, 2L), }   \n",
           " {\n\t'descr' : '=u1' ,\r\n 'fortran_order' : True , 'shape' : ( 1 , 2 ) }",
       }) {
    CAPTURE(header);
    CHECK(load<int>(npy_with_header(header, "\5\6")).shape() == nd::make_ddim({1, 2}));
    CHECK(values<int>(npy_with_header(header, "\5\6")) == std::vector{5, 6});
  }
}

TEST_CASE("load_npy reads Fortran order as a column-major array") {
  const std::string bytes = npy("|u1", "(2, 3)", "\0\3\1\4\2\5"s, true);
  CHECK(load<int>(bytes).shape() == nd::make_ddim({2, 3}));
  CHECK(load<int>(bytes).strides() == nd::make_ddim({1, 2}));
  CHECK(values<int>(bytes) == std::vector{0, 1, 2, 3, 4, 5});
}

TEST_CASE("load_npy reads rank 0, rank 12 and empty arrays, and ignores trailing bytes") {
  CHECK(load<int>(npy("|u1", "()", "\7")).rank() == 0);
  CHECK(values<int>(npy("|u1", "()", "\7\7")) == std::vector{7});
  CHECK(load<int>(npy("|u1", "(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)", "\7")).rank() == 12);
  CHECK(load<int>(npy("<i4", "(0, 3)")).shape() == nd::make_ddim({0, 3}));
  CHECK(load<int>(npy("<i8", "(3, 0)", "", true)).shape() == nd::make_ddim({3, 0}));
}

TEST_CASE("load_npy checks a static rank") {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.file(npy("|u1", "(1, 2)", "\5\6"));
  CHECK(nd::load_npy<int, nd::Dim<2>>(path)(0, 1) == 6);
  CHECK_THROWS_AS((nd::load_npy<int, nd::Dim<1>>(path)), nd::ShapeError);
  CHECK_THROWS_WITH((nd::load_npy<int, nd::Dim<1>>(path)),
                    ContainsSubstring("a.npy' has shape (1, 2), but rank 1"));
}

TEST_CASE("load_npy reads any non-zero bool byte as true") {
  const std::string bytes = npy("|b1", "(4,)", "\0\1\2\xff"s);
  const nd::NDArray<bool> mask = load<bool>(bytes);
  CHECK(std::string_view(reinterpret_cast<const char*>(mask.data()), 4) == "\0\1\1\1"s);
  CHECK(values<int>(bytes) == std::vector{0, 1, 1, 1});
}

TEST_CASE("load_npy converts within a kind or upward") {
  CHECK(values<float>(npy(">f8", "(1,)", "\x3f\xb9\x99\x99\x99\x99\x99\x9a")) == std::vector{0.1F});
  CHECK(values<float>(npy(">f8", "(1,)", "\x7f\xf0\0\0\0\0\0\0"s)) ==
        std::vector{std::numeric_limits<float>::infinity()});
  CHECK(values<float>(npy("|i1", "(2,)", "\x80\x7f")) == std::vector{-128.0F, 127.0F});
  CHECK(values<std::int16_t>(npy(">i4", "(2,)", "\xff\xff\x80\0\0\0\x7f\xff"s)) ==
        std::vector<std::int16_t>{-32768, 32767});
}

TEST_CASE("load_npy swaps and converts across chunks") {
  std::string data;
  std::vector<int> expected;
  for (int index = 0; index < 300001; ++index) {
    expected.push_back(index % 30011);
    data += static_cast<char>(expected.back() / 256);
    data += static_cast<char>(expected.back() % 256);
  }
  const std::string bytes = npy(">i2", "(300001,)", data);
  CHECK((values<int>(bytes) == expected));
  const std::vector<std::int16_t> unconverted = values<std::int16_t>(bytes);
  CHECK((std::vector<int>(unconverted.begin(), unconverted.end()) == expected));
}

TEST_CASE("load_npy refuses an integer that does not fit") {
  CHECK_THAT(type_error<std::int16_t>(npy(">i4", "(1,)", "\0\0\x80\0"s)),
             ContainsSubstring("holds int32, and its value 32768 does not fit int16; "
                               "load it as std::int32_t and convert it with nd::cast"));
  CHECK_THAT(type_error<std::int16_t>(npy(">i4", "(1,)", "\xff\xff\x7f\xff")),
             ContainsSubstring("-32769 does not fit int16"));
  CHECK_THAT(type_error<std::uint64_t>(npy("|i1", "(1,)", "\xff")),
             ContainsSubstring("-1 does not fit uint64"));
  CHECK_THAT(type_error<std::int16_t>(npy(">u2", "(1,)", "\x80\0"s)),
             ContainsSubstring("32768 does not fit int16"));
}

TEST_CASE("load_npy refuses a finite value that would become infinite") {
  using Complex = std::complex<float>;
  CHECK_THAT(type_error<float>(npy_of("f8", 1e300)),
             ContainsSubstring("holds float64, and its value 1e+300 does not fit float32; "
                               "load it as double and convert it with nd::cast"));
  CHECK_THAT(type_error<nd::float16>(npy_of("f4", 70000.0F)), ContainsSubstring("70000 does not"));
  CHECK_THAT(type_error<nd::float16>(npy_of("i4", -70000)), ContainsSubstring("-70000 does not"));
  CHECK_THAT(type_error<nd::float16>(npy_of("u2", std::uint16_t{65520})),
             ContainsSubstring("65520 does not fit float16"));
  CHECK_THAT(type_error<nd::bfloat16>(npy_of("f4", std::numeric_limits<float>::max())),
             ContainsSubstring("does not fit bfloat16"));
  CHECK_THAT(type_error<Complex>(npy_of("f8", 1e300)), ContainsSubstring("not fit complex64"));
  CHECK_THAT(type_error<Complex>(npy_of("c16", std::complex<double>(HUGE_VAL, -1e300))),
             ContainsSubstring("-1e+300 does not fit complex64"));

  // Halfway between the largest float and 2^128, and the double below that.
  CHECK_THAT(type_error<float>(npy_of("f8", -0x1.ffffffp127)), ContainsSubstring("does not fit"));
  CHECK(load<float>(npy_of("f8", 0x1.fffffefffffffp127))(0) == std::numeric_limits<float>::max());
  CHECK(std::isinf(load<float>(npy_of("f8", -HUGE_VAL))(0)));
  CHECK(static_cast<float>(load<nd::float16>(npy_of("i4", 65519))(0)) == 65504);
  CHECK(std::isinf(static_cast<float>(load<nd::float16>(npy_of("f8", -HUGE_VAL))(0))));
  CHECK(std::isnan(load<float>(npy_of("f8", std::nan("")))(0)));
  CHECK(load<float>(npy_of("f8", 1e-300))(0) == 0);
}

TEST_CASE("load_npy takes the letters and names that numpy.dtype does") {
  using enum nd::DType;
  const std::pair<const char*, nd::DType> spellings[] = {
      {"?", bool_},     {"bool", bool_},        {"|b", int8},       {"|B", uint8},
      {"<h", int16},    {"H", uint16},          {"=i", int32},      {"<I", uint32},
      {"<q", int64},    {">Q", uint64},         {"<e", float16},    {"<f", float32},
      {"<d", float64},  {"<F", complex64},      {"D", complex128},  {"uint8", uint8},
      {"int64", int64}, {"float32", float32},   {"float", float64}, {"half", float16},
      {"short", int16}, {"complex", complex128}};
  for (const auto& spelling : spellings) {
    CAPTURE(spelling.first);
    const std::string bytes = npy(spelling.first, "(0,)");
    CHECK(nd::load_npy(nd::test::bytes_in(bytes)).dtype() == spelling.second);
  }
  CHECK(values<double>(npy(">f", "(1,)", "\x40\x20\0\0"s)) == std::vector{2.5});
  CHECK_THAT(type_error<float>(npy("<g", "(0,)")), ContainsSubstring("holds float128"));
  for (const char* const unknown : {"np", "int8 byte", "loat", " ", "<"}) {
    CHECK_THROWS_WITH(load<float>(npy(unknown, "(0,)")), ContainsSubstring("unknown type"));
  }
}

TEST_CASE("load_npy refuses to convert downward, even with no elements") {
  CHECK_THAT(type_error<int>(npy("<f8", "(0,)")),
             ContainsSubstring("holds float64, which does not convert to int32; "
                               "load it as double and convert it with nd::cast"));
  CHECK_THAT(type_error<bool>(npy("|u1", "(1,)", "\1")),
             ContainsSubstring("holds uint8, which does not convert to bool"));
}

TEST_CASE("load_npy names a numeric dtype that it lacks") {
  CHECK_THAT(type_error<float>(npy("<f16", "(0,)")), ContainsSubstring("holds float128"));
  CHECK_THAT(type_error<float>(npy("<c32", "(0,)")), ContainsSubstring("holds complex256"));
}
