// Arrays, expressions and scalars as nodes of a tree.
#pragma once

#include <utility>

#include <ndfuse/array/concepts.hpp>
#include <ndfuse/core/promotion.hpp>
#include <ndfuse/expr/nodes.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The node of an operand, converted to T. Only lvalue expressions are copied.
template <class T, class X>
auto to_node(const char* operation, X&& operand) {
  if constexpr (Scalar<X>) {
    return Constant<T>{convert_scalar<T>(operation, operand)};
  } else if constexpr (!std::same_as<value_of<X>, T>) {
    using Node = decltype(to_node<value_of<X>>(operation, std::forward<X>(operand)));
    return Cast<T, Node>{to_node<value_of<X>>(operation, std::forward<X>(operand))};
  } else if constexpr (Array<X>) {
    require_elements(operation, operand);
    return Leaf<T, dim_of<X>, place_of<X>>{operand.data(), Access::owner(operand), operand.shape(),
                                           operand.strides(), operand.place()};
  } else {
    return Access::node(std::forward<X>(operand));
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
