// LAPACK's routines for one column-major matrix, with their workspace.
//
// Those that can fail return a status, which is 0 for success. Each overwrites its matrix a. An
// object sizes a routine's workspace at the first call, so it serves matrices of one shape.
#pragma once

#include <cmath>

#include <ndfuse/backend/cpu/solvers/fortran.hpp>
#include <ndfuse/backend/cpu/solvers/scratch_arena.hpp>
#include <ndfuse/plan/solvers/dense_matrices.hpp>
#include <ndfuse/plan/solvers/library_limits.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::fortran {

// LAPACK gives the size of a workspace as a floating number, which a float may have rounded down.
template <std::floating_point Real>
index_t rounded_up_size(Real size) {
  const double enough = static_cast<double>(size) * (1.0 + std::numeric_limits<Real>::epsilon());
  return static_cast<index_t>(smaller<double>(std::ceil(enough), largest<int>));
}

template <class T>
class Lapack {
 public:
  using Real = math::tiny::real_of<T>;
  using Matrix = DenseMatrices<T>;

  explicit Lapack(ScratchArena& arena) : arena_(arena) {}

  int factor_lu(const Matrix& a, const DenseMatrices<int>& pivots) {
    int status = 0;
    routine_for<T>(sgetrf, dgetrf, cgetrf, zgetrf)(rows(a), columns(a), a.data, leading(a),
                                                   pivots.data, status);
    return status;
  }

  // Replaces b with the solution, and a with its LU factors.
  int solve(const Matrix& a, const DenseMatrices<int>& pivots, const Matrix& b) {
    int status = 0;
    routine_for<T>(sgesv, dgesv, cgesv, zgesv)(rows(a), columns(b), a.data, leading(a), pivots.data,
                                               b.data, leading(b), status);
    return status;
  }

  void solve_factored(const Matrix& a, const DenseMatrices<int>& pivots, const Matrix& b) {
    int status = 0;
    routine_for<T>(sgetrs, dgetrs, cgetrs, zgetrs)('N', rows(a), columns(b), a.data, leading(a),
                                                   pivots.data, b.data, leading(b), status, 1);
  }

  // Replaces the LU factors of a matrix that is not singular with its inverse.
  void invert_factored(const Matrix& a, const DenseMatrices<int>& pivots) {
    call(main_, unblocked_sizes(a), [&](const Workspace& work, int& status) {
      routine_for<T>(sgetri, dgetri, cgetri, zgetri)(rows(a), a.data, leading(a), pivots.data,
                                                     work.numbers, work.size, status);
    });
  }

  // In the lower triangle. The other may be spoilt.
  int factor_cholesky(const Matrix& a) {
    int status = 0;
    routine_for<T>(spotrf, dpotrf, cpotrf, zpotrf)('L', rows(a), a.data, leading(a), status, 1);
    return status;
  }

  // Leaves R in the upper triangle. The reflections are below it and in `factors`.
  void factor_qr(const Matrix& a, const Matrix& factors) {
    call(main_, unblocked_sizes(a), [&](const Workspace& work, int& status) {
      routine_for<T>(sgeqrf, dgeqrf, cgeqrf, zgeqrf)(rows(a), columns(a), a.data, leading(a),
                                                     factors.data, work.numbers, work.size, status);
    });
  }

  // Replaces those reflections with the first columns of Q.
  void form_q(const Matrix& q, const Matrix& factors) {
    call(for_q_, unblocked_sizes(q), [&](const Workspace& work, int& status) {
      routine_for<T>(sorgqr, dorgqr, cungqr, zungqr)(rows(q), columns(q), rows(factors), q.data,
                                                     leading(q), factors.data, work.numbers,
                                                     work.size, status);
    });
  }

  // The eigenvectors take the place of a.
  int decompose_hermitian(const Matrix& a, MatrixPart part, const DenseMatrices<Real>& values,
                          bool wants_vectors) {
    const char job = wants_vectors ? 'V' : 'N';
    const auto routine = routine_for<T>(ssyevd, dsyevd, cheevd, zheevd);
    return call(main_, {}, [&](const Workspace& work, int& status) {
      if constexpr (is_complex) {
        routine(job, letter(part), rows(a), a.data, leading(a), values.data, work.numbers,
                work.size, work.reals, work.real_size, work.integers, work.integer_size, status, 1,
                1);
      } else {
        routine(job, letter(part), rows(a), a.data, leading(a), values.data, work.numbers,
                work.size, work.integers, work.integer_size, status, 1, 1);
      }
    });
  }

  // `vectors` may be empty. Those of a real matrix come in the form that WritePairedVectors reads.
  int decompose_general(const Matrix& a, const DenseMatrices<math::Complex<Real>>& values,
                        const Matrix& vectors) {
    const char job = vectors.is_empty() ? 'N' : 'V';
    const auto routine = routine_for<T>(sgeev, dgeev, cgeev, zgeev);
    const Sizes least{.numbers = 4 * a.rows, .reals = 2 * a.rows};
    const int result = call(main_, least, [&](const Workspace& work, int& status) {
      if constexpr (is_complex) {
        routine('N', job, rows(a), a.data, leading(a), values.data, vectors.data, 1, vectors.data,
                leading(vectors), work.numbers, work.size, work.reals, status, 1, 1);
      } else {
        Real* const imaginary = work.is_query() ? work.reals : work.reals + a.rows;
        routine('N', job, rows(a), a.data, leading(a), work.reals, imaginary, vectors.data, 1,
                vectors.data, leading(vectors), work.numbers, work.size, status, 1, 1);
      }
    });
    for (index_t index = 0; !is_complex && result == 0 && index < a.rows; ++index) {
      math::store_lane(values.data + index, {main_.reals[index], main_.reals[a.rows + index]});
    }
    return result;
  }

