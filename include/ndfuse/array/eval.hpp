// Evaluating an expression, and asking how that would go.
#pragma once

#include <string>

#include <ndfuse/array/lazy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The numbers of the array that the expression would be computed into, with null data.
template <Expression E>
void describe_nowhere(const E& expression, Region& nowhere) {
  using T = value_of<E>;
  nowhere.describe_dense(nullptr, size_of<component_t<T>>,
                         shape_of_components<T>(expression.shape()));
}

template <Expression E>
std::string describe_result(const E& expression) {
  return concatenate_text(element_name<value_of<E>>(), ' ', expression.shape());
}

template <Expression E>
void describe_evaluation(const E& expression, Report& report) {
  Region nowhere;
  describe_nowhere(expression, nowhere);
  const auto tree = to_node<value_of<E>>("explain", expression);
  evaluate_node(*tree.node, erased<place_of<E>>(tree).evaluate,
                {nowhere, stored_place(expression.place()), &report});
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Computes an expression into a new contiguous array. An array is returned as it is.
template <Expression E>
[[nodiscard]] auto eval(const E& expression) {
  if constexpr (Array<E>) {
    return expression;
  } else {
    return NDArray<detail::value_of<E>, detail::dim_of<E>, detail::place_of<E>>(expression);
  }
}

/// Says how the expression would be computed into a new array: passes over memory, temporaries,
/// lanes and threads. Nothing is computed. The text is for people and may change.
template <Expression E>
[[nodiscard]] std::string explain(const E& expression) {
  detail::Report report;
  detail::describe_evaluation(expression, report);
  return detail::describe_result(expression) + '\n' + report.text();
}

/// Waits until all work given to the place is done.
template <detail::Place P>
void synchronize(const P& place) {
  detail::Backend<P>::synchronize(place);
}

}  // namespace ndfuse::inline NDFUSE_BUILD

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The form in which an algorithm takes its operands, so that it is compiled once for all ranks and
// formulas.
template <class T, class P>
using ConstArray = NDArray<const T, DDim, P>;

// Evaluates a formula, or shares the elements of an array.
template <Expression E>
ConstArray<value_of<E>, place_of<E>> evaluate_for_reading(const E& expression) {
  return ndfuse::eval(expression);
}

template <Array A>
Region operand_of(const A& array) {
  return operand_of(array.data(), array.shape(), array.strides());
}

// The elements as a kernel sees them.
template <class T, class D, class P>
auto* lanes_in(const NDArray<T, D, P>& array) {
  using Lane = lane_t<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Lane, Lane>*>(array.data());
}

// A new array of run-time rank, with the elements converted to T.
template <class T, Expression E>
NDArray<T, DDim, place_of<E>> copy_as(const E& expression) {
  return evaluate_node(to_input<T>("eval", expression), DDim(expression.shape()),
                       expression.place());
}

// The same, but an array whose elements are T already is not copied.
template <class T, Expression E>
ConstArray<T, place_of<E>> shared_or_converted(const E& expression) {
  if constexpr (std::same_as<value_of<E>, T>) {
    return evaluate_for_reading(expression);
  } else {
    return copy_as<T>(expression);
  }
}

// A result of type T, from the new array in which it was computed.
template <class T, class Wide, class D, class P>
NDArray<T, D, P> converted_result(const NDArray<Wide, D, P>& wide) {
  if constexpr (std::same_as<T, Wide>) {
    return wide;
  } else {
    return evaluate_as_array<T>(wide, wide.shape());
  }
}

// A new array for a result from E, of its element type and static rank unless others are given.
template <class E, class T = value_of<E>, class D = dim_of<E>>
using array_for = NDArray<T, D, place_of<E>>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
