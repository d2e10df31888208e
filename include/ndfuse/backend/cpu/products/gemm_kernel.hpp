// The built-in product of two matrices, on one thread.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A block of b is packed into panels, which stay in the L2 cache. A strip of a, which stays in the
// L1 cache and is read where it lies, meets each panel in a tile of registers.
//
// Every element is summed in the order of the depth, in blocks that depend on the depth alone, so
// it is the same however the rows and columns are shared out.
//
// A complex product is a real one of twice the depth and width: packing turns each x + iy of b into
// the rows (x, y) and (-y, x).
template <class T>
class BlockedProduct {
  using Lane = lane_t<T>;
  using Real = lane_t<part_t<T>>;
  using V = Batch<Real>;

  static constexpr index_t parts = size_of<Lane> / size_of<Real>;
  static constexpr index_t lanes = lanes_of<Real>;
  // The tile takes three quarters of the registers, of which AVX-512 has twice as many.
  static constexpr index_t tile_batches = batch_bytes == 64 ? 4 : 2;
  static constexpr index_t tile_width = tile_batches * lanes;
  static constexpr index_t most_depth = 384 / parts;
  static constexpr index_t block_bytes = tile_batches * (index_t{128} << 10);
  static constexpr index_t most_unpacked_rows = 18;
  static constexpr index_t most_unpacked_columns = 4096;
  static constexpr index_t band = 16;

 public:
  static constexpr index_t tile_rows = 6;
  static constexpr index_t tile_columns = tile_width / parts;

  // A rough count of cycles, for choosing between a product and its transpose.
  static double cost(const MatrixLoops& loops) {
    const auto rows = static_cast<double>(round_up(loops.rows.extent, tile_rows));
    const auto columns = static_cast<double>(round_up(loops.columns.extent, tile_columns));
    const auto depth = static_cast<double>(loops.depth.extent);
    const double passes = static_cast<double>(divide_up(loops.depth.extent, most_depth));
    return rows * columns * depth * parts * parts / (2 * lanes) +
           columns * depth * (loops.columns.steps.b == 1 ? 0.25 : 0.75) +
           rows * depth * (loops.depth.steps.a == 1 ? 0 : 1) +
           rows * columns * passes * (loops.columns.steps.c == 1 ? 0 : 1.5);
  }

  // Chooses the blocks for products of this depth, with up to this many columns.
  explicit BlockedProduct(const MatrixLoops& loops)
      : block_depth_(even_share(loops.depth.extent, most_depth)),
        panel_size_(block_depth_ * parts * tile_width),
        block_panels_(smaller(divide_up(loops.columns.extent, tile_columns),
                              block_bytes / (panel_size_ * size_of<Real>))) {}

  [[nodiscard]] index_t scratch_bytes() const {
    return (block_panels_ * panel_size_ + tile_rows * block_depth_ * parts) * size_of<Real>;
  }

  // The call's settings are a BlockedProduct.
  static void multiply(const MatrixCall& call, ProductData<Lane> data) {
    BlockedProduct product = *static_cast<const BlockedProduct*>(call.settings);
    product.scratch_ = reinterpret_cast<Real*>(call.scratch);
    MatrixLoops rest = call.loops;
    const index_t unpacked = parts == 1 ? product.multiply_unpacked(rest, data) : 0;
    rest.columns.extent -= unpacked;
    if (rest.columns.extent > 0) {
      product.multiply_blocks(rest, data + rest.columns.steps * unpacked);
    }
  }

 private:
  void multiply_blocks(const MatrixLoops& loops, ProductData<Lane> data) const {
    const index_t block_columns =
        even_share(divide_up(loops.columns.extent, tile_columns), block_panels_) * tile_columns;
    MatrixLoops block = loops;
    for (index_t column = 0; column < loops.columns.extent; column += block_columns) {
      block.columns.extent = smaller(block_columns, loops.columns.extent - column);
      for (index_t step = 0; step < loops.depth.extent; step += block_depth_) {
        block.depth.extent = smaller(block_depth_, loops.depth.extent - step);
        const auto start = data + loops.columns.steps * column + loops.depth.steps * step;
        pack(block, start.b);
        multiply_block(block, start, step > 0);
      }
    }
  }

