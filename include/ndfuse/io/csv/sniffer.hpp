// Finds a CSV file's separator, title and header, by trying each separator on its first rows.
//
// The default interpretation is tried first: the default dialect, no title, and no header unless
// one was asked for. If that fails, the separator with the best score wins. If two separators tie
// and give different tables, the reader reports an error.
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

#include <ndfuse/io/csv/number_format.hpp>
#include <ndfuse/io/csv/sample.hpp>
#include <ndfuse/io/csv/score.hpp>

namespace ndfuse::detail {

struct CsvLayout {
  CsvNumberFormat number_format;
  index_t title_lines = 0;  ///< The number of lines in the sample before the table.
  bool header = false;
  bool header_has_phrases = false;      ///< Whether single spaces lie within its names.
  std::vector<bool> text_columns = {};  ///< Whether each column has words or dates, and no number.
  std::string alternative = {};  ///< A description of another reading that fits as well, or empty.
  /// A description of this reading. It is set only if nothing decides between the two.
  std::string description = {};
};

class CsvSniffer {
 public:
  /// `text` comes from `CsvTokenizer::look_ahead`. `dialect` has the characters that the options
  /// give, and the defaults for the others.
  CsvSniffer(std::string_view text, const LoadCsvOptions& options, const CsvDialect& dialect,
             const CsvFieldParser& parser)
      : text_(text),
        options_(options),
        dialect_(dialect),
        parser_(parser),
        expects_header_(options.header.value_or(std::ranges::any_of(
            options.columns.list,
            [](const CsvColumn& column) { return column.name.has_value(); }))) {}

  [[nodiscard]] CsvLayout find() const {
    std::vector<Candidate> candidates;
    candidates.push_back(read_with(dialect_.separator));
    const bool is_plain = reads_plainly(candidates[0].sample);
    // If only some columns are read, other separators are tried even when the default works.
    // Otherwise the first column of "1,5;2,5" would be read as 1.
    if (!options_.separator && (!is_plain || options_.columns.given)) {
      add_other_candidates(candidates);
    }
    const Candidate& best = *std::ranges::max_element(candidates, {}, &Candidate::rank);
    const bool has_decimal_commas = dialect_.separator == ',' &&
                                    best.sample.dialect.separator != ',' && best.score.has_commas &&
                                    best.score.digit_score > candidates[0].score.digit_score;
    if (is_plain && !has_decimal_commas) {
      CsvSample& plain = candidates[0].sample;
      plain.first = 0;
      plain.first_values = expects_header_ && !plain.rows.empty() ? 1 : 0;
      CsvLayout layout{infer_number_format(plain, false), 0, expects_header_, false,
                       find_text_columns(plain)};
      note_numbered_columns(layout, plain);
      return layout;
    }
    CsvLayout layout = layout_of(best.sample);
    note_numbered_columns(layout, best.sample);
    for (const Candidate& other : candidates) {
      if (layout.description.empty() && are_tied(best, other)) {
        layout.alternative = describe(other.sample);
        layout.description =
            best.score.is_rectangular && !is_usual(best, other) ? describe(best.sample) : "";
      }
    }
    return layout;
  }

 private:
  struct Candidate {
    CsvSample sample;
    CsvScore score;

    // If the sample has no numbers, the separator that gives the most names wins.
    [[nodiscard]] std::tuple<CsvScore::Rank, bool, std::size_t> rank() const {
      const bool has_only_names = score.digit_score == 0 && !sample.rows.empty();
      return {score.rank(), score.is_table && !has_only_names,
              has_only_names ? sample.rows[0].width : 0};
    }
  };

  [[nodiscard]] Candidate read_with(char separator) const {
    CsvDialect dialect = dialect_;
    dialect.separator = separator;
    CsvSample sample(text_, dialect, options_, expects_header_, parser_);
    const CsvScore score(sample);
    return {std::move(sample), score};
  }

  void add_other_candidates(std::vector<Candidate>& candidates) const {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      // A separator must occur in the text. The semicolon is tried even if it does not, since that
      // reads the file as one column of numbers that may have decimal commas.
      const std::string_view signs = separator == ' ' ? " \t" : std::string_view(&separator, 1);
      const auto occurs = [&](char sign) { return text_.find(sign) != std::string_view::npos; };
      if (separator == dialect_.separator || separator == dialect_.comment ||
          separator == dialect_.thousands ||
          (separator != ';' && std::ranges::none_of(signs, occurs))) {
        continue;
      }
      Candidate candidate = read_with(separator);
      // If the options make the comma a decimal mark, it is a candidate separator only where quoted
      // numbers have commas in them.
      if (separator == ',' ? candidate.score.has_commas
                           : separator != ' ' || candidate.score.digit_score > 0) {
        candidates.push_back(std::move(candidate));
      }
    }
  }

  // Marks the columns that will be read, if `top` is the table's first row. The result is empty if
  // a column that was asked for is not there.
  [[nodiscard]] std::vector<bool> chosen_columns(const CsvSampleRow& top) const {
    std::vector<bool> chosen(csv_batch_size, !options_.columns.given);
    std::map<std::string, index_t> positions;
    for (std::size_t index = 0;
         expects_header_ && options_.columns.given && index < top.cells.size(); ++index) {
      positions.emplace(read_column_name(top.cells[index].field), index);
    }
    const index_t width =
        to_index(options_.missing.text && !expects_header_ ? top.count : top.width);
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
    const auto rows = std::span(sample.rows).subspan(expects_header_ ? 1 : 0);
    const index_t wanted = smaller(std::ssize(rows), larger<index_t>(options_.max_rows.value, 1));
    return !chosen.empty() && std::ranges::all_of(rows.first(to_size(wanted)), reads);
  }

