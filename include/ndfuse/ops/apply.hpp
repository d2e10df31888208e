// Builds the expression for an elementwise op: promotion, broadcasting and place.
#pragma once

#include <utility>

#include <ndfuse/array/lazy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class A, class B>
concept OperandPair = (Expression<A> && ExpressionOrScalar<B>) || (Scalar<A> && Expression<B>);

template <class A, class B>
constexpr auto promote_operands() {
  if constexpr (Scalar<A>) {
    return promote_operands<B, A>();
  } else if constexpr (Scalar<B>) {
    return promote_scalar_t<value_of<A>, std::remove_cvref_t<B>>{};
  } else {
    return promote_t<value_of<A>, value_of<B>>{};
  }
}

template <class Op, class... Nodes>
Map<Op, Nodes...> make_map(Nodes... nodes) {
  return {{{std::move(nodes)}...}};
}

// Moving an expression's tree out leaves its shape and place as they were.
template <template <class> class Op, class X>
auto apply_op(const char* operation, X&& x) {
  using T = typename Op<value_of<X>>::Input;
  return make_lazy(make_map<Op<T>>(to_node<T>(operation, std::forward<X>(x))), x.shape(),
                   x.place());
}

template <template <class> class Op, class A, class B>
auto apply_op(const char* operation, A&& a, B&& b) {
  using T = typename Op<decltype(promote_operands<A, B>())>::Input;
  const auto build = [&](const auto& shape, const auto& place) {
    return make_lazy(make_map<Op<T>>(to_node<T>(operation, std::forward<A>(a)),
                                     to_node<T>(operation, std::forward<B>(b))),
                     shape, place);
  };
  if constexpr (Scalar<A>) {
    return build(b.shape(), b.place());
  } else if constexpr (Scalar<B>) {
    return build(a.shape(), a.place());
  } else {
    return build(broadcast_shapes(operation, a.shape(), b.shape()),
                 common_place(operation, a.place(), b.place()));
  }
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
    requires detail::OperandPair<A, B>                                                        \
  auto name(A&& a, B&& b) {                                                                   \
    return detail::apply_op<detail::math::Op>(#name, std::forward<A>(a), std::forward<B>(b)); \
  }

// The named function, its operator, and the compound assignment.
#define NDFUSE_BINARY_OPERATOR(name, op, Op)                        \
  NDFUSE_BINARY_FUNCTION(name, Op)                                  \
  template <class A, class B>                                       \
    requires detail::OperandPair<A, B>                              \
  auto operator op(A&& a, B&& b) {                                  \
    return ndfuse::name(std::forward<A>(a), std::forward<B>(b));    \
  }                                                                 \
  template <Expression A, detail::ExpressionOrScalar B>             \
  A operator op## = (A && a, B && b) {                              \
    detail::update<detail::math::Op>(#name, a, std::forward<B>(b)); \
    return std::forward<A>(a);                                      \
  }
