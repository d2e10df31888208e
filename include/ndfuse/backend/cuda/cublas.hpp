// Checked calls into cuBLAS.
#pragma once

#include <map>
#include <mutex>

#include <cublas_v2.h>

#include <ndfuse/backend/cuda/runtime/memory.hpp>
#include <ndfuse/plan/product_plan.hpp>

namespace ndfuse::detail {
namespace cuda_runtime {

inline void check_cublas(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fail_library_call(call, status == CUBLAS_STATUS_ALLOC_FAILED, cublasGetStatusName(status), ": ",
                      cublasGetStatusString(status));
  }
}

// The one handle of the current device. A handle is slow to make and holds megabytes, so it is
// kept.
class CublasHandle {
 public:
  // Other threads wait for the handle while this lives.
  explicit CublasHandle(int device) : lock_(mutex) {
    static std::map<int, cublasHandle_t> handles;
    cublasHandle_t& kept = handles[device];
    if (kept == nullptr) {
      check_cublas(cublasCreate(&handle_), "cublasCreate");
      kept = handle_;
    }
    handle_ = kept;
  }

  [[nodiscard]] cublasHandle_t get() const { return handle_; }

 private:
  static inline std::mutex mutex;

  std::scoped_lock<std::mutex> lock_;
  OutsideCapture may_allocate_;  // cuBLAS does so at its first use.
  cublasHandle_t handle_ = nullptr;
};

// That handle on a stream, for as long as this lives.
//
// The handle's own workspace serves the legacy stream alone. Products on other streams, and in
// graphs, can run at the same time, so each takes a workspace from the pool in its stream's order.
class CublasSession {
 public:
  explicit CublasSession(const Cuda& place)
      : workspace_(
            allocate_device(stream_of(place) == cudaStreamLegacy ? 0 : workspace_bytes, place)),
        handle_(place.device) {
    // Otherwise partial sums may be rounded to 16 bits.
    check_cublas(cublasSetMathMode(handle(), CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                 "cublasSetMathMode");
    // This also brings back the handle's own workspace.
    check_cublas(cublasSetStream(handle(), stream_of(place)), "cublasSetStream");
    if (workspace_.data != nullptr) {
      check_cublas(cublasSetWorkspace(handle(), workspace_.data, to_size(workspace_bytes)),
                   "cublasSetWorkspace");
    }
  }

  [[nodiscard]] cublasHandle_t handle() const { return handle_.get(); }

 private:
  // Enough for cuBLAS's fastest kernels on sm_90.
  static constexpr index_t workspace_bytes = index_t{32} << 20;

  Buffer workspace_;
  CublasHandle handle_;
};

}  // namespace cuda_runtime

inline namespace NDFUSE_BUILD {
namespace cuda_engine {

template <class T>
constexpr cudaDataType cublas_type() {
  if constexpr (Half<T>) {
    return std::same_as<T, float16> ? CUDA_R_16F : CUDA_R_16BF;
  } else if constexpr (ComplexNumber<T>) {
    return sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F;
  } else {
    return sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
  }
}

// For a plan whose matrices have a BLAS form. One call takes one loop of the stack.
template <class T>
void multiply_by_cublas(ProductPlan plan) {
  // cuBLAS is column-major, so it reads each row-major matrix as the transpose: c' = b' a'.
  if (plan.matrix.form_of_c().transposed) {
    plan.transpose();
  }
  // cuBLAS takes the longest loop that has no negative step, and the others are run here.
  Stack<3>::Loop taken{1, {}};
  Stack<3>::Loop* longest = &taken;
  for (Stack<3>::Loop& loop : std::span(plan.stack.loops, to_size(plan.stack.rank))) {
    const ProductSteps steps = ProductPlan::named(loop.steps);
    if (loop.extent > longest->extent && steps.a >= 0 && steps.b >= 0 && steps.c >= 0) {
      longest = &loop;
    }
  }
  std::swap(taken, *longest);
  const ProductLoop batch{taken.extent, ProductPlan::named(taken.steps)};

  const MatrixLoops& loops = plan.matrix;
  const BlasForm a = loops.form_of_a();
  const BlasForm b = loops.form_of_b();
  constexpr cudaDataType type = cublas_type<T>();
  constexpr cublasComputeType_t precision =
      std::same_as<part_t<T>, double> ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  alignas(16) const compute_t<T> one(1);
  alignas(16) const compute_t<T> zero(0);
  const cuda_runtime::CublasSession session(plan.place());
  for (index_t call = 0; call < plan.stack.count / batch.extent; ++call) {
    const auto start = plan.first_elements<lane_t<T>>() + plan.start_of(call);
    cuda_runtime::check_cublas(
        cublasGemmStridedBatchedEx_64(
            session.handle(), b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
            a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, loops.columns.extent, loops.rows.extent,
            loops.depth.extent, &one, start.b, type, b.leading, batch.steps.b, start.a, type,
            a.leading, batch.steps.a, &zero, start.c, type, loops.form_of_c().leading,
            batch.steps.c, batch.extent, precision, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");
  }
}

}  // namespace cuda_engine
}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
