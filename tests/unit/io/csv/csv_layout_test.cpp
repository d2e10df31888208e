// CSV files as people save or type them, loaded with no word on their layout.
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/csv.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;

namespace {

// The table in one line, such as "<x><y> 1.5 2 / 3 nan".
std::string found_in(const std::string& text, const nd::LoadCsvOptions& options = {}) {
  const auto [names, values] = nd::load_csv_table(nd::test::bytes_in(text), options);
  std::ostringstream line;
  line.precision(12);
  for (const std::string& name : names) {
    line << '<' << name << '>';
  }
  for (nd::index_t index = 0; index < values.size(); ++index) {
    line << (index > 0 && index % values.shape(1) == 0 ? " /" : "");
    line << (line.tellp() > 0 ? " " : "") << values.data()[index];
  }
  return line.str();
}

}  // namespace

TEST_CASE("a CSV file's separator, decimal mark, title and header are found") {
  struct Table {
    std::string header;
    std::string values;
  };
  const Table tables[] = {{"x,y\n", "1.5,-2\n300,4\n"},
                          {"x, y\r\n", "1.5, -2\r\n300, 4\r\n"},
                          {"\"x\",\"y\"\n", "\"1,5\",\"-2\"\n\"300\",\"4\"\n"},
                          {"x;y\n", "1,5;-2\n300;4\n"},
                          {"x;y;\n", "1.5;-2;\n300;4;\n;;\n"},
                          {"x\ty\n", "1.5\t-2\n300\t4"},
                          {"x\ty\n", "1,5\t-2\n300\t4"},
                          {"x\t\ty\n", "1.5\t\t-2\n300\t4"},
                          {"x | y\n", "1.5 | -2\n300 | 4\n"},
                          {"    x    y\n", "  1.5   -2\n  300    4\n"},
                          {"x y\n", "1,5 -2\n300 4\n"}};
  for (const auto& [header, values] : tables) {
    const std::string named = header + values;
    for (const std::string title : {"", "Results\n\n", "My results\n\n", "2024 results\n\n",
                                    "Run 7\n\n", "Results\nfrom the spring\n\n", "# Run; 7, 8\n"}) {
      CAPTURE(title, named);
      CHECK(found_in(title + values) == "1.5 -2 / 300 4");
      CHECK(found_in(title + named) == "<x><y> 1.5 -2 / 300 4");
      CHECK(found_in(title + named, {.header = true}) == "<x><y> 1.5 -2 / 300 4");
      CHECK(found_in(title + named, {.columns = {"x"}}) == "<x> 1.5 / 300");
    }
  }
}

TEST_CASE("what stands above a CSV table is told from its header") {
  CHECK(found_in("Results\nx,y\n1,2") == "<x><y> 1 2");
  CHECK(found_in("Results,\n,\n1,2\n3,4") == "1 2 / 3 4");
  CHECK(found_in("Results, 2024\n\nx,y\n1,2") == "<x><y> 1 2");
  CHECK(found_in("Made by,Al\nRows,1\n\nx,y\n1,2") == "<x><y> 1 2");
  CHECK(found_in("Results\n\nx\n1\n2") == "<x> 1 / 2");
  CHECK(found_in("sep=;\nx;y\n1,5;2") == "<x><y> 1.5 2");
  CHECK(found_in("x,y\n\n1,2\n3,4") == "<x><y> 1 2 / 3 4");
  CHECK(found_in("x;y\n") == "<x><y>");
  CHECK(found_in(",a,2nd\n0,1,2") == "<><a><2nd> 0 1 2");
  CHECK(found_in("Q1 #,# of items\n1,2") == "<Q1 #><# of items> 1 2");
  CHECK(found_in("Length, m;Mass, kg\n1,5;2,5") == "<Length, m><Mass, kg> 1.5 2.5");
  CHECK(found_in("Time (s)   Mass (kg)\n1.5   200") == "<Time (s)><Mass (kg)> 1.5 200");
  CHECK(found_in("长度,质量\n1,2") == "<长度><质量> 1 2");
  CHECK(found_in("Title\n\nid;2019\n1;2", {.header = true}) == "<id><2019> 1 2");
  CHECK(found_in("2019,2020\n1,2") == "2019 2020 / 1 2");
}

TEST_CASE("an empty CSV cell is NaN, and no row or column is lost with it") {
  CHECK(found_in("a,b,c\n1,,\n2,3,4") == "<a><b><c> 1 nan nan / 2 3 4");
  CHECK(found_in("a,b,c\n1,2,\n3,4,") == "<a><b><c> 1 2 nan / 3 4 nan");
  CHECK(found_in("1,,\n2,3,\n4,5,6") == "1 nan nan / 2 3 nan / 4 5 6");
  CHECK(found_in("a,\n1,2") == "<a><> 1 2");
  CHECK(found_in("\t5\n1\t2") == "nan 5 / 1 2");
  CHECK(found_in("NA,NA\n1,2") == "nan nan / 1 2");
  CHECK(found_in("x\n\"\"\n1") == "<x> nan / 1");
  CHECK(found_in("x,y\n?,?\n1,2", {.missing_words = {"?"}}) == "<x><y> nan nan / 1 2");
  CHECK(found_in("1,2\n3", {.ragged = true}) == "1 2 / 3 nan");
  CHECK(found_in("1,2\n,\n3,4\n,\n") == "1 2 / 3 4");
  CHECK(found_in("name,v\nAl,\nBo,5", {.columns = {1}}) == "<v> nan / 5");
}

TEST_CASE("a CSV file's own numbers settle its marks") {
  CHECK(found_in("1.234;2,5") == "1234 2.5");
  CHECK(found_in("1.234,5;2") == "1234.5 2");
  CHECK(found_in("1,234;0,500") == "1.234 0.5");
  CHECK(found_in("\"1,234\",2.5") == "1234 2.5");
  CHECK(found_in("1\u00A0000,2;3") == "1000.2 3");
  CHECK(found_in("1'000;3") == "1000 3");
  CHECK(found_in("1.234\t2.500") == "1.234 2.5");
  CHECK(found_in("1.234;2.500", {.separator = ';'}) == "1.234 2.5");
  CHECK(found_in("1.234;2.500", {.thousands = '.'}) == "1234 2500");
  CHECK(found_in("100 200\n300 400") == "100 200 / 300 400");
  CHECK(found_in("x\n1,5\n2\n3,25") == "<x> 1.5 / 2 / 3.25");
  CHECK(found_in("1 000,2\n2 500,75", {.decimal = ','}) == "1000.2 / 2500.75");
  CHECK(found_in("1,5;2,5\n3,5;4,5", {.columns = {0}}) == "1.5 / 3.5");
  CHECK(found_in("1,234;2,5", {.columns = {0}}) == "1.234");
  CHECK(found_in("v;tags\n5;a,2020,b", {.columns = {0}}) == "<v> 5");
  CHECK(found_in("first name,v\nFlat 12,5", {.columns = {1}}) == "<v> 5");
}

TEST_CASE("a CSV file's marks and last column may first appear far down") {
  std::string text;
  for (int row = 0; row < 20000; ++row) {
    text += "1;2;\n";
  }
  const auto values = nd::load_csv(nd::test::bytes_in(text + "1,5;2;\n1.000;2;3\n"));
  REQUIRE(values.shape() == nd::make_dim(20002, 3));
  CHECK(values(20000, 0) == 1.5);
  CHECK(values(20001, 0) == 1000);
  CHECK(values(20001, 2) == 3);
  CHECK(values(19999, 1) == 2);
  CHECK(std::isnan(values(0, 2)));
}
