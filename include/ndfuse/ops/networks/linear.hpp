// The linear layer of a network. It runs at once.
#pragma once

#include <ndfuse/ops/linalg/matmul.hpp>
#include <ndfuse/ops/networks/results.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class HostBlas, class X, class Weight, class... Bias>
auto linear_of(const X& x, const Weight& weight, const Bias&... bias) {
  if (x.rank() == 0 || weight.rank() == 0 || weight.rank() > 2 ||
      extent_from_end(x.shape(), 0) != extent_from_end(weight.shape(), 0)) {
    fail<ShapeError>("linear: shapes ", x.shape(), " and ", weight.shape(),
                     " must be (..., inputs) and (outputs, inputs)");
  }
  const auto place = common_place("linear", x.place(), weight.place());
  const auto& stored = stored_as<value_of<Weight>>(weight);
  const auto transposed = stored.transpose();
  const auto shape = matmul_shape(x, transposed);
  [[maybe_unused]] const auto check_bias = [&](const auto& added) {
    common_place("linear", place, added.place());
    if (!broadcasts_to(added.shape(), shape)) {
      fail<ShapeError>("linear: a bias of shape ", added.shape(),
                       " does not broadcast to the result's shape ", shape);
    }
  };
  (check_bias(bias), ...);
  return finished<common_t<X, Weight, Bias...>>(
      wide_product<factor_t<X, Weight>, HostBlas>(x, transposed, shape, place), bias...);
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `x @ weight.T + bias`, for a weight of shape (outputs, inputs). The weight may be 16-bit while
/// `x` is float, and is then never widened as a whole.
template <detail::OfNumbers X, detail::OfNumbers Weight, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto linear(const X& x, const Weight& weight) {
  return detail::linear_of<HostBlas>(x, weight);
}

template <detail::OfNumbers X, detail::OfNumbers Weight, detail::OfNumbers Bias,
          class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto linear(const X& x, const Weight& weight, const Bias& bias) {
  return detail::linear_of<HostBlas>(x, weight, bias);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
