// Splits CSV text into records and fields.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/io/csv/dialect.hpp>
#include <ndfuse/io/csv/fields.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/file_text.hpp>

namespace ndfuse::detail {

/// A line may be this long, which is enough for over two million numbers at full precision.
inline constexpr std::size_t csv_line_limit = std::size_t{64} << 20U;

class CsvTokenizer {
 public:
  explicit CsvTokenizer(ByteSource& source) : source_(&source) {
    refill();
    if (unread().starts_with(utf8_byte_order_mark)) {
      next_ += utf8_byte_order_mark.size();
    }
  }

  /// Splits text without copying it. The character after its end must be a line end, as it is for
  /// the result of `look_ahead`. A faulty quote is no error here, but ends the text.
  CsvTokenizer(std::string_view text, const CsvDialect& dialect)
      : next_(text.data()), end_(text.data() + text.size()), exhausted_(true) {
    use(dialect);
  }

  /// Sets the dialect. Call it before `read`.
  void use(const CsvDialect& dialect) {
    dialect_ = dialect;
    for (const char delimiter :
         {'\n', '\r', dialect.separator, dialect.separator == ' ' ? '\t' : '\n',
          dialect.comment != '\0' ? dialect.comment : '\n'}) {
      is_delimiter_.at(static_cast<unsigned char>(delimiter)) = true;
    }
  }

  [[nodiscard]] index_t next_line() const { return line_; }

  /// Whether the end of the input has been reached, and the text that is left has no digit.
  [[nodiscard]] bool is_past_last_number() const {
    return exhausted_ && std::none_of(next_, end_, is_digit);
  }

  /// The text that has been read from the source but not yet split. At first it is the file's
  /// start.
  [[nodiscard]] std::string_view unread() const { return {next_, end_}; }

  /// Skips the first `count` lines without looking at their contents.
  void skip_lines(index_t count) {
    while (line_ <= count && !(exhausted_ && next_ == end_)) {
      if (!finish_line(std::find_if(next_, end_, is_line_end))) {
        refill();
      }
    }
  }

  /// Returns a sample of whole lines without consuming them. It has at least 16 KiB and 32 lines,
  /// or fewer lines if they are very long. Blank lines and comments are not counted.
  std::string_view look_ahead(char comment) {
    const auto is_enough = [](std::size_t size, std::size_t lines) {
      return (size >= (16U << 10U) && lines >= 32) || (size >= (1U << 20U) && lines >= 3);
    };
    constexpr std::size_t most = std::size_t{16} << 20U;
    std::size_t start = 0;  // Where the current line begins.
    std::size_t lines = 0;
    for (std::size_t size = 0; start == 0 || (size < most && !is_enough(size, lines)); ++size) {
      if (size == unread().size() && !exhausted_) {
        refill();
      }
      if (size == unread().size()) {
        return unread();
      }
      if (is_line_end(next_[size])) {
        lines += size != start && next_[start] != comment ? 1U : 0U;
        start = size + 1;
      }
    }
    return unread().substr(0, start - 1);
  }

  /// Reads the next record, or returns false at the end. In a header, the comment mark is plain
  /// text.
  bool read(CsvRecord& record, bool is_header = false) {
    is_header_ = is_header;
    while (!(exhausted_ && next_ == end_)) {
      if (split(record)) {
        return true;
      }
      if (source_ == nullptr) {
        return false;
      }
      refill();
    }
    return false;
  }

  /// Splits the next batch of fields of the last record. Returns false if there is none.
  bool read_batch(CsvRecord& record) {
    if (record.rest == nullptr) {
      return false;
    }
    record.offset += csv_batch_size;
    split_batch(record.rest, record);
    return true;
  }

 private:
  // Reads more text. A line end is stored after it as a sentinel, so scans need no bounds test.
  void refill() {
    constexpr std::size_t first_block = std::size_t{64} << 10U;
    const std::size_t kept = unread().size();
    if (kept > csv_line_limit + 1) {
      fail<IoError>(source_->label(), " line ", line_, " is longer than the limit of ",
                    csv_line_limit, " bytes, or opens a quote that is never closed");
    }
    const std::size_t wanted = smaller(larger(first_block, kept), csv_line_limit + 2 - kept);
    text_.erase(0, text_.empty() ? 0 : to_size(next_ - text_.data()));
    text_.resize(kept + wanted + 1);
    const std::size_t got = source_->read_some(text_.data() + kept, wanted);
    exhausted_ = got < wanted;
    text_[kept + got] = '\n';
    next_ = text_.data();
    end_ = next_ + kept + got;
  }

  // Moves past the line end at `at`. Returns false if more text must be read first, as it must when
  // the buffer ends between a CR and a possible LF.
  bool finish_line(const char* at) {
    if (!exhausted_ && (at == end_ || (*at == '\r' && at + 1 == end_))) {
      return false;
    }
    next_ = at + smaller<std::ptrdiff_t>(at[0] == '\r' && at[1] == '\n' ? 2 : 1, end_ - at);
    ++line_;
    return true;
  }

