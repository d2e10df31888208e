// CSV text with no reading or with two. The error says where and why, and its advice loses nothing.
#include <string>
#include <utility>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <ndfuse/csv.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;

namespace {

nd::index_t load(const std::string& text, const nd::LoadCsvOptions& options = {}) {
  return nd::load_csv(nd::test::bytes_in(text), options).size();
}

// The message of the IoError.
std::string refusal(const std::string& text) {
  try {
    load(text);
  } catch (const nd::IoError& error) {
    return error.what();
  }
  FAIL("it loaded");
  return "";
}

}  // namespace

#define CHECK_REFUSED(call, ...) CHECK_ERROR(call, nd::IoError, "load_csv", __VA_ARGS__)

TEST_CASE("the CSV options that are given win over what the file suggests") {
  CHECK_REFUSED(load("1;2\n3;4", {.separator = ','}), "line 1, column 1", "'1;2'");
  CHECK_REFUSED(load("1;2.5", {.decimal = ','}), "line 1, column 2", ".decimal = '.'");
  CHECK_REFUSED(load("1;2,5", {.decimal = '.'}), "line 1, column 2", ".decimal = ','");
  CHECK_REFUSED(load("1,5,2,5", {.decimal = ','}), "'1,5,2,5'");
  CHECK_REFUSED(load("x,y\n1,2", {.header = false}), "line 1, column 1", "'x'");
  CHECK_REFUSED(load("Results\n\nx,y\n1,2", {.skip_rows = 0}), "line 3, column 1");
  CHECK_REFUSED(load("1.234,5;2", {.thousands = '\0'}), ".thousands = '.'");
}

TEST_CASE("a slip in a CSV row never makes it a header or a title") {
  const std::pair<std::string, std::string> cases[] = {
      {"1,2\n3,4o", "line 2, column 2"},        {"1,2o\n3,4", "line 1, column 2"},
      {"1,5;2o\n3,5;4", "line 1, column 2"},    {"1 2\n3 4o", "line 2, column 2"},
      {"x,y\n1,2o", "line 2, column 2"},        {"x,y\n1o,2o\n3,4", "line 2, column 1"},
      {"x,y\n1,2o\n\n3,4", "line 2, column 2"}, {"x,y\nabout 1,2\n3,4", "line 2, column 1"},
      {"1.#IO\n2", "line 1, column 1"}};
  for (const auto& [text, position] : cases) {
    CAPTURE(text);
    const std::string message = refusal(text);
    CHECK_THAT(message, ContainsSubstring(position));
    for (const char* const option : {".skip_rows", ".max_rows", ".columns", ".missing"}) {
      CHECK_THAT(message, !ContainsSubstring(option));
    }
  }
  CHECK_THAT(refusal("1,2o\n3,4"), !ContainsSubstring(".header"));
  CHECK_REFUSED(load("4o\n1"), "line 1, column 1");
  CHECK_REFUSED(load("l,2\n\n3,4"), "line 1, column 1");
  CHECK_REFUSED(load("x,y,z\n1,two,3\n\n4,5,6"), "line 2, column 2");
  CHECK_REFUSED(load("x\nnone given\n1"), "line 2, column 1", ".missing_words");
  CHECK_REFUSED(load("x,y\nm,s\n1,2"), "line 2, column 1", "second header");
  CHECK_REFUSED(load("id,2019\n1,2"), "line 1, column 1", ".header = true");
  CHECK_REFUSED(load("2019,dec1\n1,2"), "line 1, column 2", ".header = true");
  CHECK_THAT(refusal("about 1,2\n3,4"), !ContainsSubstring(".header"));
  CHECK_REFUSED(load("Not found"), "line 1, column 1");
}

TEST_CASE("a CSV column of text is named, with the columns that can be read") {
  CHECK_REFUSED(load("day,x,y\n2024-01-01,1,\n2024-01-02,2,"), "line 2, column 1 ('day')",
                ".columns = {1, 2}");
  CHECK_REFUSED(load("x;day;y\n1,5;1.1.2024;2"), "column 2 ('day')", ".columns = {0, 2}");
  CHECK_REFUSED(load("name v\nAl NA\nCy 6"), "line 2, column 1 ('name')", ".columns = {1}");
  CHECK_REFUSED(load("country,2019\nFR,1.5"), ".columns = {1}", ".header = true");
}

