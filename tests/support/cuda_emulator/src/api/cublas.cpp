#include <complex>
#include <cstddef>
#include <cstdint>
#include <deque>

#include <cublas_v2.h>

#include <ndfuse/core/half.hpp>

#include "runtime.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
struct cublasContext {
  int device;
  cudaStream_t stream;
  void* workspace = nullptr;
};

using namespace cuda_emulator::detail;

namespace {

/// A batch of column-major matrices.
struct Matrices {
  const void* data;
  cublasOperation_t operation;
  std::int64_t leading;
  std::int64_t stride;

  [[nodiscard]] bool hold(std::int64_t rows, std::int64_t columns) const {
    return rows > 0 && columns > 0 && stride >= 0 &&
           leading >= (operation == CUBLAS_OP_N ? rows : columns);
  }

  template <class T>
  [[nodiscard]] bool are_aligned() const {
    return reinterpret_cast<std::uintptr_t>(data) % sizeof(T) == 0;
  }

  template <class T>
  [[nodiscard]] T& at(std::int64_t matrix, std::int64_t row, std::int64_t column) const {
    const std::int64_t within =
        operation == CUBLAS_OP_N ? row + column * leading : column + row * leading;
    return static_cast<T*>(const_cast<void*>(data))[matrix * stride + within];
  }
};

struct Product {
  Matrices a, b, c;
  std::int64_t m, n, k, batch;

  template <class T, class Sum>
  void compute() const {
    for (std::int64_t matrix = 0; matrix < batch; ++matrix) {
      for (std::int64_t element = 0; element < m * n; ++element) {
        Sum sum = 0;
        for (std::int64_t step = 0; step < k; ++step) {
          sum += Sum(a.at<T>(matrix, element % m, step)) * Sum(b.at<T>(matrix, step, element / m));
        }
        c.at<T>(matrix, element % m, element / m) = T(sum);
      }
    }
  }
};

cublasStatus_t status_of(cudaError_t error) {
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <class T, class Sum>
cublasStatus_t enqueue(cublasHandle_t handle, const Product& product, const void* alpha,
                       const void* beta) {
  if (*static_cast<const Sum*>(alpha) != Sum(1) || *static_cast<const Sum*>(beta) != Sum(0) ||
      !product.a.are_aligned<T>() || !product.b.are_aligned<T>() || !product.c.are_aligned<T>()) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const cudaLaunchConfig_t config{dim3(1), dim3(1), 0, handle->stream, nullptr, 0};
  const cudaError_t error = launch(&config, 0, [product, workspace = handle->workspace] {
    if (workspace != nullptr) {
      *static_cast<unsigned char*>(workspace) = 0;  // A fault if it is no longer allocated.
    }
    product.compute<T, Sum>();
  });
  runtime().counters.products_in_default_workspace += handle->workspace == nullptr ? 1 : 0;
  runtime().counters.cublas_products += error == cudaSuccess ? 1 : 0;
  return status_of(error);
}

}  // namespace

const char* cublasGetStatusName(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "CUBLAS_STATUS_INVALID_VALUE"
                                               : "CUBLAS_STATUS_EXECUTION_FAILED";
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "emulated cuBLAS error"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return status_of(runtime_call([&](Runtime& state) {
    if (state.forbids_call(nullptr)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    static std::deque<cublasContext> contexts;
    *handle = &contexts.emplace_back(cublasContext{host_thread().device, nullptr});
    return cudaSuccess;
  }));
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return status_of(runtime_call([&](Runtime& /*state*/) {
    handle->stream = stream;
    handle->workspace = nullptr;
    return cudaSuccess;
  }));
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t /*bytes*/) {
  return status_of(runtime_call([&](Runtime& /*state*/) {
    handle->workspace = workspace;
    return cudaSuccess;
  }));
}

cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t /*mode*/) {
  return status_of(runtime_call([](Runtime& /*state*/) { return cudaSuccess; }));
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation,
    std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha, const void* a,
    cudaDataType a_type, std::int64_t lda, long long a_stride, const void* b, cudaDataType b_type,
    std::int64_t ldb, long long b_stride, const void* beta, void* c, cudaDataType c_type,
    std::int64_t ldc, long long c_stride, std::int64_t batch, cublasComputeType_t precision,
    cublasGemmAlgo_t /*algorithm*/) {
  const Product product{{a, a_operation, lda, a_stride},
                        {b, b_operation, ldb, b_stride},
                        {c, CUBLAS_OP_N, ldc, c_stride},
                        m,
                        n,
                        k,
                        batch};
  const bool in_doubles = c_type == CUDA_R_64F || c_type == CUDA_C_64F;
  if (handle->device != host_thread().device || a_type != c_type || b_type != c_type ||
      in_doubles != (precision == CUBLAS_COMPUTE_64F) || !product.a.hold(m, k) ||
      !product.b.hold(k, n) || !product.c.hold(m, n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  switch (c_type) {
    case CUDA_R_16F:
      return enqueue<ndfuse::float16, float>(handle, product, alpha, beta);
    case CUDA_R_16BF:
      return enqueue<ndfuse::bfloat16, float>(handle, product, alpha, beta);
    case CUDA_R_32F:
      return enqueue<float, float>(handle, product, alpha, beta);
    case CUDA_R_64F:
      return enqueue<double, double>(handle, product, alpha, beta);
    case CUDA_C_32F:
      return enqueue<std::complex<float>, std::complex<float>>(handle, product, alpha, beta);
    case CUDA_C_64F:
      return enqueue<std::complex<double>, std::complex<double>>(handle, product, alpha, beta);
  }
  return CUBLAS_STATUS_INVALID_VALUE;
}
