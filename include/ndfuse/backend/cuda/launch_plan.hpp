// Chooses the kernel for a pass and the shape of its grid.
#pragma once

#include <string>

#include <ndfuse/backend/cuda/loop_nest.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The way that threads share a reduction depends on shapes and strides, and never on addresses, so
// alignment does not change how a sum is rounded. For rows that lie along memory, it does not
// depend on the number of rows either.
class LaunchPlan {
 public:
  NDFUSE_COMPACT LaunchPlan(const Pass& pass, Lowered& lowered, int nested)
      : pass_(pass),
        kernels_(*lowered.kernels_for(pass)),
        nest_(pass, lowered, nested),
        fuses_(pass.first_fused() >= 0) {
    launch.place = lowered.place;
    launch.entries = nest_.entries();
    if (nested >= 0) {
      plan_nesting(pass.graph()[nested]);
    } else if (fuses_ || pass.reduces()) {
      plan_folds(fuses_ ? kernels_.fused : kernels_.plain);
    } else if (kernels_.tiled && nest_.arrange_tiles()) {
      plan_tiles();
    } else {
      plan_map();
    }
  }

  // Returns false if no kernel can compute the pass until more of its reductions are stored.
  [[nodiscard]] bool fits() const { return static_cast<bool>(kernel); }

  [[nodiscard]] const KernelTable& kernels() const { return kernels_; }

  [[nodiscard]] NDFUSE_COLD std::string describe() const {
    const Geometry& shape = launch.common.geometry;
    return concatenate_text("cuda: ", method_, shape.across != 0 ? ", across the rows" : "",
                            shape.sharing == Geometry::Sharing::cluster ? ", in clusters" : "",
                            shape.sharing == Geometry::Sharing::turns ? ", chunks in turn" : "",
                            ", blocks: ", launch.blocks, ", threads: ", launch.threads,
                            ", threads per row: ", shape.group_size);
  }

  Launch launch{};
  Kernel kernel;

 private:
  // Each of these is the base-2 logarithm of a count of threads.
  static constexpr int warp_bits = bits_for(warp_size);
  static constexpr int large_block_bits = bits_for(most_threads);
  static constexpr int small_block_bits = 7;    // A block that holds several short rows.
  static constexpr int map_block_bits = 7;      // A chunk of a map.
  static constexpr int reduce_block_bits = 7;   // A chunk of a reduction along memory.
  static constexpr int across_block_bits = 8;   // A block of a reduction across memory.
  static constexpr int lone_block_bits = 8;     // A row that needs more takes a cluster, if it can.
  static constexpr int cluster_block_bits = 8;  // The smallest block of a cluster.
  static constexpr int pack_lane_bits = 1;      // The smallest group for a row of packs.
  static constexpr int element_lane_bits = 3;   // The smallest group for a row of single elements.

  static constexpr int shortest_packed_row = 5;
  static constexpr int shortest_long_loop = 192;

  // With fewer elements, the kernel that takes packs of rows has too few threads to fill a device.
  static constexpr index_t least_for_packs_across = index_t{1} << 20;

  static constexpr int sector_bytes = 32;  // The unit in which memory moves.
  static constexpr int line_bytes = 128;

  Geometry& geometry() { return launch.common.geometry; }

  void choose(const Kernel& chosen, bool packs) {
    kernel = chosen;
    packs_ = packs;
    method_ = packs ? "16-byte packs in registers" : "single elements in registers";
  }

  // The base-2 logarithm of the number of threads that it takes to hold a whole row.
  int lane_bits_for_row() { return bits_for(divide_up(geometry().columns, kernel.elements())); }

