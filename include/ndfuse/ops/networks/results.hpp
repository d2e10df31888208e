// The last step of a layer: its bias, and the conversion to the result's type.
#pragma once

#include <ndfuse/ops/common/heavy.hpp>
#include <ndfuse/ops/elementwise/conversion.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The element type of a layer's result, where that must be floating.
template <class... Xs>
using layer_result_t = typename math::OnFloats<common_t<Xs...>>::Input;

// The sums are a new array, which becomes the result if it has the type.
template <class T, Array Sums>
auto finished(const Sums& sums) {
  return converted_result<T>(sums);
}

template <class T, Array Sums, class Bias>
auto finished(const Sums& sums, const Bias& bias) {
  if constexpr (std::same_as<value_of<Sums>, T>) {
    sums += bias;
    return sums;
  } else {
    return array_for<Sums, T>(ndfuse::cast<T>(sums + bias));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
