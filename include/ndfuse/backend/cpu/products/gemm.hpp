// Matrix products on the host: which routine takes one, and how threads share it.
#pragma once

#include <atomic>
#include <numeric>

#include <ndfuse/backend/cpu/products/blas.hpp>
#include <ndfuse/backend/cpu/products/gemm_kernel.hpp>
#include <ndfuse/backend/cpu/products/gemv_kernel.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/core/memory/place.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Gives each thread whole matrices if there are enough, and otherwise as many parts of them.
class ProductShares {
 public:
  // A part's rows and columns start at multiples of the two units.
  NDFUSE_COMPACT ProductShares(const ProductPlan& plan, index_t row_unit, index_t column_unit,
                               bool threaded = true)
      : plan_(plan), row_unit_(row_unit), column_unit_(column_unit) {
    const auto rows = static_cast<double>(plan.matrix.rows.extent);
    const auto columns = static_cast<double>(plan.matrix.columns.extent);
    const auto depth = static_cast<double>(plan.matrix.depth.extent);
    // Each element is moved once, and a multiply-add costs a fraction of that.
    const double work = static_cast<double>(plan.matrices) *
                        (rows * columns * depth / 8 + (rows + columns) * depth + rows * columns);
    threads_ = threaded ? threads_for(static_cast<index_t>(smaller(work, 1e18))) : 1;
    const index_t parts =
        plan.matrices >= 8 * threads_ ? 1 : threads_ / std::gcd(plan.matrices, threads_);
    // Each part reads its rows of a and its columns of b, so square ones read the least.
    double least = 2 * (rows + columns);
    for (index_t across = parts; across > 0; --across) {
      const index_t down = parts / across;
      const double read = rows / static_cast<double>(down) + columns / static_cast<double>(across);
      if (across * down == parts && read < least) {
        least = read;
        down_ = down;
        across_ = across;
      }
    }
  }

  // Each thread calls make_routine() once, and then routine(loops, data) for each of its parts.
  template <class Lane, class MakeRoutine>
  void run(ProductData<Lane> data, const MakeRoutine& make_routine) const {
    const index_t parts = down_ * across_;
    const auto run_share = [&](index_t begin, index_t end, AllocationBarrier& barrier) {
      const auto routine = make_routine();
      if (!barrier.wait()) {
        return;
      }
      MatrixLoops loops = plan_.matrix;
      for (index_t item = begin; item < end; ++item) {
        ProductSteps start = plan_.start_of(parts == 1 ? item : item / parts);
        if (parts > 1) {
          loops = plan_.matrix;
          start = start + cut(loops.rows, item % parts / across_, down_, row_unit_) +
                  cut(loops.columns, item % across_, across_, column_unit_);
        }
        if (loops.rows.extent > 0 && loops.columns.extent > 0) {
          routine(loops, data + start);
        }
      }
    };
    constexpr bool holds_memory = !std::is_trivially_destructible_v<decltype(make_routine())>;
    parallel_for_with_barrier(plan_.matrices * parts, static_cast<int>(threads_), holds_memory,
                              run_share);
  }

 private:
  // Narrows the loop to one of its parts, which may be empty, and returns where that starts.
  static ProductSteps cut(ProductLoop& loop, index_t part, index_t parts, index_t unit) {
    const index_t size = round_up(divide_up(loop.extent, parts), unit);
    loop.extent = smaller(size, loop.extent - part * size);
    return loop.steps * (part * size);
  }

  const ProductPlan& plan_;
  index_t row_unit_;
  index_t column_unit_;
  index_t threads_ = 1;
  index_t down_ = 1;
  index_t across_ = 1;
};

template <>
struct Gemm<Cpu> {
  template <class T>
  using Element = compute_t<T>;

