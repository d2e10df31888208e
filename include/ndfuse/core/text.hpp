// Joins strings, numbers and shapes into one text, for error messages and reports.
#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include <ndfuse/core/config.hpp>

namespace ndfuse::detail {

// These are out of line, because each inlined append to a string takes long to compile.
NDFUSE_COLD inline void append_string(std::string& text, std::string_view part) {
  text.append(part.data(), part.size());
}

NDFUSE_COLD inline void append_integer(std::string& text, std::uint64_t magnitude,
                                       bool is_negative) {
  char digits[24] = "-";
  const char* const end = std::to_chars(digits + 1, digits + sizeof digits, magnitude).ptr;
  const char* const begin = is_negative ? digits : digits + 1;
  append_string(text, {begin, static_cast<std::size_t>(end - begin)});
}

// Appends a string, a number, or a range of integers in the form (2, 3).
template <class Part>
NDFUSE_COLD void append_text(std::string& text, const Part& part) {
  if constexpr (std::convertible_to<Part, std::string_view>) {
    append_string(text, part);
  } else if constexpr (std::same_as<Part, char>) {
    append_string(text, {&part, 1});
  } else if constexpr (std::unsigned_integral<Part> && sizeof(Part) <= sizeof(std::uint64_t)) {
    append_integer(text, part, false);
  } else if constexpr (std::integral<Part> && sizeof(Part) <= sizeof(std::uint64_t)) {
    const auto bits = static_cast<std::uint64_t>(std::int64_t{part});
    append_integer(text, part < 0 ? 0 - bits : bits, part < 0);
  } else if constexpr (std::is_arithmetic_v<Part>) {
    char digits[48];
    const char* const end = std::to_chars(digits, digits + sizeof digits, part).ptr;
    append_string(text, {digits, static_cast<std::size_t>(end - digits)});
  } else {
    const char* separator = "";
    append_string(text, "(");
    for (const auto& element : part) {
      append_string(text, separator);
      append_text(text, element);
      separator = ", ";
    }
    append_string(text, ")");
  }
}

// A reference to anything that `append_text` takes. With the type erased, a message costs the
// compiler only a list of pointers.
class TextPart {
 public:
  explicit TextPart(const char* characters) : part_(characters), append_(&append_characters) {}

  template <class Part>
  explicit TextPart(const Part& part) : part_(&part), append_(&append_as<Part>) {}

  void append_to(std::string& text) const { append_(text, part_); }

 private:
  static void append_characters(std::string& text, const void* part) {
    append_string(text, static_cast<const char*>(part));
  }

  template <class Part>
  static void append_as(std::string& text, const void* part) {
    append_text(text, *static_cast<const Part*>(part));
  }

  const void* part_;
  void (*append_)(std::string& text, const void* part);
};

NDFUSE_COLD inline std::string join_text(std::initializer_list<TextPart> parts) {
  std::string text;
  for (const TextPart& part : parts) {
    part.append_to(text);
  }
  return text;
}

template <class... Parts>
NDFUSE_COLD std::string concatenate_text(const Parts&... parts) {
  return join_text({TextPart(parts)...});
}

}  // namespace ndfuse::detail
