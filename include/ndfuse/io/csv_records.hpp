// Splits CSV text into records and fields.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/io/byte_stream.hpp>
#include <ndfuse/io/csv_options.hpp>
#include <ndfuse/io/file_text.hpp>

namespace ndfuse::detail {

/// Over two million numbers at full precision.
inline constexpr std::size_t csv_line_limit = std::size_t{64} << 20U;

inline constexpr std::string_view utf8_byte_order_mark = "\xEF\xBB\xBF";

constexpr bool is_blank(char character) { return character == ' ' || character == '\t'; }
constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }
constexpr bool is_line_end(char character) { return character == '\n' || character == '\r'; }

struct CsvField {
  std::string_view text;  ///< With no blanks or quotes around it. Quotes within are still doubled.
  bool quoted = false;

  [[nodiscard]] bool is_absent() const { return text.empty() && !quoted; }
};

/// A line, or several if a quoted field spans them. Its text lasts until the next is read.
struct CsvRecord {
  std::vector<CsvField> fields;  ///< None on a line that is blank or only a comment.
  std::string_view comment;
  index_t line = 0;

  /// The number of fields, without those that trailing separators leave.
  [[nodiscard]] std::size_t width() const {
    std::size_t count = fields.size();
    while (count > 0 && fields[count - 1].is_absent()) {
      --count;
    }
    return count;
  }
};

class CsvRecords {
 public:
  CsvRecords(ByteSource& source, const CsvMarks& marks) : source_(source), marks_(marks) {
    for (const char stop : {'\n', '\r', marks.separator, marks.separator == ' ' ? '\t' : '\n',
                            marks.comment != '\0' ? marks.comment : '\n'}) {
      stops_.at(static_cast<unsigned char>(stop)) = true;
    }
    refill();
    if (unread().starts_with(utf8_byte_order_mark)) {
      next_ += utf8_byte_order_mark.size();
    }
  }

  /// What has been read from the source and not yet split. At first, the start of the file.
  [[nodiscard]] std::string_view unread() const { return {next_, end_}; }

  /// Passes over lines, whatever they hold.
  void skip_lines(index_t count) {
    while (line_ <= count && !(exhausted_ && next_ == end_)) {
      if (!finish_line(std::find_if(next_, end_, is_line_end))) {
        refill();
      }
    }
  }

  /// The text ahead: some kilobytes of it, and at least a few lines unless they are huge.
  std::string_view look_ahead() {
    constexpr std::size_t least = std::size_t{16} << 10U;
    constexpr std::size_t most = std::size_t{1} << 20U;
    std::size_t size = 0;
    for (int line_ends = 0; size < most && (size < least || line_ends < 8); ++size) {
      if (size == unread().size() && !exhausted_) {
        refill();
      }
      if (size == unread().size()) {
        return unread();
      }
      line_ends += is_line_end(next_[size]) ? 1 : 0;
    }
    return unread().substr(0, smaller(unread().find_last_of("\r\n", size - 1), size));
  }

  /// False at the end of the text. Within a header, the comment mark is text.
  bool read(CsvRecord& record, bool is_header = false) {
    is_header_ = is_header;
    while (!(exhausted_ && next_ == end_)) {
      if (split(record)) {
        return true;
      }
      refill();
    }
    return false;
  }

 private:
  // The text is followed by a line end, so that a scan needs no other test to stop.
  void refill() {
    constexpr std::size_t first_block = std::size_t{64} << 10U;
    const std::size_t kept = unread().size();
    if (kept > csv_line_limit + 1) {
      fail<IoError>(source_.label(), " line ", line_, " is longer than the limit of ",
                    csv_line_limit, " bytes, or opens a quote that is never closed");
    }
    const std::size_t wanted = smaller(larger(first_block, kept), csv_line_limit + 2 - kept);
    text_.erase(0, text_.empty() ? 0 : to_size(next_ - text_.data()));
    text_.resize(kept + wanted + 1);
    const std::size_t got = source_.read_some(text_.data() + kept, wanted);
    exhausted_ = got < wanted;
    text_[kept + got] = '\n';
    next_ = text_.data();
    end_ = next_ + kept + got;
  }

  // Moves past the line end at `at`. False if it takes more text to know where that ends.
  bool finish_line(const char* at) {
    if (!exhausted_ && (at == end_ || (*at == '\r' && at + 1 == end_))) {
      return false;
    }
    next_ = at + smaller<std::ptrdiff_t>(at[0] == '\r' && at[1] == '\n' ? 2 : 1, end_ - at);
    ++line_;
    return true;
  }

