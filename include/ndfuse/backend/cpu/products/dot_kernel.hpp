// The built-in product of a few rows and a large transposed matrix, as in a linear layer.
#pragma once

#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/simd/narrow_storage.hpp>
#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The rows of a and the columns of b are both dense, so each element of c is a dot product. A tile
// of those is kept in registers, with the lanes along the depth, and the lanes are added up at the
// end. Nothing is packed: b is read once, where it lies, while the next strip of it is prefetched.
// Its elements may be of a narrower type B, which is widened in registers. A Step other than the
// plain multiply-add takes them as they are, several to a lane, and the depth then counts lanes.
//
// The order of each sum depends on the depth alone, so threads may share out rows and columns.
template <class T, class B = T, class Step = math::MultiplyAdd<T>>
class DotTiles {
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t per_lane =
      std::same_as<Step, math::MultiplyAdd<T>> ? 1 : size_of<T> / size_of<B>;
  static constexpr index_t tile_rows = batch_bytes == 64 ? 4 : 3;
  static constexpr index_t tile_columns = batch_bytes == 64 ? 6 : 4;
  // A strip of b stays in the L1 cache, and a block of a in the L2 cache.
  static constexpr index_t most_depth = 4096 / size_of<T>;
  static constexpr index_t block_elements = (index_t{512} << 10) / size_of<T>;

 public:
  // With more rows, packing b costs less than adding up the lanes of every sum. That point comes
  // later if b would have to be widened first, and sooner if it has several elements in a lane.
  static bool takes(const MatrixLoops& loops) {
    const index_t depth = loops.depth.extent;
    const index_t most_rows = per_lane * size_of<B> == size_of<T>
                                  ? smaller(depth / 8, per_lane == 1 ? index_t{32} : index_t{12})
                                  : smaller(depth, most_depth) / 4;
    return loops.depth.steps.a == 1 && loops.depth.steps.b == per_lane &&
           depth * per_lane >= 4 * lanes && depth <= 64 * most_depth &&
           loops.rows.extent <= most_rows &&
           loops.columns.extent >= larger(loops.rows.extent, tile_columns);
  }

  static void run(const ProductPlan& plan) {
    share_product(plan, {.routine = each_matrix<T, multiply, B>,
                         .item_size = size_of<T>,
                         .b_item_size = size_of<B>,
                         .row_unit = tile_rows,
                         .column_unit = tile_columns});
  }

  static void multiply(const MatrixCall& call, ProductData<T, B> data) {
    const MatrixLoops& loops = call.loops;
    const index_t depth = round_up(even_share(loops.depth.extent, most_depth), lanes);
    const index_t rows = round_up(even_share(loops.rows.extent, block_elements / depth), tile_rows);
    MatrixLoops block = loops;
    for (index_t row = 0; row < loops.rows.extent; row += rows) {
      block.rows.extent = smaller(rows, loops.rows.extent - row);
      for (index_t step = 0; step < loops.depth.extent; step += depth) {
        block.depth.extent = smaller(depth, loops.depth.extent - step);
        multiply_block(block, data + loops.rows.steps * row + loops.depth.steps * step, step > 0);
      }
    }
  }

 private:
  // The columns of b in one tile, over one block of the depth.
  struct Strip {
    const B* starts[to_size(tile_columns)];
    index_t columns;
    index_t depth;
    index_t stride;
  };

  // Some columns of the next strip, which one tile prefetches.
  struct Ahead {
    index_t first;
    index_t count;
  };

  static void multiply_block(const MatrixLoops& block, ProductData<T, B> data, bool adds) {
    const index_t share = divide_up(tile_columns, divide_up(block.rows.extent, tile_rows));
    Strip strip{{}, 0, block.depth.extent, block.columns.steps.b};
    for (index_t column = 0; column < block.columns.extent; column += tile_columns) {
      const auto start = data + block.columns.steps * column;
      strip.columns = smaller(tile_columns, block.columns.extent - column);
      for (index_t index = 0; index < tile_columns; ++index) {
        // A short strip repeats its last column.
        strip.starts[index] = start.b + smaller(index, strip.columns - 1) * strip.stride;
      }
      Ahead ahead{0, 0};
      for (index_t row = 0; row < block.rows.extent; row += tile_rows) {
        ahead.first += ahead.count;
        ahead.count = smaller(share, tile_columns - ahead.first);
        multiply_rows(block.rows.extent - row, block, start + block.rows.steps * row, strip, ahead,
                      adds);
      }
    }
  }

