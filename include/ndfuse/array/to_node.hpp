// Arrays, expressions and scalars as nodes of a tree.
#pragma once

#include <utility>

#include <ndfuse/array/concepts.hpp>
#include <ndfuse/core/promotion.hpp>
#include <ndfuse/expr/nodes.hpp>
#include <ndfuse/math/comparison.hpp>
#include <ndfuse/math/convert.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A node whose elements are of type T.
template <class T, class Node>
auto convert_node(Node node) {
  if constexpr (std::same_as<typename Node::value_type, T>) {
    return node;
  } else {
    return make_call(math::Convert<T>{}, std::move(node));
  }
}

// A test of elements that are of type T already stays in their lanes, and so in their loop.
template <class T, class Relation, class... Nodes>
  requires(math::Number<T> && !std::same_as<T, bool> &&
           (std::same_as<typename Nodes::value_type, T> && ...))
auto convert_node(Call<math::Test<Relation>, Nodes...> test) {
  return Map<math::Indicator<T, Relation>, Nodes...>{std::move(test.children)};
}

// The node of an operand, converted to T. Only lvalue expressions are copied.
template <class T, class X>
auto to_node(const char* operation, X&& operand) {
  if constexpr (Scalar<X>) {
    return Constant<T>{convert_scalar<T>(operation, operand)};
  } else if constexpr (!std::same_as<value_of<X>, T>) {
    return convert_node<T>(to_node<value_of<X>>(operation, std::forward<X>(operand)));
  } else if constexpr (Array<X>) {
    require_elements(operation, operand);
    return Leaf<T, dim_of<X>, place_of<X>>{operand.data(), Access::owner(operand), operand.shape(),
                                           operand.strides(), operand.place()};
  } else {
    return Access::node(std::forward<X>(operand));
  }
}

// A result of type T, from a node of the type that T is computed in.
template <class T, class Node>
auto to_result(Node&& node) {
  if constexpr (Half<T>) {
    return make_call(math::Narrow<T>{}, std::forward<Node>(node));
  } else {
    return std::forward<Node>(node);
  }
}

template <class X>
inline constexpr bool is_narrowed = false;

template <class T, class Node, class D, class P>
inline constexpr bool is_narrowed<Lazy<Call<math::Narrow<T>, Node>, D, P>> = true;

// The node of an operand of arithmetic in T. A 16-bit result is not rounded on its way there.
template <class T, class X>
auto to_input(const char* operation, X&& operand) {
  if constexpr (is_narrowed<std::remove_cvref_t<X>>) {
    return convert_node<T>(only_child(Access::node(std::forward<X>(operand)).children));
  } else {
    return to_node<T>(operation, std::forward<X>(operand));
  }
}

// The place of an operation on two arrays: that of the first.
template <class P, class Q>
P common_place([[maybe_unused]] const char* operation, const P& first,
               [[maybe_unused]] const Q& second) {
  static_assert(std::same_as<P, Q>, "ndfuse: Cpu and Cuda arrays do not mix; move one with .to()");
  if constexpr (std::same_as<P, Cuda> && std::same_as<Q, Cuda>) {
    if (first.device != second.device) {
      fail<CudaError>(operation, ": the operands are on devices ", first.device, " and ",
                      second.device, "; move one with .to()");
    }
  }
  return first;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