  // With few rows, each element of b is used too seldom to repay packing, and the time goes in
  // waiting for memory. So whole tiles read b where it lies, if they can. Returns how many columns
  // they have taken.
  [[nodiscard]] index_t multiply_unpacked(const MatrixLoops& loops, ProductData<Lane> data) const {
    if (loops.rows.extent > most_unpacked_rows || block_depth_ < most_unpacked_rows ||
        loops.depth.steps.a != 1 || loops.columns.steps.b != 1 || loops.columns.steps.c != 1) {
      return 0;
    }
    const index_t columns = loops.columns.extent / tile_columns * tile_columns;
    const index_t most_tiles = block_panels_ * block_depth_ / loops.rows.extent;
    const index_t block_columns = smaller(most_tiles * tile_columns, most_unpacked_columns);
    MatrixLoops block = loops;
    for (index_t column = 0; column < columns; column += block_columns) {
      block.columns.extent = smaller(block_columns, columns - column);
      for (index_t step = 0; step < loops.depth.extent; step += block_depth_) {
        block.depth.extent = smaller(block_depth_, loops.depth.extent - step);
        multiply_bands(block, data + loops.columns.steps * column + loops.depth.steps * step,
                       step > 0);
      }
    }
    return columns;
  }

  // It crosses b a band of rows at a time, which reads memory in order. Between bands the sums wait
  // in the scratch memory, so they round as those of a packed block do.
  void multiply_bands(const MatrixLoops& block, ProductData<Lane> data, bool adds) const {
    const index_t b_stride = block.depth.steps.b;
    for (index_t step = 0; step < block.depth.extent; step += band) {
      const index_t depth = smaller(band, block.depth.extent - step);
      const bool is_last = step + depth == block.depth.extent;
      Real* sums = scratch_;
      for (index_t column = 0; column < block.columns.extent; column += tile_columns) {
        const auto* const b = reinterpret_cast<const Real*>(data.b + step * b_stride + column);
        for (index_t row = 0; row < block.rows.extent; row += tile_rows) {
          const auto start = data + block.rows.steps * row;
          const Strip strip{reinterpret_cast<const Real*>(start.a + step), block.rows.steps.a,
                            smaller(tile_rows, block.rows.extent - row), depth};
          multiply_tile(strip, {b, b_stride, row == 0 ? band * b_stride : 0},
                        step == 0 ? nullptr : sums,
                        is_last ? reinterpret_cast<Real*>(start.c + column) : sums,
                        is_last ? block.rows.steps.c : tile_width, is_last && adds);
          sums += strip.rows * tile_width;
        }
      }
    }
  }

  // Rows of b, a tile wide.
  struct Panel {
    const Real* data;
    index_t stride = tile_width;
    index_t prefetched = 0;  // How many elements ahead to prefetch, unless it is 0.
  };

  // Up to `tile_rows` rows of a, each dense.
  struct Strip {
    const Real* data;
    index_t stride;
    index_t rows;
    index_t depth;
  };

  // The size of the fewest equal parts that are no larger than `most`.
  static index_t even_share(index_t total, index_t most) {
    return divide_up(total, divide_up(total, most));
  }

  static const Lane* as_lanes(const Real* reals) { return reinterpret_cast<const Lane*>(reals); }

  [[nodiscard]] Real* panel_at(index_t column) const {
    return scratch_ + column / tile_columns * panel_size_;
  }

  void pack(const MatrixLoops& block, const Lane* b) const {
    const index_t depth = block.depth.extent;
    constexpr index_t row_size = parts * tile_width;
    for (index_t column = 0; column < block.columns.extent; column += tile_columns) {
      Real* const panel = panel_at(column);
      const Lane* const from = b + column * block.columns.steps.b;
      const index_t columns = smaller(tile_columns, block.columns.extent - column);
      if (columns == tile_columns && block.columns.steps.b == 1) {
        for (index_t step = 0; step < depth; ++step) {
          std::memcpy(panel + step * row_size, from + step * block.depth.steps.b,
                      sizeof(Real) * tile_width);
        }
      } else {
        if (columns < tile_columns) {
          std::fill_n(panel, depth * row_size, Real{0});  // Stray subnormals would be slow.
        }
        copy_items<size_of<Lane>>(strided_items(as_lanes(panel), tile_width, 1),
                                  strided_items(from, block.depth.steps.b, block.columns.steps.b),
                                  depth, columns);
      }
      if constexpr (parts == 2) {
        for (Real* row = panel; row < panel + depth * row_size; row += row_size) {
          for (index_t lane = 0; lane < tile_width; lane += 2) {
            row[tile_width + lane] = -row[lane + 1];
            row[tile_width + lane + 1] = row[lane];
          }
        }
      }
    }
  }

