// Reads a UTF-8 text file a line at a time.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../common/files.hpp"
#include "unicode.hpp"

namespace embed {

struct Line {
  std::size_t number;  // From 1.
  std::string text;
};

// A line ends with LF, CR LF, CR or the file. A byte order mark is dropped.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path)
      : path_(path), file_(examples::open_file(path)) {}

  std::optional<Line> next() {
    constexpr int end = std::char_traits<char>::eof();
    std::streambuf& bytes = *file_.rdbuf();
    if (bytes.sgetc() == end) {
      return std::nullopt;
    }
    Line line{++count_, ""};
    int byte = bytes.sbumpc();
    for (; byte != end && byte != '\n' && byte != '\r'; byte = bytes.sbumpc()) {
      if (line.text.size() == longest_line) {
        refuse("is longer than the limit of 1 MiB");
      }
      line.text += static_cast<char>(byte);
    }
    if (byte == '\r' && bytes.sgetc() == '\n') {
      bytes.sbumpc();
    }
    if (line.text.find('\0') != std::string::npos) {
      refuse("has a zero byte, so it is UTF-16 or not text; save the file as UTF-8");
    }
    if (!is_utf8(line.text)) {
      refuse("is not UTF-8 text; save the file in that encoding");
    }
    if (line.text.starts_with(byte_order_mark)) {
      line.text.erase(0, byte_order_mark.size());
    }
    return line;
  }

 private:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;
  static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

  [[noreturn]] void refuse(const std::string& reason) const {
    throw std::runtime_error("line " + std::to_string(count_) + " of '" + path_.string() + "' " +
                             reason);
  }

  std::filesystem::path path_;
  std::ifstream file_;
  std::size_t count_ = 0;
};

}  // namespace embed
