// The host's session for plan/solvers/library_steps.hpp. It takes one problem at a time, so that
// a small matrix stays in the cache from its copy to its results, and leaves threads to LAPACK.
#pragma once

#include <mutex>

#include <ndfuse/backend/cpu/products/blas_mutex.hpp>
#include <ndfuse/backend/cpu/solvers/lapack.hpp>
#include <ndfuse/backend/cpu/solvers/matrix_copy.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Makes it safe to call LAPACK, for as long as it lives.
class LapackTurn {
 public:
  LapackTurn() {
    if (fortran::is_sequential_openblas()) {
      lock_ = std::unique_lock(sequential_blas_mutex());
    }
#if defined(_OPENMP)
    // A LAPACK on OpenMP would wait for ever for threads that were lost in a fork. This number
    // belongs to the calling thread alone.
    if (threads_were_lost) {
      threads_before_ = omp_get_max_threads();
      omp_set_num_threads(1);
    }
#endif
  }

  LapackTurn(const LapackTurn&) = delete;
  LapackTurn& operator=(const LapackTurn&) = delete;

  ~LapackTurn() {  // NOLINT(modernize-use-equals-default): it has a body with OpenMP.
#if defined(_OPENMP)
    if (threads_before_ != 0) {
      omp_set_num_threads(threads_before_);
    }
#endif
  }

 private:
  std::unique_lock<std::mutex> lock_;
  [[maybe_unused]] int threads_before_ = 0;
};

template <class T>
class HostSession {
 public:
  using Lane = T;

  HostSession(const MatrixProblems& problems, ScratchArena& arena)
      : routines(arena), arena_(arena), problems_(problems) {}

  fortran::Lapack<T> routines;

  bool next_group() { return ++problem_ < problems_.stack.count; }

  [[nodiscard]] index_t first() const { return problem_; }

  [[nodiscard]] bool repeats_a() const {
    return problem_ > 0 && problems_.start_of(problems_.a, problem_) ==
                               problems_.start_of(problems_.a, problem_ - 1);
  }

  template <class U>
  DenseMatrices<U> allocate(index_t rows, index_t columns) {
    return DenseMatrices<U>::packed(arena_.take<U>(rows * columns), rows, columns);
  }

  void load(const DenseMatrices<T>& to, const StridedMatrices& from,
            MatrixPart part = MatrixPart::whole) const {
    if (to.is_empty()) {
      return;
    }
    T* const source = static_cast<T*>(from.data) + problems_.start_of(from, problem_);
    if (!Copier::load(bytes_of(to), bytes_of(source, from), to.rows, to.columns, part)) {
      problems_.fail_at(problem_, not_finite_fault(from));
    }
  }

  void store(const StridedMatrices& to, const DenseMatrices<T>& from,
             MatrixPart part = MatrixPart::whole) const {
    if (from.is_empty()) {
      return;
    }
    Copier::store(bytes_of(to.at<T>(problem_), to), bytes_of(from), to.rows, to.columns, part);
  }

  template <class Step>
  static void for_each(index_t rows, index_t columns, const Step& step) {
    for (index_t column = 0; column < columns; ++column) {
      for (index_t row = 0; row < rows; ++row) {
        step(0, row, column);
      }
    }
  }

  template <class Test>
  static bool all(const Test& test) {
    return test(0);
  }

  void require(int status, MatrixFault fault) const {
    if (status != 0) {
      problems_.fail_at(problem_, fault);
    }
  }

 private:
  using Copier = MatrixCopier<T>;

  static Strided bytes_of(const DenseMatrices<T>& matrix) {
    return {reinterpret_cast<std::byte*>(matrix.data), size_of<T>, matrix.leading * size_of<T>};
  }

  static Strided bytes_of(T* first, const StridedMatrices& matrices) {
    return {reinterpret_cast<std::byte*>(first), matrices.row_stride * size_of<T>,
            matrices.column_stride * size_of<T>};
  }

  ScratchArena& arena_;
  const MatrixProblems& problems_;
  index_t problem_ = -1;
  LapackTurn turn_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
