// Which type a result has. The rules are the array API standard's, completed as docs/expressions.md
// says.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/error.hpp>

namespace ndfuse::detail {

template <class A, class B>
constexpr auto promote() {
  using Wider = std::conditional_t<(sizeof(A) >= sizeof(B)), A, B>;
  if constexpr (kind_of<A> != kind_of<B>) {
    return std::conditional_t<(kind_of<A> > kind_of<B>), A, B>{};
  } else if constexpr (std::is_signed_v<A> == std::is_signed_v<B> ||
                       (std::is_signed_v<Wider> && sizeof(A) != sizeof(B))) {
    return Wider{};
  } else if constexpr (sizeof(Wider) < 8) {
    return signed_t<2 * sizeof(Wider)>{};
  } else {
    return double{};  // No integer holds both a uint64 and a negative number.
  }
}

// Two arrays.
template <class A, class B>
using promote_t = decltype(promote<A, B>());

// A real result, such as a quotient or a mean, from elements of type T.
template <class T>
using real_t = std::conditional_t<std::floating_point<T>, T,
                                  std::conditional_t<(sizeof(T) <= 2), float, double>>;

// An array of T and a C++ scalar, which never widens an array of its own kind.
template <class T, class S>
using promote_scalar_t =
    std::conditional_t<(kind_of<S> <= kind_of<T>), T,
                       std::conditional_t<std::integral<S>, std::int64_t, real_t<T>>>;

// A sum or a product.
template <class T>
using total_t = std::conditional_t<
    std::floating_point<T>, T,
    std::conditional_t<std::is_signed_v<T> || std::same_as<T, bool>, std::int64_t, std::uint64_t>>;

template <class From, class To>
inline constexpr bool converts_implicitly = kind_of<From> <= kind_of<To>;

// A C++ scalar as an element. An integer that does not fit is an error, never a wrapped value.
template <class T, class S>
constexpr T convert_scalar(const char* operation, S value) {
  static_assert(std::integral<S> || std::floating_point<T>,
                "ndfuse: a floating value does not convert to an integer or bool element "
                "implicitly; round it, or use nd::cast<T>");
  if constexpr (std::integral<S> && std::integral<T>) {
    const auto lane = static_cast<lane_t<S>>(value);
    if (std::cmp_less(lane, static_cast<lane_t<T>>(lowest<T>)) ||
        std::cmp_greater(lane, static_cast<lane_t<T>>(largest<T>))) {
      fail<TypeError>(operation, ": ", lane, " is out of range for ", dtype_name<T>());
    }
  }
  return static_cast<T>(value);
}

}  // namespace ndfuse::detail
