// Arrays, formulas and scalars as the trees of a new formula.
#pragma once

#include <utility>

#include <ndfuse/array/concepts.hpp>
#include <ndfuse/array/make_tree.hpp>
#include <ndfuse/core/promotion.hpp>
#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/sign_bit.hpp>
#include <ndfuse/shape/components.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A tree whose elements are of type T.
template <class T, class Tree>
auto convert_node(Tree tree) {
  using From = typename Tree::value_type;
  if constexpr (std::same_as<From, T>) {
    return tree;
  } else if constexpr (VecOrMat<From> && VecOrMat<T>) {
    static_assert(SameForm<From, T>, "ndfuse: these Vec or Mat elements differ in shape");
    return pack<T>(convert_node<component_t<T>>(unpack(std::move(tree))));
  } else if constexpr (Compound<From> || Compound<T>) {
    static_assert(always_false<T>,
                  "ndfuse: this does not work on Vec, Mat or struct elements, or mix them with "
                  "numbers; use nd::as_scalars, nd::as_elements or nd::map");
  } else {
    return make_call(math::Convert<T>{}, std::move(tree));
  }
}

// A test of elements that are of type T already stays in their lanes, and so in their loop.
template <class T, class Relation, class... Inputs>
  requires(math::Number<T> && !std::same_as<T, bool> &&
           (std::same_as<typename Inputs::value_type, T> && ...))
auto convert_node(Call<math::Test<Relation>, Inputs...> test) {
  return Map<math::Indicator<T, Relation>, Inputs...>{std::move(test.node)};
}

// Makes the node of an array of numbers. It takes their size, so that all types share its code.
template <class D, class P>
NDFUSE_COMPACT NodeRef numbers_node(const Handle<D>& handle, index_t item_size, const P& place) {
  ThreadState& thread = this_thread_state();
  NodeRef node =
      make_array_node(thread, [&](Region& operand) { handle.describe(operand, item_size); });
  hold_elements(*node, handle.owner(), place, thread);
  return node;
}

template <class T, class D, class P>
NodeRef array_node_of(const char* operation, const NDArray<T, D, P>& array) {
  using Element = std::remove_const_t<T>;
  require_elements(operation, array);
  if constexpr (Compound<Element>) {
    NodeRef node = make_array_node(Access::handle(array).data(), size_of<component_t<Element>>,
                                   shape_of_components<Element>(array.shape()),
                                   strides_of_components<Element>(array.strides()).data());
    hold_elements(*node, Access::owner(array), array.place());
    return node;
  } else {
    return numbers_node(Access::handle(array), size_of<T>, array.place());
  }
}

// The tree of an operand, converted to T. It moves from a temporary formula.
template <class T, class X>
auto to_node(const char* operation, X&& operand) {
  if constexpr (Scalar<X> && Compound<T>) {
    static_assert(!UserStruct<T>, "ndfuse: a number does not convert to a struct element");
    return pack<T>(to_node<component_t<T>>(operation, operand));
  } else if constexpr (Scalar<X>) {
    return make_constant<T>(convert_scalar<T>(operation, operand));
  } else if constexpr (!std::same_as<value_of<X>, T>) {
    return convert_node<T>(to_node<value_of<X>>(operation, std::forward<X>(operand)));
  } else if constexpr (Array<X> && Compound<T>) {
    return Packed<T, Leaf<component_t<T>>>{array_node_of(operation, operand)};
  } else if constexpr (Array<X>) {
    return Leaf<T>{array_node_of(operation, operand)};
  } else {
    return Access::tree(std::forward<X>(operand));
  }
}

// A result of type T, from a tree of the type that T is computed in.
template <class T, class Tree>
auto to_result(Tree tree) {
  if constexpr (Half<T>) {
    return make_call(math::Narrow<T>{}, std::move(tree));
  } else {
    return tree;
  }
}

template <class Tree>
inline constexpr bool is_narrowing = false;

template <class T, class Input>
inline constexpr bool is_narrowing<Call<math::Narrow<T>, Input>> = true;

template <class T, class Input>
inline constexpr bool is_narrowing<Call<math::NarrowWithSign<T>, Input>> = true;

template <class X>
inline constexpr bool is_narrowed = false;

template <class Tree, class D, class P>
inline constexpr bool is_narrowed<Lazy<Tree, D, P>> = is_narrowing<typename Tree::Root>;

// The tree of an operand of arithmetic in T. A 16-bit result is not rounded on its way there.
template <class T, class X>
auto to_input(const char* operation, X&& operand) {
  if constexpr (is_narrowed<std::remove_cvref_t<X>>) {
    return convert_node<T>(only_input(Access::tree(std::forward<X>(operand))));
  } else {
    return to_node<T>(operation, std::forward<X>(operand));
  }
}

template <class X>
concept StoredHalves = Expression<X> && Half<value_of<X>> && !is_narrowed<std::remove_cvref_t<X>>;

// to_input and to_result for an op that must see and set the sign of a NaN on a device.
template <class T, class X>
auto to_input_with_sign(const char* operation, X&& operand) {
  if constexpr (StoredHalves<X>) {
    return convert_node<T>(make_call(math::WidenWithSign{},
                                     to_node<value_of<X>>(operation, std::forward<X>(operand))));
  } else {
    return to_input<T>(operation, std::forward<X>(operand));
  }
}

template <class T, class Tree>
auto to_result_with_sign(Tree tree) {
  if constexpr (Half<T>) {
    return make_call(math::NarrowWithSign<T>{}, std::move(tree));
  } else {
    return tree;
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
