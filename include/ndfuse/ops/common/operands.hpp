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

// Accumulates the promoted type of several operands, with + as the fold. Arrays and scalars are
// promoted separately and combined last, so the order of the operands does not matter. `void` means
// that no operand of that sort has been seen.
template <class OfArrays, class OfScalars>
struct Promoted {
  template <class A, class B>
  static constexpr auto join() {
    if constexpr (std::is_void_v<A> || std::is_void_v<B>) {
      return std::type_identity<std::conditional_t<std::is_void_v<A>, B, A>>{};
    } else {
      return std::type_identity<promote_t<A, B>>{};
    }
  }

  template <class A, class S>
  constexpr auto operator+(Promoted<A, S> /*other*/) const {
    return Promoted<typename decltype(join<OfArrays, A>())::type,
                    typename decltype(join<OfScalars, S>())::type>{};
  }

  static constexpr auto result() {
    if constexpr (std::is_void_v<OfArrays> || std::is_void_v<OfScalars>) {
      return join<OfArrays, OfScalars>();
    } else {
      return std::type_identity<promote_scalar_t<OfArrays, OfScalars>>{};
    }
  }
};

// The Promoted of a single operand X, whose element type is T.
template <class X, class T>
using Promotable = std::conditional_t<Scalar<X>, Promoted<void, T>, Promoted<T, void>>;

template <class... Xs>
struct CommonOf : decltype((... + Promotable<Xs, element_of<Xs>>{}).result()){};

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

// The shape of the first expression.
template <class X, class... Rest>
const auto& first_shape([[maybe_unused]] const X& x, [[maybe_unused]] const Rest&... rest) {
  if constexpr (Expression<X>) {
    return x.shape();
  } else {
    return first_shape(rest...);
  }
}

// The common shape of the expressions after the first, or the first's shape if there are no others.
template <class X, class... Rest>
decltype(auto) other_shapes([[maybe_unused]] const char* operation, [[maybe_unused]] const X& x,
                            [[maybe_unused]] const Rest&... rest) {
  if constexpr (!Expression<X>) {
    return other_shapes(operation, rest...);
  } else if constexpr ((!Expression<Rest> && ...)) {
    return x.shape();
  } else {
    return common_shape(operation, rest...);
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
