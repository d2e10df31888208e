// The built-in product of a dense matrix and a vector.
#pragma once

#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/simd/shuffles.hpp>
#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// This runs on one thread. An element is summed in the same order wherever it lies, so threads may
// share out the rows. The last batch of a row or a column overlaps the one before, and one that is
// shorter than a batch takes short batches, so there is no scalar tail.
template <std::floating_point T>
class VectorProduct {
 public:
  // The vector must be b. Longer sums are better added pairwise.
  static bool takes(const MatrixLoops& loops) {
    return loops.depth.extent <= MatrixLoops::most_vector_terms && takes_layout(loops);
  }

  static bool takes_layout(const MatrixLoops& loops) {
    return loops.columns.extent == 1 && loops.rows.extent > 1 && loops.depth.extent > 4 &&
           (has_dense_rows(loops) || loops.rows.steps.a == 1);
  }

  static void multiply(const MatrixCall& call, ProductData<T> data) { run(call.loops, data); }

  static void run(const MatrixLoops& loops, ProductData<T> data) {
    if (has_dense_rows(loops)) {
      (loops.depth.extent >= lanes_of<T> ? dot_rows<Batch<T>> : dot_rows<Short>)(loops, data);
      return;
    }
    for (index_t first = 0; first < loops.rows.extent; first += rows_in_cache) {
      const index_t rows = smaller(rows_in_cache, loops.rows.extent - first);
      const auto start = data + loops.rows.steps * first;
      if (rows >= lanes_of<T>) {
        sum_columns<Batch<T>>(loops, start, rows);
      } else if (rows >= index_t{Short::size}) {
        sum_columns<Short>(loops, start, rows);
      } else {
        sum_columns<PortableBatch<T, 1>>(loops, start, rows);
      }
    }
  }

 private:
  using Short = ShortBatch<T>;

  static constexpr index_t rows_at_once = 4;
  static constexpr index_t columns_at_once = 8;
  static constexpr index_t rows_in_cache = 2048;
  static constexpr math::MultiplyAdd<T> multiply_add{};

  static bool has_dense_rows(const MatrixLoops& loops) {
    return loops.depth.steps.a == 1 && loops.depth.steps.b == 1;
  }

  // Several rows share each load of the vector, and a batch of rows shares the shuffles that add up
  // each one's lanes.
  template <class V>
  NDFUSE_NOINLINE NDFUSE_FLATTEN static void dot_rows(const MatrixLoops& loops,
                                                      ProductData<T> data) {
    constexpr index_t lanes = V::size;
    constexpr index_t group = larger(lanes, rows_at_once);
    const ProductLoop rows = loops.rows;
    const index_t last = loops.depth.extent - lanes;
    const auto is_repeated = numbered_lanes<V>() < V(static_cast<T>(-last & (lanes - 1)));
    for (index_t first = 0; first < rows.extent; first += group) {
      const index_t count = smaller(group, rows.extent - first);
      V sums[to_size(group)];
      for (index_t part = 0; part < count; part += rows_at_once) {
        const T* starts[to_size(rows_at_once)];
        V own[to_size(rows_at_once)];
        NDFUSE_UNROLL
        for (index_t row = 0; row < rows_at_once; ++row) {
          // The last row is repeated to fill the group.
          starts[row] = data.a + rows.steps.a * (first + smaller(part + row, count - 1));
          const V terms = V::load_unaligned(starts[row] + last) * V::load_unaligned(data.b + last);
          own[row] = select(is_repeated, V(T{0}), terms);
        }
        for (index_t step = 0; step < last; step += lanes) {
          const V factor = V::load_unaligned(data.b + step);
          NDFUSE_UNROLL
          for (index_t row = 0; row < rows_at_once; ++row) {
            own[row] = apply_to_lanes(multiply_add, V::load_unaligned(starts[row] + step), factor,
                                      own[row]);
          }
        }
        NDFUSE_UNROLL
        for (index_t row = 0; row < rows_at_once; ++row) {
          sums[part + row] = own[row];
        }
      }
      const auto add = [](const V& a, const V& b) { return a + b; };
      for (index_t part = 0; part < count; part += lanes) {
        const V joined = join_some_rows<V::size>(add, sums + part, count - part);
        // A sum of negative zeros is positive, as it would be had it started from 0.
        store_results(joined + V(T{0}), data.c + (first + part) * rows.steps.c, rows.steps.c,
                      count - part);
      }
    }
  }

