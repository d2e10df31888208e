// The form in which a saver's front end hands an array to the code that writes it.
#pragma once

#include <concepts>

#include <ndfuse/array/components.hpp>
#include <ndfuse/core/config.hpp>
#include <ndfuse/dynamic/darray.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class X>
concept Savable = Expression<X> || std::same_as<X, DArray>;

/// Evaluates the argument of a saver. Precompiled, the result is a DArray, for which the savers are
/// compiled already. Header-only, a typed array stays typed, so that only its dtype is compiled.
template <Savable X>
auto for_saving(const X& x) {
  if constexpr (Expression<X> && !is_precompiled) {
    return evaluate_for_reading(ndfuse::as_scalars(x));
  } else {
    return DArray(x);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
