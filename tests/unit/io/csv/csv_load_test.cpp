// CSV text that has one reading, and its values.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <locale>
#include <numeric>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/csv.hpp>
#include <ndfuse/io/csv/fields.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"

namespace nd = ndfuse;
using nd::test::bytes_in;

namespace {

template <class T = double>
using Rows = std::vector<std::vector<T>>;

template <class T = double>
Rows<T> rows(const std::string& text, const nd::LoadCsvOptions& options = {}) {
  const auto array = nd::load_csv<T>(bytes_in(text), options);
  Rows<T> result;
  for (nd::index_t row = 0; row < array.shape(0); ++row) {
    const T* const first = array.data() + row * array.shape(1);
    result.emplace_back(first, first + array.shape(1));
  }
  return result;
}

template <class T>
T number(const std::string& text) {
  return rows<T>(text).at(0).at(0);
}

Rows<> table() { return {{1.5, -2}, {3000, 4}}; }

}  // namespace

TEST_CASE("a CSV file loads the same however it was saved or typed") {
  for (const std::string text : {
           "1.5,-2\n3000,4\n",
           "1.5,-2\n3000,4",
           "1.5,-2\r\n3000,4\r\n",
           "1.5,-2\r3000,4\r",
           "1.5,-2\r\r\n3000,4\r\r\n",
           "\357\273\2771.5,-2\n3000,4\n",
           "\xEF\xBB\xBF\"1.5\",\"-2\"\n\"3000\",\"4\"",
           "\n\n1.5,-2\n \t \n3000,4\n\n\n",
           " 1.5 ,\t-2\t\n3000,   4  \n",
           "\" 1.5\" , \"-2 \"\n3000,4\n",
           "1.5,-2,\n3000,4,,\n",
           ",\n1.5,-2\n3000,4\n,\n,\n",
           "# made today, \"by hand\n1.5,-2 # first\n# 9,9\n3000,4#last\n",
           "+1.50,-2.\n3E+3,.4e1\n",
           "1.5,\u22122\n\u00A03000,4\u00A0\n",
       }) {
    CAPTURE(text);
    CHECK(rows(text) == table());
  }
}

TEST_CASE("load_csv takes other separators and marks") {
  CHECK(rows("1.5;-2\n3000;4", {.separator = ';'}) == table());
  CHECK(rows("1,5;-2\n3000;4", {.decimal = ','}) == table());
  CHECK(rows("\"1,5\",-2\n3000,4", {.separator = ',', .decimal = ','}) == table());
  CHECK(rows("1.5\t -2\n3000 \t4\t\n", {.separator = '\t'}) == table());
  CHECK(rows("  1.5 \t -2 \n\"3000\"\t4 # x", {.separator = ' '}) == table());
  CHECK(rows("1.5,-2\n\"3,000\",4", {.thousands = ','}) == table());
  CHECK(rows("1,5;-2\n3.000,0;4", {.decimal = ',', .thousands = '.'}) == table());
  CHECK(rows("1,5;-2\n3\xE2\x80\xAF"
             "000;4",
             {.decimal = ',', .thousands = ' '}) == table());
  CHECK(rows("\"-12,34,567\",\"1,234,567\"", {.thousands = ','}) == Rows<>{{-1234567, 1234567}});
  CHECK(rows("% x\n1.5,-2\n3000,4", {.comment = '%'}) == table());
}

TEST_CASE("load_csv takes part of a file") {
  const std::string text =
      "Report \"Q1\n\nid,note,x,y\n7,\"a, \"\"b\"\"\nc\",1.5,-2\n8,C#,3000,4\n";
  CHECK(rows(text, {.header = true, .skip_rows = 2, .columns = {2, 3}}) == table());
  CHECK(rows(text, {.header = true, .skip_rows = 2, .columns = {"x", -1}}) == table());
  CHECK(rows(text, {.skip_rows = 3, .columns = std::vector<std::size_t>{3, 0, 0}}) ==
        Rows<>{{-2, 7, 7}, {4, 8, 8}});
  CHECK(rows("1.5,-2\n3000,4\nTotal", {.max_rows = 2}) == table());
  CHECK(rows("1.5,-2,\n3000,4,late", {.columns = {0, 1}}) == table());

  const auto [names, values] =
      nd::load_csv_table(bytes_in(text), {.header = true, .skip_rows = 2, .columns = {3, 0}});
  CHECK(names == std::vector<std::string>{"y", "id"});
  CHECK(values(1, 1) == 8);
}

