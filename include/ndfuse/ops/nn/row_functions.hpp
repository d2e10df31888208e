// Helpers for functions that transform each row by its own statistics, such as layer_norm and
// softmax.
#pragma once

#include <utility>

#include <ndfuse/functors/multiply_add.hpp>
#include <ndfuse/ops/common/apply.hpp>
#include <ndfuse/ops/reduce/reduce.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The element type of a normalisation's result, and the type that it is computed in.
template <class... Xs>
using norm_result_t = typename math::OnFloats<common_t<Xs...>>::Input;

template <class... Xs>
using norm_compute_t = compute_t<norm_result_t<Xs...>>;

template <class Reducer, class X>
auto map_rows(const char* operation, X&& x, Reducer reducer, AxisSet axes) {
  auto input = to_input<typename Reducer::Input>(operation, std::forward<X>(x));
  return make_lazy(make_row_map(reducer, std::move(input), x.shape(), axes), x.shape(), x.place());
}

// These overloads compute rows, rows * weight, or rows * weight + bias, as elements of type T.
template <class T, class Rows>
auto affine(const char* /*operation*/, Rows&& rows) {
  return make_lazy(to_result<T>(Access::tree(std::forward<Rows>(rows))), rows.shape(),
                   rows.place());
}

template <class T, class Rows, class Weight>
auto affine(const char* operation, Rows&& rows, Weight&& weight) {
  return with_shape(apply_op_as<math::Multiply, T>(operation, std::forward<Rows>(rows),
                                                   std::forward<Weight>(weight)),
                    rows.shape());
}

template <class T, class Rows, class Weight, class Bias>
auto affine(const char* operation, Rows&& rows, Weight&& weight, Bias&& bias) {
  return with_shape(
      apply_op_as<math::MultiplyAdd, T>(operation, std::forward<Rows>(rows),
                                        std::forward<Weight>(weight), std::forward<Bias>(bias)),
      rows.shape());
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