  // Lays out the grid, so that a group of 2^lane_bits threads takes each chunk, and a block has at
  // least 2^row_bits groups. With `across`, neighbouring threads take neighbouring rows.
  void shape_grid(int lane_bits, int row_bits, bool across) {
    Geometry& shape = geometry();
    shape.across = int{across};
    shape.group_size = 1 << lane_bits;
    shape.lane_bits = lane_bits;
    shape.row_bits =
        larger(row_bits, !across && lane_bits > warp_bits ? 0 : small_block_bits - lane_bits);
    shape.lane_shift = across ? shape.row_bits : 0;
    shape.row_shift = across ? 0 : lane_bits;
    shape.spans_warps = int{lane_bits > 0 && lane_bits + shape.lane_shift > warp_bits};

    // The chunks of a row have nearly equal sizes, and each starts on a cache line.
    const index_t most = index_t{kernel.elements()} << lane_bits;
    const index_t columns = larger<index_t>(shape.columns, 1);
    const index_t even = round_up(divide_up(columns, divide_up(columns, most)), line_bytes);
    shape.chunk_size = static_cast<int>(smaller(even, most));
    shape.chunks = divide_up(columns, shape.chunk_size);
    shape.last_chunk_size = static_cast<int>(shape.columns - (shape.chunks - 1) * shape.chunk_size);

    const index_t row_blocks = divide_up(shape.rows, index_t{kernel.rows} << shape.row_bits);
    shape.fast_blocks = across ? row_blocks : shape.chunks;
    shape.fast_block_divider = Divider(shape.fast_blocks);
    shape.narrow_block_divider = Divider32(shape.is_narrow != 0 ? shape.fast_blocks : 1);
    launch.blocks = row_blocks * (shape.sharing == Geometry::Sharing::turns ? 1 : shape.chunks);
    launch.threads = 1 << (lane_bits + shape.row_bits);
    nest_.set_layouts(launch.common, packs_ ? kernel.width : 0);
  }

  // A map calls its innermost loop a row. Short rows would leave threads idle, so the next loops
  // are then made part of the row. That costs an integer division for each pack, or for each
  // element where there are no packs.
  void plan_map() {
    const int width = kernels_.plain.packed.width;
    const bool whole_packs = nest_.extent(0) % width == 0;
    const bool is_long = nest_.extent(0) >= shortest_long_loop || nest_.rank() == 1;
    const int flat_loops = whole_packs || is_long ? 0 : nest_.loops_in_flat_packs(width);
    const bool packs = flat_loops > 0 || ((whole_packs || is_long) && nest_.has_packs(width, true));
    choose(packs ? kernels_.plain.packed : kernels_.plain.elements, packs);
    const bool fills_blocks =
        nest_.rank() <= 3 && nest_.extent(0) >> map_block_bits >= index_t{2} * kernel.elements();
    const bool spans_loops = packs ? whole_packs && !fills_blocks : !is_long;
    const int loops = nest_.loops_in_row(spans_loops ? most_column_loops : 1);
    nest_.bind(launch.common, larger(loops, flat_loops));
    shape_grid(smaller(lane_bits_for_row(), map_block_bits), 0, false);
  }

  void plan_tiles() {
    kernel = kernels_.tiled;
    method_ = "tiles in shared memory";
    nest_.bind_tiles(launch.common);
    // The tile is as square as the extents of the matrix allow.
    Geometry& shape = geometry();
    const int area = Tile::threads * kernel.width;
    const int second_bits = smaller(bits_for(shape.depth), bits_for(area) / 2);
    shape.lane_bits = smaller(bits_for(shape.columns), bits_for(area) - second_bits);
    shape.row_bits = bits_for(area) - shape.lane_bits;

    const index_t first_side = index_t{1} << shape.lane_bits;
    const int second_side = 1 << shape.row_bits;
    const index_t tiles_across = divide_up(shape.columns, first_side);
    shape.column_dividers[0] = Divider32(tiles_across);
    shape.chunks = tiles_across * divide_up(shape.depth, second_side);
    shape.fast_block_divider = Divider(shape.chunks);
    launch.blocks = shape.chunks * shape.rows;
    launch.threads = Tile::threads;
    // Shared memory is sized for the widest array. A narrower one has more elements of padding in
    // each line, but never more bytes.
    const int bytes = kernels_.traits.widest_in_memory;
    launch.shared_bytes = to_size(first_side * Tile::pitch(second_side, bytes) * bytes);
  }

  void plan_nesting(const Value& nested) {
    if (nest_.reduced_loops() == 1 && !fuses_) {
      kernel = kernels_.nesting;
      method_ = "a nested reduction in each thread";
      nest_.bind(launch.common, 1);
      geometry().depth = nested.operand.size(nested.axes);
      shape_across();
      reserve_shared_memory();
    }
  }

