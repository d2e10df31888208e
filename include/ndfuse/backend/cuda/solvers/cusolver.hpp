// The routines of cuSOLVER and cuBLAS for a group of column-major matrices.
//
// They mean what those of backend/cpu/solvers/lapack.hpp do, but a status is an array on the
// device, with an element for each matrix. This is the only use of cuSOLVER, whose kernels the
// emulator cannot run: there, a header of the tests has the same class on top of LAPACK.
#pragma once

#include <ndfuse/backend/cuda/algorithms/block.hpp>
#include <ndfuse/backend/cuda/cublas.hpp>
#include <ndfuse/plan/solvers/dense_matrices.hpp>

#if !defined(__CUDACC__)
#include <solver_stand_in.hpp>
#else

#include <map>
#include <mutex>
#include <vector>

#include <cusolverDn.h>

namespace ndfuse::detail {
namespace cuda_runtime {

inline void check_cusolver(cusolverStatus_t status, const char* call) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    fail_library_call(call, status == CUSOLVER_STATUS_ALLOC_FAILED, "cusolverStatus_t ",
                      static_cast<int>(status));
  }
}

// The one handle of the current device, on a stream. Other threads wait for it while this lives.
class CusolverHandle {
 public:
  explicit CusolverHandle(const Cuda& place) : lock_(mutex) {
    static std::map<int, Kept> all;
    Kept& kept = all[place.device];
    if (kept.handle == nullptr) {
      check_cusolver(cusolverDnCreateParams(&kept_.parameters), "cusolverDnCreateParams");
      check_cusolver(cusolverDnCreate(&kept_.handle), "cusolverDnCreate");
      kept = kept_;
    }
    kept_ = kept;
    check_cusolver(cusolverDnSetStream(get(), stream_of(place)), "cusolverDnSetStream");
  }

  [[nodiscard]] cusolverDnHandle_t get() const { return kept_.handle; }
  [[nodiscard]] cusolverDnParams_t parameters() const { return kept_.parameters; }

 private:
  struct Kept {
    cusolverDnHandle_t handle = nullptr;
    cusolverDnParams_t parameters = nullptr;
  };

  static inline std::mutex mutex;

  std::scoped_lock<std::mutex> lock_;
  OutsideCapture may_allocate_;
  Kept kept_;
};

}  // namespace cuda_runtime

