// Shares the matrices of a product among threads, for a kernel of any element type.
#pragma once

#include <cstddef>
#include <numeric>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/product_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A matrix whose strides are in elements, as copy_items takes it.
template <class Lane>
Strided strided_items(const Lane* data, index_t row_stride, index_t column_stride) {
  return {reinterpret_cast<std::byte*>(const_cast<Lane*>(data)), row_stride * size_of<Lane>,
          column_stride * size_of<Lane>};
}

// The size of the fewest equal parts that are no larger than `most`.
inline index_t even_share(index_t total, index_t most) {
  return divide_up(total, divide_up(total, most));
}

// A run of evenly spaced matrices of the stack, or a block of the rows and columns of one.
struct MatrixCall {
  const MatrixLoops& loops;
  ProductData<std::byte> first;
  index_t count;
  ProductSteps steps;
  const void* settings;  // The kernel's own.
  std::byte* scratch;    // The thread's own.
};

using MatrixRoutine = void (*)(const MatrixCall&);

// The routine that calls Multiply(call, data) for each matrix of a run.
template <class Lane, auto Multiply, class B = Lane>
void each_matrix(const MatrixCall& call) {
  const ProductData<Lane, B> first{reinterpret_cast<const Lane*>(call.first.a),
                                   reinterpret_cast<const B*>(call.first.b),
                                   reinterpret_cast<Lane*>(call.first.c)};
  for (index_t matrix = 0; matrix < call.count; ++matrix) {
    Multiply(call, first + call.steps * matrix);
  }
}

// A routine, and what share_product must know to call it on parts of a product.
struct ProductKernel {
  MatrixRoutine routine;
  const void* settings = nullptr;
  index_t item_size;
  index_t a_item_size = item_size;
  index_t b_item_size = item_size;
  // A block's rows and columns start at multiples of these.
  index_t row_unit = 1;
  index_t column_unit = 1;
  index_t scratch_bytes = 0;
  bool takes_threads = true;
};

// Each thread gets whole matrices if there are enough. Otherwise each matrix is cut into a grid of
// blocks, so that their number is a multiple of the threads'.
struct ProductGrid {
  index_t down = 1;
  index_t across = 1;

  ProductGrid(const ProductPlan& plan, index_t threads) {
    if (threads == 1 || plan.stack.count >= 8 * threads) {
      return;
    }
    const auto rows = static_cast<double>(plan.matrix.rows.extent);
    const auto columns = static_cast<double>(plan.matrix.columns.extent);
    const index_t blocks = threads / std::gcd(plan.stack.count, threads);
    // Each block reads its rows of a and its columns of b, so square ones read the least.
    double least = 2 * (rows + columns);
    for (index_t width = blocks; width > 0; --width) {
      const index_t height = blocks / width;
      const double read = rows / static_cast<double>(height) + columns / static_cast<double>(width);
      if (width * height == blocks && read < least) {
        least = read;
        down = height;
        across = width;
      }
    }
  }

  // Narrows the loop to one of its parts, which may be empty, and returns where that starts.
  static ProductSteps cut(ProductLoop& loop, index_t part, index_t parts, index_t unit) {
    const index_t size = round_up(divide_up(loop.extent, parts), unit);
    loop.extent = smaller(size, loop.extent - part * size);
    return loop.steps * (part * size);
  }
};

inline int threads_for_product(const MatrixLoops& loops, index_t matrices) {
  const auto rows = static_cast<double>(loops.rows.extent);
  const auto columns = static_cast<double>(loops.columns.extent);
  const auto depth = static_cast<double>(loops.depth.extent);
  // Each element is moved once, and a multiply-add costs a fraction of that.
  const double work = static_cast<double>(matrices) *
                      (rows * columns * depth / 8 + (rows + columns) * depth + rows * columns);
  return threads_for(static_cast<index_t>(smaller(work, 1e18)));
}

// Multiplies `count` matrices, which lie `steps` apart.
inline void run_kernel_at(const ProductPlan& plan, const ProductKernel& kernel,
                          const MatrixLoops& loops, const ProductSteps& start, std::byte* scratch,
                          index_t count = 1, const ProductSteps& steps = {}) {
  const ProductSteps bytes{start.a * kernel.a_item_size, start.b * kernel.b_item_size,
                           start.c * kernel.item_size};
  kernel.routine(
      {loops, plan.first_elements<std::byte>() + bytes, count, steps, kernel.settings, scratch});
}

NDFUSE_COMPACT inline void run_blocks_of_product(const ProductPlan& plan,
                                                 const ProductKernel& kernel,
                                                 const ProductGrid& grid, index_t begin,
                                                 index_t end, AllocationBarrier& barrier) {
  const Buffer scratch = kernel.scratch_bytes == 0 ? Buffer{} : allocate_host(kernel.scratch_bytes);
  if (!barrier.wait()) {
    return;
  }
  const index_t blocks = grid.down * grid.across;
  if (blocks == 1 && plan.stack.rank > 0) {
    const Stack<3>::Loop& inner = plan.stack.loops[0];
    for (index_t matrix = begin; matrix < end;) {
      const index_t count = smaller(end - matrix, inner.extent - matrix % inner.extent);
      run_kernel_at(plan, kernel, plan.matrix, plan.start_of(matrix), scratch.data, count,
                    ProductPlan::named(inner.steps));
      matrix += count;
    }
    return;
  }
  for (index_t block = begin; block < end; ++block) {
    MatrixLoops loops = plan.matrix;
    const ProductSteps start =
        plan.start_of(block / blocks) +
        ProductGrid::cut(loops.rows, block % blocks / grid.across, grid.down, kernel.row_unit) +
        ProductGrid::cut(loops.columns, block % grid.across, grid.across, kernel.column_unit);
    if (loops.rows.extent > 0 && loops.columns.extent > 0) {
      run_kernel_at(plan, kernel, loops, start, scratch.data);
    }
  }
}

NDFUSE_NOINLINE inline void share_product(const ProductPlan& plan, const ProductKernel& kernel) {
  const int threads = kernel.takes_threads ? threads_for_product(plan.matrix, plan.stack.count) : 1;
  if (threads == 1 && plan.stack.count == 1 && kernel.scratch_bytes == 0) {
    run_kernel_at(plan, kernel, plan.matrix, {}, nullptr);
    return;
  }
  const ProductGrid grid(plan, threads);
  parallel_for_with_barrier(plan.stack.count * grid.down * grid.across, threads,
                            kernel.scratch_bytes != 0,
                            [&](index_t begin, index_t end, AllocationBarrier& barrier) {
                              run_blocks_of_product(plan, kernel, grid, begin, end, barrier);
                            });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