  // False if the record may go on past the text that is at hand.
  bool split(CsvRecord& record) {
    record.fields.clear();
    record.comment = {};
    record.line = line_;
    quoted_lines_ = 0;
    const char* at = next_;
    for (bool more = true; more;) {
      at = skip_blanks(at);
      at = *at == '"' ? take_quoted(at, record) : take_plain(at, at, record);
      if (at == nullptr) {
        return false;
      }
      more = *at == marks_.separator || *at == '\t';
      at += more ? 1 : 0;
    }
    if (!is_line_end(*at)) {
      record.comment = {at, std::find_if(at, end_, is_line_end)};
      at += record.comment.size();
    }
    if ((record.fields.size() == 1 || marks_.separator == ' ') &&
        record.fields.back().is_absent()) {
      record.fields.pop_back();
    }
    if (!finish_line(at)) {
      return false;
    }
    line_ += quoted_lines_;
    return true;
  }

  [[nodiscard]] const char* skip_blanks(const char* at) const {
    while (*at == ' ' || (*at == '\t' && marks_.separator != '\t')) {
      ++at;
    }
    return at;
  }

  // Adds the field that begins at `start`, looking for its end from `at`, and gives that end.
  const char* take_plain(const char* start, const char* at, CsvRecord& record) const {
    for (;; ++at) {
      while (!stops_[static_cast<unsigned char>(*at)]) {
        ++at;
      }
      const char* last = at;
      while (last != start && is_blank(last[-1])) {
        --last;
      }
      if (*at != marks_.comment || begins_comment({start, last}, at, record.fields.empty())) {
        record.fields.push_back({{start, last}});
        return at;
      }
    }
  }

  // The mark is text in "C#" or "Flat #5", and in a spreadsheet's error, which stands for a value.
  [[nodiscard]] bool begins_comment(std::string_view before, const char* mark, bool first) const {
    const std::string_view rest(mark, end_);
    for (const std::string_view error : {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!",
                                         "#NULL!", "#SPILL!", "#CALC!"}) {
      if (rest.starts_with(error)) {
        return false;
      }
    }
    if (before.empty() && first) {
      return true;
    }
    if (is_header_ || before.empty()) {
      return !is_header_ && (marks_.separator == ' ' || is_blank(mark[1]));
    }
    // Old C libraries print 1.#INF.
    return is_digit(before.back()) || (before.back() == marks_.decimal && is_blank(mark[-1])) ||
           before == "nan" || before.ends_with("inf");
  }

  // As take_plain, but null if the closing quote is not at hand.
  const char* take_quoted(const char* start, CsvRecord& record) {
    const char* close = std::find(start + 1, end_, '"');
    while (close != end_ && close[1] == '"') {
      close = std::find(close + 2, end_, '"');
    }
    if (close == end_) {
      if (exhausted_) {
        fail_quote(record, "is never closed");
      }
      return nullptr;
    }
    const index_t lines_before = quoted_lines_;
    for (const char* at = start; at != close; ++at) {
      quoted_lines_ += *at == '\n' || (*at == '\r' && at[1] != '\n') ? 1 : 0;
    }
    const char* const after = marks_.separator == ' ' ? close + 1 : skip_blanks(close + 1);
    if (stops_[static_cast<unsigned char>(*after)]) {
      record.fields.push_back({{start + 1, close}, true});
      return after;
    }
    // Two stray quotes would otherwise swallow the rows between them.
    if (quoted_lines_ != lines_before) {
      fail_quote(record, "is closed on a later line, in the middle of a field");
    }
    return take_plain(start, close, record);
  }

  [[noreturn]] void fail_quote(const CsvRecord& record, const char* problem) const {
    fail<IoError>(source_.label(), " line ", line_ + quoted_lines_, ", column ",
                  record.fields.size() + 1, ": a quote ", problem);
  }

  ByteSource& source_;
  CsvMarks marks_;
  std::array<bool, 256> stops_{};  // The characters that may end a field.
  std::string text_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool exhausted_ = false;
  bool is_header_ = false;
  index_t line_ = 1;
  index_t quoted_lines_ = 0;  // Line ends within the quotes of the record being split.
};

}  // namespace ndfuse::detail
