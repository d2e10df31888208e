// The products that are too small to be worth packing or planning, on one thread.
#pragma once

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// For loops that are small: see MatrixLoops::is_small. With a square b, which is how points are
// turned and transforms composed, the depth is a constant too, and b stays in registers.
template <class T, index_t Columns, bool Square>
void multiply_small_matrix(const MatrixCall& call, ProductData<lane_t<T>> data) {
  using Lane = lane_t<T>;
  const MatrixLoops& loops = call.loops;
  const auto b_at = [&](index_t step, index_t column) {
    return math::load_lane(data.b + step * loops.depth.steps.b + column * loops.columns.steps.b);
  };
  Lane square[to_size(Columns * Columns)] = {};
  if constexpr (Square) {
    NDFUSE_UNROLL
    for (index_t index = 0; index < Columns * Columns; ++index) {
      square[index] = b_at(index / Columns, index % Columns);
    }
  }
  for (index_t row = 0; row < loops.rows.extent; ++row) {
    const ProductData<Lane> at = data + loops.rows.steps * row;
    Lane sums[to_size(Columns)] = {};
    const auto add_step = [&](index_t step) {
      const Lane factor = math::load_lane(at.a + step * loops.depth.steps.a);
      NDFUSE_UNROLL
      for (index_t column = 0; column < Columns; ++column) {
        const Lane other = Square ? square[step * Columns + column] : b_at(step, column);
        sums[column] = math::MultiplyAdd<T>{}(factor, other, sums[column]);
      }
    };
    if constexpr (Square) {
      NDFUSE_UNROLL
      for (index_t step = 0; step < Columns; ++step) {
        add_step(step);
      }
    } else {
      for (index_t step = 0; step < loops.depth.extent; ++step) {
        add_step(step);
      }
    }
    NDFUSE_UNROLL
    for (index_t column = 0; column < Columns; ++column) {
      math::store_lane(at.c + column * loops.columns.steps.c, sums[column]);
    }
  }
}

template <class T, index_t Columns, bool Square>
NDFUSE_FLATTEN void multiply_small(const MatrixCall& call) {
  const MatrixLoops loops = call.loops;  // No store of an element can change a copy.
  each_matrix<lane_t<T>, multiply_small_matrix<T, Columns, Square>>(
      {loops, call.first, call.count, call.steps, nullptr, nullptr});
}

template <class T, index_t Columns = MatrixLoops::most_small_columns>
MatrixRoutine small_routine(const MatrixLoops& loops) {
  if constexpr (Columns > 1) {
    if (loops.columns.extent < Columns) {
      return small_routine<T, Columns - 1>(loops);
    }
  }
  return loops.depth.extent == Columns ? multiply_small<T, Columns, std::floating_point<T>>
                                       : multiply_small<T, Columns, false>;
}

// The sum of the products of two vectors, at any strides. Short runs are summed in several
// accumulators, and those runs pairwise, so it drifts as little as a reduction does.
template <class T>
class DotProduct {
  using Lane = lane_t<T>;

 public:
  NDFUSE_NOINLINE static Lane of(const Lane* a, index_t a_step, const Lane* b, index_t b_step,
                                 index_t count) {
    const bool is_dense = a_step == 1 && b_step == 1;
    if (count > (is_dense ? lanes : 1) * accumulators * terms_in_turn) {
      const index_t half = count / 2;
      return add(of(a, a_step, b, b_step, half),
                 of(a + half * a_step, a_step, b + half * b_step, b_step, count - half));
    }
    if constexpr (std::floating_point<T>) {
      if (is_dense && count >= lanes) {
        return of_dense(a, b, count);
      }
    }
    return of_strided(a, a_step, b, b_step, count);
  }

  // A product with one sum for each element of c.
  static void multiply(const MatrixCall& call, ProductData<Lane> data) {
    const MatrixLoops& loops = call.loops;
    const ProductLoop& kept = loops.rows.extent == 1 ? loops.columns : loops.rows;
    for (index_t index = 0; index < kept.extent; ++index) {
      const auto at = data + kept.steps * index;
      math::store_lane(
          at.c, of(at.a, loops.depth.steps.a, at.b, loops.depth.steps.b, loops.depth.extent));
    }
  }

 private:
  static constexpr index_t lanes = std::floating_point<T> ? lanes_of<Lane> : 1;
  static constexpr index_t accumulators = 4;
  static constexpr index_t terms_in_turn = 32;
  static constexpr math::Add<T> add{};
  static constexpr math::MultiplyAdd<T> multiply_add{};