  // For a matrix that is not wide. u is square, has the shape of a, or is empty, as vh then is.
  int decompose_singular(const Matrix& a, const Matrix& u, const DenseMatrices<Real>& values,
                         const Matrix& vh) {
    const char job_with_vectors = u.columns == a.columns ? 'S' : 'A';
    const char job = u.is_empty() ? 'N' : job_with_vectors;
    const auto routine = routine_for<T>(sgesdd, dgesdd, cgesdd, zgesdd);
    Sizes least{.integers = 8 * a.columns};
    if constexpr (is_complex) {
      least.reals = u.is_empty()
                        ? 7 * a.columns
                        : static_cast<index_t>(singular_workspace(rows(a), columns(a), true));
    }
    return call(main_, least, [&](const Workspace& work, int& status) {
      if constexpr (is_complex) {
        routine(job, rows(a), columns(a), a.data, leading(a), values.data, u.data, leading(u),
                vh.data, leading(vh), work.numbers, work.size, work.reals, work.integers, status,
                1);
      } else {
        routine(job, rows(a), columns(a), a.data, leading(a), values.data, u.data, leading(u),
                vh.data, leading(vh), work.numbers, work.size, work.integers, status, 1);
      }
    });
  }

  // b has room for the solution, which takes its first rows. If a has full column rank, the
  // squares of the other rows add up to those of the residual.
  int solve_least_squares(const Matrix& a, const Matrix& b, const DenseMatrices<Real>& values,
                          double relative_cutoff, int& rank) {
    // LAPACK would replace a cutoff of 0 or 1 with its epsilon.
    const Real cutoff =
        smaller(larger(static_cast<Real>(relative_cutoff), math::tiny::least_normal<Real>),
                1 - math::tiny::epsilon<Real>);
    const auto routine = routine_for<T>(sgelsd, dgelsd, cgelsd, zgelsd);
    return call(main_, {}, [&](const Workspace& work, int& status) {
      if constexpr (is_complex) {
        routine(rows(a), columns(a), columns(b), a.data, leading(a), b.data, leading(b),
                values.data, cutoff, rank, work.numbers, work.size, work.reals, work.integers,
                status);
      } else {
        routine(rows(a), columns(a), columns(b), a.data, leading(a), b.data, leading(b),
                values.data, cutoff, rank, work.numbers, work.size, work.integers, status);
      }
    });
  }

  // c = a b, or c = c - a b.
  void multiply(const Matrix& c, const DenseFactor<T>& a, const DenseFactor<T>& b, bool subtracts) {
    routine_for<T>(sgemm, dgemm, cgemm, zgemm)(
        a.is_adjoint ? 'C' : 'N', b.is_adjoint ? 'C' : 'N', rows(c), columns(c),
        static_cast<int>(a.columns()), T(subtracts ? Real{-1} : Real{1}), a.matrices.data,
        leading(a.matrices), b.matrices.data, leading(b.matrices), T(subtracts ? Real{1} : Real{0}),
        c.data, leading(c), 1, 1);
  }

 private:
  static constexpr bool is_complex = math::is_complex_lane<T>;

  struct Sizes {
    index_t numbers = 0;
    index_t reals = 0;
    index_t integers = 0;
    bool suffice = false;  // Whether there is no need to ask for more.
  };

  struct Workspace {
    T* numbers = nullptr;
    Real* reals = nullptr;
    int* integers = nullptr;
    int size = -1;
    int real_size = -1;
    int integer_size = -1;

    // A routine that gets these sizes only writes those that it wants.
    [[nodiscard]] bool is_query() const { return size == -1; }
  };

  static int rows(const Matrix& matrix) { return static_cast<int>(matrix.rows); }
  static int columns(const Matrix& matrix) { return static_cast<int>(matrix.columns); }
  static int leading(const Matrix& matrix) { return static_cast<int>(matrix.leading); }
  static char letter(MatrixPart part) { return part == MatrixPart::upper ? 'U' : 'L'; }

  // Some routines use more than a row of workspace only to work in blocks. For a small matrix they
  // do not, and asking them would add a twentieth to their time.
  static Sizes unblocked_sizes(const Matrix& a) {
    return {.numbers = a.columns, .suffice = larger(a.rows, a.columns) <= 32};
  }

  // Calls routine(workspace, status), after asking it what it needs. Not every routine answers for
  // all three arrays, so `least` has the other sizes.
  template <class Routine>
  int call(Workspace& work, const Sizes& least, const Routine& routine) {
    int status = 0;
    if (work.is_query()) {
      T numbers(0);
      Real reals = 0;
      int integers = 0;
      if (!least.suffice) {
        routine(Workspace{&numbers, &reals, &integers}, status);
      }
      allocate(work.numbers, work.size,
               larger(rounded_up_size(math::tiny::real_part(numbers)), least.numbers));
      allocate(work.reals, work.real_size, larger(rounded_up_size(reals), least.reals));
      allocate(work.integers, work.integer_size, larger<index_t>(integers, least.integers));
    }
    routine(work, status);
    return status;
  }

  template <class U>
  void allocate(U*& elements, int& size, index_t count) {
    elements = arena_.take<U>(count);
    size = static_cast<int>(count);
  }

  ScratchArena& arena_;
  Workspace main_;
  Workspace for_q_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::fortran
