// Defines the functions of text.hpp that are compiled once.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <ndfuse/core/text.hpp>  // NOLINT(misc-header-include-cycle)

namespace ndfuse::detail::inline NDFUSE_BUILD {

NDFUSE_COMPILED void append_string(std::string& text, std::string_view part) {
  text.append(part.data(), part.size());
}

NDFUSE_COMPILED void append_integer(std::string& text, std::uint64_t magnitude, bool is_negative) {
  char digits[24] = "-";
  const char* const end = std::to_chars(digits + 1, digits + sizeof digits, magnitude).ptr;
  const char* const begin = is_negative ? digits : digits + 1;
  append_string(text, {begin, static_cast<std::size_t>(end - begin)});
}

NDFUSE_COMPILED std::string join_text(std::initializer_list<TextPart> parts) {
  std::string text;
  for (const TextPart& part : parts) {
    part.append_to(text);
  }
  return text;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