TEST_CASE("a CSV header may have the comment mark in it, or before it") {
  const auto names = [](const std::string& text, const nd::LoadCsvOptions& options) {
    return nd::load_csv_table(bytes_in(text), options).names;
  };
  using Names = std::vector<std::string>;
  CHECK(names("Q1 #,# of items\n1,2", {.header = true}) == Names{"Q1 #", "# of items"});
  CHECK(names("# a,b\n1,2", {.header = true, .comment = '\0'}) == Names{"a", "b"});
  CHECK(names("# a b\n1 2", {.separator = ' ', .header = true, .comment = '\0'}) ==
        Names{"a", "b"});
}

TEST_CASE("a CSV stream can be read a few rows at a time") {
  std::istringstream stream("1\r\n2\r\n3\r\n");
  CHECK(nd::load_csv(stream, {.max_rows = 2})(1, 0) == 2);
  CHECK(nd::load_csv(stream, {.max_rows = 2}).item() == 3);
  CHECK(nd::load_csv(stream, {.max_rows = 2}).size() == 0);
}

TEST_CASE("load_csv fills missing values as it is told") {
  CHECK(rows("1,,3\n#N/A,NA,\n,,\n\"\",null,9", {.missing = -1}) ==
        Rows<>{{1, -1, 3}, {-1, -1, -1}, {-1, -1, -1}, {-1, -1, 9}});
  CHECK(rows("-999.0,?\n2,3", {.missing = 0.5, .missing_words = {"?", "-999"}}) ==
        Rows<>{{0.5, 0.5}, {2, 3}});
  CHECK(rows("1,2,3\n4", {.missing = 0, .ragged = true}) == Rows<>{{1, 2, 3}, {4, 0, 0}});
  CHECK(rows("1\n2,3,4", {.columns = {0, 1}, .missing = 0, .ragged = true}) ==
        Rows<>{{1, 0}, {2, 3}});
  CHECK(rows<std::int64_t>("nan,1", {.missing = INT64_MAX}) == Rows<std::int64_t>{{INT64_MAX, 1}});
  CHECK(rows("\n1\n\n3\n\n\n", {.missing = 0}) == Rows<>{{1}, {0}, {3}});
  CHECK(std::isnan(rows("1,", {.missing = NAN}).at(0).at(1)));
  CHECK(rows("1\n2,3\n4,5,6\n7", {.missing = 0, .ragged = true}) ==
        Rows<>{{1, 0, 0}, {2, 3, 0}, {4, 5, 6}, {7, 0, 0}});
  CHECK(rows("1,2\n,\n3,4\n,\n,,,\n\"\",\"\"\n", {.missing = 0}) == Rows<>{{1, 2}, {0, 0}, {3, 4}});
  CHECK(rows("1;2\n#NV;#NV", {.missing = 0, .missing_words = {"#NV"}, .comment = '\0'}) ==
        Rows<>{{1, 2}, {0, 0}});
}

TEST_CASE("a CSV file always gives a matrix") {
  CHECK(nd::load_csv(bytes_in("1,2,3")).shape() == nd::make_dim(1, 3));
  CHECK(nd::load_csv(bytes_in("1\n2\n3")).shape() == nd::make_dim(3, 1));
  CHECK(nd::load_csv(bytes_in("a,b\n"), {.header = true}).shape() == nd::make_dim(0, 2));
  CHECK(nd::load_csv(bytes_in("1,2"), {.max_rows = 0}).shape() == nd::make_dim(0, 2));
  CHECK(nd::load_csv(bytes_in("1,2"), {.skip_rows = 5}).shape() == nd::make_dim(0, 0));
  CHECK(nd::load_csv(bytes_in("")).shape() == nd::make_dim(0, 0));
}

