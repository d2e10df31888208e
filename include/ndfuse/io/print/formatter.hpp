// The formatter of arrays, shapes and 16-bit numbers, for fmt and for std::format. The library
// writes each number, and the printer lays them out. `Library` is one of the two structs of
// fmt.hpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <ndfuse/io/print/format_spec.hpp>
#include <ndfuse/io/print/formats.hpp>
#include <ndfuse/io/print/print.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class X>
concept PrintsAsArray = Expression<X> || VecOrMat<X> || std::same_as<X, DArray>;

template <class X>
concept Formatted = std::same_as<X, std::remove_cvref_t<X>> &&
                    (PrintsAsArray<X> || AnyDim<X> || Half<X> || std::same_as<X, DType>);

// The library gets each number in one of a few types, and so never takes one for a character.
template <class T>
auto widen_for_format(const T& value) {
  if constexpr (std::integral<T> && !std::same_as<T, bool>) {
    return std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value};
  } else if constexpr (ComplexNumber<T>) {
    return value.real();
  } else if constexpr (Half<T>) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

// A format whose width and precision are known, as it applies to one value.
template <class Library>
class ValueStyle {
 public:
  template <class Context>
  ValueStyle(const FormatSpec<Library>& spec, Context& context)
      : spec_(spec),
        width_(spec.digits_of(spec.width, context)),
        precision_(spec.digits_of(spec.precision, context)),
        locale_(Library::locale_of(context)) {
    if (width_ == "0") {
      width_.clear();  // It would be read as the flag.
    }
    if (!precision_.empty()) {
      precision_.insert(0, 1, '.');
    }
  }

  template <class T>
  [[nodiscard]] std::string text_of(const T& value) const {
    if constexpr (std::same_as<T, bool>) {
      if (spec_.type.empty() || spec_.type == "s") {
        return text_of(std::string_view(value ? "True" : "False"));
      }
    } else if constexpr (Half<T>) {
      // With no digits asked for, 0.1 is to read "0.1", and not as the float that it stands for.
      if (precision_.empty() && spec_.type.find_first_not_of('L') == std::string_view::npos) {
        return text_of(shortest_equivalent(value));
      }
    }
    return apply(widen_for_format(value), spec_.alignment, spec_.sign, spec_.flags, width_,
                 precision_, spec_.type);
  }

  // As in Python, the width is that of a whole complex number, and the rest is for each part.
  template <class T>
  [[nodiscard]] std::string part_of_complex(T value, NumberPart part) const {
    if (part == NumberPart::real) {
      return apply(value, spec_.sign, spec_.flags, precision_, spec_.type);
    }
    return apply(value, "+", spec_.flags, precision_, spec_.type) + 'j';
  }

  [[nodiscard]] std::string padded(std::string_view text) const {
    return apply(text, spec_.alignment.empty() ? ">" : spec_.alignment, width_);
  }

 private:
  template <class T, class... Parts>
  [[nodiscard]] std::string apply(const T& value, const Parts&... parts) const {
    return Library::format(locale_, concatenate_text("{:", parts..., "}"), value);
  }

  const FormatSpec<Library>& spec_;
  std::string width_;
  std::string precision_;
  std::locale locale_;
};

template <class Function>
class FunctionFormat final : public ElementFormat {
 public:
  explicit FunctionFormat(Function function) : function_(function) {}

  void append(std::string& text, const std::byte* element) const override {
    append_string(text, function_(element));
  }

 private:
  Function function_;
};

// A printer for `print_with`, whose elements have a format.
template <class Library>
struct StyledPrinter {
  template <class T>
  void print(const PrintedArray& array) const {
    const ShownElements elements(array);
    if constexpr (ComplexNumber<T>) {
      using Part = part_t<T>;
      const FunctionFormat real([&](const std::byte* element) {
        return style.part_of_complex(element_at<Part>(element), NumberPart::real);
      });
      const FunctionFormat imaginary([&](const std::byte* element) {
        return style.part_of_complex(element_at<Part>(element + sizeof(Part)),
                                     NumberPart::imaginary);
      });
      const ComplexFormat both(elements, real, imaginary, true);
      print_in_columns(stream, elements, FunctionFormat([&](const std::byte* element) {
                         std::string text;
                         both.append(text, element);
                         return style.padded(text);
                       }));
    } else {
      print_in_columns(stream, elements, FunctionFormat([&](const std::byte* element) {
                         if constexpr (UserStruct<T>) {
                           return style.text_of(*reinterpret_cast<const T*>(element));
                         } else {
                           return style.text_of(element_at<T>(element));
                         }
                       }));
    }
  }

  std::ostream& stream;
  const ValueStyle<Library>& style;
};

// What a format applies to in an X. It is void where only the run time knows.
template <class X>
auto formatted_part() {
  if constexpr (Expression<X>) {
    return formatted_part<value_of<X>>();
  } else if constexpr (VecOrMat<X> || AnyDim<X>) {
    return std::type_identity<typename X::value_type>{};
  } else if constexpr (std::same_as<X, DType>) {
    return std::type_identity<const char*>{};
  } else {
    return std::type_identity<std::conditional_t<std::same_as<X, DArray>, void, X>>{};
  }
}

template <class Library, Formatted X>
class Formatter {
 public:
  constexpr auto parse(typename Library::ParseContext& context) {
    const auto end = spec_.parse(context);
    if constexpr (UserStruct<Part>) {
      spec_.require(spec_.is_empty || has_own_formatter(), "the struct has no formatter");
    } else if constexpr (!std::is_void_v<Part>) {
      spec_.template check_suits<decltype(widen_for_format(std::declval<Part>()))>();
    }
    return end;
  }

  template <class Context>
  auto format(const X& value, Context& context) const {
    auto output = context.out();
    for (const char character : text_of(value, ValueStyle<Library>(spec_, context))) {
      *output++ = character;
    }
    return output;
  }

 private:
  using Part = typename decltype(formatted_part<X>())::type;

  static constexpr bool has_own_formatter() {
    return std::is_default_constructible_v<typename Library::template Formatter<Part>>;
  }

  [[nodiscard]] std::string text_of(const X& value, const ValueStyle<Library>& style) const {
    if constexpr (PrintsAsArray<X>) {
      std::ostringstream stream;
      if constexpr (!UserStruct<Part>) {
        if (spec_.is_empty) {
          stream << value;
        } else {
          print_with(StyledPrinter<Library>{stream, style}, value);
        }
      } else if constexpr (has_own_formatter()) {
        print_with(StyledPrinter<Library>{stream, style}, value);
      } else {
        stream << value;
      }
      return stream.str();
    } else if constexpr (AnyDim<X>) {
      std::vector<std::string> extents;
      for (const index_t extent : value) {
        extents.push_back(style.text_of(extent));
      }
      return concatenate_text(extents);
    } else if constexpr (Half<X>) {
      return style.text_of(value);
    } else {
      return style.text_of(std::string_view(facts_of(value).name));
    }
  }

  FormatSpec<Library> spec_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