TEST_CASE("a CSV error offers to stop only before a footer") {
  CHECK_REFUSED(load("x,y\n1,2\nTotal,2"), "line 3, column 1", ".max_rows = 1");
  CHECK_REFUSED(load("x,y\n1,2\nSource: a survey"), "line 3", ".max_rows = 1");
  for (const std::string text : {"1,2\nTotal,2\n3,4", "1,2\n3,oops", "1,2\n3", "1,2\n3,4,5"}) {
    CAPTURE(text);
    CHECK_THAT(refusal(text), !ContainsSubstring(".max_rows") && !ContainsSubstring(".columns"));
  }
}

TEST_CASE("a CSV field that is no number is named") {
  CHECK_REFUSED(load("x,y\n1,2\n3,oops"), "line 3, column 2 ('y')", ".missing_words = {\"oops\"}");
  CHECK_REFUSED(load("1,2\n#DIV/0!,4", {.missing = 0}), "line 2, column 1", ".missing_words");
  CHECK_REFUSED(load("1;2,5\n3;4.5"), "line 2, column 2", "'4.5'");
  const auto integers = [](const std::string& text) {
    return nd::load_csv<int>(nd::test::bytes_in(text));
  };
  CHECK_REFUSED(integers("1,2\n,4"), "line 2, column 1", "empty", ".missing");
  CHECK_REFUSED(integers("1,2\n#N/A,4"), "line 2, column 1", ".missing");
  CHECK_REFUSED(integers("1,\n3,4"), "line 1, column 2", "empty", ".missing");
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
  CHECK_REFUSED(load("x,y\n1,2\n3"), "line 3, column 2", ".ragged");
  CHECK_REFUSED(load("a\tb\tc\n1\t\t3\n4\t5"), "line 3, column 3");
  CHECK_REFUSED(load("a,b\n\"1\",1.5,2.5"), "row names", "{.header = false, .skip_rows = 1}");
  CHECK_REFUSED(load("1,5\n2\n3,25"), "line 2", ".decimal = ','", ".ragged");
}

TEST_CASE("the numbers that pandas gives to columns are not taken for a row") {
  for (const std::string text : {",0,1\n0,1.5,2.5\n1,3.5,4.5\n", ";0;1\r\n0;1,5;2,5\r\n1;3,5;4,5",
                                 "\t0\t1\n0\t1.5\t2.5\n1\t3.5\t4.5"}) {
    CAPTURE(text);
    CHECK_REFUSED(load(text), "line 1", "pandas", "{.header = true}", "{.header = false}");
    CHECK_REFUSED(load(text, {.columns = {1, 2}}), "pandas");
    CHECK_REFUSED(load(text, {.missing = 0}), "pandas");
    CHECK(load(text, {.header = true}) == 6);
    CHECK(load(text, {.header = false}) == 9);
  }
  CHECK_REFUSED(load(",0,1,2\n17,5,6,7"), "pandas");
  CHECK(load(",0,1\n17,5,6") == 6);
  CHECK(load(",0,1,3\n0,5,6,7") == 8);
  CHECK(load("0,1,2\n0,5,6") == 6);
}

TEST_CASE("CSV text with two readings is not given either") {
  CHECK_REFUSED(load("\"1,234\",2"), "line 1, column 1", "two readings", ".thousands = ','",
                "{.decimal = ','}");
  CHECK_REFUSED(load("x\ty\n1,234\t2,500"), "two readings", ".thousands = ','", "{.decimal = ','}");
  CHECK_REFUSED(load("1.234;2.500"), "two readings", "{.decimal = '.'}", ".thousands = '.'");
  CHECK_REFUSED(load("x\n1,5\n2,5"), "1 column with {.separator = ';', .decimal = ','}",
                "2 columns with {.separator = ','}");
  // No row has a value for the last name. These are not the numbers 1.2 and 3.4 under one name.
  CHECK_REFUSED(load("a,b,c\n1,2\n3,4"), "two readings", "2 columns with {.separator = ','}");
  CHECK_REFUSED(load("a,b,c\n1,2\n3", {.ragged = true}), "two readings");
  CHECK_REFUSED(load("a b c\n1 200\n3 400"), "two readings", "2 columns with {.separator = ' '}");
  CHECK_REFUSED(load("Title\n\n2019,2020\n1,2", {.header = true}), "two readings");
  CHECK_REFUSED(load("1 000,2\n2 500,75"),
                "1 column with {.separator = ';', .decimal = ',', .thousands = ' '}",
                "2 columns with {.separator = ',', .thousands = ' '}");
  CHECK_REFUSED(load("1 000\n2 500"), "{.thousands = ' '}");
  CHECK(load("1,5;2,5\n3,5;4,5", {.separator = ',', .columns = {0}}) == 2);
  CHECK(load("7,200\n8,100", {.columns = {0}}) == 2);
  CHECK(load("1, Room 101,5\n2, Room 102,6", {.columns = {0}}) == 2);

  // A point was read as a decimal mark long before the comma came.
  std::string late = "1.234\t1\n";
  for (int row = 0; row < 20000; ++row) {
    late += "1\t2\n";
  }
  CHECK_REFUSED(load(late + "1,5\t2"), "line 20002, column 1", ".decimal = ','");

  CHECK_REFUSED(load("# x,y\n1,2\n3,4", {.header = true}), "line 2", ".comment = '\\0'");
  CHECK(load("# x,y\n1,2\n3,4", {.header = true, .comment = '\0'}) == 4);
  CHECK(load("# note\nx,y\n3,4", {.header = true}) == 2);
}

