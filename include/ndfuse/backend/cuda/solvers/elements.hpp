// The kernels around a device's solvers, with a thread for each element of a group of matrices.
#pragma once

#include <ndfuse/backend/cuda/algorithms/block.hpp>
#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/plan/solvers/dense_matrices.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_solvers {

// Neighbouring threads take neighbouring rows, which lie together in a column-major matrix.
template <class Step>
struct AtElement {
  index_t rows;
  index_t columns;
  Step step;

  __device__ void operator()(index_t item) const {
    const index_t column = item / rows;
    step(column / columns, item % rows, column % columns);
  }
};

template <class Step>
void launch_elements(index_t matrices, index_t rows, index_t columns, const Step& step,
                     const Cuda& place) {
  cuda_engine::launch_for_each(matrices * rows * columns, AtElement<Step>{rows, columns, step},
                               place);
}

// Where kernels record the first problem that has a fault. It holds the complement of the least
// problem * 256 + fault so far, so that 0 stands for none.
struct FaultRecord {
  unsigned long long* word;

  __device__ void add(index_t problem, MatrixFault fault) const {
    const index_t code = problem * 256 + static_cast<int>(fault);
    atomicMax(word, ~static_cast<unsigned long long>(code));
  }
};

// Owns a record.
class FaultWatch {
 public:
  explicit FaultWatch(const MatrixProblems& problems)
      : problems_(problems), word_(1, problems.places[0]) {
    cuda_algorithms::clear(word_.data(), 1, problems.places[0]);
  }

  [[nodiscard]] FaultRecord record() const { return {word_.data()}; }

  // Waits for the device, and throws if a kernel has recorded a fault.
  void check() const {
    const unsigned long long word = cuda_algorithms::read_back(word_.data(), problems_.places[0]);
    if (word != 0) {
      problems_.fail_at(static_cast<index_t>(~word / 256), static_cast<MatrixFault>(~word % 256));
    }
  }

 private:
  const MatrixProblems& problems_;
  cuda_algorithms::Scratch<unsigned long long> word_;
};

template <class T>
struct LoadElement {
  MatrixProblems problems;
  index_t first;
  DenseMatrices<T> to;
  StridedMatrices from;
  MatrixPart part;
  FaultRecord faults;

  __device__ void operator()(index_t matrix, index_t row, index_t column) const {
    T element(0);
    if (is_in_part(part, row, column)) {
      element =
          static_cast<const T*>(from.data)[problems.start_of(from, first + matrix) +
                                           row * from.row_stride + column * from.column_stride];
    }
    to(matrix, row, column) = element;
    if (!math::IsFinite{}(element)) {
      faults.add(first + matrix, not_finite_fault(from));
    }
  }
};

template <class T>
struct StoreElement {
  index_t first;
  StridedMatrices to;
  DenseMatrices<T> from;
  MatrixPart part;

  __device__ void operator()(index_t matrix, index_t row, index_t column) const {
    *to.at<T>(first + matrix, row, column) =
        is_in_part(part, row, column) ? from(matrix, row, column) : T(0);
  }
};

template <class Test>
struct RecordFailure {
  Test test;
  unsigned long long* has_failed;

  __device__ void operator()(index_t matrix) const {
    if (!test(matrix)) {
      atomicMax(has_failed, 1ULL);
    }
  }
};

struct RecordStatus {
  const int* statuses;
  index_t first;
  MatrixFault fault;
  FaultRecord faults;

  __device__ void operator()(index_t matrix) const {
    if (statuses[matrix] != 0) {
      faults.add(first + matrix, fault);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_solvers
