// Finds a CSV file's separator, title and header, by trying each separator on its first rows.
//
// The plain reading comes first: the default marks, no title, and no header unless one was asked
// for. If that fails, the separator that fits best wins. Two that tie and give different tables
// are an error.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <ndfuse/io/csv/fit.hpp>
#include <ndfuse/io/csv/notation.hpp>
#include <ndfuse/io/csv/sample.hpp>

namespace ndfuse::detail {

struct CsvLayout {
  CsvNotation notation;
  index_t title_lines = 0;  ///< From the start of the sample to the table.
  bool header = false;
  bool header_has_phrases = false;      ///< Whether single spaces lie within its names.
  std::vector<bool> text_columns = {};  ///< Those with words or dates, and no number.
  std::string rival = {};               ///< Another reading that fits, in words; or empty.
  std::string reading = {};             ///< This one, if nothing decides between the two.
};

class CsvLayoutSearch {
 public:
  /// `text` is from `CsvRecords::look_ahead`. `marks` are those given, and else the defaults.
  CsvLayoutSearch(std::string_view text, const LoadCsvOptions& options, const CsvMarks& marks,
                  const CsvElement& element)
      : text_(text),
        options_(options),
        marks_(marks),
        element_(element),
        named_(options.header.value_or(std::ranges::any_of(
            options.columns.list,
            [](const CsvColumn& column) { return column.name.has_value(); }))) {}

  [[nodiscard]] CsvLayout find() const {
    std::vector<Reading> readings;
    readings.push_back(read_with(marks_.separator));
    const bool is_plain = reads_plainly(readings[0].sample);
    // With some columns left out, the first of 1,5;2,5 would pass for 1.
    if (!options_.separator && (!is_plain || options_.columns.given)) {
      add_other_readings(readings);
    }
    const Reading& best = *std::ranges::max_element(readings, {}, &Reading::rank);
    const bool has_decimal_commas = marks_.separator == ',' && best.sample.marks.separator != ',' &&
                                    best.fit.has_commas && best.fit.score > readings[0].fit.score;
    if (is_plain && !has_decimal_commas) {
      CsvSample& plain = readings[0].sample;
      plain.first = 0;
      plain.first_values = named_ && !plain.rows.empty() ? 1 : 0;
      return {learn_notation(plain, false), 0, named_, false, find_text_columns(plain)};
    }
    CsvLayout layout = layout_of(best.sample);
    for (const Reading& other : readings) {
      if (layout.reading.empty() && are_rivals(best, other)) {
        layout.rival = describe(other.sample);
        layout.reading =
            best.fit.is_rectangular && !is_usual(best, other) ? describe(best.sample) : "";
      }
    }
    return layout;
  }

 private:
  struct Reading {
    CsvSample sample;
    CsvFit fit;

    // With no numbers to go by, the number of names decides.
    [[nodiscard]] std::tuple<CsvFit::Merit, bool, std::size_t> rank() const {
      const bool has_only_names = fit.score == 0 && !sample.rows.empty();
      return {fit.merit(), fit.is_table && !has_only_names,
              has_only_names ? sample.rows[0].width : 0};
    }
  };

  [[nodiscard]] Reading read_with(char separator) const {
    CsvMarks marks = marks_;
    marks.separator = separator;
    CsvSample sample(text_, marks, options_, named_, element_);
    const CsvFit fit(sample);
    return {std::move(sample), fit};
  }

  void add_other_readings(std::vector<Reading>& readings) const {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      // A semicolon that does not occur stands for a single column, which may have commas in it.
      const std::string_view signs = separator == ' ' ? " \t" : std::string_view(&separator, 1);
      const auto occurs = [&](char sign) { return text_.find(sign) != std::string_view::npos; };
      if (separator == marks_.separator || separator == marks_.comment ||
          separator == marks_.thousands ||
          (separator != ';' && std::ranges::none_of(signs, occurs))) {
        continue;
      }
      Reading reading = read_with(separator);
      // Commas that are said to be decimal marks are separators too only beside quotes.
      if (separator == ',' ? reading.fit.has_commas : separator != ' ' || reading.fit.score > 0) {
        readings.push_back(std::move(reading));
      }
    }
  }

  // The columns that will be read, if `top` is the table's first row. None if one is not there.
  [[nodiscard]] std::vector<bool> chosen_columns(const CsvSampleRow& top) const {
    std::vector<bool> chosen(csv_batch_size, !options_.columns.given);
    std::map<std::string, index_t> positions;
    for (std::size_t index = 0; named_ && options_.columns.given && index < top.cells.size();
         ++index) {
      positions.emplace(read_column_name(top.cells[index].field), index);
    }
    const index_t width = to_index(options_.missing.text && !named_ ? top.count : top.width);
    for (const CsvColumn& column : options_.columns.list) {
      index_t position = column.position + (column.position < 0 ? width : 0);
      if (column.name) {
        const auto found = positions.find(*column.name);
        position = found == positions.end() ? -1 : found->second;
      }
      if (position < 0 || (position >= to_index(top.count) && !options_.ragged)) {
        return {};
      }
      if (position < std::ssize(chosen)) {
        chosen[to_size(position)] = true;
      }
    }
    return chosen;
  }

