// The classes of characters that BERT's tokeniser knows, from utf8proc's tables.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <utf8proc.h>

namespace embed {

using Character = utf8proc_int32_t;

// Removes the first character and returns it. For a byte that starts none, it is negative.
inline Character take_character(std::string_view& text) {
  Character character = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &character);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return character;
}

inline void append_character(std::string& text, Character character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(character, bytes.data()));
}

inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (take_character(text) < 0) {
      return false;
    }
  }
  return true;
}

// Calls `use` with the letters that a character is made of, in lower case and without accents.
template <class Use>
void for_each_plain_letter(Character character, const Use& use) {
  std::array<Character, 4> parts{};  // No canonical decomposition is longer.
  const auto count = utf8proc_decompose_char(character, parts.data(), std::ssize(parts),
                                             UTF8PROC_DECOMPOSE, nullptr);
  std::for_each_n(parts.begin(), std::min(count, std::ssize(parts)), [&](Character part) {
    if (utf8proc_category(part) != UTF8PROC_CATEGORY_MN) {
      use(utf8proc_tolower(part));
    }
  });
}

inline bool is_space(Character character) {
  const auto category = utf8proc_category(character);
  return character == '\t' || character == '\n' || character == '\r' ||
         category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP;
}

// Controls, format marks, private characters, and what could not be decoded.
inline bool is_ignored(Character character) {
  const auto category = utf8proc_category(character);
  return character < 0 || character == 0xFFFD || category == UTF8PROC_CATEGORY_CC ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_CO;
}

// ASCII's symbols, such as $ and +, count too.
inline bool is_punctuation(Character character) {
  const auto category = utf8proc_category(character);
  const auto last = character < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO;
  return category >= UTF8PROC_CATEGORY_PC && category <= last;
}

// The ideographs that Hugging Face's tokeniser takes as words of their own.
inline bool is_chinese(Character character) {
  constexpr std::pair<Character, Character> blocks[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return std::ranges::any_of(blocks, [&](const auto& block) {
    return character >= block.first && character <= block.second;
  });
}

}  // namespace embed
