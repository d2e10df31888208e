// The built-in product of a dense matrix and a vector, on one thread.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// An element is summed in the same order wherever it lies, so threads may share out the rows.
template <std::floating_point T>
class VectorProduct {
 public:
  // The vector must be b. Shorter sums would be mostly tail, and longer ones are better added
  // pairwise.
  static bool takes(const MatrixLoops& loops) {
    return loops.columns.extent == 1 && loops.rows.extent > 1 && loops.depth.extent >= 32 &&
           loops.depth.extent <= MatrixLoops::most_vector_terms &&
           (has_dense_rows(loops) || has_dense_columns(loops));
  }

  static void multiply(const MatrixCall& call, ProductData<T> data) {
    const MatrixLoops& loops = call.loops;
    if (has_dense_rows(loops)) {
      dot_rows(loops, data);
      return;
    }
    const ProductLoop& depth = loops.depth;
    for (index_t first = 0; first < loops.rows.extent; first += rows_in_cache) {
      const auto start = data + loops.rows.steps * first;
      const index_t rows = smaller(rows_in_cache, loops.rows.extent - first);
      std::fill_n(start.c, rows, T{0});
      index_t step = 0;
      for (; step + columns_at_once <= depth.extent; step += columns_at_once) {
        add_columns<columns_at_once>(start + depth.steps * step, depth.steps, rows);
      }
      for (; step < depth.extent; ++step) {
        add_columns<1>(start + depth.steps * step, depth.steps, rows);
      }
    }
  }

 private:
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t rows_at_once = 4;
  static constexpr index_t columns_at_once = 8;
  static constexpr index_t rows_in_cache = 2048;
  static constexpr math::MultiplyAdd<T> multiply_add{};

  static bool has_dense_rows(const MatrixLoops& loops) {
    return loops.depth.steps.a == 1 && loops.depth.steps.b == 1;
  }

  static bool has_dense_columns(const MatrixLoops& loops) {
    return loops.rows.steps.a == 1 && loops.rows.steps.c == 1 && loops.rows.extent >= 32;
  }

  // Several rows share each load of the vector.
  NDFUSE_FLATTEN static void dot_rows(const MatrixLoops& loops, ProductData<T> data) {
    const index_t depth = loops.depth.extent;
    const index_t whole = depth - depth % lanes;
    for (index_t first = 0; first < loops.rows.extent; first += rows_at_once) {
      ProductData<T> rows[to_size(rows_at_once)];
      V sums[to_size(rows_at_once)];
      NDFUSE_UNROLL
      for (index_t row = 0; row < rows_at_once; ++row) {
        // The last row is repeated to fill the group.
        rows[row] = data + loops.rows.steps * smaller(first + row, loops.rows.extent - 1);
        sums[row] = V(T{0});
      }
      for (index_t step = 0; step < whole; step += lanes) {
        const V factor = V::load_unaligned(data.b + step);
        NDFUSE_UNROLL
        for (index_t row = 0; row < rows_at_once; ++row) {
          sums[row] = apply_to_lanes(multiply_add, V::load_unaligned(rows[row].a + step), factor,
                                     sums[row]);
        }
      }
      NDFUSE_UNROLL
      for (index_t row = 0; row < rows_at_once; ++row) {
        T sum = sum_of_lanes(sums[row]);
        for (index_t step = whole; step < depth; ++step) {
          sum = multiply_add(rows[row].a[step], data.b[step], sum);
        }
        *rows[row].c = sum;
      }
    }
  }

  // Several columns share each load and store of c.
  template <index_t Count>
  NDFUSE_FLATTEN static void add_columns(ProductData<T> data, ProductSteps steps, index_t rows) {
    V factors[to_size(Count)];
    NDFUSE_UNROLL
    for (index_t column = 0; column < Count; ++column) {
      factors[column] = V(data.b[column * steps.b]);
    }
    index_t row = 0;
    for (; row + lanes <= rows; row += lanes) {
      V sum(T{0});
      NDFUSE_UNROLL
      for (index_t column = 0; column < Count; ++column) {
        sum = apply_to_lanes(multiply_add, V::load_unaligned(data.a + column * steps.a + row),
                             factors[column], sum);
      }
      apply_to_lanes(math::Add<T>{}, V::load_unaligned(data.c + row), sum)
          .store_unaligned(data.c + row);
    }
    for (; row < rows; ++row) {
      T sum = 0;
      for (index_t column = 0; column < Count; ++column) {
        sum = multiply_add(data.a[column * steps.a + row], data.b[column * steps.b], sum);
      }
      data.c[row] += sum;
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
