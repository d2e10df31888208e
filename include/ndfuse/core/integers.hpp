// Small integer helpers. They avoid the names min and max, which some platforms define as macros.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <ndfuse/core/error.hpp>

namespace ndfuse::detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class...>
inline constexpr bool always_false = false;

template <class T>
NDFUSE_FN constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
NDFUSE_FN constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

NDFUSE_FN constexpr index_t magnitude(index_t value) { return value < 0 ? -value : value; }

NDFUSE_FN constexpr index_t divide_up(index_t value, index_t divisor) {
  return (value + divisor - 1) / divisor;
}

NDFUSE_FN constexpr index_t round_up(index_t value, index_t multiple) {
  return divide_up(value, multiple) * multiple;
}

template <class I>
concept MayExceedIndex = std::unsigned_integral<I> && sizeof(I) >= sizeof(index_t);

// Converts an integer argument to index_t. An unsigned value that does not fit comes from a
// subtraction or a negation that wrapped around. There is no safe way to interpret it, so it is an
// IndexError.
template <Integer I>
NDFUSE_FN constexpr index_t to_index(I value) {
  if constexpr (MayExceedIndex<I>) {
    if (value > static_cast<I>(INT64_MAX)) {
      const auto bits = static_cast<std::uint64_t>(value);
      fail_anywhere<IndexError>("index_t: the unsigned argument ", bits, " is out of range; for ",
                                static_cast<index_t>(bits), ", compute it in a signed type");
    }
  }
  return static_cast<index_t>(value);
}

// Like `to_index`, but clamps a value that does not fit to the largest index_t. The caller's own
// range check then rejects it, with a more specific error.
template <Integer I>
NDFUSE_FN constexpr index_t saturated_index(I value) {
  if constexpr (MayExceedIndex<I>) {
    value = smaller(value, static_cast<I>(INT64_MAX));
  }
  return static_cast<index_t>(value);
}

NDFUSE_FN constexpr std::size_t to_size(index_t value) { return static_cast<std::size_t>(value); }

template <class T>
inline constexpr index_t size_of = static_cast<index_t>(sizeof(T));

// A parameter type that accepts any integer, so that a braced list may mix int and size_t with no
// cast and no warning.
struct Extent {
  template <Integer I>
  NDFUSE_FN constexpr Extent(I integer) : value(to_index(integer)) {}

  index_t value;
};

}  // namespace ndfuse::detail
