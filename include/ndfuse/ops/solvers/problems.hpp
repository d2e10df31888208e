// What the solvers and decompositions share on the side of NDArray: their element type, the checks
// of their shapes, and their results.
#pragma once

#include <initializer_list>

#include <ndfuse/backend/cpu/solvers/library.hpp>
#include <ndfuse/ops/linalg/matmul.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Integers and bools are solved in double, and 16-bit floats in float. The results have that type.
template <class... Xs>
using solver_t = compute_t<real_t<common_t<Xs...>>>;

// A result with elements T, whose shape is that of X with `Change` more axes.
template <class X, class T = solver_t<X>, int Change = 0>
using solved_t = NDArray<T, resized_dim_t<dim_of<X>, Change>, place_of<X>>;

enum class MatrixShape : std::uint8_t { any, square };

inline void require_matrices(const char* operation, std::span<const index_t> shape,
                             MatrixShape kind) {
  if (shape.size() < 2) {
    fail<ShapeError>(operation, ": shape ", shape, " needs two last axes for its matrices");
  }
  if (kind == MatrixShape::square && shape.back() != shape[shape.size() - 2]) {
    fail<ShapeError>(operation, ": the matrices of shape ", shape, " are not square");
  }
}

// The last `core` axes of an array, of which there are at most two.
inline StridedMatrices core_of(const ArrayRef& array, int core, int operand) {
  StridedMatrices matrices{array.data, 1, 1, 0, 0, operand};
  if (core > 0) {
    matrices.rows = array.extent(core - 1);
    matrices.row_stride = array.stride(core - 1);
  }
  if (core > 1) {
    matrices.columns = array.extent(0);
    matrices.column_stride = array.stride(0);
  }
  return matrices;
}

// The problems of a stack of matrices and a second operand, each of whose parts has `b_core` axes.
NDFUSE_COMPACT inline MatrixProblems describe_problems(const char* operation, const ArrayRef& a,
                                                       MatrixShape kind, const ArrayRef& b,
                                                       int b_core) {
  require_matrices(operation, a.shape, kind);
  MatrixProblems problems{operation,
                          {},
                          Stack<2>({{a, last_axes(2)}, {b, last_axes(b_core)}}),
                          core_of(a, 2, 0),
                          core_of(b, b_core, 1),
                          {a.place, b.place}};
  DDim& shape = problems.stack_shape;
  set_rank(shape, broadcast_stacks(operation, shape.data(), a.shape, 2, b.shape, b_core));
  if (b.rank() > b_core) {
    check_shape(operation, shape);
  }
  problems.stack.count = product(shape);
  return problems;
}

inline MatrixProblems describe_problems(const char* operation, const ArrayRef& a,
                                        MatrixShape kind = MatrixShape::any) {
  return describe_problems(operation, a, kind, {nullptr, {}, a.strides, a.place}, 0);
}

// The problems a x = b. Only a b of rank 1 is a vector.
inline MatrixProblems describe_equations(const char* operation, const ArrayRef& a, MatrixShape kind,
                                         const ArrayRef& b) {
  require_matrices(operation, a.shape, kind);
  const int b_core = smaller(b.rank(), 2);
  if (b_core == 0 || b.extent(b_core - 1) != a.extent(1)) {
    fail<ShapeError>(operation, ": a right side of shape ", b.shape, " does not have the ",
                     a.extent(1), " rows of shape ", a.shape,
                     b_core == 2 ? "; a stack of vectors needs a last axis of 1" : "");
  }
  return describe_problems(operation, a, kind, b, b_core);
}

// Gives a plan the transposes of its matrices if they are wide. Returns whether they were.
inline bool make_tall(MatrixProblems& problems) {
  const bool is_wide = problems.a.rows < problems.a.columns;
  if (is_wide) {
    problems.a = problems.a.transposed();
  }
  return is_wide;
}

// A new array with the axes of the stack and then those of `core`. It becomes the plan's `result`.
template <class Result>
Result new_result(const MatrixProblems& problems, StridedMatrices& result,
                  std::initializer_list<index_t> core) {
  typename Result::dim_type shape;
  int rank = problems.stack_shape.rank();
  for (int axis = 0; axis < rank; ++axis) {
    shape[axis] = problems.stack_shape[axis];
  }
  for (const index_t extent : core) {
    shape[rank++] = extent;
  }
  set_rank(shape, rank);
  Result array = allocate_array<value_of<Result>>(
      problems.operation, shape, restored_place<place_of<Result>>(problems.places[0]));
  const index_t rows = core.size() > 0 ? core.begin()[0] : 1;
  const index_t columns = core.size() > 1 ? core.begin()[1] : 1;
  result = {array.data(), rows, columns, columns, 1};
  return array;
}

// Runs the plan, unless its results have no elements.
template <class T, class P, class Plan, class... Results>
void run_solver(Plan& plan, const Results&... results) {
  if (((results.size() != 0) || ...)) {
    Library<Plan, P>::template run<T>(plan);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
