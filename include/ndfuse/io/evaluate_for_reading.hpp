// One array type for all that is printed or saved, so that code is not compiled once per rank.
#pragma once

#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/core/config.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// A read-only array of run-time rank. It shares the elements of an argument that is an array.
template <Expression E>
NDArray<const value_of<E>, DDim, place_of<E>> evaluate_for_reading(const E& expression) {
  return ndfuse::eval(expression);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