  template <class T>
  static bool wants_blas([[maybe_unused]] const ProductPlan& plan) {
#if defined(NDFUSE_USE_BLAS)
    const MatrixLoops& loops = plan.matrix;
    // A BLAS prepares each call at length. It is worth that sooner if this file has narrow batches.
    constexpr index_t side = math::has_fma ? 64 : 12;
    if (plan.matrices > 1 && loops.rows.extent <= side && loops.columns.extent <= side &&
        loops.depth.extent <= side) {
      return false;
    }
    // A product that would go to the BLAS in blocks is quicker in our own kernels, if they are wide
    // or only wait for memory.
    const index_t longest =
        larger(larger(loops.rows.extent, loops.columns.extent), loops.depth.extent);
    if (longest > blas_serial_extent<T> &&
        (loops.has_vector() || (std::floating_point<T> && math::has_fma)) && blas_pool_competes()) {
      return false;
    }
    return Inexact<T> && !loops.is_small() && !loops.needs_reduction() &&
           fits_blas_integers(loops) && can_call_blas();
#else
    return false;
#endif
  }

  template <class T>
  static bool has_vector_kernel([[maybe_unused]] const MatrixLoops& loops) {
    if constexpr (std::floating_point<T>) {
      return VectorProduct<T>::takes(loops);
    } else {
      return false;
    }
  }

  template <class T>
  static void multiply(const ProductPlan& plan, ProductData<lane_t<T>> data,
                       const Cpu (& /*places*/)[3]) {
    // The kernels see elements as their lane type, which the compiler takes for other memory.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (plan.matrix.is_small()) {
      ProductShares(plan, 1, MatrixLoops::most_small_columns).run(data, [&] {
        return [routine = small_routine<T>(plan.matrix)](const MatrixLoops& loops, auto at) {
          routine(loops, at.a, at.b, at.c);
        };
      });
    } else if (!run_blas<T>(plan, data) && !run_vector_kernel<T>(plan, data)) {
      run_blocked<T>(plan, data);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

 private:
  template <class T>
  using Routine = void(const MatrixLoops&, const lane_t<T>*, const lane_t<T>*, lane_t<T>*);

  template <class T, index_t Columns = MatrixLoops::most_small_columns>
  static Routine<T>* small_routine(const MatrixLoops& loops) {
    if constexpr (Columns > 1) {
      if (loops.columns.extent < Columns) {
        return small_routine<T, Columns - 1>(loops);
      }
    }
    return loops.depth.extent == Columns ? multiply_small<T, Columns, std::floating_point<T>>
                                         : multiply_small<T, Columns, false>;
  }

  template <class T>
  static bool run_blas([[maybe_unused]] const ProductPlan& plan,
                       [[maybe_unused]] ProductData<lane_t<T>> data) {
#if defined(NDFUSE_USE_BLAS)
    if constexpr (Inexact<T>) {
      if (wants_blas<T>(plan) && plan.matrix.has_blas_form()) {
        const index_t block = blas_pool_competes() ? blas_serial_extent<T> : largest<int>;
        const auto routine = [block](const MatrixLoops& loops, auto at) {
          multiply_by_blas<T>(loops, at, block);
        };
        with_blas_threads([&](bool shared) {
          ProductShares(plan, 8, 16, shared).run(data, [&] { return routine; });
        });
        return true;
      }
    }
#endif
    return false;
  }

  template <class T>
  static bool run_vector_kernel([[maybe_unused]] ProductPlan plan,
                                [[maybe_unused]] ProductData<lane_t<T>> data) {
    if constexpr (std::floating_point<T>) {
      using Kernel = VectorProduct<T>;
      if (Kernel::takes(plan.matrix)) {
        if (plan.matrix.columns.extent > 1) {
          transpose_product(plan, data);
        }
        ProductShares(plan, 16, 1).run(data, [] { return Kernel{}; });
        return true;
      }
    }
    return false;
  }

  template <class T>
  static void run_blocked(ProductPlan plan, ProductData<lane_t<T>> data) {
    using Blocked = BlockedProduct<T>;
    MatrixLoops transposed = plan.matrix;
    transposed.transpose();
    if (Blocked::cost(transposed) < Blocked::cost(plan.matrix)) {
      transpose_product(plan, data);
    }
    ProductShares(plan, Blocked::tile_rows, Blocked::tile_columns).run(data, [&] {
      return Blocked(plan.matrix);
    });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
