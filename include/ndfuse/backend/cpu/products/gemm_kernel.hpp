// The built-in product of two matrices, on one thread.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/products/tile_kernel.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The part of b that one panel holds.
struct PanelRange {
  index_t column;
  index_t columns;
  index_t step;
  index_t depth;
};

// A block of b is packed into panels, which stay in the L2 cache. A strip of a, which stays in the
// L1 cache and is read where it lies, meets each panel in a tile of registers.
//
// Every element is summed in the order of the depth, in blocks that depend on the depth alone, so
// it is the same however the rows and columns are shared out.
//
// A complex product is a real one of twice the depth and width: packing turns each x + iy of b into
// the rows (x, y) and (-y, x).
template <class T, class Step = math::MultiplyAdd<part_t<T>>>
class BlockedProduct {
  using Lane = lane_t<T>;
  using Real = lane_t<part_t<T>>;
  using Tile = RegisterTile<part_t<T>, Step>;
  using Strip = typename Tile::Strip;

  static constexpr index_t parts = size_of<Lane> / size_of<Real>;
  static constexpr index_t lanes = Tile::lanes;
  static constexpr index_t tile_width = Tile::width;
  static constexpr index_t most_depth = 384 / parts;
  static constexpr index_t block_bytes = Tile::batches * (index_t{128} << 10);
  static constexpr index_t most_unpacked_rows = 18;
  static constexpr index_t most_unpacked_columns = 4096;
  static constexpr index_t band = 16;

 public:
  static constexpr index_t tile_rows = Tile::rows;
  static constexpr index_t tile_columns = tile_width / parts;

