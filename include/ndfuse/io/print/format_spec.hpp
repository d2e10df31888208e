// Reads the part of a replacement field that follows the colon, for fmt and for std::format:
//
//   {:*>+#08.3Lf}      alignment "*>", sign "+", flags "#0", width "8", precision "3", type "Lf"
//   {:{}.{2}f}         the next argument is the width, and argument 2 is the precision
//
// The library itself formats each number. But it fetches a width from the arguments only while it
// writes to the output, and an array's numbers must all be measured before the first is written. So
// this fetches them, and spells out a format that needs no further arguments.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/print/shown_elements.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// `Library` is one of the two structs of fmt.hpp.
template <class Library>
class FormatSpec {
 public:
  // A width or a precision: digits, or an argument by its position or name, or nothing.
  struct Amount {
    std::string_view text;
    bool is_argument = false;
    int position = -1;

    [[nodiscard]] constexpr bool is_given() const { return is_argument || !text.empty(); }
  };

  // Returns the position of the closing brace.
  constexpr auto parse(typename Library::ParseContext& context) {
    const std::string_view whole(context.begin(), context.end());
    std::string_view rest = whole;
    is_empty = rest.empty() || rest[0] == '}';
    if (is_empty) {
      return context.begin();
    }
    alignment = take(rest, alignment_size(rest));
    sign = take_any_of(rest, "+- ");
    flags = take_any_of(rest, "#0");
    width = take_amount(rest, context);
    if (rest.starts_with('.')) {
      rest.remove_prefix(1);
      precision = take_amount(rest, context);
      require(precision.is_given(), "the precision is missing after the point");
    }
    type = take(rest, rest.find('}'));
    return context.begin() + static_cast<std::ptrdiff_t>(whole.size() - rest.size());
  }

  // Lets the library refuse a format that does not suit a T, at compile time if that is when the
  // format is parsed. Any alignment and width suit every type.
  template <class T>
  constexpr void check_suits() const {
    std::array<char, 8> text{};
    auto end = text.begin();
    require(sign.size() <= 1 && flags.size() <= 2 && type.size() <= 2, "it is not a number's");
    const std::string_view digits = precision.is_given() ? ".1" : "";
    for (const std::string_view part : {sign, flags, digits, type, std::string_view("}")}) {
      end = std::copy(part.begin(), part.end(), end);
    }
    typename Library::ParseContext context(std::string_view(text.begin(), end));
    typename Library::template Formatter<T> formatter;
    require(*formatter.parse(context) == '}', "it is not a number's");
  }

  // The digits of a width or a precision, from the arguments of a call if need be.
  template <class Context>
  static std::string digits_of(const Amount& amount, Context& context) {
    if (!amount.is_argument) {
      return std::string(amount.text);
    }
    if (amount.position >= 0) {
      return digits_in(context.arg(static_cast<typename Library::Position>(amount.position)));
    }
    if constexpr (requires { context.arg(amount.text); }) {
      return digits_in(context.arg(amount.text));
    } else {
      fail<typename Library::Error>("format: an argument has no name, such as ", amount.text);
    }
  }

  static constexpr void require(bool holds, const char* fault) {
    if (!holds) {
      fail<typename Library::Error>("format: the format is invalid: ", fault);
    }
  }

  bool is_empty = true;
  std::string_view alignment;  // With its fill.
  std::string_view sign;
  std::string_view flags;
  Amount width;
  Amount precision;
  std::string_view type;  // With the "L" that asks for the locale.

 private:
  static constexpr std::string_view decimal_digits = "0123456789";

  static constexpr std::string_view take(std::string_view& rest, std::size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }

  static constexpr std::string_view take_any_of(std::string_view& rest, std::string_view set) {
    return take(rest, rest.find_first_not_of(set));
  }

  // The fill is one character, which in UTF-8 may have several bytes.
  static constexpr std::size_t alignment_size(std::string_view rest) {
    std::size_t fill = 1;
    while (fill < rest.size() && continues_character(rest[fill])) {
      ++fill;
    }
    if (rest.find_first_of("<>^", fill) == fill) {
      return fill + 1;
    }
    return rest.find_first_of("<>^") == 0 ? 1 : 0;
  }

  static constexpr Amount take_amount(std::string_view& rest,
                                      typename Library::ParseContext& context) {
    if (!rest.starts_with('{')) {
      return {take_any_of(rest, decimal_digits)};
    }
    rest.remove_prefix(1);
    Amount amount{take(rest, rest.find('}')), true};
    require(!take(rest, 1).empty(), "a brace is not closed");
    if (amount.text.empty()) {
      amount.position = static_cast<int>(context.next_arg_id());
    } else if (amount.text.find_first_not_of(decimal_digits) == std::string_view::npos) {
      require(amount.text.size() < 10, "there is no such argument");
      amount.position = 0;
      for (const char digit : amount.text) {
        amount.position = 10 * amount.position + (digit - '0');
      }
      context.check_arg_id(static_cast<typename Library::Position>(amount.position));
    }
    return amount;
  }

  template <class Argument>
  static std::string digits_in(Argument argument) {
    const auto read = []<class T>([[maybe_unused]] const T& value) {
      if constexpr (std::integral<T> && sizeof(T) >= sizeof(int) && sizeof(T) <= 8) {
        return std::in_range<int>(value) ? static_cast<int>(value) : -1;
      } else {
        return -1;
      }
    };
    int amount = 0;
    // Each library began with the free function, and then replaced it.
    if constexpr (requires { argument.visit(read); }) {
      amount = argument.visit(read);
    } else {
      amount = visit_format_arg(read, argument);
    }
    require(amount >= 0, "a width or a precision must be an integer argument, and not negative");
    return concatenate_text(amount);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
