#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>

#include <ndfuse/csv.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"

namespace nd = ndfuse;
using nd::test::bytes_in;

namespace {

template <class X>
std::string text_of(const X& x, const nd::SaveCsvOptions& options = {}) {
  std::ostringstream stream;
  nd::save_csv(stream, x, options);
  return stream.str();
}

}  // namespace

TEST_CASE("save_csv writes the fewest digits") {
  const nd::NDArray<float> x = {{0.1f, -2}, {1e30f, -0.0f}, {-NAN, INFINITY}};
  CHECK(text_of(x) == "0.1,-2\n1e+30,-0\nnan,inf\n");
  CHECK(text_of(x.transpose().slice(nd::all, nd::range(0, 2))) == "0.1,1e+30\n-2,-0\n");
  CHECK(text_of(x.slice(0)) == "0.1\n-2\n");
  CHECK(text_of(x.slice(0, 0)) == "0.1\n");
  CHECK(text_of(x.slice(nd::range(0, 0)), {.names = {"a", "b"}}) == "a,b\n");
  CHECK(text_of(x.slice(nd::range(0, 1)), {.decimal = ','}) == "0,1;-2\n");
  CHECK(text_of(x.slice(nd::range(0, 1)), {.separator = ',', .decimal = ','}) ==
        "\"0,1\",\"-2\"\n");
  CHECK(text_of(nd::NDArray<std::int8_t>{{-7, 65}}, {.separator = '\t'}) == "-7\t65\n");
  CHECK(text_of(nd::DArray(nd::NDArray<bool>{{true, false}})) == "1,0\n");
  CHECK(text_of(nd::DArray({1}, std::complex<double>(1, -2.5))) == "(1-2.5j)\n");
}

TEMPLATE_TEST_CASE("saved CSV numbers read back bit for bit", "", nd::float16, nd::bfloat16, float,
                   double, std::complex<float>, std::int64_t) {
  // Every 16-bit value, and as many random ones of a wider type.
  const auto x = nd::empty<TestType>({1 << 12, 16});
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (nd::index_t index = 0; index < x.size(); ++index) {
    const std::uint64_t bits = sizeof(TestType) == 2 ? static_cast<std::uint64_t>(index) : random();
    TestType& value = x.data()[index];
    std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
    value = value == value ? value : TestType{};  // NOLINT(misc-redundant-expression)
  }
  const auto loaded = nd::load_csv<TestType>(bytes_in(text_of(x)));
  REQUIRE(loaded.shape() == x.shape());
  CHECK(std::memcmp(static_cast<const void*>(loaded.data()), static_cast<const void*>(x.data()),
                    sizeof(TestType) << 16U) == 0);
}

TEST_CASE("saved column names never run as formulas, and read back as they were") {
  const std::pair<std::string, std::string> cases[] = {{"width", "width"},
                                                       {"PK\3\4", "\"PK\3\4\""},
                                                       {"margin1", "margin1"},
                                                       {"=1+1", "'=1+1"},
                                                       {"+x", "'+x"},
                                                       {"-x", "'-x"},
                                                       {"@SUM(A1)", "'@SUM(A1)"},
                                                       {"\t=1", "\"'\t=1\""},
                                                       {"007", "007"},
                                                       {"2019", "2019"},
                                                       {"-1.5", "-1.5"},
                                                       {"-1+2", "'-1+2"},
                                                       {"dec1", "dec1"},
                                                       {"'2019", "''2019"},
                                                       {"'-1", "''-1"},
                                                       {"'dec1", "''dec1"},
                                                       {"'x1", "'x1"},
                                                       {"'tis", "'tis"},
                                                       {"$5", "$5"},
                                                       {"SEPT2", "SEPT2"},
                                                       {"TRUE", "TRUE"},
                                                       {"'=x", "''=x"},
                                                       {"'quoted'", "'quoted'"},
                                                       {"a,b", "\"a,b\""},
                                                       {"5\" pipe", "\"5\"\" pipe\""},
                                                       {"two\nlines", "\"two\nlines\""},
                                                       {"#", "\"#\""},
                                                       {" x ", "\" x \""},
                                                       {"", "\"\""},
                                                       {"größe", "\xEF\xBB\xBFgröße"}};
  for (const auto& [name, field] : cases) {
    CAPTURE(name);
    const std::string text = text_of(nd::NDArray<float>{1}, {.names = {name}});
    CHECK(text == field + "\n1\n");
    CHECK(nd::load_csv_table(bytes_in(text), {.header = true}).names == std::vector{name});
  }
}

TEST_CASE("an apostrophe that marks a CSV name as text is not part of it") {
  const auto table = nd::load_csv_table(
      bytes_in("'2019,'dec1,'Jan-5,'$5,'TRUE,'=A1,'-1,''007,'abc1,'col1'\n0,1,2,3,4,5,6,7,8,9\n"));
  CHECK(table.names == std::vector<std::string>{"2019", "dec1", "Jan-5", "$5", "TRUE", "=A1", "-1",
                                                "'007", "'abc1", "'col1'"});
  const std::vector<std::string> empty = {"", ""};
  const std::string text = text_of(nd::NDArray<float>{{1, 2}}, {.names = empty});
  CHECK(nd::load_csv_table(bytes_in(text), {.header = true}).names == empty);
}

TEST_CASE("a refused save_csv leaves the old file") {
  const nd::test::ScratchFolder folder;
  const auto path = folder.file("old", u8"größe.csv");
  const auto x = nd::test::grid<float>();
  CHECK_ERROR(nd::save_csv(path, x.unsqueeze(0)), nd::ShapeError, "save_csv", "(1, 2, 3)");
  CHECK_ERROR(nd::save_csv(path, x, {.names = {"a"}}), nd::ShapeError, "save_csv", "1 names");
  CHECK_ERROR(nd::save_csv(path, x, {.separator = '1'}), nd::ValueError, "save_csv", "'1'");
  const nd::NDArray<std::int64_t> longest = {INT64_MIN};
  CHECK_ERROR(nd::save_csv(path, longest.broadcast_to({1, 4 << 20})), nd::ShapeError, "save_csv",
              "limit");
  CHECK(nd::test::contents(path) == "old");
  CHECK(folder.entry_count() == 1);
  nd::save_csv(path, x);
  CHECK(nd::test::is_grid(nd::load_csv(path)));
}
