// Converts a file's elements to the type that the caller asked for, and finds values that do not
// fit.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <ndfuse/core/integers.hpp>
#include <ndfuse/core/promotion.hpp>
#include <ndfuse/core/runtime_dtype.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Does what std::isinf does, but from the bits, since -ffast-math makes std::isinf always false.
template <class Number>
bool has_infinite_bits(Number value) {
  if constexpr (std::is_same_v<Number, double>) {
    return std::bit_cast<std::uint64_t>(value) << 1U == 0xFFE0'0000'0000'0000U;
  } else {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value)) << 1U == 0xFF00'0000U;
  }
}

template <class From, class To>
inline constexpr bool narrows_to_float =
    std::is_same_v<part_t<From>, double> && std::is_same_v<part_t<To>, float>;

/// Whether a real number, or a part of a complex one, neither wraps nor becomes infinite as a T.
template <class T, class Value>
bool fits_element(const Value& value) {
  if constexpr (std::is_integral_v<T>) {
    return side_of_range<T>(value) == 0;
  } else if constexpr (narrows_to_float<Value, T>) {
    // Under -ffast-math, clang takes a rounded result or an argument by value for finite, even in
    // its bits. So this tests the stored bits, against the least double that rounds to infinity.
    const std::uint64_t magnitude = std::bit_cast<std::uint64_t>(value) << 1U;
    return magnitude < std::bit_cast<std::uint64_t>(0x1.ffffffp127) << 1U ||
           magnitude >= 0xFFE0'0000'0000'0000U;
  } else {
    return !has_infinite_bits(static_cast<part_t<T>>(value)) || has_infinite_bits(value);
  }
}

/// A cheap test that the compiler can vectorise. It is true for every value that does not fit, and
/// also for some that do, such as an infinity.
template <class T, class Stored>
bool may_not_fit(Stored value, T result) {
  if constexpr (std::is_integral_v<T>) {
    return !fits_element<T>(value);
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
  } else if constexpr (narrows_to_float<Stored, T>) {
    return true;  // Only fits_element can tell.
#endif
  } else if constexpr (sizeof(part_t<T>) > smaller(sizeof(part_t<Stored>), sizeof(float))) {
    return false;
  } else if constexpr (ComplexNumber<T>) {
    return has_infinite_bits(result.real()) || has_infinite_bits(result.imag());
  } else {
    return has_infinite_bits(result);
  }
}

/// Converts `count` elements. Returns the address of the first number in `from` that does not fit
/// the new type, or null if all do. That number may be one part of a complex element.
using Converter = const void* (*)(const void* from, void* to, std::size_t count);

template <class Stored, class T>
const void* convert_elements(const void* from, void* to, std::size_t count) {
  const auto* const values = static_cast<const Stored*>(from);
  unsigned may_overflow = 0;
  for (std::size_t index = 0; index < count; ++index) {
    using Step = std::conditional_t<ComplexNumber<Stored>, T, part_t<T>>;
    const auto result = static_cast<T>(static_cast<Step>(values[index]));
    static_cast<T*>(to)[index] = result;
    may_overflow |= unsigned{may_not_fit(values[index], result)};
  }
  const auto* const parts = static_cast<const part_t<Stored>*>(from);
  const std::size_t part_count = ComplexNumber<Stored> ? 2 * count : count;
  for (std::size_t index = 0; may_overflow != 0 && index < part_count; ++index) {
    if (!fits_element<T>(parts[index])) {
      return parts + index;
    }
  }
  return nullptr;
}

/// The converter from another dtype to T, or null if there is none. The conversions are those of
/// assignment: within a kind, or from bool to integer to floating to complex.
template <class T>
Converter converter_to(DType stored) {
  return with_element_type(stored, [&]<class Stored>() -> Converter {
    if constexpr (converts_implicitly<Stored, T> && dtype_of<Stored> != dtype_of<T>) {
      return &convert_elements<Stored, T>;
    } else {
      return nullptr;
    }
  });
}

// The implementation file has only the two most common types, since all would take 150 loops.
#if defined(NDFUSE_PRECOMPILED)
extern template Converter converter_to<float>(DType);
extern template Converter converter_to<double>(DType);
#endif

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
