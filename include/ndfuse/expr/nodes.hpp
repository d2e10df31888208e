// The nodes of an expression tree. They are plain data, held by value; back ends give them meaning.
//
// Each has an element type, `value_type`, and says whether it `is_statistic`: made from reductions
// and constants alone, and so likely to have one value per row.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ndfuse/core/compound.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/core/memory/place.hpp>
#include <ndfuse/shape/axes.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T, class D, class P>
struct Leaf {
  using value_type = T;
  static constexpr bool is_statistic = false;

  const T* data;
  Owner owner;
  D shape;
  D strides;
  P place;
};

template <class T>
struct Constant {
  using value_type = T;
  static constexpr bool is_statistic = true;

  T value;
};

// The offset of each element in an array with these strides.
template <class D>
struct Position {
  using value_type = index_t;
  static constexpr bool is_statistic = false;

  D shape;
  D strides;
};

template <std::size_t Index, class Node>
struct Child {
  Node node;
};

// A tuple that is an aggregate, trivially copyable when its members are, and cheap to compile.
template <class Indices, class... Nodes>
struct IndexedChildren;

template <std::size_t... Index, class... Nodes>
struct IndexedChildren<std::index_sequence<Index...>, Nodes...> : Child<Index, Nodes>... {
  // Calls function(children...).
  template <class Function>
  NDFUSE_FN decltype(auto) apply(Function&& function) const {
    return function(Child<Index, Nodes>::node...);
  }

  template <class Function>
  NDFUSE_FN decltype(auto) apply(Function&& function) {
    return function(Child<Index, Nodes>::node...);
  }

  // For a function that nvcc would not let the others call.
  template <class Function>
  decltype(auto) apply_on_host(Function&& function) const {
    return function(Child<Index, Nodes>::node...);
  }
};

template <class... Nodes>
using Children = IndexedChildren<std::index_sequence_for<Nodes...>, Nodes...>;

template <class Node>
Node only_child(IndexedChildren<std::index_sequence<0>, Node> children) {
  return std::move(children.node);
}

// An elementwise op. Its children already have the op's input type.
template <class Op, class... Nodes>
struct Map {
  using value_type = typename Op::Input;
  static constexpr bool is_statistic = (Nodes::is_statistic && ...);

  Children<Nodes...> children;
};

// A function of plain numbers, whose arguments and `Output` may all differ in type: a conversion, a
// comparison, a lookup. It may hold constants, and is trivially copyable.
template <class Function, class... Nodes>
struct Call {
  using value_type = typename Function::Output;
  static constexpr bool is_statistic = (Nodes::is_statistic && ...);

  Function function;
  Children<Nodes...> children;
};

template <class Op, class... Nodes>
Map<Op, Nodes...> make_map(Nodes... nodes) {
  return {{{std::move(nodes)}...}};
}

template <class Function, class... Nodes>
Call<Function, Nodes...> make_call(Function function, Nodes... nodes) {
  return {function, {{std::move(nodes)}...}};
}

// The first result of a reducer over some axes of the child, which has the given shape.
template <class Reducer, class Node, class D>
struct Reduce {
  using value_type = typename Reducer::Input;
  static constexpr bool is_statistic = true;

  Node child;
  Reducer reducer;
  D shape;
  AxisSet axes;
  bool keepdims;
};

// Reducer::Apply on each element of a reduction's child and the results for its row. The child
// appears once in the tree and is evaluated once, though it is used twice.
template <class Reducer, class Node, class D>
struct RowMap {
  using value_type = typename Reducer::Input;
  static constexpr bool is_statistic = false;

  Reduce<Reducer, Node, D> reduction;
};

// A row node whose rows stop short of its first axis: that axis is cut into `groups` equal parts,
// and a row spans one of them. Back ends never see it; see groups.hpp.
template <class Node>
struct Grouped {
  using value_type = typename Node::value_type;
  static constexpr bool is_statistic = false;

  Node row_map;
  index_t groups;
};

// Compound elements, as a tree of their components, which lie along its last axes. It is only ever
// a root, and back ends never see it; see evaluate.hpp.
template <class T, class Node>
struct Packed {
  using value_type = T;

  Node components;
};

// The components of elements that a loop of their own computes, by calling
// write(Destination<T, DDim, P>, Report*). Back ends never see it; see groups.hpp.
template <class T, class Writer>
struct UserLoop {
  using value_type = component_t<T>;
  static constexpr bool is_statistic = false;

  Writer write;
  DDim shape;          // Of the elements.
  int added_axes = 0;  // Of extent 1, after all the others.
};

template <class Node>
inline constexpr bool is_reduce = false;

template <class Reducer, class Node, class D>
inline constexpr bool is_reduce<Reduce<Reducer, Node, D>> = true;

// Whether the node is a reduction that can write straight to a destination of this many elements.
template <class Node>
bool reduces_into([[maybe_unused]] const Node& node, [[maybe_unused]] index_t size) {
  if constexpr (is_reduce<Node>) {
    return reduced_count(node.shape, ~node.axes) == size;
  } else {
    return false;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
