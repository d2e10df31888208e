// Sorts the fields at the start of a CSV file into numbers, text and missing values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include <ndfuse/io/csv_missing.hpp>
#include <ndfuse/io/csv_numbers.hpp>
#include <ndfuse/io/csv_options.hpp>
#include <ndfuse/io/csv_records.hpp>
#include <ndfuse/io/input.hpp>

namespace ndfuse::detail {

/// The start of a table as one choice of marks would split it.
struct CsvSample {
  enum class Cell { number, missing, text };

  struct Row {
    index_t line = 0;
    std::size_t width = 0;
    std::vector<Cell> cells;

    [[nodiscard]] bool has(Cell cell) const { return std::ranges::count(cells, cell) != 0; }
  };

  CsvSample(std::string_view text, const CsvMarks& choice, const CsvElement& element)
      : marks(choice) {
    MemorySource source("", std::as_bytes(std::span(text)));
    CsvRecords records(source, marks);
    try {
      for (CsvRecord record; records.read(record);) {
        if (record.width() != 0) {
          add(record, element);
        }
      }
    } catch (const IoError&) {
      // The sample may end within quotes. The rows before those still count.
      return;
    }
  }

  void add(const CsvRecord& record, const CsvElement& element) {
    Row& row = rows.emplace_back(Row{record.line, record.width(), {}});
    index_t found = 0;
    for (const CsvField& field : record.fields) {
      if (!field.text.ends_with(',') && element.recognises(field.text, marks)) {
        row.cells.push_back(Cell::number);
        found += std::ranges::count_if(field.text, is_digit);
      } else {
        row.cells.push_back(is_missing_word(field.text) ? Cell::missing : Cell::text);
      }
    }
    // Any sentence has spaces, so those count as separators only between numbers.
    digits += marks.separator == ' ' && row.has(Cell::text) ? 0 : found;
  }

  [[nodiscard]] bool is_rectangular() const {
    return std::ranges::all_of(rows, [&](const Row& row) { return row.width == rows[0].width; });
  }

  /// Whether each column has a number, among the rows of the most usual width.
  [[nodiscard]] std::vector<bool> number_columns() const {
    std::map<std::size_t, int> counts = {{0, 0}};
    for (const Row& row : rows) {
      counts[row.width] += row.has(Cell::number) ? 1 : 0;
    }
    const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
    std::vector<bool> columns(std::max_element(counts.rbegin(), counts.rend(), fewer)->first);
    for (const Row& row : rows) {
      for (std::size_t column = 0; row.width == columns.size() && column < row.width; ++column) {
        columns[column] = columns[column] || row.cells[column] == Cell::number;
      }
    }
    return columns;
  }

  /// The first row of values, which may all be missing; or the end.
  [[nodiscard]] auto first_data(const std::vector<bool>& numbers) const {
    const auto fits = [&](const Row& row) {
      bool result = row.cells.size() >= numbers.size();
      for (std::size_t column = 0; result && column < numbers.size(); ++column) {
        result = !numbers[column] || row.cells[column] != Cell::text;
      }
      return result;
    };
    auto data = std::ranges::find_if(rows, [&](const Row& row) {
      return row.has(Cell::number) && (!row.has(Cell::text) || row.width == numbers.size());
    });
    while (data != rows.end() && data != rows.begin() && fits(data[-1])) {
      --data;
    }
    return data;
  }

  CsvMarks marks;
  std::vector<Row> rows;
  index_t digits = 0;  ///< In the fields that are numbers: the more, the better the marks fit.
};

}  // namespace ndfuse::detail
