// Stands in for the part of cuBLAS that ndfuse calls, with cuBLAS's names and values.
#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.

using cublasHandle_t = struct cublasContext*;

enum cublasStatus_t : unsigned {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
};

enum cublasOperation_t : unsigned { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 };
enum cublasMath_t : unsigned { CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16 };
enum cublasComputeType_t : unsigned { CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_64F = 70 };
enum cublasGemmAlgo_t : int { CUBLAS_GEMM_DEFAULT = -1 };

enum cudaDataType : unsigned {
  CUDA_R_32F = 0,
  CUDA_R_64F = 1,
  CUDA_R_16F = 2,
  CUDA_C_32F = 4,
  CUDA_C_64F = 5,
  CUDA_R_16BF = 14,
};

const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

/// The handle belongs to the current device, and lasts as long as the process.
cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);

/// One launch. It takes only what ndfuse needs: one type throughout, alpha 1 and beta 0.
cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation,
    std::int64_t m, std::int64_t n, std::int64_t k, const void* alpha, const void* a,
    cudaDataType a_type, std::int64_t lda, long long a_stride, const void* b, cudaDataType b_type,
    std::int64_t ldb, long long b_stride, const void* beta, void* c, cudaDataType c_type,
    std::int64_t ldc, long long c_stride, std::int64_t batch, cublasComputeType_t precision,
    cublasGemmAlgo_t algorithm);

// NOLINTEND(readability-identifier-naming)
