// Finds the lines of a CSV file that begin with # and yet may be rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include <ndfuse/io/csv_records.hpp>

namespace ndfuse::detail {

class DoubtfulComments {
 public:
  void note(std::string_view comment, index_t line, char separator) {
    const std::string_view first = comment.substr(1, comment.find(separator) - 1);
    if (first.empty() || is_blank(first[0])) {
      return;
    }
    const Line noted{line, to_size(std::ranges::count(comment, separator)) + 1};
    widest_ = noted.width > widest_.width ? noted : widest_;

    // A spreadsheet's errors are in capitals in every language: #NV, #WERT!, #N/D.
    const auto is_prose = [](char byte) { return is_blank(byte) || (byte >= 'a' && byte <= 'z'); };
    const bool is_code = std::ranges::none_of(first, is_prose) && !is_digit(first[0]) &&
                         first.find_first_of("+-.") != 0 &&
                         (noted.width == 1 || std::ranges::any_of(comment, is_digit));
    widest_code_ = is_code && noted.width > widest_code_.width ? noted : widest_code_;
  }

  /// A line that may be a row of the table, or 0. A first column that is not read may hold any
  /// text.
  [[nodiscard]] index_t find(std::size_t width, bool reads_first_column) const {
    const Line& line = reads_first_column ? widest_code_ : widest_;
    return line.width >= width ? line.number : 0;
  }

 private:
  struct Line {
    index_t number = 0;
    std::size_t width = 0;
  };

  Line widest_;
  Line widest_code_;
};

}  // namespace ndfuse::detail
