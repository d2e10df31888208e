// Solvers and decompositions, over stacks of matrices. This header needs LAPACK: link
// ndfuse::linalg.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/ndfuse.hpp>
#include <ndfuse/ops/solvers/decompositions.hpp>
#include <ndfuse/ops/solvers/equations.hpp>
#include <ndfuse/ops/solvers/least_squares.hpp>
#include <ndfuse/ops/solvers/norms.hpp>

#if NDFUSE_EVALUATES_CUDA
#include <ndfuse/backend/cuda/solvers/library.hpp>
#include <ndfuse/cuda.hpp>
#endif

namespace ndfuse::linalg {

// The array API standard has these in this namespace too, and NumPy has `norm` here.
using ndfuse::cross;
using ndfuse::diagonal;
using ndfuse::matmul;
using ndfuse::matrix_transpose;
using ndfuse::norm;
using ndfuse::outer;
using ndfuse::tensordot;
using ndfuse::vecdot;

inline namespace NDFUSE_BUILD {

/// The lazy sum of one diagonal of each matrix. A positive offset is above the main diagonal.
template <detail::OfNumbers X>
[[nodiscard]] auto trace(X&& x, detail::Extent offset = 0) {
  return detail::traces(std::forward<X>(x), offset);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::linalg

#include <ndfuse/core/restore_macros.hpp>
