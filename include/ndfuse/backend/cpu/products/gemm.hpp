// The host's library for matrix products, which picks a kernel for each.
#pragma once

#include <ndfuse/backend/cpu/products/blas.hpp>
#include <ndfuse/backend/cpu/products/byte_kernel.hpp>
#include <ndfuse/backend/cpu/products/dot_kernel.hpp>
#include <ndfuse/backend/cpu/products/gemm_kernel.hpp>
#include <ndfuse/backend/cpu/products/gemv_kernel.hpp>
#include <ndfuse/backend/cpu/products/small_kernels.hpp>
#include <ndfuse/plan/product_routes.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The choice never depends on the number of threads, so without a BLAS the result does not either.
template <>
struct Library<ProductPlan, Cpu> {
  template <class T>
  using Element = compute_t<T>;

  template <class T>
  static bool run_without_plan(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c) {
    using Lane = lane_t<T>;
    if (a.shape[0] > longest_dot_product<T>) {
      return false;
    }
    math::store_lane(static_cast<Lane*>(c.data),
                     DotProduct<T>::of(static_cast<const Lane*>(a.data), a.strides[0],
                                       static_cast<const Lane*>(b.data), b.strides[0], a.shape[0]));
    return true;
  }

  static constexpr index_t slab_elements = index_t{1} << 19;

  template <class T, class B>
  static bool run_narrow(const ProductPlan& plan) {
    const bool takes = DotTiles<T, B>::takes(plan.matrix);
    if (takes) {
      DotTiles<T, B>::run(plan);
    }
    return takes;
  }

  template <class A, class B>
    requires has_byte_products
  static bool run_bytes(ProductPlan& plan) {
    const MatrixLoops& loops = plan.matrix;
    if (loops.is_small() || larger(loops.rows.extent, loops.columns.extent) < 16) {
      return false;
    }
    if (ByteProduct<B, A>::cost(loops.transposed()) < ByteProduct<A, B>::cost(loops)) {
      plan.transpose();
      ByteProduct<B, A>::run(plan);
    } else {
      ByteProduct<A, B>::run(plan);
    }
    return true;
  }

  template <class T>
  static void run(ProductPlan& plan) {
    if (plan.matrix.is_small() && !is_quicker_in_batches<T>(plan.matrix)) {
      share_product(plan, {.routine = small_routine<T>(plan.matrix),
                           .item_size = size_of<T>,
                           .column_unit = MatrixLoops::most_small_columns});
      return;
    }
    if constexpr (Inexact<T>) {
      if (plan.blas != nullptr && wants_blas<T>(plan)) {
        with_blas_form<T, Cpu>(plan, 1, [&] { multiply_by_blas<T>(plan); });
        return;
      }
    }
    if constexpr (std::floating_point<T>) {
      if (run_in_either_order<T, VectorProduct<T>>(plan, 16) ||
          run_in_either_order<T, UnpackedProduct<T>>(plan, 4)) {
        return;
      }
      if (plan.stack.count == 1 && takes_either_order<LongVectorProduct<T>>(plan)) {
        LongVectorProduct<T>::multiply(plan.matrix, plan.first_elements<T>());
        return;
      }
    }
    if constexpr (std::same_as<T, float>) {
      if (!plan.matrix.has_vector() && takes_either_order<DotTiles<T>>(plan)) {
        DotTiles<T>::run(plan);
        return;
      }
    }
    const MatrixLoops& loops = plan.matrix;
    if (!loops.has_vector()) {
      run_blocked<T>(plan);
    } else if (has_long_dense_pairs<T>(loops) ||
               plan.stack.count * loops.rows.extent * loops.columns.extent <=
                   most_terms_as_dot_products<T> / loops.depth.extent) {
      share_product(plan, {.routine = each_matrix<lane_t<T>, DotProduct<T>::multiply>,
                           .item_size = size_of<T>});
    } else {
      multiply_by_reduction<T, Cpu>(plan);
    }
  }

 private:
  // Past these numbers of terms, in one sum and in many, a reduction repays its planning.
  template <class T>
  static constexpr index_t longest_dot_product = std::floating_point<T> ? 32'768 : 512;

  template <class T>
  static constexpr index_t most_terms_as_dot_products = std::floating_point<T> ? 2048 : 512;

  // Many short rows times a vector.
  template <class T>
  static bool is_quicker_in_batches(const MatrixLoops& loops) {
    if constexpr (std::floating_point<T>) {
      return loops.rows.extent >= 64 && VectorProduct<T>::takes(loops);
    } else {
      return false;
    }
  }

  // Whether the kernel takes the product or its transpose, which the plan then becomes.
  template <class Kernel>
  static bool takes_either_order(ProductPlan& plan) {
    if (Kernel::takes(plan.matrix)) {
      return true;
    }
    const bool takes_transpose = Kernel::takes(plan.matrix.transposed());
    if (takes_transpose) {
      plan.transpose();
    }
    return takes_transpose;
  }

  // Runs the product if the kernel takes it in either order. Threads cut only its rows.
  template <class T, class Kernel>
  static bool run_in_either_order(ProductPlan& plan, index_t row_unit) {
    if (!takes_either_order<Kernel>(plan)) {
      return false;
    }
    share_product(plan, {.routine = each_matrix<T, Kernel::multiply>,
                         .item_size = size_of<T>,
                         .row_unit = row_unit,
                         .column_unit = plan.matrix.columns.extent});
    return true;
  }

  // A stack of pairs of vectors, such as the rows of two matrices. One pair at a time, memory is
  // read in order.
  template <class T>
  static bool has_long_dense_pairs(const MatrixLoops& loops) {
    const ProductLoop& depth = loops.depth;
    return std::floating_point<T> && loops.rows.extent == 1 && loops.columns.extent == 1 &&
           depth.steps.a == 1 && depth.steps.b == 1 && depth.extent >= 64 &&
           depth.extent <= longest_dot_product<T>;
  }

  template <class T>
  NDFUSE_NOINLINE static void run_blocked(ProductPlan& plan) {
    using Blocked = BlockedProduct<T>;
    if (Blocked::cost(plan.matrix.transposed()) < Blocked::cost(plan.matrix)) {
      plan.transpose();
    }
    const Blocked blocked(plan.matrix);
    share_product(plan, {.routine = each_matrix<lane_t<T>, Blocked::multiply>,
                         .settings = &blocked,
                         .item_size = size_of<T>,
                         .row_unit = Blocked::tile_rows,
                         .column_unit = Blocked::tile_columns,
                         .scratch_bytes = blocked.scratch_bytes()});
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