  template <index_t Rows = tile_rows>
  static void multiply_rows(index_t rows, const MatrixLoops& block, ProductData<T, B> data,
                            const Strip& strip, Ahead ahead, bool adds) {
    if constexpr (Rows > 1) {
      if (rows < Rows) {
        multiply_rows<Rows - 1>(rows, block, data, strip, ahead, adds);
        return;
      }
    }
    T sums[to_size((Rows * tile_columns + lanes - 1) / lanes * lanes)];
    sum_tile<Rows>(data.a, block.rows.steps.a, strip, ahead, sums);
    const index_t row_step = block.rows.steps.c;
    const index_t column_step = block.columns.steps.c;
    for (index_t column = 0; column < strip.columns; ++column) {
      NDFUSE_UNROLL
      for (index_t row = 0; row < Rows; ++row) {
        T* const to = data.c + row * row_step + column * column_step;
        const T sum = sums[column * Rows + row];
        math::store_lane(to, adds ? math::Add<T>{}(math::load_lane(to), sum) : sum);
      }
    }
  }

  static V load_weights(const B* from) {
    if constexpr (per_lane > 1) {
      return load_batch<V>(reinterpret_cast<const std::byte*>(from));
    } else if constexpr (std::same_as<B, T> || LoadsAs<B, T>) {
      return Storage<T, B>::load(reinterpret_cast<const std::byte*>(from));
    } else {
      T widened[to_size(lanes)];
      vector_loop<lanes>(lanes, [&](index_t lane) { widened[lane] = static_cast<T>(from[lane]); });
      return V::load_unaligned(widened);
    }
  }

  template <index_t Rows>
  NDFUSE_NOINLINE NDFUSE_FLATTEN static void sum_tile(const T* a, index_t a_stride,
                                                      const Strip& strip, Ahead ahead, T* results) {
    constexpr index_t count = Rows * tile_columns;
    V sums[to_size(count)];
    NDFUSE_UNROLL
    for (index_t index = 0; index < count; ++index) {
      sums[index] = V(T{0});
    }
    const auto add_batch = [&](index_t step, const auto& kept) {
      V factors[to_size(Rows)];
      NDFUSE_UNROLL
      for (index_t row = 0; row < Rows; ++row) {
        factors[row] = kept(V::load_unaligned(a + row * a_stride + step));
      }
      NDFUSE_UNROLL
      for (index_t column = 0; column < tile_columns; ++column) {
        const V weights = kept(load_weights(strip.starts[column] + step * per_lane));
        NDFUSE_UNROLL
        for (index_t row = 0; row < Rows; ++row) {
          V& sum = sums[column * Rows + row];
          sum = apply_to_lanes(Step{}, factors[row], weights, sum);
        }
      }
    };
    const index_t depth = strip.depth;
    const index_t whole = depth / lanes * lanes;
    const auto stride = to_size(strip.stride * size_of<B>);
    const auto next = reinterpret_cast<std::uintptr_t>(strip.starts[0]) +
                      stride * to_size(tile_columns + ahead.first);
    for (index_t step = 0; step < whole; step += lanes) {
      const index_t offset = step * per_lane * size_of<B>;
      if (offset % cache_line == 0) {
        NDFUSE_ROLLED
        for (index_t column = 0; column < ahead.count; ++column) {
          prefetch(next + stride * to_size(column) + to_size(offset));
        }
      }
      add_batch(step, [](const V& batch) { return batch; });
    }
    if (whole < depth) {
      // The last batch overlaps the one before, which may belong to the previous block.
      const auto is_repeated = numbered_lanes<V>() < V(static_cast<T>(whole + lanes - depth));
      add_batch(depth - lanes, [&](const V& batch) { return select(is_repeated, V(T{0}), batch); });
    }
    const auto add = [](const V& left, const V& right) { return left + right; };
    NDFUSE_UNROLL
    for (index_t first = 0; first < count; first += lanes) {
      join_some_rows<V::size>(add, sums + first, count - first).store_unaligned(results + first);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
