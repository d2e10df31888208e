// Evaluating an expression, and asking how that would go.
#pragma once

#include <string>

#include <ndfuse/array/lazy.hpp>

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
  using T = detail::value_of<E>;
  using P = detail::place_of<E>;
  const auto strides = contiguous_strides(expression.shape());
  const detail::Destination<T, detail::dim_of<E>, P> nowhere{nullptr, expression.shape(), strides,
                                                             expression.place()};
  detail::Report report;
  detail::Backend<P>::evaluate(detail::to_node<T>("explain", expression), nowhere, &report);
  return detail::concatenate_text(detail::dtype_name<T>(), ' ', expression.shape(), '\n',
                                  report.text());
}

/// Waits until all work given to the place is done.
template <detail::Place P>
void synchronize(const P& place) {
  detail::Backend<P>::synchronize(place);
}

}  // namespace ndfuse::inline NDFUSE_BUILD
