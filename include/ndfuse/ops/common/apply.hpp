// Builds the expression for an elementwise op, and has the macros that turn an op into a public
// function and an operator.
#pragma once

#include <span>
#include <utility>

#include <ndfuse/ops/common/componentwise.hpp>
#include <ndfuse/ops/common/operands.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Wraps a tree in a lazy expression, with the broadcast shape and the common place of the operands.
// It reads only those two things, so the operands' own trees may already have been moved from.
template <class Tree, class... Xs>
auto broadcast_lazy(const char* operation, Tree tree, const Xs&... operands) {
  const auto place = place_among(operation, operands...);
  const auto& first = first_shape(operands...);
  const auto& others = other_shapes(operation, operands...);
  using D =
      broadcast_dim_t<std::remove_cvref_t<decltype(first)>, std::remove_cvref_t<decltype(others)>>;
  return lazy_t<Tree, D, std::remove_const_t<decltype(place)>>(operation, std::move(tree.node),
                                                               first, others, place);
}

// Builds the expression of an op, with the operands promoted to T.
template <template <class> class Op, class T, class... Xs>
auto apply_op_as(const char* operation, Xs&&... operands) {
  using Result = typename Op<T>::Input;
  using Wide = compute_t<Result>;
  using P = decltype(place_among(operation, operands...));
  if constexpr (math::SetsSignBit<Op<Wide>> && std::same_as<P, Cuda>) {
    return broadcast_lazy(operation,
                          to_result_with_sign<Result>(make_map<Op<Wide>>(
                              to_input_with_sign<Wide>(operation, std::forward<Xs>(operands))...)),
                          operands...);
  } else {
    return broadcast_lazy(operation,
                          to_result<Result>(make_map<Op<Wide>>(
                              to_input<Wide>(operation, std::forward<Xs>(operands))...)),
                          operands...);
  }
}

template <template <class> class Op, class... Xs>
auto apply_op(const char* operation, Xs&&... operands) {
  if constexpr (HasComponents<Xs...>) {
    return componentwise(
        operation,
        [=]<class... Ys>(Ys&&... parts) {
          return apply_op<Op>(operation, std::forward<Ys>(parts)...);
        },
        std::forward<Xs>(operands)...);
  } else {
    return apply_op_as<Op, common_t<Xs...>>(operation, std::forward<Xs>(operands)...);
  }
}

// Builds a call node that applies the function to the operands, converted to T.
template <class T, class Function, class... Xs>
auto apply_call(const char* operation, Function function, Xs&&... operands) {
  return broadcast_lazy(operation,
                        make_call(function, to_node<T>(operation, std::forward<Xs>(operands))...),
                        operands...);
}

// An expression whose value at each index is that index's offset, for this shape and these strides.
template <class D, class P>
auto positions(const D& shape, const D& strides, const P& place) {
  return make_lazy(Position{make_position_node(shape, strides.data())}, shape, place);
}

// The same expression, with another type of shape or with a shape that it broadcasts to.
template <class E, class D>
auto with_shape(E&& expression, const D& shape) {
  return make_lazy(to_node<value_of<E>>("broadcast", std::forward<E>(expression)), shape,
                   expression.place());
}

// Whether `target op operand` is a host formula that needs no conversion of the target's numbers or
// of its result.
template <template <class> class Op, class Target, class X, class T = value_of<Target>>
concept UpdatesWithoutConversion =
    std::same_as<Target, NDArray<T, dim_of<Target>, Cpu>> && !HasComponents<Target, X> &&
    (!Expression<X> || std::same_as<place_of<X>, Cpu>) && std::same_as<common_t<Target, X>, T> &&
    std::same_as<compute_t<T>, T> && std::same_as<typename Op<T>::Input, T>;

// Computes `target = target op operand`, elementwise and in place.
template <template <class> class Op, class Target, class X>
void update(const char* operation, const Target& target, X&& operand) {
  if constexpr (UpdatesWithoutConversion<Op, Target, X>) {
    using T = value_of<Target>;
    std::span<const index_t> shape;
    if constexpr (Expression<X>) {
      shape = operand.shape();
    }
    const auto tree = to_input<T>(operation, std::forward<X>(operand));
    using Tree = Map<Op<T>, Leaf<T>, std::remove_const_t<decltype(tree)>>;
    write_update(operation, target, *tree.node, evaluate_tree<Tree, Cpu>, shape);
  } else if constexpr (Array<Target>) {
    assign_to(operation, target, apply_op<Op>(operation, target, std::forward<X>(operand)));
  } else {
    target.assign(operand);  // This fails with a message that explains why.
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

// Each of these macros exposes an op of functors/ as a function that builds a lazy expression. A
// binary function broadcasts its operands, of which one may be a C++ scalar. Given only Vec or Mat
// values and scalars, it computes a value at once.
#define NDFUSE_UNARY_FUNCTION(name, Op)                                   \
  template <Expression X>                                                 \
  auto name(X&& x) {                                                      \
    return detail::apply_op<detail::math::Op>(#name, std::forward<X>(x)); \
  }                                                                       \
  template <detail::VecOrMat X>                                           \
  NDFUSE_FN auto name(const X& x) {                                       \
    return detail::each_component<detail::math::Op>(#name, x);            \
  }

#define NDFUSE_BINARY_FUNCTION(name, Op)                                                      \
  template <class A, class B>                                                                 \
    requires detail::ExpressionArguments<A, B>                                                \
  auto name(A&& a, B&& b) {                                                                   \
    return detail::apply_op<detail::math::Op>(#name, std::forward<A>(a), std::forward<B>(b)); \
  }                                                                                           \
  template <class A, class B>                                                                 \
    requires detail::ComponentValues<A, B>                                                    \
  NDFUSE_FN auto name(const A& a, const B& b) {                                               \
    return detail::each_component<detail::math::Op>(#name, a, b);                             \
  }

// Defines an operator that calls the function `name`.
#define NDFUSE_OPERATOR(name, op)                                \
  template <class A, class B>                                    \
    requires detail::ExpressionArguments<A, B>                   \
  auto operator op(A&& a, B&& b) {                               \
    return ndfuse::name(std::forward<A>(a), std::forward<B>(b)); \
  }

#define NDFUSE_UNARY_OPERATOR(name, op)      \
  template <Expression X>                    \
  auto operator op(X&& x) {                  \
    return ndfuse::name(std::forward<X>(x)); \
  }                                          \
  template <detail::VecOrMat X>              \
  NDFUSE_FN auto operator op(const X& x) {   \
    return ndfuse::name(x);                  \
  }

// Defines the function `name`, its operator, and the compound assignment.
#define NDFUSE_BINARY_OPERATOR(name, op, Op)                         \
  NDFUSE_BINARY_FUNCTION(name, Op)                                   \
  NDFUSE_OPERATOR(name, op)                                          \
  template <Expression A, detail::ExpressionOrScalar B>              \
  A operator op## = (A && a, B && b) {                               \
    detail::require_lasting<A>(#name, a);                            \
    detail::update<detail::math::Op>(#name, a, std::forward<B>(b));  \
    return std::forward<A>(a);                                       \
  }                                                                  \
  template <class A, class B>                                        \
    requires detail::ComponentValues<A, B>                           \
  NDFUSE_FN auto operator op(const A& a, const B& b) {               \
    return ndfuse::name(a, b);                                       \
  }                                                                  \
  template <detail::VecOrMat A, class B>                             \
    requires detail::ComponentValues<A, B>                           \
  NDFUSE_FN A& operator op## = (A & a, const B& b) {                 \
    return detail::update_components<detail::math::Op>(#name, a, b); \
  }
