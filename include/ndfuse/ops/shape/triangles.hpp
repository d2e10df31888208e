// The parts of matrices above and below a diagonal.
#pragma once

#include <utility>

#include <ndfuse/ops/elementwise/comparison.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The diagonal that each element of a matrix lies on: its column less its row.
template <class X>
auto diagonals(const char* operation, const X& x) {
  checked_axis(operation, -2, x.rank());
  return positions(Dim<2>(x.shape(-2), x.shape(-1)), Dim<2>(-1, 1), x.place());
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Zeros above a diagonal of each matrix in the last two axes. A positive offset is above the main
/// diagonal.
template <Expression X>
auto tril(X&& x, detail::Extent offset = 0) {
  auto kept = detail::diagonals("tril", x) <= offset.value;
  return ndfuse::where(std::move(kept), std::forward<X>(x), false);
}

/// Zeros below it.
template <Expression X>
auto triu(X&& x, detail::Extent offset = 0) {
  auto kept = detail::diagonals("triu", x) >= offset.value;
  return ndfuse::where(std::move(kept), std::forward<X>(x), false);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