TEST_CASE("a CSV row that begins with the comment mark does not vanish") {
  for (const std::string text :
       {"1;2\n#NV;#NV\n3;4", "1,2\n####,3\n4,5", "1,2\n#Num!,7", "1,2\n#n/a,5", "1;2\n#WERT!;",
        "1,2\n#1,95", "1,2\n#-3,4", "1\t2\n#NV\t3", "1 2\n#NV #NV", "1\n####\n3", "x\n#Wert!\n3",
        "x,y\n#NV,\"1\"\n3,4", "Title\n#NV;1\n\n3;4"}) {
    CAPTURE(text);
    CHECK_REFUSED(load(text), "line 2, column 1", ".comment = '\\0'");
  }
  CHECK_THAT(refusal("1;2\n#NV;3"), !ContainsSubstring(".comment = '#'"));
  CHECK_REFUSED(load("1,a\n#NV,b", {.columns = {0}}), "line 2, column 1");
  CHECK_REFUSED(load("red,1\n#fff,2", {.columns = {1}}), "line 2", "a row or a comment");
  CHECK_REFUSED(load("#fff,2\nred,1", {.columns = {1}}), "line 1", "a row or a comment");
  CHECK_REFUSED(load("1;2\n#WERT!;3", {.separator = ';'}), "line 2", "spreadsheet");
  CHECK_REFUSED(load("#NV\n1"), "line 1", "spreadsheet");
  CHECK(load("#####\n#X,Y\n1,2\n# -3,4\n#note\n#see row 3, 5\n#later,maybe") == 2);
  CHECK(load("#####\n# Title\n#####\n1\n#note\n2") == 2);
  CHECK(load("1 2\n#note 5 times\n## 2 parts ##\n3 4") == 4);
  CHECK(load("1,2\n#1,95", {.comment = '#'}) == 2);
  CHECK(load("red,1\n#fff,2", {.columns = {1}, .comment = '\0'}) == 2);
  CHECK(load("red,1\n#fff,2", {.columns = {1}, .comment = '#'}) == 1);
}

TEST_CASE("a stray quote does not swallow CSV rows") {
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
  CHECK_ERROR(load("1", {.decimal = '.', .thousands = '.'}), nd::ValueError, "load_csv",
              "thousands");
  CHECK_ERROR(load("1", {.separator = ';', .comment = ';'}), nd::ValueError, "load_csv", "';'");
  CHECK_ERROR(load("1", {.skip_rows = -1}), nd::ValueError, "load_csv", "skip_rows");
  CHECK_ERROR(nd::load_csv<int>(nd::test::bytes_in("1"), {.missing_words = {"?"}}), nd::ValueError,
              "load_csv", ".missing");
  CHECK_ERROR(load("1", {.header = false, .columns = {"x"}}), nd::ValueError, "load_csv",
              ".header");
  CHECK_ERROR(nd::load_csv<int>(nd::test::bytes_in("1"), {.missing = 0.5}), nd::ValueError,
              "load_csv", "0.5", "int32");
  CHECK_REFUSED(load("", {.columns = {"a"}}), "no rows", "'a'");
  CHECK_REFUSED(load("# a\n\n", {.header = true, .columns = {"a"}}), "no rows", "'a'");
  CHECK_REFUSED(load("1,2", {.columns = {2}}), ".columns has 2", "2 values");
  CHECK_REFUSED(load("1,2", {.columns = {-3}}), ".columns has -3");
  CHECK_REFUSED(load("x,y\n1,2", {.header = true, .columns = {"z"}}), "0 columns are named 'z'");
  CHECK_REFUSED(load("x,x\n1,2", {.header = true, .columns = {"x"}}), "2 columns are named 'x'");
}
