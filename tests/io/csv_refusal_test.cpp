// CSV text that the options do not fit. The error says where, and which options would.
#include <string>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/csv.hpp>

#include "io/files.hpp"
#include "support/matchers.hpp"

namespace nd = ndfuse;
using namespace std::string_literals;

namespace {

nd::index_t load(const std::string& text, const nd::LoadCsvOptions& options = {}) {
  return nd::load_csv(nd::test::bytes_in(text), options).size();
}

}  // namespace

#define CHECK_REFUSED(call, ...) CHECK_ERROR(call, nd::IoError, "load_csv", __VA_ARGS__)

TEST_CASE("a CSV file in another layout gives the options that read it") {
  CHECK_REFUSED(load("1;2\n3;4"), "line 1, column 1", "{.separator = ';'}");
  CHECK_REFUSED(load("1\t2\n3\t4"), "{.separator = '\\t'}");
  CHECK_REFUSED(load("1.5 2\n3 4"), "{.separator = ' '}");
  CHECK_REFUSED(load("1,5;2,5\n3;4"), "line 1, column 2", "{.separator = ';', .decimal = ','}");
  CHECK_REFUSED(load("1;2\n3;4,5", {.separator = ';'}), "line 2, column 2", "{.decimal = ','}");
  CHECK_REFUSED(load("1;2.5", {.decimal = ','}), ".decimal = '.'");
  CHECK_REFUSED(load("x,y\n1,2"), "line 1, column 1", "'x'", "{.header = true}");
  CHECK_REFUSED(load("Results\n\n1,2\n3,4"), "'Results'", "{.skip_rows = 2}");
  CHECK_REFUSED(load("Results,\n,\nx,y\n1,2", {.header = true}), "{.skip_rows = 2}");
  CHECK_REFUSED(load("Results, 2024\nx,y,z\n1,2,3\n4,5,6"), "{.header = true, .skip_rows = 1}");
  CHECK_REFUSED(load("sep=;\nday;x;y\n1.1.2024;1,5;2\n2.1.2024;3;4"),
                "{.separator = ';', .decimal = ',', .header = true, .skip_rows = 1, "
                ".columns = {1, 2}}");
}

TEST_CASE("the options that an error gives would not misread the file") {
  CHECK_REFUSED(load("a;b\n1.234,5;2,5\n3.000,1;4,5"),
                "{.separator = ';', .decimal = ',', .header = true, .thousands = '.'}");
  CHECK_REFUSED(load("1.234,5;2,5\n3.000,1;4,5", {.columns = {0}}), ".thousands = '.'");
  CHECK_REFUSED(load("a,b\n\"1,234\",5\n\"12,500\",600"), ".decimal = ','",
                "{.header = true, .thousands = ','}");
  CHECK_REFUSED(load("x\n1,5\n2,5"), "{.skip_rows = 1}", ".decimal = ',', .header = true}");
  CHECK_REFUSED(load("1,5\n2\n3,25"), ".ragged", ".decimal = ','");
  CHECK_REFUSED(load("name,v\nAl,NA\nBo,\nCy,6"), "{.header = true, .columns = {1}}");
  CHECK_REFUSED(load("country,2019\nFR,1.5"), "{.columns = {1}}", ".header = true");
  CHECK_REFUSED(load("a,b\n\"1\",1.5,2.5", {.header = true}), "row names");
  CHECK_REFUSED(load("x\nTitle\n1.5;2", {.skip_rows = 1}), "{.separator = ';', .skip_rows = 2}");

  std::string names = "x";
  std::string row = "0,25";
  for (int column = 1; column < 20000; ++column) {
    names += ";name";
    row += ";0,25";
  }
  const std::string wide = names + '\n' + row + '\n' + row + '\n';
  CHECK_REFUSED(load(wide), "{.separator = ';', .decimal = ',', .header = true}");
  CHECK_REFUSED(load(wide, {.skip_rows = 1, .columns = {0}}), "decimal marks");
}

TEST_CASE("a CSV field that is no number is named") {
  CHECK_REFUSED(load("x,y\n1,2\n3,oops", {.header = true}), "line 3, column 2 ('y')", "'oops'",
                ".missing_words", ".max_rows = 1");
  CHECK_REFUSED(load("1,2\n,4"), "line 2, column 1", "empty", ".missing");
  CHECK_REFUSED(load("1,2\n#N/A,4"), "line 2, column 1", ".missing");
  CHECK_REFUSED(load("1,2\n#DIV/0!,4", {.missing = 0}), "line 2, column 1", ".missing_words");
  CHECK_REFUSED(load("\"1,234\",2"), ".thousands = ',' or .decimal = ','");
  for (const std::string text :
       {"1-2", "1e", "0x10", "1.2.3", "5%", "$5", "--1", "+-1", "1 2x", "\"1\"2"}) {
    CAPTURE(text);
    CHECK_REFUSED(load("1\n" + text), "line 2, column 1", "is not a number");
  }
  for (const std::string text :
       {"1.5", "12.34", "1234.567", "0.123", ".123", "1.2.345", "1..234"}) {
    CAPTURE(text);
    CHECK_REFUSED(load(text, {.decimal = ',', .thousands = '.'}), "is not a number");
  }
}