  [[nodiscard]] CsvLayout layout_of(const CsvSample& sample) const {
    CsvLayout layout{infer_number_format(sample, true)};
    layout.header = options_.header.value_or(expects_header_ || sample.has_header());
    layout.text_columns = find_text_columns(sample);
    if (!sample.rows.empty()) {
      const CsvSampleRow& top = sample.rows[sample.first];
      layout.title_lines = sample.first_values == 0 ? 0 : top.line - 1;
      layout.header_has_phrases = top.phrases == sample.width && top.count > sample.width;
    }
    return layout;
  }

  // pandas heads a table that has no names with ",0,1,2", and puts an index before each row. That
  // line is also a row of values. With fewer than three columns, the index must begin with 0.
  void note_numbered_columns(CsvLayout& layout, const CsvSample& sample) const {
    const auto rows = sample.value_rows();
    if (options_.header || layout.header || rows.empty() || rows[0].cells.size() < 2) {
      return;
    }
    const std::vector<CsvCell>& cells = rows[0].cells;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (cells[column].field.text != (column == 0 ? "" : std::to_string(column - 1))) {
        return;
      }
    }
    if (cells.size() > 3 || (rows.size() > 1 && rows[1].cells[0].field.text == "0")) {
      layout.alternative = "a header as pandas numbers it, over an index, with {.header = true}";
      layout.description = "a first row of values with {.header = false}";
    }
  }

  [[nodiscard]] CsvNumberFormat infer_number_format(const CsvSample& sample,
                                                    bool asks_neighbours) const {
    CsvNumberFormat number_format(options_, sample.dialect, parser_);
    std::vector<bool> chosen =
        sample.rows.empty() ? std::vector<bool>() : chosen_columns(sample.rows[sample.first]);
    chosen.resize(csv_batch_size, true);
    std::vector<std::string_view> neighbours;
    for (const CsvSampleRow& row : sample.value_rows()) {
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        const CsvCell& cell = row.cells[column];
        const std::string_view text = cell.field.text;
        const bool is_informative =
            !cell.is_plain ||
            (!number_format.has_proof() && text.find_first_of(".,") != std::string_view::npos);
        if (cell.kind == CsvCell::Kind::number && is_informative && chosen[column]) {
          number_format.infer_from(text);
        } else if (cell.kind == CsvCell::Kind::number && is_informative && asks_neighbours) {
          neighbours.push_back(text);
        }
      }
    }
    for (std::size_t index = 0; index < neighbours.size() && !number_format.knows_decimal();
         ++index) {
      number_format.infer_from_unread_column(neighbours[index]);
    }
    // In a comma-separated file a decimal comma after the sample is too rare to check every row
    // for.
    if (sample.dialect.separator == ',') {
      number_format.fix_decimal('.');
    }
    return number_format;
  }

  [[nodiscard]] static std::vector<bool> find_text_columns(const CsvSample& sample) {
    std::vector<bool> has_text;
    for (const CsvSampleRow& row : sample.value_rows()) {
      has_text.resize(larger(has_text.size(), row.cells.size()));
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        const CsvCell& cell = row.cells[column];
        // A date or a time has punctuation between its digits. A typo or a unit has letters
        // instead.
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

  [[nodiscard]] bool are_tied(const Candidate& best, const Candidate& other) const {
    // "1,2" under "a,b,c" may be a row that lacks its last value, as well as one number.
    const bool is_table =
        other.score.is_rectangular || (best.sample.width == 1 && other.sample.has_header());
    return best.score.digit_score > 0 && other.score.rank() == best.score.rank() && is_table &&
           !other.score.has_text && other.sample.width != best.sample.width &&
           (options_.header != false || !other.sample.has_header());
  }

  // Whether a tie may be broken in favour of `best`. "7,200" and "7 200" are read as two numbers,
  // unless the title above them could as well be the name of a single column.
  [[nodiscard]] static bool is_usual(const Candidate& best, const Candidate& other) {
    return best.sample.width > 1 && !best.score.has_groups &&
           other.sample.first >= best.sample.first;
  }

  // Describes a candidate for an error, as in: 1 column with {.separator = ';', .decimal = ','}
  [[nodiscard]] std::string describe(const CsvSample& sample) const {
    CsvDialect dialect = infer_number_format(sample, true).dialect();
    for (const CsvSampleRow& row : sample.value_rows()) {
      for (const CsvCell& cell : row.cells) {
        if (cell.is_grouped && dialect.thousands == '\0') {
          dialect.thousands =
              thousands_mark_for(cell.field.text, dialect.decimal, parser_).value_or('\0');
        }
      }
    }
    return concatenate_text(
        sample.width, sample.width == 1 ? " column" : " columns",
        " with {.separator = ", character_literal(dialect.separator),
        dialect.decimal == ',' ? ", .decimal = ','" : "",
        dialect.thousands != '\0' ? ", .thousands = " + character_literal(dialect.thousands) : "",
        "}");
  }

  std::string_view text_;
  const LoadCsvOptions& options_;
  CsvDialect dialect_;
  CsvFieldParser parser_;
  bool expects_header_;  // Whether the options state or imply a header.
};

}  // namespace ndfuse::detail