  template <class V>
  static void store_results(const V& sums, T* to, index_t step, index_t count) {
    if (step == 1 && count >= index_t{V::size}) {
      sums.store_unaligned(to);
      return;
    }
    T lanes[V::size];
    sums.store_unaligned(lanes);
    const index_t used = smaller(count, index_t{V::size});
    NDFUSE_ROLLED
    for (index_t lane = 0; lane < used; ++lane) {
      to[lane * step] = lanes[lane];
    }
  }

  template <class V>
  NDFUSE_NOINLINE NDFUSE_FLATTEN static void sum_columns(const MatrixLoops& loops,
                                                         ProductData<T> data, index_t rows) {
    constexpr index_t lanes = V::size;
    const ProductLoop depth = loops.depth;
    V sums[to_size((lanes == lanes_of<T> ? rows_in_cache : lanes_of<T>) / lanes)];
    for (index_t row = 0; row < rows; row += lanes) {
      sums[row / lanes] = V(T{0});
    }
    index_t step = 0;
    for (; step + columns_at_once <= depth.extent; step += columns_at_once) {
      add_columns<columns_at_once>(sums, data + depth.steps * step, depth.steps, rows);
    }
    for (; step < depth.extent; ++step) {
      add_columns<1>(sums, data + depth.steps * step, depth.steps, rows);
    }
    const index_t c_step = loops.rows.steps.c;
    for (index_t row = 0; row < rows; row += lanes) {
      store_results(sums[row / lanes], data.c + smaller(row, rows - lanes) * c_step, c_step, lanes);
    }
  }

  // Several columns share each load and store of the sums.
  template <index_t Count, class V>
  static void add_columns(V* sums, ProductData<T> data, ProductSteps steps, index_t rows) {
    constexpr index_t lanes = V::size;
    V factors[to_size(Count)];
    NDFUSE_UNROLL
    for (index_t column = 0; column < Count; ++column) {
      factors[column] = V(data.b[column * steps.b]);
    }
    for (index_t row = 0; row < rows; row += lanes, ++sums) {
      const T* const start = data.a + smaller(row, rows - lanes);
      V sum(T{0});
      NDFUSE_UNROLL
      for (index_t column = 0; column < Count; ++column) {
        sum = apply_to_lanes(multiply_add, V::load_unaligned(start + column * steps.a),
                             factors[column], sum);
      }
      *sums = *sums + sum;
    }
  }
};

// A product whose sums are too long for VectorProduct is cut into slices along the depth. Threads
// share the slices, and their results are added pairwise.
template <std::floating_point T>
struct LongVectorProduct {
  static bool takes(const MatrixLoops& loops) { return VectorProduct<T>::takes_layout(loops); }

  NDFUSE_NOINLINE static void multiply(const MatrixLoops& loops, ProductData<T> data) {
    constexpr index_t band_rows = 2048;
    const index_t rows = loops.rows.extent;
    const index_t depth = loops.depth.extent;
    const index_t slices = divide_up(depth, MatrixLoops::most_vector_terms);
    const index_t bands = divide_up(rows, band_rows);
    const Buffer memory = allocate_host(slices * rows * size_of<T>);
    T* const sums = reinterpret_cast<T*>(memory.data);
    const auto edge = [=](index_t slice) {
      return depth / slices * slice + smaller(slice, depth % slices);
    };
    run_items(slices * bands, depth / slices * (rows / bands), [&](index_t item) {
      const index_t slice = item / bands;
      const index_t first = item % bands * band_rows;
      MatrixLoops part = loops;
      part.rows.extent = smaller(band_rows, rows - first);
      part.rows.steps.c = 1;
      part.depth.extent = edge(slice + 1) - edge(slice);
      const auto start = data + loops.rows.steps * first + loops.depth.steps * edge(slice);
      VectorProduct<T>::run(part, {start.a, start.b, sums + slice * rows + first});
    });
    for (index_t gap = 1; gap < slices; gap *= 2) {
      for (index_t slice = 0; slice + gap < slices; slice += 2 * gap) {
        T* const earlier = sums + slice * rows;
        vector_loop(rows, [=](index_t row) { earlier[row] += earlier[gap * rows + row]; });
      }
    }
    for (index_t row = 0; row < rows; ++row) {
      data.c[row * loops.rows.steps.c] = sums[row];
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