  NDFUSE_FLATTEN static Lane of_dense(const Lane* a, const Lane* b, index_t count) {
    using V = Batch<Lane>;
    const auto add_batch = [&](index_t index, const V& sum) {
      return apply_to_lanes(multiply_add, V::load_unaligned(a + index),
                            V::load_unaligned(b + index), sum);
    };
    V sums[] = {V(Lane{0}), V(Lane{0}), V(Lane{0}), V(Lane{0})};
    index_t index = 0;
    for (; index + accumulators * lanes <= count; index += accumulators * lanes) {
      NDFUSE_UNROLL
      for (index_t which = 0; which < accumulators; ++which) {
        sums[which] = add_batch(index + which * lanes, sums[which]);
      }
    }
    NDFUSE_ROLLED
    for (; index + lanes <= count; index += lanes) {
      sums[0] = add_batch(index, sums[0]);
    }
    Lane tail = 0;
    NDFUSE_ROLLED
    for (; index < count; ++index) {
      tail = multiply_add(a[index], b[index], tail);
    }
    return sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) + tail;
  }

  NDFUSE_FLATTEN static Lane of_strided(const Lane* a, index_t a_step, const Lane* b,
                                        index_t b_step, index_t count) {
    const auto add_term = [&](index_t index, Lane sum) {
      return multiply_add(math::load_lane(a + index * a_step), math::load_lane(b + index * b_step),
                          sum);
    };
    Lane sums[accumulators] = {};
    index_t index = 0;
    for (; index + accumulators <= count; index += accumulators) {
      NDFUSE_UNROLL
      for (index_t which = 0; which < accumulators; ++which) {
        // Without the barrier, compilers gather these into one batch, which is slower.
        sums[which] = math::rounded(add_term(index + which, sums[which]));
      }
    }
    NDFUSE_ROLLED
    for (; index < count; ++index) {
      sums[0] = add_term(index, sums[0]);
    }
    return add(add(sums[0], sums[1]), add(sums[2], sums[3]));
  }
};

// A product with no extent over 32. It lies in the L1 cache, so tiles of registers read it in
// place. A tile at an edge overlaps its neighbour, and computes some elements again.
template <std::floating_point T>
class UnpackedProduct {
 public:
  static constexpr index_t most_extent = 32;

  // A b whose rows are not dense is first copied to the stack, which only a matrix a is worth.
  static bool takes(const MatrixLoops& loops) {
    return larger(larger(loops.rows.extent, loops.columns.extent), loops.depth.extent) <=
               most_extent &&
           loops.columns.extent >= short_lanes && loops.columns.steps.c == 1 &&
           (loops.columns.steps.b == 1 || loops.rows.extent > 1);
  }

  static void multiply(const MatrixCall& call, ProductData<T> data) {
    const MatrixLoops& loops = call.loops;
    index_t b_step = loops.depth.steps.b;
    T dense[to_size(most_extent * most_extent)];
    if (loops.columns.steps.b != 1) {
      copy_items<size_of<T>>(strided_items(dense, most_extent, 1),
                             strided_items(data.b, b_step, loops.columns.steps.b),
                             loops.depth.extent, loops.columns.extent);
      data.b = dense;
      b_step = most_extent;
    }
    if (loops.columns.extent > lanes_of<T>) {
      multiply_tiles<Batch<T>, 2>(loops, data, b_step);
    } else if (loops.columns.extent == lanes_of<T>) {
      multiply_tiles<Batch<T>, 1>(loops, data, b_step);
    } else {
      multiply_tiles<ShortBatch<T>, 2>(loops, data, b_step);
    }
  }

 private:
  static constexpr index_t short_lanes = 16 / size_of<T>;
  static constexpr index_t tile_rows = 4;

  template <class V, index_t Batches>
  NDFUSE_NOINLINE NDFUSE_FLATTEN static void multiply_tiles(const MatrixLoops& loops,
                                                            ProductData<T> data, index_t b_step) {
    constexpr index_t lanes = V::size;
    // Copies, which a store of a batch cannot change.
    const ProductLoop rows = loops.rows;
    const index_t columns = loops.columns.extent;
    const index_t depth = loops.depth.extent;
    const index_t a_step = loops.depth.steps.a;
    for (index_t column = 0; column < columns; column += Batches * lanes) {
      index_t starts[to_size(Batches)];
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < Batches; ++batch) {
        starts[batch] = smaller(column + batch * lanes, columns - lanes);
      }
      for (index_t first = 0; first < rows.extent; first += tile_rows) {
        ProductData<T> at[to_size(tile_rows)];
        V sums[to_size(tile_rows)][to_size(Batches)];
        NDFUSE_UNROLL
        for (index_t row = 0; row < tile_rows; ++row) {
          at[row] = data + rows.steps * smaller(first + row, rows.extent - 1);
          NDFUSE_UNROLL
          for (index_t batch = 0; batch < Batches; ++batch) {
            sums[row][batch] = V(T{0});
          }
        }
        for (index_t step = 0; step < depth; ++step) {
          NDFUSE_UNROLL
          for (index_t batch = 0; batch < Batches; ++batch) {
            const V b = V::load_unaligned(data.b + step * b_step + starts[batch]);
            NDFUSE_UNROLL
            for (index_t row = 0; row < tile_rows; ++row) {
              sums[row][batch] = apply_to_lanes(math::MultiplyAdd<T>{}, V(at[row].a[step * a_step]),
                                                b, sums[row][batch]);
            }
          }
        }
        NDFUSE_UNROLL
        for (index_t row = 0; row < tile_rows; ++row) {
          NDFUSE_UNROLL
          for (index_t batch = 0; batch < Batches; ++batch) {
            sums[row][batch].store_unaligned(at[row].c + starts[batch]);
          }
        }
      }
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
