// What the operands of a function have in common: an element type, a shape and a place.
#pragma once

#include <type_traits>

#include <ndfuse/array/lazy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Expressions and C++ scalars, with at least one expression.
template <class... Xs>
concept ExpressionArguments = (ExpressionOrScalar<Xs> && ...) && (Expression<Xs> || ...);

template <class X>
struct ElementOf : std::type_identity<std::remove_cvref_t<X>> {};

template <Expression X>
struct ElementOf<X> : std::type_identity<value_of<X>> {};

// The element type of an expression, or the type of a scalar.
template <class X>
using element_of = typename ElementOf<X>::type;

// A type that is on its way to being promoted. A weak one comes from scalars alone.
template <class T, bool Weak>
struct Promoted {
  using type = T;

  template <class U, bool OtherWeak>
  constexpr auto operator+(Promoted<U, OtherWeak> /*other*/) const {
    if constexpr (Weak == OtherWeak) {
      return Promoted<promote_t<T, U>, Weak>{};
    } else if constexpr (Weak) {
      return Promoted<promote_scalar_t<U, T>, false>{};
    } else {
      return Promoted<promote_scalar_t<T, U>, false>{};
    }
  }
};

template <class... Xs>
struct CommonOf : decltype((... + Promoted<element_of<Xs>, Scalar<Xs>>{})) {};

template <class... Xs>
using common_t = typename CommonOf<Xs...>::type;

template <class X, class... Rest>
decltype(auto) common_shape([[maybe_unused]] const char* operation, [[maybe_unused]] const X& x,
                            [[maybe_unused]] const Rest&... rest) {
  if constexpr (!Expression<X>) {
    return common_shape(operation, rest...);
  } else if constexpr ((!Expression<Rest> && ...)) {
    return x.shape();
  } else {
    return broadcast_shapes(operation, x.shape(), common_shape(operation, rest...));
  }
}

template <class X, class... Rest>
auto place_among([[maybe_unused]] const char* operation, [[maybe_unused]] const X& x,
                 [[maybe_unused]] const Rest&... rest) {
  if constexpr (!Expression<X>) {
    return place_among(operation, rest...);
  } else if constexpr ((!Expression<Rest> && ...)) {
    return x.place();
  } else {
    return common_place(operation, x.place(), place_among(operation, rest...));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
