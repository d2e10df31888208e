// Helpers for error messages: they quote text from a file safely, and recognise kinds of file.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace ndfuse::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Puts text in quotes, cuts it after `longest` bytes, and replaces control characters by '?'.
inline std::string quote_file_text(std::string_view text, std::size_t longest = 32) {
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  std::size_t end = text.size() < longest ? text.size() : longest;
  while (end > 0 && end < text.size() && continues_character(text[end])) {
    --end;
  }
  std::string quoted = "'";
  for (const char character : text.substr(0, end)) {
    quoted += static_cast<unsigned char>(character) >= ' ' && character != '\x7F' ? character : '?';
  }
  quoted += end < text.size() ? "...'" : "'";
  return quoted;
}

inline std::string quote_name(std::string_view name) { return quote_file_text(name, 200); }

inline bool looks_like_text(std::string_view start) {
  return std::all_of(start.begin(), start.end(), [](char character) {
    return static_cast<unsigned char>(character) >= ' ' || character == '\t' || character == '\n' ||
           character == '\r';
  });
}

/// Recognises a file that was given to the wrong loader by its first bytes. Returns a sentence that
/// says what it is, or null if it is of no known kind.
inline const char* describe_file(std::string_view start) {
  constexpr const char* zip = "it is a ZIP archive; load_npz reads it if it is an .npz file";
  constexpr const char* pickle = "it looks like a Python pickle; write it with numpy.save";
  constexpr std::pair<std::string_view, const char*> signatures[] = {
      {npy_magic, "it is a .npy file; load_npy reads that"},
      {"PK\3\4", zip},
      {"PK\5\6", zip},
      {"\x80\2", pickle},
      {"\x80\3", pickle},
      {"\x80\4", pickle},
      {"\x80\5", pickle},
      {"\xD0\xCF\x11\xE0", "it is an Excel workbook or another Office file; export it as CSV"},
      {"\x1F\x8B", "it is compressed with gzip; unpack it"},
      {"version https://git-lfs", "it is a Git LFS pointer; run git lfs pull"}};
  for (const auto& [signature, description] : signatures) {
    if (start.starts_with(signature)) {
      return description;
    }
  }
  return start.empty() ? "it is empty" : nullptr;
}

}  // namespace ndfuse::detail