  [[nodiscard]] bool reads_plainly(const CsvSample& sample) const {
    if (sample.rows.empty()) {
      return true;
    }
    const CsvSampleRow& top = sample.rows[0];
    const std::vector<bool> chosen = chosen_columns(top);
    const auto reads = [&](const CsvSampleRow& row) {
      const std::size_t width = options_.columns.given ? row.count : larger(row.width, top.width);
      for (std::size_t column = 0; column < smaller(row.cells.size(), width); ++column) {
        const CsvCell& cell = row.cells[column];
        if (chosen[column] && !cell.is_plain &&
            (cell.kind != CsvCell::Kind::missing || !options_.missing.text)) {
          return false;
        }
      }
      return options_.ragged || (row.count >= top.width && row.width <= top.count);
    };
    const auto rows = std::span(sample.rows).subspan(named_ ? 1 : 0);
    const index_t wanted = smaller(std::ssize(rows), larger<index_t>(options_.max_rows.value, 1));
    return !chosen.empty() && std::ranges::all_of(rows.first(to_size(wanted)), reads);
  }

  [[nodiscard]] CsvLayout layout_of(const CsvSample& sample) const {
    CsvLayout layout{learn_notation(sample, true)};
    layout.header = options_.header.value_or(named_ || sample.has_header());
    layout.text_columns = find_text_columns(sample);
    if (!sample.rows.empty()) {
      const CsvSampleRow& top = sample.rows[sample.first];
      layout.title_lines = sample.first_values == 0 ? 0 : top.line - 1;
      layout.header_has_phrases = top.phrases == sample.width && top.count > sample.width;
    }
    return layout;
  }

  [[nodiscard]] CsvNotation learn_notation(const CsvSample& sample, bool asks_neighbours) const {
    CsvNotation notation(options_, sample.marks, element_);
    std::vector<bool> chosen =
        sample.rows.empty() ? std::vector<bool>() : chosen_columns(sample.rows[sample.first]);
    chosen.resize(csv_batch_size, true);
    std::vector<std::string_view> neighbours;
    for (const CsvSampleRow& row : sample.value_rows()) {
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        const CsvCell& cell = row.cells[column];
        const std::string_view text = cell.field.text;
        const bool may_tell =
            !cell.is_plain ||
            (!notation.has_proof() && text.find_first_of(".,") != std::string_view::npos);
        if (cell.kind == CsvCell::Kind::number && may_tell && chosen[column]) {
          notation.learn(text);
        } else if (cell.kind == CsvCell::Kind::number && may_tell && asks_neighbours) {
          neighbours.push_back(text);
        }
      }
    }
    for (std::size_t index = 0; index < neighbours.size() && !notation.knows_decimal(); ++index) {
      notation.learn_from_neighbour(neighbours[index]);
    }
    // Between commas, a later decimal comma is too rare to watch every row for.
    if (sample.marks.separator == ',') {
      notation.fix_decimal('.');
    }
    return notation;
  }

  [[nodiscard]] static std::vector<bool> find_text_columns(const CsvSample& sample) {
    std::vector<bool> has_text;
    for (const CsvSampleRow& row : sample.value_rows()) {
      has_text.resize(larger(has_text.size(), row.cells.size()));
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        const CsvCell& cell = row.cells[column];
        // A date or a time has marks between its digits, where a slip or a unit has letters.
        const bool is_text =
            cell.kind == CsvCell::Kind::name ||
            (cell.kind == CsvCell::Kind::other && is_date_or_time(cell.field.text));
        const bool has_numbers = column < sample.has_numbers.size() && sample.has_numbers[column];
        has_text[column] = has_text[column] || (is_text && !has_numbers);
      }
    }
    return has_text;
  }

  [[nodiscard]] static bool is_date_or_time(std::string_view text) {
    return is_digit(text[0]) &&
           (text.find_first_of("-/:") < text.size() - 1 || std::ranges::count(text, '.') > 1);
  }

  [[nodiscard]] bool are_rivals(const Reading& best, const Reading& other) const {
    return best.fit.score > 0 && other.fit.merit() == best.fit.merit() &&
           other.fit.is_rectangular && !other.fit.has_text &&
           other.sample.width != best.sample.width &&
           (options_.header != false || !other.sample.has_header());
  }

  // 7,200 and 7 200 are two numbers, unless their title may as well be the name of one column.
  [[nodiscard]] static bool is_usual(const Reading& best, const Reading& other) {
    return best.sample.width > 1 && !best.fit.has_groups && other.sample.first >= best.sample.first;
  }

  // Such as: 1 column with {.separator = ';', .decimal = ','}
  [[nodiscard]] std::string describe(const CsvSample& sample) const {
    CsvMarks marks = learn_notation(sample, true).marks();
    for (const CsvSampleRow& row : sample.value_rows()) {
      for (const CsvCell& cell : row.cells) {
        if (cell.is_grouped && marks.thousands == '\0') {
          marks.thousands =
              thousands_mark_for(cell.field.text, marks.decimal, element_).value_or('\0');
        }
      }
    }
    return concatenate_text(
        sample.width, sample.width == 1 ? " column" : " columns",
        " with {.separator = ", spell_character(marks.separator),
        marks.decimal == ',' ? ", .decimal = ','" : "",
        marks.thousands != '\0' ? ", .thousands = " + spell_character(marks.thousands) : "", "}");
  }

  std::string_view text_;
  const LoadCsvOptions& options_;
  CsvMarks marks_;
  CsvElement element_;
  bool named_;  // Whether the options say or imply that there is a header.
};

}  // namespace ndfuse::detail