  void plan_folds(const RowKernels& kernels) {
    const bool is_empty = pass_.domain().size() == 0;
    const int loops = is_empty ? nest_.reduced_loops() : nest_.loops_in_row(nest_.reduced_loops());
    if (fuses_ && (!kernels.packed || !nest_.can_fuse() || loops < nest_.reduced_loops())) {
      return;
    }
    const int width = kernels.packed.width;
    const bool packs = !nest_.across() && loops > 0 && nest_.extent(0) % width == 0 &&
                       nest_.has_packs(width, false);
    nest_.bind(launch.common, loops);
    if (!fuses_ && kernels_.across && pass_.domain().size() >= least_for_packs_across &&
        nest_.has_packs_across(kernels_.across.rows)) {
      plan_packs_across();
      return;
    }
    if (kernels.few_elements && geometry().columns <= longest_short_row(kernels, packs)) {
      choose(kernels.few_elements, false);
    } else {
      choose(packs ? kernels.packed : kernels.elements, packs);
    }
    if (nest_.across()) {
      shape_across();
    } else {
      shape_along();
    }
    reserve_shared_memory();
    if (fuses_ && geometry().chunks > 1 && geometry().sharing == Geometry::Sharing::none) {
      kernel = {};
    }
  }

  // Up to a warp of neighbouring threads take neighbouring packs of rows, and the rest of the block
  // shares the length of those rows.
  void plan_packs_across() {
    choose(kernels_.across, true);
    const int row_bits = smaller(bits_for(nest_.neighbouring_rows() / kernel.rows), warp_bits);
    shape_grid(smaller(lane_bits_for_row(), across_block_bits - row_bits), row_bits, true);
    nest_.set_layouts_across(kernel.rows);
    reserve_shared_memory();
  }

  // The longest row that goes to the kernel whose threads take few elements. Across memory, that is
  // what one thread holds, and along memory what the smallest group holds. A row of more than one
  // pack is quicker in the packed kernel.
  [[nodiscard]] int longest_short_row(const RowKernels& kernels, bool packs) const {
    if (packs) {
      return shortest_packed_row - 1;
    }
    return kernels.few_elements.elements() << (nest_.across() ? 0 : element_lane_bits);
  }

  // Chooses how many threads share a row that lies along memory. As rows get longer, that is a few
  // lanes, a warp, a block, and then a cluster of blocks or one block that takes the chunks in
  // turn.
  void shape_along() {
    Geometry& shape = geometry();
    const int needed = lane_bits_for_row();
    // A short row gets enough lanes to read whole sectors of memory together, as long as each lane
    // still has two packs or four single elements.
    const int least = packs_
                          ? smaller(bits_for(shape.columns / kernel.width + 1) - 2, pack_lane_bits)
                          : smaller(bits_for(divide_up(shape.columns, 4)), element_lane_bits);
    const int chunk_bits = bits_for(ChunkStates::most_chunks);
    int most = fuses_ ? large_block_bits : reduce_block_bits;
    const bool can_share = fuses_ && kernel.has_clusters != nullptr;
    if (can_share && needed > lone_block_bits && needed <= large_block_bits + chunk_bits) {
      if (kernel.has_clusters(launch.place.device)) {
        shape.sharing = Geometry::Sharing::cluster;
        most = larger(needed - chunk_bits, cluster_block_bits);
      } else if (needed > large_block_bits) {
        shape.sharing = Geometry::Sharing::turns;
      }
    }
    shape_grid(smaller(larger(needed, least), most), 0, false);
    if (shape.sharing == Geometry::Sharing::cluster) {
      launch.cluster_size = static_cast<int>(shape.chunks);
    }
  }

  // Chooses the block for rows that run across memory. Neighbouring threads take neighbouring rows,
  // up to a cache line of them, and the rest of the block shares their length. A fused kernel must
  // hold whole rows, so it may take as few rows as fill one sector.
  void shape_across() {
    const int bytes = larger(kernels_.traits.widest_in_memory, 2);
    const int neighbours = bits_for(nest_.neighbouring_rows());
    const int needed = lane_bits_for_row();
    int row_bits = smaller(neighbours, bits_for(line_bytes / bytes));
    if (fuses_) {
      const int fewest = smaller(row_bits, bits_for(sector_bytes / bytes));
      row_bits = larger(smaller(row_bits, large_block_bits - needed), fewest);
    }
    shape_grid(smaller(needed, (fuses_ ? large_block_bits : across_block_bits) - row_bits),
               row_bits, true);
  }

  void reserve_shared_memory() {
    if (geometry().spans_warps != 0) {
      const bool takes_turns = geometry().sharing == Geometry::Sharing::turns;
      const int states = takes_turns ? Turns::shared_bytes : Cluster::shared_bytes;
      launch.shared_bytes = to_size(Group::shared_bytes(launch.threads) + states);
    }
  }

  const Pass& pass_;
  const KernelTable& kernels_;
  LoopNest nest_;
  bool fuses_;
  bool packs_ = false;
  const char* method_ = "";
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