  // Splits one record. Returns false if it may continue beyond the text that has been read.
  bool split(CsvRecord& record) {
    record.offset = 0;
    record.line = line_;
    quoted_lines_ = 0;
    const char* at = split_batch(next_, record);
    if (at != nullptr && record.rest != nullptr) {
      at = count_later_batches(record);
    }
    if (at == nullptr) {
      return false;
    }
    record.comment = {at, is_line_end(*at) ? at : std::find_if(at, end_, is_line_end)};
    at += record.comment.size();
    record.text = {next_, at};
    if (!finish_line(at)) {
      return false;
    }
    line_ += quoted_lines_;
    return true;
  }

  // Splits up to one batch of fields, and returns where it stopped. Returns null if a quote is not
  // closed within the text that has been read.
  const char* split_batch(const char* at, CsvRecord& record) {
    std::vector<CsvField>& fields = record.fields;
    fields.clear();
    bool more = true;
    for (std::size_t room = csv_batch_size; more && room > 0; --room) {
      at = skip_blanks(at);
      at = *at == '"' ? take_quoted(at, record) : take_plain(at, at, record);
      if (at == nullptr) {
        return nullptr;
      }
      more = *at == dialect_.separator || *at == '\t';
      at += more ? 1 : 0;
    }
    record.rest = more ? at : nullptr;
    if (fields.back().is_absent() &&
        (record.offset + fields.size() == 1 || dialect_.separator == ' ')) {
      fields.pop_back();
    }
    std::size_t present = fields.size();
    while (present > 0 && fields[present - 1].is_absent()) {
      --present;
    }
    if (record.offset == 0) {
      record.count = fields.size();
      record.width = present;
    } else {
      record.count = larger(record.count, record.offset + fields.size());
      record.width = larger(record.width, present == 0 ? 0 : record.offset + present);
    }
    return at;
  }

  // Counts the fields after the first batch. Returns where they end, or null as `split_batch` does.
  const char* count_later_batches(CsvRecord& record) {
    CsvRecord later = record;
    const char* at = later.rest;
    while (at != nullptr && later.rest != nullptr) {
      later.offset += csv_batch_size;
      at = split_batch(at, later);
    }
    record.count = later.count;
    record.width = later.width;
    return at;
  }

  [[nodiscard]] const char* skip_blanks(const char* at) const {
    while (*at == ' ' || (*at == '\t' && dialect_.separator != '\t')) {
      ++at;
    }
    return at;
  }

  // Adds the unquoted field that begins at `start`. It searches for the field's end from `at`, and
  // returns that end.
  const char* take_plain(const char* start, const char* at, CsvRecord& record) const {
    for (;; ++at) {
      while (!is_delimiter_[static_cast<unsigned char>(*at)]) {
        ++at;
      }
      const char* last = at;
      while (last != start && is_blank(last[-1])) {
        --last;
      }
      if (*at != dialect_.comment ||
          begins_comment({start, last}, at, record.fields.empty() && record.offset == 0)) {
        record.fields.push_back({{start, last}});
        return at;
      }
    }
  }

  // Whether this comment mark begins a comment. It does not in "C#" or "Flat #5", nor in a
  // spreadsheet's error such as #N/A, which takes the place of a value.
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
      return !is_header_ && (dialect_.separator == ' ' || is_blank(mark[1]));
    }
    // Old C libraries print 1.#INF.
    return is_digit(before.back()) || (before.back() == dialect_.decimal && is_blank(mark[-1])) ||
           before == "nan" || before.ends_with("inf");
  }

  // Adds the quoted field that begins at `start`, and returns its end. Returns null if the closing
  // quote is not within the text that has been read.
  const char* take_quoted(const char* start, CsvRecord& record) {
    const char* close = std::find(start + 1, end_, '"');
    while (close != end_ && close[1] == '"') {
      close = std::find(close + 2, end_, '"');
    }
    if (close == end_) {
      return exhausted_ ? refuse_quote(record, "is never closed") : nullptr;
    }
    const index_t lines_before = quoted_lines_;
    for (const char* at = start; at != close; ++at) {
      quoted_lines_ += *at == '\n' || (*at == '\r' && at[1] != '\n') ? 1 : 0;
    }
    const char* const after = dialect_.separator == ' ' ? close + 1 : skip_blanks(close + 1);
    if (is_delimiter_[static_cast<unsigned char>(*after)]) {
      record.fields.push_back({{start + 1, close}, true});
      return after;
    }
    // This must be an error, or two stray quotes would silently swallow all rows between them.
    if (quoted_lines_ != lines_before) {
      return refuse_quote(record, "is closed on a later line, in the middle of a field");
    }
    return take_plain(start, close, record);
  }

  // Throws, or returns null for text that has no source.
  const char* refuse_quote(const CsvRecord& record, const char* problem) const {
    if (source_ == nullptr) {
      return nullptr;
    }
    fail<IoError>(source_->label(), " line ", line_ + quoted_lines_, ", column ",
                  record.offset + record.fields.size() + 1, ": a quote ", problem);
  }

  ByteSource* source_ = nullptr;
  CsvDialect dialect_;
  std::array<bool, 256> is_delimiter_{};  // The characters that may end a field.
  std::string text_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool exhausted_ = false;
  bool is_header_ = false;
  index_t line_ = 1;
  index_t quoted_lines_ = 0;  // Line ends within the quotes of the record being split.
};

}  // namespace ndfuse::detail
