// Type promotion: the element type of a result, given those of the operands. The rules are those of
// the array API standard, and docs/reference/expressions.md lists the cases that ndfuse adds.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <ndfuse/core/compound.hpp>
#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/error.hpp>

namespace ndfuse::detail {

template <class A, class B>
constexpr auto promote() {
  using Wider = std::conditional_t<(sizeof(A) >= sizeof(B)), A, B>;
  if constexpr (Compound<A> || Compound<B>) {
    static_assert(std::same_as<A, B>,
                  "ndfuse: here Vec, Mat and struct elements must all be of one type; use "
                  "nd::cast<T> or nd::as_scalars");
    return A{};
  } else if constexpr (ComplexNumber<A> || ComplexNumber<B>) {
    return std::complex<decltype(promote<part_t<A>, part_t<B>>())>{};
  } else if constexpr (kind_of<A> != kind_of<B>) {
    return std::conditional_t<(kind_of<A> > kind_of<B>), A, B>{};
  } else if constexpr (Floating<A>) {
    return std::conditional_t<std::same_as<A, B>, A, compute_t<Wider>>{};
  } else if constexpr (std::is_signed_v<A> == std::is_signed_v<B> ||
                       (std::is_signed_v<Wider> && sizeof(A) != sizeof(B))) {
    return Wider{};
  } else if constexpr (sizeof(Wider) < 8) {
    return signed_t<2 * sizeof(Wider)>{};
  } else {
    return double{};  // No integer holds both a uint64 and a negative number.
  }
}

// The element type of an operation on two arrays.
template <class A, class B>
using promote_t = decltype(promote<A, B>());

// The type of a result that need not be whole, such as a quotient or a mean of elements of type T.
template <class T>
using real_t = std::conditional_t<Inexact<T>, T, double>;

// The smaller of float and double that holds every value of the integer type. Neither holds every
// 64-bit integer, so those get double.
template <std::integral T>
using float_holding_t = std::conditional_t<(sizeof(T) <= 2), float, double>;

// The element type of an operation on an array of T and a C++ scalar of type S. A scalar never
// widens an array of its own kind. With an integer array, a floating scalar keeps its precision:
// `u8 / 255.f` is float, and `u8 / 255.0` is double.
template <class T, class S>
constexpr auto promote_scalar() {
  if constexpr (kind_of<S> <= kind_of<T>) {
    return T{};
  } else if constexpr (ComplexNumber<S>) {
    return std::complex<compute_t<decltype(promote_scalar<T, part_t<S>>())>>{};
  } else if constexpr (std::integral<S>) {
    return std::int64_t{};
  } else {
    return std::conditional_t<(sizeof(S) <= sizeof(float)), float_holding_t<T>, double>{};
  }
}

template <class T, class S>
using promote_scalar_t = decltype(promote_scalar<T, S>());

// The element type of a sum or a product of elements of type T.
template <class T>
using total_t = std::conditional_t<
    Inexact<T>, T,
    std::conditional_t<std::is_signed_v<T> || std::same_as<T, bool>, std::int64_t, std::uint64_t>>;

template <class From, class To>
inline constexpr bool converts_implicitly = kind_of<From> <= kind_of<To>;

// Returns -1 if the value is below the range of T, 1 if it is above, and 0 if it fits.
template <std::integral T, std::integral S>
constexpr int side_of_range(S value) {
  const auto lane = static_cast<lane_t<S>>(value);
  return int{std::cmp_greater(lane, static_cast<lane_t<T>>(largest<T>))} -
         int{std::cmp_less(lane, static_cast<lane_t<T>>(lowest<T>))};
}

// Converts a C++ scalar to an element. An integer that does not fit is an error, and never wraps.
template <class T, class S>
NDFUSE_FN constexpr T convert_scalar(const char* operation, S value) {
  static_assert(ComplexNumber<T> || !ComplexNumber<S>,
                "ndfuse: a complex value does not convert to a real element");
  static_assert(std::integral<S> || Inexact<T>,
                "ndfuse: a floating value does not convert to an integer or bool element "
                "implicitly; round it, or use nd::cast<T>");
  if constexpr (std::integral<S> && std::integral<T>) {
    if (side_of_range<T>(value) != 0) {
      fail_anywhere<TypeError>(operation, ": ", static_cast<lane_t<S>>(value),
                               " is out of range for ", dtype_name<T>());
    }
  }
  if constexpr (ComplexNumber<T> && !ComplexNumber<S>) {
    return T(static_cast<part_t<T>>(value));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace ndfuse::detail
