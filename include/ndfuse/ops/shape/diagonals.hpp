// trace and diag, which work on one matrix. `diagonal` in ops/common/views.hpp takes a stack.
#pragma once

#include <initializer_list>
#include <utility>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/elementwise/conversion.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The lazy trace of each matrix in the last two axes, which is the array API's linalg.trace.
template <Expression X>
auto traces(X&& x, Extent offset) {
  checked_axis("trace", -2, x.rank());
  return ndfuse::sum(ndfuse::diagonal(std::forward<X>(x), offset), -1);
}

// A square matrix of zeros, with the vector on one diagonal.
template <class T, class P>
NDArray<T, DDim, P> diagonal_matrix(const ConstArray<T, P>& vector, index_t offset) {
  if (offset < -max_elements || offset > max_elements) {
    fail<ShapeError>("diag: no matrix has a diagonal at offset ", offset);
  }
  const index_t size = vector.size() + magnitude(offset);
  auto matrix = filled<T>("diag", DDim(size, size), zero_for<T>(), vector.place());
  assign_to("diag", ndfuse::diagonal(matrix, offset), vector);
  return matrix;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The sum of one diagonal of a matrix. As `sum(x)` does, it runs at once and returns a number.
template <Expression X>
  requires detail::Scalar<detail::value_of<X>>
[[nodiscard]] auto trace(const X& x, detail::Extent offset = 0) {
  if (x.rank() != 2) {
    detail::fail<ShapeError>("trace: shape ", x.shape(),
                             " is not that of a matrix; for a stack, use nd::linalg::trace");
  }
  return detail::traces(x, offset).item();
}

/// Given a vector, the square matrix that has it on a diagonal. Given a matrix, a copy of that
/// diagonal. A positive offset is above the main diagonal.
template <Expression X>
[[nodiscard]] auto diag(const X& x, detail::Extent offset = 0) {
  using T = detail::value_of<X>;
  constexpr int rank = X::static_rank;
  static_assert(rank == 1 || rank == 2 || rank == dynamic_rank,
                "ndfuse: nd::diag takes a vector or a matrix; for a stack, use nd::diagonal");
  if constexpr (rank == 1) {
    return detail::array_for<X, T, Dim<2>>(
        detail::diagonal_matrix(detail::evaluate_for_reading(x), offset.value));
  } else {
    if (x.rank() != 1 && x.rank() != 2) {
      detail::fail<ShapeError>("diag: shape ", x.shape(), " is not that of a vector or a matrix; ",
                               "for a stack, use nd::diagonal");
    }
    if constexpr (rank == dynamic_rank) {
      if (x.rank() == 1) {
        return detail::diagonal_matrix(detail::evaluate_for_reading(x), offset.value);
      }
    }
    const auto elements = ndfuse::diagonal(x, offset);
    return detail::as_temporary_copy(detail::evaluate_as_array<T>(elements, elements.shape()));
  }
}

/// `nd::diag({0.1, 0.5})`, on the host.
template <detail::Element T>
[[nodiscard]] auto diag(std::initializer_list<T> values, detail::Extent offset = 0) {
  return ndfuse::diag(ndfuse::asarray(values), offset);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