  void multiply_block(const MatrixLoops& block, ProductData<Lane> data, bool adds) const {
    const index_t depth = block.depth.extent;
    for (index_t row = 0; row < block.rows.extent; row += tile_rows) {
      const auto start = data + block.rows.steps * row;
      Strip strip{reinterpret_cast<const Real*>(start.a), block.rows.steps.a * parts,
                  smaller(tile_rows, block.rows.extent - row), depth * parts};
      if (block.depth.steps.a != 1 && depth > 1) {
        strip.data = panel_at(block_panels_ * tile_columns);
        strip.stride = strip.depth;
        copy_items<size_of<Lane>>(strided_items(as_lanes(strip.data), depth, 1),
                                  strided_items(start.a, block.rows.steps.a, block.depth.steps.a),
                                  strip.rows, depth);
      }
      for (index_t column = 0; column < block.columns.extent; column += tile_columns) {
        Real* const c = reinterpret_cast<Real*>(start.c + column * block.columns.steps.c);
        const index_t columns = smaller(tile_columns, block.columns.extent - column);
        if (columns == tile_columns && block.columns.steps.c == 1) {
          multiply_tile(strip, {panel_at(column)}, nullptr, c, block.rows.steps.c * parts, adds);
        } else {
          Real tile[to_size(tile_rows * tile_width)];
          multiply_tile(strip, {panel_at(column)}, nullptr, tile, tile_width, false);
          scatter(tile, strip.rows, columns, block, c, adds);
        }
      }
    }
  }

  // Stores a tile at an edge of c, or where the columns of c are not dense.
  static void scatter(const Real* tile, index_t rows, index_t columns, const MatrixLoops block,
                      Real* c, bool adds) {
    for (index_t row = 0; row < rows; ++row) {
      for (index_t lane = 0; lane < columns * parts; ++lane) {
        Real* const to = c +
                         (row * block.rows.steps.c + lane / parts * block.columns.steps.c) * parts +
                         lane % parts;
        const Real sum = tile[row * tile_width + lane];
        math::store_lane(to, adds ? math::Add<part_t<T>>{}(math::load_lane(to), sum) : sum);
      }
    }
  }

  // The sums go on from a tile of `earlier` ones, unless that is null.
  NDFUSE_NOINLINE NDFUSE_FLATTEN static void multiply_tile(const Strip& strip,
                                                           const Panel& rows_of_b,
                                                           const Real* earlier, Real* c,
                                                           index_t c_stride, bool adds) {
    const Real* a[to_size(tile_rows)];
    V sums[to_size(tile_rows)][to_size(tile_batches)];
    NDFUSE_UNROLL
    for (index_t row = 0; row < tile_rows; ++row) {
      // A short strip repeats its last row.
      const index_t source = smaller(row, strip.rows - 1);
      a[row] = strip.data + source * strip.stride;
      prefetch(reinterpret_cast<std::uintptr_t>(c + source * c_stride + tile_width - 1));
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < tile_batches; ++batch) {
        sums[row][batch] = earlier == nullptr
                               ? V(Real{0})
                               : V::load_unaligned(earlier + source * tile_width + batch * lanes);
      }
    }
    for (index_t step = 0; step < strip.depth; ++step) {
      const Real* const panel = rows_of_b.data + step * rows_of_b.stride;
      if (rows_of_b.prefetched != 0) {
        NDFUSE_UNROLL
        for (index_t byte = 0; byte < tile_batches * batch_bytes; byte += cache_line) {
          prefetch(reinterpret_cast<std::uintptr_t>(panel) +
                   to_size(rows_of_b.prefetched * size_of<Real> + byte));
        }
      }
      V b[to_size(tile_batches)];
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < tile_batches; ++batch) {
        b[batch] = V::load_unaligned(panel + batch * lanes);
      }
      NDFUSE_UNROLL
      for (index_t row = 0; row < tile_rows; ++row) {
        const V factor(math::load_lane(a[row] + step));
        NDFUSE_UNROLL
        for (index_t batch = 0; batch < tile_batches; ++batch) {
          sums[row][batch] =
              apply_to_lanes(math::MultiplyAdd<part_t<T>>{}, factor, b[batch], sums[row][batch]);
        }
      }
    }
    const index_t rows = strip.rows;
    NDFUSE_UNROLL
    for (index_t row = 0; row < tile_rows; ++row) {
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < tile_batches; ++batch) {
        if (row < rows) {
          Real* const to = c + row * c_stride + batch * lanes;
          const V sum = sums[row][batch];
          (adds ? apply_to_lanes(math::Add<part_t<T>>{}, V::load_unaligned(to), sum) : sum)
              .store_unaligned(to);
        }
      }
    }
  }

  index_t block_depth_;
  index_t panel_size_;
  index_t block_panels_;
  Real* scratch_ = nullptr;  // The panels, and then a strip of a that was not dense.
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
