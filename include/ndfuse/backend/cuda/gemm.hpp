// Matrix products on a device: by cuBLAS, or with a thread for each element of the result.
#pragma once

#include <ndfuse/backend/cuda/backend.hpp>
#include <ndfuse/backend/cuda/cublas.hpp>
#include <ndfuse/functors/multiply_add.hpp>
#include <ndfuse/plan/product_routes.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {
namespace cuda_engine {

// Neighbouring threads take neighbouring columns, so they share their loads of a.
template <class T>
struct ProductElement {
  using Sum = lane_t<compute_t<T>>;

  ProductPlan plan;

  __device__ void operator()(index_t item) const {
    const MatrixLoops& loops = plan.matrix;
    const index_t row = item / loops.columns.extent;
    const auto start = plan.first_elements<lane_t<T>>() + plan.start_of(row / loops.rows.extent) +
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
struct Library<ProductPlan, Cuda> {
  template <class T>
  using Element = T;

  template <class T>
  static bool run_without_plan(const ArrayRef& /*a*/, const ArrayRef& /*b*/,
                               const ArrayRef& /*c*/) {
    return false;
  }

  static constexpr index_t slab_elements = index_t{1} << 22;

  // cuBLAS takes no operands of two types.
  template <class T, class B>
  static bool run_narrow(const ProductPlan& plan) {
    if (plan.matrix.has_vector()) {
      multiply_by_reduction<T, Cuda, B>(plan);
    }
    return plan.matrix.has_vector();
  }

  template <class T>
  static void run(ProductPlan& plan) {
    const MatrixLoops& loops = plan.matrix;
    if constexpr (Inexact<T>) {
      // A vector uses each element of the matrix once, which is not worth a copy of it.
      if (!loops.is_small() && !loops.needs_reduction() &&
          (!loops.has_vector() || loops.has_blas_form())) {
        // A complex number may be aligned only as its parts are, and cuBLAS loads it whole.
        with_blas_form<T, Cuda>(plan, sizeof(T), [&] {
          cuda_engine::run_in_order(plan.place(), plan.places,
                                    [&] { cuda_engine::multiply_by_cublas<T>(plan); });
        });
        return;
      }
    }
    if (loops.has_vector() && !loops.is_small()) {
      multiply_by_reduction<T, Cuda>(plan);
      return;
    }
    cuda_engine::run_in_order(plan.place(), plan.places, [&] {
      cuda_engine::launch_for_each(plan.stack.count * loops.rows.extent * loops.columns.extent,
                                   cuda_engine::ProductElement<T>{plan}, plan.place());
    });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