inline namespace NDFUSE_BUILD {
namespace cuda_solvers {

using cuda_algorithms::Scratch;
using cuda_runtime::check_cublas;
using cuda_runtime::check_cusolver;

template <class T>
struct PointToMatrices {
  T** pointers;
  T* first;
  index_t step;

  __device__ void operator()(index_t matrix) const { pointers[matrix] = first + matrix * step; }
};

template <class T>
class Routines {
 public:
  using Real = math::tiny::real_of<T>;
  using Matrices = DenseMatrices<T>;

  // The last status is for calls whose own is of no use.
  Routines(index_t most_matrices, const Cuda& place)
      : place_(place), solver_(place), statuses_(most_matrices + 1, place) {}

  index_t count = 0;  // Of the matrices in each call.

  const int* factor_lu(const Matrices& a, const DenseMatrices<int>& pivots) {
    const int n = narrow(a.rows);
    if (is_batched(a)) {
      const auto pointers = point_to(a);
      const cuda_runtime::CublasSession blas(place_);
      check_cublas(
          routine_for<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched,
                         cublasZgetrfBatched)(blas.handle(), n, pointers.data(), narrow(a.leading),
                                              pivots.data, status(0), narrow(count)),
          "cublasGetrfBatched");
      return status(0);
    }
    int size = 0;
    check_cusolver(routine_for<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize,
                                  cusolverDnCgetrf_bufferSize, cusolverDnZgetrf_bufferSize)(
                       solver_.get(), n, n, at(a, 0), narrow(a.leading), &size),
                   "getrf");
    const Scratch<Number> work(larger(size, 1), place_);
    for (index_t matrix = 0; matrix < count; ++matrix) {
      check_cusolver(
          routine_for<T>(cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf, cusolverDnZgetrf)(
              solver_.get(), n, n, at(a, matrix), narrow(a.leading), work.data(),
              pivots.from(matrix).data, status(matrix)),
          "getrf");
    }
    return status(0);
  }

  const int* solve(const Matrices& a, const DenseMatrices<int>& pivots, const Matrices& b) {
    const int* const statuses = factor_lu(a, pivots);
    solve_factored(a, pivots, b);
    return statuses;
  }

  void solve_factored(const Matrices& a, const DenseMatrices<int>& pivots, const Matrices& b) {
    if (is_batched(a)) {
      const auto of_a = point_to(a);
      const auto of_b = point_to(b);
      const cuda_runtime::CublasSession blas(place_);
      int bad_argument = 0;
      check_cublas(routine_for<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched,
                                  cublasZgetrsBatched)(
                       blas.handle(), CUBLAS_OP_N, narrow(a.rows), narrow(b.columns), of_a.data(),
                       narrow(a.leading), pivots.data, of_b.data(), narrow(b.leading),
                       &bad_argument, narrow(count)),
                   "cublasGetrsBatched");
      return;
    }
    for (index_t matrix = 0; matrix < count; ++matrix) {
      check_cusolver(
          routine_for<T>(cusolverDnSgetrs, cusolverDnDgetrs, cusolverDnCgetrs, cusolverDnZgetrs)(
              solver_.get(), CUBLAS_OP_N, narrow(a.rows), narrow(b.columns), at(a, matrix),
              narrow(a.leading), pivots.from(matrix).data, at(b, matrix), narrow(b.leading),
              status(count)),
          "getrs");
    }
  }

  const int* factor_cholesky(const Matrices& a) {
    if (is_batched(a)) {
      const auto pointers = point_to(a);
      check_cusolver(routine_for<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched,
                                    cusolverDnCpotrfBatched, cusolverDnZpotrfBatched)(
                         solver_.get(), CUBLAS_FILL_MODE_LOWER, narrow(a.rows), pointers.data(),
                         narrow(a.leading), status(0), narrow(count)),
                     "potrfBatched");
    } else {
      call_for_each("potrf", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf,
                    [&](index_t matrix, const auto& call) {
                      call(CUBLAS_FILL_MODE_LOWER, a.rows, type, at(a, matrix), a.leading, type);
                    });
    }
    return status(0);
  }

  void factor_qr(const Matrices& a, const Matrices& factors) {
    call_for_each("geqrf", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf,
                  [&](index_t matrix, const auto& call) {
                    call(a.rows, a.columns, type, at(a, matrix), a.leading, type,
                         at(factors, matrix), type);
                  });
  }

  void form_q(const Matrices& q, const Matrices& factors) {
    const auto call = [&](auto routine, index_t matrix, auto... rest) {
      check_cusolver(routine(solver_.get(), narrow(q.rows), narrow(q.columns), narrow(factors.rows),
                             at(q, matrix), narrow(q.leading), at(factors, matrix), rest...),
                     "orgqr");
    };
    int size = 0;
    call(routine_for<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                        cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize),
         0, &size);
    const Scratch<Number> work(larger(size, 1), place_);
    for (index_t matrix = 0; matrix < count; ++matrix) {
      call(routine_for<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr),
           matrix, work.data(), size, status(matrix));
    }
  }

  const int* decompose_hermitian(const Matrices& a, MatrixPart part,
                                 const DenseMatrices<Real>& values, bool wants_vectors) {
    return call_for_each("syevd", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd,
                         [&](index_t matrix, const auto& call) {
                           call(vector_mode(wants_vectors), fill_mode(part), a.rows, type,
                                at(a, matrix), a.leading, real_type, values.from(matrix).data,
                                type);
                         });
  }

  const int* decompose_general([[maybe_unused]] const Matrices& a,
                               [[maybe_unused]] const DenseMatrices<math::Complex<Real>>& values,
                               [[maybe_unused]] const Matrices& vectors) {
#if CUSOLVER_VERSION >= 11702
    return call_for_each("geev", cusolverDnXgeev_bufferSize, cusolverDnXgeev,
                         [&](index_t matrix, const auto& call) {
                           call(vector_mode(false), vector_mode(!vectors.is_empty()), a.rows, type,
                                at(a, matrix), a.leading, complex_type, values.from(matrix).data,
                                type, nullptr, a.rows, type, at(vectors, matrix), a.rows, type);
                         });
#else
    static_assert(always_false<T>, "ndfuse: eig and eigvals on Cuda need cuSOLVER 11.7.2 or later");
#endif
  }

  const int* decompose_singular(const Matrices& a, const Matrices& u,
                                const DenseMatrices<Real>& values, const Matrices& vh) {
    const signed char job_with_vectors = u.columns == a.columns ? 'S' : 'A';
    const signed char job = u.is_empty() ? 'N' : job_with_vectors;
    return call_for_each("gesvd", cusolverDnXgesvd_bufferSize, cusolverDnXgesvd,
                         [&](index_t matrix, const auto& call) {
                           call(job, job, a.rows, a.columns, type, at(a, matrix), a.leading,
                                real_type, values.from(matrix).data, type, at(u, matrix), a.rows,
                                type, at(vh, matrix), a.columns, type);
                         });
  }

  void multiply(const Matrices& c, const DenseFactor<T>& a, const DenseFactor<T>& b,
                bool subtracts) {
    alignas(16) const T of_product(subtracts ? Real{-1} : Real{1});
    alignas(16) const T of_c(subtracts ? Real{1} : Real{0});
    const cuda_runtime::CublasSession blas(place_);
    check_cublas(
        cublasGemmStridedBatchedEx_64(
            blas.handle(), a.is_adjoint ? CUBLAS_OP_C : CUBLAS_OP_N,
            b.is_adjoint ? CUBLAS_OP_C : CUBLAS_OP_N, c.rows, c.columns, a.columns(), &of_product,
            a.matrices.data, type, a.matrices.leading, a.matrices.step, b.matrices.data, type,
            b.matrices.leading, b.matrices.step, &of_c, c.data, type, c.leading, c.step, count,
            sizeof(Real) == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");
  }

 private:
  using Number = decltype(routine_for<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

  static constexpr cudaDataType real_type = cuda_engine::cublas_type<Real>();
  static constexpr cudaDataType complex_type = cuda_engine::cublas_type<std::complex<Real>>();
  static constexpr cudaDataType type = math::is_complex_lane<T> ? complex_type : real_type;

  static int narrow(index_t value) { return static_cast<int>(value); }

  static Number* at(const Matrices& matrices, index_t matrix) {
    return reinterpret_cast<Number*>(matrices.from(matrix).data);
  }

  static cublasFillMode_t fill_mode(MatrixPart part) {
    return part == MatrixPart::upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  }

  static cusolverEigMode_t vector_mode(bool wants_vectors) {
    return wants_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  }

  [[nodiscard]] int* status(index_t matrix) const { return statuses_.data() + matrix; }

  // The batched routines are for matrices too small to fill the device on their own.
  [[nodiscard]] bool is_batched(const Matrices& a) const { return count > 1 && a.rows <= 256; }

  [[nodiscard]] Scratch<Number*> point_to(const Matrices& matrices) const {
    Scratch<Number*> pointers(count, place_);
    cuda_engine::launch_for_each(
        count, PointToMatrices<Number>{pointers.data(), at(matrices, 0), matrices.step}, place_);
    return pointers;
  }

  // Runs a routine of cuSOLVER's 64-bit interface on each matrix. with_arguments(matrix, call)
  // passes `call` the arguments that the routine shares with its query for workspace.
  template <class Query, class Routine, class WithArguments>
  const int* call_for_each(const char* name, Query query, Routine routine,
                           const WithArguments& with_arguments) {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    with_arguments(0, [&](auto... arguments) {
      check_cusolver(
          query(solver_.get(), solver_.parameters(), arguments..., &device_bytes, &host_bytes),
          name);
    });
    const Scratch<std::byte> on_device(larger<index_t>(to_index(device_bytes), 1), place_);
    std::vector<std::byte> on_host(host_bytes);
    for (index_t matrix = 0; matrix < count; ++matrix) {
      with_arguments(matrix, [&](auto... arguments) {
        check_cusolver(routine(solver_.get(), solver_.parameters(), arguments..., on_device.data(),
                               device_bytes, on_host.data(), host_bytes, status(matrix)),
                       name);
      });
      if (host_bytes != 0) {
        cuda_runtime::wait_on_host(place_);  // The routine may still be using the host's workspace.
      }
    }
    return status(0);
  }

  Cuda place_;
  cuda_runtime::CusolverHandle solver_;
  Scratch<int> statuses_;
};

}  // namespace cuda_solvers
}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail

#endif
