// Evaluation into new and into existing arrays, on any place.
#pragma once

#include <cstring>

#include <ndfuse/array/to_node.hpp>
#include <ndfuse/backend/cpu/backend.hpp>
#include <ndfuse/functors/user_function.hpp>
#include <ndfuse/plan/evaluate.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T, class D, class P>
NDArray<T, D, P> allocate_array(const char* operation, const D& shape, const P& place) {
  check_shape(operation, shape);
  if constexpr (Compound<T>) {
    check_shape(operation, shape_of_components<T>(shape));
  }
  const index_t size = product(shape);
  Buffer buffer = size == 0 ? Buffer{} : Backend<P>::allocate(size * size_of<T>, place);
  return Access::make<NDArray<T, D, P>>(reinterpret_cast<T*>(buffer.data), std::move(buffer.owner),
                                        shape, contiguous_strides(shape), place);
}

template <class T>
struct StoreValue {
  T* element;
  T value;

  NDFUSE_FN void operator()(index_t /*item*/) const { memcpy(element, &value, sizeof value); }
};

// A value at rank 0. A device gets it as a kernel's argument, so nothing waits.
template <class T, class P>
NDArray<T, Dim<0>, P> array_of_value(const T& value, const P& place) {
  auto array = allocate_array<T>("asarray", Dim<0>{}, place);
  Backend<P>::for_each(1, 1, StoreValue<T>{array.data(), value}, place);
  return array;
}

template <class T, class D, class P>
Destination<T, D, P> destination_of(const NDArray<T, D, P>& array) {
  return {array.data(), array.shape(), array.strides(), array.place()};
}

template <class Node, class D, class P>
NDArray<typename Node::value_type, D, P> evaluate_node(const Node& node, const D& shape,
                                                       const P& place) {
  auto result = allocate_array<typename Node::value_type>("eval", shape, place);
  evaluate_into(node, destination_of(result));
  return result;
}

template <class Node, class T, class D, class P>
NDFUSE_COMPACT void write_through_temporary(const Node& node, const NDArray<T, D, P>& array) {
  const auto temporary = evaluate_node(node, array.shape(), array.place());
  evaluate_into(to_node<T>("assign", temporary), destination_of(array));
}

template <class Node, class T, class D, class P>
void write_node(const Node& node, const NDArray<T, D, P>& array) {
  if (math::may_read_any_array<Node> || !evaluate_into(node, destination_of(array))) {
    write_through_temporary(node, array);
  }
}

template <class T, class D, class P, class X>
void check_assignment(const char* operation, const NDArray<T, D, P>& array, const X& source) {
  require_bound(operation, array);
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.strides()[axis] == 0 && array.shape()[axis] > 1 && array.size() != 0) {
      fail<ShapeError>(operation, ": cannot write to a broadcast view, of shape ", array.shape(),
                       " and strides ", array.strides());
    }
  }
  if constexpr (Expression<X>) {
    common_place(operation, array.place(), source.place());
    if (!broadcasts_to(source.shape(), array.shape())) {
      fail<ShapeError>(operation, ": shape ", source.shape(), " does not broadcast to ",
                       array.shape());
    }
  }
}

template <class From, class To>
concept ElementConvertsTo =
    std::same_as<From, To> ||
    (((Element<From> && Element<To>) || (VecOrMat<From> && VecOrMat<To> && SameForm<From, To>)) &&
     converts_implicitly<component_t<From>, component_t<To>>);

// The node of a source, converted to T. A tree that needs no conversion is not copied.
template <class T, class X>
decltype(auto) node_to_store([[maybe_unused]] const char* operation, const X& source) {
  if constexpr (requires { requires is_lazy<X> && std::same_as<value_of<X>, T>; }) {
    return Access::node(source);
  } else {
    return to_node<T>(operation, source);
  }
}

template <class X, class T>
concept AssignableTo =
    !Expression<X> || converts_implicitly<component_t<value_of<X>>, component_t<T>>;

template <class T>
constexpr auto require_writable() {
  static_assert(!std::is_const_v<T>,
                "ndfuse: this array is read-only, as broadcast views are; write to its clone()");
}

template <class T, class D, class P, class X>
void assign_to(const char* operation, const NDArray<T, D, P>& array, const X& source) {
  require_writable<T>();
  static_assert(AssignableTo<X, std::remove_const_t<T>>,
                "ndfuse: floats do not convert to integers implicitly, nor numbers to bool, nor "
                "complex numbers to real ones; use nd::cast<T>");
  if constexpr (!Expression<X> && Compound<X>) {
    assign_to(operation, array, array_of_value(source, array.place()));
  } else if constexpr (!std::is_const_v<T>) {
    check_assignment(operation, array, source);
    write_node(node_to_store<T>(operation, source), array);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