TEST_CASE("a ragged CSV row is refused") {
  CHECK_REFUSED(load("1,2,3\n4,5\n"), "line 2, column 3", "2 values", "line 1 has 3", ".ragged");
  CHECK_REFUSED(load("1,2\n3,4,5\n6,7,8"), "line 2, column 3", ".ragged");
  CHECK_REFUSED(load("1,2\n3,4,5", {.columns = {0}}), "line 2, column 3", ".ragged");
  CHECK_REFUSED(load("1,2,\n3,4,5", {.columns = {-1}}), "line 2, column 3");
  CHECK_REFUSED(load("1,2\n3,4,5", {.missing = 0, .ragged = true}), "line 2", ".columns");
  CHECK_REFUSED(load("1,2\n3", {.ragged = true}), "line 2, column 2", ".missing");
}

TEST_CASE("CSV text with two readings is not given either") {
  CHECK_REFUSED(load("1,5;2,5\n3,5;4,5", {.columns = {0}}), "decimal marks", ".separator = ';'");
  CHECK(load("1,5;2,5\n3,5;4,5", {.separator = ',', .columns = {0}}) == 2);
  CHECK(load("7,200\n8,100", {.columns = {0}}) == 2);
  CHECK(load("1, Room 101,5\n2, Room 102,6", {.columns = {0}}) == 2);

  CHECK_REFUSED(load("1,2\n,\n3,4"), "line 2", "only separators", ".missing");

  CHECK_REFUSED(load("# x,y\n1,2\n3,4", {.header = true}), "line 2", ".comment = '\\0'");
  CHECK(load("# x,y\n1,2\n3,4", {.header = true, .comment = '\0'}) == 4);
  CHECK(load("# note\nx,y\n3,4", {.header = true}) == 2);

  CHECK_REFUSED(load("red,1\n#fff,2", {.columns = {1}}), "line 2", "a comment or a row");
  CHECK_REFUSED(load("#fff,2\nred,1", {.columns = {1}}), "line 1", "a comment or a row");
  CHECK_REFUSED(load("1;2\n#WERT!;3", {.separator = ';'}), "line 2", "a comment or a row");
  CHECK_REFUSED(load("#NV\n1"), "line 1", "a comment or a row");
  CHECK_REFUSED(load("1,2\n3,1.#INF"), "'1.#INF' is not a number");
  CHECK(load("#####\n#X,Y\n1,2\n#-3,4\n#note, 5") == 2);
  CHECK(load("red,1\n#fff,2", {.columns = {1}, .comment = '\0'}) == 2);
  CHECK(load("red,1\n#fff,2", {.columns = {1}, .comment = '#'}) == 1);

  CHECK_REFUSED(load("1,\"a\n2,b\n3,\"c\n", {.columns = {0}}), "line 3, column 2", "quote");
  CHECK_REFUSED(load("1,2\n3,\"4\n5,6\n"), "line 2, column 2", "never closed");
}

TEST_CASE("what is not CSV text is named") {
  CHECK_REFUSED(load("\xFF\xFE"
                     "1\0,\0"
                     "2\0"s),
                "UTF-16");
  CHECK_REFUSED(load("PK\3\4...."), "export it as CSV");
  CHECK_REFUSED(load("\x1F\x8B...."), "gzip");
  CHECK_REFUSED(load(nd::test::npy("<f4", "(0,)")), "load_npy");
  CHECK_REFUSED(nd::load_csv("no such file.csv"), "'no such file.csv' cannot be read");
  CHECK_REFUSED(load("1\n" + std::string((64 << 20) + 2, '1')), "line 2", "limit of 67108864");
}

TEST_CASE("CSV options are checked") {
  CHECK_ERROR(load("1", {.separator = '.'}), nd::ValueError, "load_csv", "separator", "'.'");
  CHECK_ERROR(load("1", {.decimal = 'e'}), nd::ValueError, "load_csv", "decimal");
  CHECK_ERROR(load("1", {.thousands = '.'}), nd::ValueError, "load_csv", "thousands");
  CHECK_ERROR(load("1", {.separator = ';', .comment = ';'}), nd::ValueError, "load_csv", "';'");
  CHECK_ERROR(load("1", {.skip_rows = -1}), nd::ValueError, "load_csv", "skip_rows");
  CHECK_ERROR(load("1", {.missing_words = {"?"}}), nd::ValueError, "load_csv", ".missing");
  CHECK_ERROR(load("1", {.columns = {"x"}}), nd::ValueError, "load_csv", ".header");
  CHECK_ERROR(nd::load_csv<int>(nd::test::bytes_in("1"), {.missing = 0.5}), nd::ValueError,
              "load_csv", "0.5", "int32");
  CHECK_REFUSED(load("1,2", {.columns = {2}}), ".columns has 2", "2 values");
  CHECK_REFUSED(load("1,2", {.columns = {-3}}), ".columns has -3");
  CHECK_REFUSED(load("x,y\n1,2", {.header = true, .columns = {"z"}}), "0 columns are named 'z'");
  CHECK_REFUSED(load("x,x\n1,2", {.header = true, .columns = {"x"}}), "2 columns are named 'x'");
}
