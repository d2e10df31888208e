// Builds the expression for an elementwise op: promotion, broadcasting and place.
#pragma once

#include <utility>

#include <ndfuse/array/lazy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Expressions and C++ scalars, with at least one expression.
template <class... Xs>
concept Operands = (ExpressionOrScalar<Xs> && ...) && (Expression<Xs> || ...);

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
  if constexpr (Scalar<X>) {
    return common_shape(operation, rest...);
  } else if constexpr ((Scalar<Rest> && ...)) {
    return x.shape();
  } else {
    return broadcast_shapes(operation, x.shape(), common_shape(operation, rest...));
  }
}

template <class X, class... Rest>
auto place_among([[maybe_unused]] const char* operation, [[maybe_unused]] const X& x,
                 [[maybe_unused]] const Rest&... rest) {
  if constexpr (Scalar<X>) {
    return place_among(operation, rest...);
  } else if constexpr ((Scalar<Rest> && ...)) {
    return x.place();
  } else {
    return common_place(operation, x.place(), place_among(operation, rest...));
  }
}

// The node as an expression over these operands, broadcast together. Moving an expression's tree
// into the node leaves its shape and place as they were.
template <class Node, class... Xs>
auto lazy_over(const char* operation, Node node, const Xs&... operands) {
  return make_lazy(std::move(node), common_shape(operation, operands...),
                   place_among(operation, operands...));
}

// The op on operands that are promoted to T.
template <template <class> class Op, class T, class... Xs>
auto apply_op_as(const char* operation, Xs&&... operands) {
  using Result = typename Op<T>::Input;
  using Wide = compute_t<Result>;
  return lazy_over(operation,
                   to_result<Result>(make_map<Op<Wide>>(
                       to_input<Wide>(operation, std::forward<Xs>(operands))...)),
                   operands...);
}

template <template <class> class Op, class... Xs>
auto apply_op(const char* operation, Xs&&... operands) {
  return apply_op_as<Op, common_t<Xs...>>(operation, std::forward<Xs>(operands)...);
}

// A call of the function on operands that are converted to T.
template <class T, class Function, class... Xs>
auto apply_call(const char* operation, Function function, Xs&&... operands) {
  return lazy_over(operation,
                   make_call(function, to_node<T>(operation, std::forward<Xs>(operands))...),
                   operands...);
}

// The offsets of an array with this shape and these strides, as an expression.
template <class D, class P>
auto positions(const D& shape, const D& strides, const P& place) {
  return make_lazy(Position<D>{shape, strides}, shape, place);
}

// The same expression, with another type of shape or with a shape that it broadcasts to.
template <class E, class D>
auto with_shape(E&& expression, const D& shape) {
  return make_lazy(to_node<value_of<E>>("broadcast", std::forward<E>(expression)), shape,
                   expression.place());
}

// target = target op operand, elementwise and in place.
template <template <class> class Op, class Target, class X>
void update(const char* operation, const Target& target, X&& operand) {
  if constexpr (Array<Target>) {
    assign_to(operation, target, apply_op<Op>(operation, target, std::forward<X>(operand)));
  } else {
    target.assign(operand);  // Explains why it cannot.
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

// Each of these exposes a functor of math/ as a function that builds a lazy expression. A binary
// function broadcasts its operands, of which one may be a C++ scalar.
#define NDFUSE_UNARY_FUNCTION(name, Op)                                   \
  template <Expression X>                                                 \
  auto name(X&& x) {                                                      \
    return detail::apply_op<detail::math::Op>(#name, std::forward<X>(x)); \
  }

#define NDFUSE_BINARY_FUNCTION(name, Op)                                                      \
  template <class A, class B>                                                                 \
    requires detail::Operands<A, B>                                                           \
  auto name(A&& a, B&& b) {                                                                   \
    return detail::apply_op<detail::math::Op>(#name, std::forward<A>(a), std::forward<B>(b)); \
  }

// The operator for a named function.
#define NDFUSE_OPERATOR(name, op)                                \
  template <class A, class B>                                    \
    requires detail::Operands<A, B>                              \
  auto operator op(A&& a, B&& b) {                               \
    return ndfuse::name(std::forward<A>(a), std::forward<B>(b)); \
  }

#define NDFUSE_UNARY_OPERATOR(name, op)      \
  template <Expression X>                    \
  auto operator op(X&& x) {                  \
    return ndfuse::name(std::forward<X>(x)); \
  }

// The named function, its operator, and the compound assignment.
#define NDFUSE_BINARY_OPERATOR(name, op, Op)                        \
  NDFUSE_BINARY_FUNCTION(name, Op)                                  \
  NDFUSE_OPERATOR(name, op)                                         \
  template <Expression A, detail::ExpressionOrScalar B>             \
  A operator op## = (A && a, B && b) {                              \
    detail::update<detail::math::Op>(#name, a, std::forward<B>(b)); \
    return std::forward<A>(a);                                      \
  }