  // A rough count of cycles, for choosing between a product and its transpose.
  static double cost(const MatrixLoops& loops) {
    const auto rows = static_cast<double>(round_up(loops.rows.extent, tile_rows));
    const auto columns = static_cast<double>(Tile::width_for(loops.columns.extent * parts)) / parts;
    const auto depth = static_cast<double>(loops.depth.extent);
    const double passes = static_cast<double>(divide_up(loops.depth.extent, most_depth));
    return rows * columns * depth * parts * parts / (2 * lanes) +
           columns * depth * (loops.columns.steps.b == 1 ? 0.25 : 0.5) +
           rows * depth * (loops.depth.steps.a == 1 ? 0 : 1) +
           rows * columns * passes * (loops.columns.steps.c == 1 ? 0 : 4);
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

  [[nodiscard]] BlockedProduct with_scratch(std::byte* scratch) const {
    BlockedProduct product = *this;
    product.scratch_ = reinterpret_cast<Real*>(scratch);
    return product;
  }

  // The call's settings are a BlockedProduct.
  static void multiply(const MatrixCall& call, ProductData<Lane> data) {
    const auto product =
        static_cast<const BlockedProduct*>(call.settings)->with_scratch(call.scratch);
    MatrixLoops rest = call.loops;
    const index_t unpacked = parts == 1 ? product.multiply_unpacked(rest, data) : 0;
    rest.columns.extent -= unpacked;
    if (rest.columns.extent > 0) {
      const auto start = data + rest.columns.steps * unpacked;
      product.multiply_packed(rest, start, [&](Real* panel, const PanelRange& range) {
        pack(panel, range, rest, start.b);
      });
    }
  }

  // b is read only through pack_panel(panel, range), so it need not lie in memory.
  template <class Pack>
  void multiply_packed(const MatrixLoops& loops, ProductData<Lane> data,
                       const Pack& pack_panel) const {
    const index_t block_columns =
        even_share(divide_up(loops.columns.extent, tile_columns), block_panels_) * tile_columns;
    MatrixLoops block = loops;
    for (index_t column = 0; column < loops.columns.extent; column += block_columns) {
      block.columns.extent = smaller(block_columns, loops.columns.extent - column);
      for (index_t step = 0; step < loops.depth.extent; step += block_depth_) {
        block.depth.extent = smaller(block_depth_, loops.depth.extent - step);
        for (index_t first = 0; first < block.columns.extent; first += tile_columns) {
          const index_t columns = smaller(tile_columns, block.columns.extent - first);
          pack_panel(panel_at(first), {column + first, columns, step, block.depth.extent});
        }
        multiply_block(block, data + loops.columns.steps * column + loops.depth.steps * step,
                       step > 0);
      }
    }
  }

 private:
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
          Tile::multiply(strip, {b, b_stride, row == 0 ? band * b_stride : 0},
                         step == 0 ? nullptr : sums,
                         {is_last ? reinterpret_cast<Real*>(start.c + column) : sums,
                          is_last ? block.rows.steps.c : tile_width, is_last && adds});
          sums += strip.rows * tile_width;
        }
      }
    }
  }

  static const Lane* as_lanes(const Real* reals) { return reinterpret_cast<const Lane*>(reals); }

  [[nodiscard]] Real* panel_at(index_t column) const {
    return scratch_ + column / tile_columns * panel_size_;
  }

  static void pack(Real* panel, const PanelRange& range, const MatrixLoops& loops, const Lane* b) {
    constexpr index_t row_size = parts * tile_width;
    const index_t depth = range.depth;
    const index_t depth_step = loops.depth.steps.b;
    const Lane* const from = b + range.column * loops.columns.steps.b + range.step * depth_step;
    if (range.columns == tile_columns && loops.columns.steps.b == 1) {
      for (index_t step = 0; step < depth; ++step) {
        std::memcpy(panel + step * row_size, from + step * depth_step, sizeof(Real) * tile_width);
      }
    } else {
      if (range.columns < tile_columns) {
        std::fill_n(panel, depth * row_size, Real{0});  // Stray subnormals would be slow.
      }
      copy_items<size_of<Lane>>(strided_items(as_lanes(panel), tile_width, 1),
                                strided_items(from, depth_step, loops.columns.steps.b), depth,
                                range.columns);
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
        const index_t width = columns * parts;
        if (width == Tile::width_for(width) && block.columns.steps.c == 1) {
          Tile::multiply_first(width, strip, {panel_at(column)},
                               {c, block.rows.steps.c * parts, adds});
        } else {
          Real tile[to_size(tile_rows * tile_width)];
          Tile::multiply_first(width, strip, {panel_at(column)}, {tile, tile_width, false});
          scatter(tile, strip.rows, columns, block, c, adds);
        }
      }
    }
  }

  // Stores a tile at an edge of c, or where the columns of c are not dense. Single elements go a
  // column at a time, since those of one row may all compete for one set of the cache.
  static void scatter(const Real* tile, index_t rows, index_t columns, const MatrixLoops block,
                      Real* c, bool adds) {
    using V = typename Tile::V;
    constexpr math::Add<part_t<T>> add{};
    const index_t stride = block.rows.steps.c * parts;
    index_t lane = 0;
    for (; block.columns.steps.c == 1 && lane + lanes <= columns * parts; lane += lanes) {
      for (index_t row = 0; row < rows; ++row) {
        Real* const to = c + row * stride + lane;
        const V sum = V::load_unaligned(tile + row * tile_width + lane);
        (adds ? apply_to_lanes(add, V::load_unaligned(to), sum) : sum).store_unaligned(to);
      }
    }
    for (; lane < columns * parts; ++lane) {
      for (index_t row = 0; row < rows; ++row) {
        Real* const to =
            c + row * stride + lane / parts * block.columns.steps.c * parts + lane % parts;
        const Real sum = tile[row * tile_width + lane];
        math::store_lane(to, adds ? add(math::load_lane(to), sum) : sum);
      }
    }
  }

  index_t block_depth_;
  index_t panel_size_;
  index_t block_panels_;
  Real* scratch_ = nullptr;  // The panels, and then a strip of a that was not dense.
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