TEST_CASE("CSV integers are exact or refused") {
  CHECK(rows<std::uint8_t>("7,200") == Rows<std::uint8_t>{{7, 200}});
  CHECK(rows<int>("+3,3.0,-3.000000000000000000e+00,1500e-2,.5e1,-0.0,007,5.") ==
        Rows<int>{{3, 3, -3, 15, 5, 0, 7, 5}});
  CHECK(number<std::int64_t>("9007199254740993.0") == 9007199254740993);
  CHECK(number<std::int64_t>("-9.223372036854775808e18") == INT64_MIN);
  CHECK(number<std::uint64_t>("18446744073709551615") == UINT64_MAX);
  CHECK(rows<bool>("1,0,TRUE,false,1.0") == Rows<bool>{{true, false, true, false, true}});

  for (const std::string text : {"256", "-1", "1e3", "1e400"}) {
    CHECK_ERROR(number<std::uint8_t>(text), nd::TypeError, "load_csv", "line 1, column 1", "range");
  }
  for (const std::string text : {"0.5", "1.00000000000000000001", "1e-400", "15e-1", "inf"}) {
    CHECK_ERROR(number<int>(text), nd::TypeError, "load_csv", "not a whole number");
  }
  CHECK_ERROR(number<bool>("2"), nd::TypeError, "load_csv", "bool");
}

TEST_CASE("CSV floats are rounded once, and refused where they overflow") {
  // Just above a tie between two floats, and exactly on it as a double.
  CHECK(number<float>("1.00000005960464477539062500001") == std::nextafter(1.0f, 2.0f));
  CHECK(number<double>("5e-324") == std::numeric_limits<double>::denorm_min());
  CHECK(number<float>("1e-60") == 0);
  CHECK(number<float>("-Infinity") == -INFINITY);
  CHECK(number<nd::float16>("-inf") == -INFINITY);
  CHECK(std::isnan(number<double>("NaN")));
  CHECK_ERROR(number<float>("1e39"), nd::TypeError, "load_csv", "range of float32");
  CHECK_ERROR(number<nd::float16>("70000"), nd::TypeError, "load_csv", "range of float16");

  CHECK(rows("2.5D+02,1.0d-1,3.D0") == Rows<>{{250, 0.1, 3}});
  CHECK(rows("1.#INF00,-1.#INF,1.#INF00e+000") == Rows<>{{INFINITY, -INFINITY, INFINITY}});
  CHECK(std::isnan(number<double>("-1.#IND00\n2")));
  CHECK(std::isnan(number<float>("1.#QNAN0")));

  using Complex = std::complex<double>;
  CHECK(rows<Complex>(" (1.5e+00+2j),-3j,4,1e-1-1e+1j,(1+-2j)") ==
        Rows<Complex>{{{1.5, 2}, {0, -3}, {4, 0}, {0.1, -10}, {1, -2}}});
}

TEST_CASE("CSV records may lie across the reader's blocks") {
  const std::string record = "\"a\"\"\r\nb\" ,12.5 ,#N/A# c\r\n";
  for (std::size_t before = 0; before <= record.size() + 1; ++before) {
    CAPTURE(before);
    const std::string text =
        "x,1,#N/A" + std::string(65536 - 9 - before, ' ') + "\n" + record + "y,z,\n";
    CHECK_ERROR(rows(text, {.columns = {1}}), nd::IoError, "load_csv", "line 4, column 2");
    CHECK(rows(text, {.columns = {1}, .max_rows = 2}) == Rows<>{{1}, {12.5}});
  }
}

TEST_CASE("a CSV row may be wider than a batch of fields") {
  constexpr int batch = static_cast<int>(nd::detail::csv_batch_size);
  for (const auto& [width, separator] :
       {std::pair{batch, ' '}, {batch, ','}, {2 * batch + 1, ';'}}) {
    CAPTURE(width, separator);
    std::string line;
    for (int column = 0; column < width; ++column) {
      line += std::to_string(column) + separator;
    }
    line += '\n';
    const std::string text = line + line;
    std::istringstream stream(text);
    const auto array = nd::load_csv<int>(stream);
    REQUIRE(array.shape() == nd::make_dim(2, width));
    std::vector<int> expected(static_cast<std::size_t>(width));
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(std::equal(expected.begin(), expected.end(), array.data() + width));
    const nd::LoadCsvOptions options{
        .separator = separator, .header = true, .columns = {-1, 0, std::to_string(batch - 1)}};
    CHECK(rows<int>(text, options) == Rows<int>{{width - 1, 0, batch - 1}});
  }
}

TEST_CASE("CSV ignores a locale with a decimal comma") {
  struct Comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  const std::locale old = std::locale::global(std::locale(std::locale::classic(), new Comma));
  std::stringstream stream("1.5,2\n");
  const auto array = nd::load_csv(stream);
  std::ostringstream saved;
  nd::save_csv(saved, array);
  std::locale::global(old);
  CHECK(saved.str() == "1.5,2\n");
}
