// Lets fmt::format and std::format take arrays, formulas, shapes, dtypes and 16-bit numbers. With
// no format, an array reads as `operator<<` prints it. A number's format applies to each element:
//
//   fmt::format("{:.2f}", nd::arange<float>(2) / 3)  // [0.00 0.33]
//
// It serves whichever of the two libraries is there. For fmt, link ndfuse::fmt.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <cstddef>
#include <locale>
#include <string>
#include <type_traits>
#include <version>

// A copy of fmt that is included already, such as spdlog's, comes before the system's.
#if !defined(FMT_FORMAT_H_) && __has_include(<fmt/format.h>)
#include <fmt/format.h>
#endif

#if defined(__cpp_lib_format)
#include <format>
#elif !defined(FMT_FORMAT_H_)
#error "ndfuse: this standard library has no <format>, so fmt.hpp needs fmt: link ndfuse::fmt"
#endif

#include <ndfuse/io/print/formatter.hpp>
#include <ndfuse/ndfuse.hpp>

#if defined(FMT_FORMAT_H_)

namespace ndfuse::detail {

struct FmtLibrary {
  using Error = fmt::format_error;
  using ParseContext = fmt::format_parse_context;
  using Position = int;

  template <class T>
  using Formatter = fmt::formatter<T, char>;

  template <class Context>
  static std::locale locale_of(Context& context) {
    return context.locale().template get<std::locale>();
  }

  template <class T>
  static std::string format(const std::locale& locale, const std::string& field, const T& value) {
    return fmt::format(locale, fmt::runtime(field), value);
  }
};

}  // namespace ndfuse::detail

// Arrays, shapes and Vecs have iterators, so <fmt/ranges.h> would offer a second formatter. Its
// trait is declared here, because including that header would change how the user's types format.
FMT_BEGIN_NAMESPACE
template <class T, class Char>
struct is_range;  // NOLINT(readability-identifier-naming)
FMT_END_NAMESPACE

template <ndfuse::detail::Formatted X>
struct fmt::is_range<X, char> : std::false_type {};

template <ndfuse::detail::Formatted X>
struct fmt::formatter<X, char> : ndfuse::detail::Formatter<ndfuse::detail::FmtLibrary, X> {};

#endif

#if defined(__cpp_lib_format)

namespace ndfuse::detail {

struct StdFormatLibrary {
  using Error = std::format_error;
  using ParseContext = std::format_parse_context;
  using Position = std::size_t;

  template <class T>
  using Formatter = std::formatter<T, char>;

  template <class Context>
  static std::locale locale_of(Context& context) {
    return context.locale();
  }

  template <class T>
  static std::string format(const std::locale& locale, const std::string& field, const T& value) {
    return std::vformat(locale, field, std::make_format_args(value));
  }
};

}  // namespace ndfuse::detail

// This names the type of the characters, and so is preferred to C++23's formatter of ranges.
template <ndfuse::detail::Formatted X>
struct std::formatter<X, char> : ndfuse::detail::Formatter<ndfuse::detail::StdFormatLibrary, X> {};

#endif

#include <ndfuse/core/restore_macros.hpp>
