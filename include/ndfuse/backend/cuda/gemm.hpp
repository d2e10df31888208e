// Matrix products on a device: by cuBLAS, or with a thread for each element of the result.
#pragma once

#include <ndfuse/backend/cuda/backend.hpp>
#include <ndfuse/backend/cuda/cublas.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {
namespace cuda_engine {

// Neighbouring threads take neighbouring columns, so they share their loads of a.
template <class T>
struct ProductElement {
  using Sum = lane_t<compute_t<T>>;

  ProductPlan plan;
  ProductData<lane_t<T>> data;

  __device__ void operator()(index_t item) const {
    const MatrixLoops& loops = plan.matrix;
    const index_t row = item / loops.columns.extent;
    const auto start = data + plan.start_of(row / loops.rows.extent) +
                       loops.rows.steps * (row % loops.rows.extent) +
                       loops.columns.steps * (item % loops.columns.extent);
    Sum sum{};
    for (index_t step = 0; step < loops.depth.extent; ++step) {
      const auto at = start + loops.depth.steps * step;
      sum = math::MultiplyAdd<compute_t<T>>{}(Sum(*at.a), Sum(*at.b), sum);
    }
    *start.c = lane_t<T>(sum);
  }
};

}  // namespace cuda_engine

template <>
struct Gemm<Cuda> {
  template <class T>
  using Element = T;

  template <class T>
  static bool wants_blas(const ProductPlan& plan) {
    return Inexact<T> && !plan.matrix.is_small() && !plan.matrix.needs_reduction();
  }

  template <class T>
  static bool has_vector_kernel(const MatrixLoops& /*loops*/) {
    return false;
  }

  template <class T>
  static void multiply(const ProductPlan& plan, ProductData<lane_t<T>> data,
                       const Cuda (&places)[3]) {
    const MatrixLoops& loops = plan.matrix;
    cuda_engine::run_in_order(places[0], places, [&] {
      if constexpr (Inexact<T>) {
        if (wants_blas<T>(plan) && loops.has_blas_form()) {
          cuda_engine::multiply_by_cublas<T>(plan, data, places[0]);
          return;
        }
      }
      cuda_engine::launch_for_each(plan.matrices * loops.rows.extent * loops.columns.extent,
                                   cuda_engine::ProductElement<T>{plan, data}, places[0]);
    });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
