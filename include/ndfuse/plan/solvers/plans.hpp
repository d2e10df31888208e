// The plans of the solvers and decompositions, and the error that names a faulty matrix.
//
// A plan is a stack of problems. Each has a matrix a, perhaps a second operand b, and results in
// new row-major arrays. A place runs a plan on lanes if its matrices are tiny (lane_steps.hpp), and
// otherwise with a library such as LAPACK (library_steps.hpp).
#pragma once

#include <cstdint>
#include <string>

#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/linalg/pivot_product.hpp>
#include <ndfuse/plan/heavy.hpp>

namespace ndfuse::linalg {

/// A matrix that is singular, is not positive definite or is not finite, or on which an iteration
/// did not converge.
class LinAlgError : public ValueError {
 public:
  LinAlgError(const std::string& text, const DDim& index) : ValueError(text), index_(index) {}

  /// Where that matrix is in the stack. For a single matrix it has rank 0.
  [[nodiscard]] const DDim& index() const noexcept { return index_; }

 private:
  DDim index_;
};

}  // namespace ndfuse::linalg

namespace ndfuse::detail::inline NDFUSE_BUILD {

// One matrix of each problem. A vector is a matrix of one column, and a number of one element.
struct StridedMatrices {
  static constexpr int result = -1;

  void* data = nullptr;
  index_t rows = 0;
  index_t columns = 0;
  index_t row_stride = 0;
  index_t column_stride = 0;
  int operand = result;  // 0 for a, and 1 for b. The matrices of a result follow one another.

  [[nodiscard]] NDFUSE_FN StridedMatrices transposed() const {
    return {data, columns, rows, column_stride, row_stride, operand};
  }

  // An element of the result of a problem.
  template <class T>
  [[nodiscard]] NDFUSE_FN T* at(index_t problem, index_t row = 0, index_t column = 0) const {
    return static_cast<T*>(data) +
           (problem * rows * columns + row * row_stride + column * column_stride);
  }
};

// The part of a matrix that is read or kept.
enum class MatrixPart : std::uint8_t { whole, lower, upper };

// If a problem has several faults, the first of these is reported.
enum class MatrixFault : std::uint8_t {
  none,
  a_not_finite,
  b_not_finite,
  singular,
  not_positive_definite,
  no_convergence,
};

NDFUSE_FN constexpr MatrixFault not_finite_fault(const StridedMatrices& matrices) {
  return matrices.operand == 0 ? MatrixFault::a_not_finite : MatrixFault::b_not_finite;
}

// What all the plans have. A result that is not wanted has no rows.
struct MatrixProblems {
  const char* operation;
  DDim stack_shape;
  Stack<2> stack;
  StridedMatrices a;
  StridedMatrices b;
  Cuda places[2];  // Of a, where the results are too, and of b.

  // Where the matrix of a problem starts in an operand.
  [[nodiscard]] NDFUSE_FN index_t start_of(const StridedMatrices& matrices, index_t problem) const {
    const Stack<2>::Steps start = stack.start_of(problem);
    return matrices.operand == 0 ? start.of[0] : start.of[1];
  }

  [[noreturn]] NDFUSE_COLD void fail_at(index_t problem, MatrixFault fault) const {
    constexpr const char* causes[] = {"",
                                      " has an infinity or a NaN",
                                      " has an infinity or a NaN in its right side",
                                      " is singular",
                                      " is not positive definite",
                                      " made the iteration fail to converge"};
    DDim index = stack_shape;
    for (int axis = index.rank() - 1; axis >= 0; --axis) {
      index[axis] = problem % stack_shape[axis];
      problem /= stack_shape[axis];
    }
    const std::string matrix =
        index.rank() == 0 ? "the matrix" : concatenate_text("matrix ", index, " of the stack");
    throw_exception(linalg::LinAlgError(
        concatenate_text(operation, ": ", matrix, causes[static_cast<int>(fault)]), index));
  }
};

template <class Plan>
concept SolverPlan = std::derived_from<Plan, MatrixProblems>;

// a x = b. With no b, x is the inverse.
struct SolvePlan : MatrixProblems {
  StridedMatrices x;

  [[nodiscard]] NDFUSE_FN bool inverts() const { return b.data == nullptr; }
};

// `value` gets the determinant, or its sign if the logarithm of its size is wanted.
struct DeterminantPlan : MatrixProblems {
  StridedMatrices value;
  StridedMatrices logarithm;

  template <class T>
  NDFUSE_FN void write(index_t problem, const math::PivotProduct<T>& product) const {
    if (logarithm.rows == 0) {
      math::store_lane(value.at<T>(problem), product.value());
    } else {
      math::store_lane(value.at<T>(problem), product.sign());
      *logarithm.at<math::tiny::real_of<T>>(problem) = product.logarithm_of_size();
    }
  }
};

// The lower factor, from the lower triangle.
struct CholeskyPlan : MatrixProblems {
  StridedMatrices factor;
};

struct QrPlan : MatrixProblems {
  StridedMatrices q;
  StridedMatrices r;
};

struct EighPlan : MatrixProblems {
  bool is_upper;
  StridedMatrices values;
  StridedMatrices vectors;
};

// The results are complex even if a is not.
struct EigPlan : MatrixProblems {
  StridedMatrices values;
  StridedMatrices vectors;
};

// In this plan and the next two, a is not wide. A wide matrix is given transposed, and so are its
// results.
struct SvdPlan : MatrixProblems {
  StridedMatrices u;
  StridedMatrices values;
  StridedMatrices vh;
};

// Which singular values count as zero: those up to the greater of two tolerances.
struct Cutoff {
  double absolute;
  double relative;  // A share of the largest value.

  // For the values of a matrix that was multiplied by `shrink`.
  template <class Real>
  [[nodiscard]] NDFUSE_FN Real below(Real largest_value, Real shrink) const {
    return static_cast<Real>(larger(absolute * static_cast<double>(shrink),
                                    relative * static_cast<double>(largest_value)));
  }
};

// If there is a b, it has a relative tolerance for each problem.
struct TruncatingProblems : MatrixProblems {
  Cutoff common_cutoff;

  template <class Real>
  [[nodiscard]] NDFUSE_FN Real cutoff(index_t problem, Real largest_value, Real shrink) const {
    Cutoff own = common_cutoff;
    if (b.data != nullptr) {
      own.relative = static_cast<const double*>(b.data)[start_of(b, problem)];
    }
    return own.below(largest_value, shrink);
  }
};

struct PseudoInversePlan : TruncatingProblems {
  StridedMatrices inverse;
};

struct MatrixRankPlan : TruncatingProblems {
  StridedMatrices rank;
};

// The x of least norm among those that make |a x - b| least.
struct LeastSquaresPlan : MatrixProblems {
  Cutoff common_cutoff;
  StridedMatrices x;
  StridedMatrices residuals;
  StridedMatrices rank;
  StridedMatrices values;

  template <class Real>
  [[nodiscard]] NDFUSE_FN Real cutoff(index_t /*problem*/, Real largest_value, Real shrink) const {
    return common_cutoff.below(largest_value, shrink);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
