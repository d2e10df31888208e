// Describes the loops of a pass to a kernel as rows by columns, with each array's strides in them.
#pragma once

#include <algorithm>
#include <span>

#include <ndfuse/backend/cuda/pass_arrays.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

class LoopNest : PassArrays {
 public:
  // `nested` is the reduction that each thread computes for its own elements, or -1.
  NDFUSE_COMPACT LoopNest(const Pass& pass, Lowered& lowered, int nested)
      : PassArrays(pass, lowered, nested) {
    if (pass.reduces() || pass.first_fused() >= 0) {
      across_ = plan_.rank() > 0 && (nested >= 0 || !plan_.is_reduced(0));
      plan_.gather_inside(true);
    }
    plan_.merge();
    while (reduced_loops_ < plan_.rank() && plan_.is_reduced(reduced_loops_)) {
      ++reduced_loops_;
    }
    neighbouring_rows_ = extent(reduced_loops_);
  }

  [[nodiscard]] const Entry* entries() const { return entries_; }
  [[nodiscard]] int rank() const { return plan_.rank(); }
  [[nodiscard]] index_t extent(int loop) const { return loop < rank() ? plan_.extent(loop) : 1; }
  [[nodiscard]] int reduced_loops() const { return reduced_loops_; }

  // Whether neighbours in memory belong to different rows of the reductions.
  [[nodiscard]] bool across() const { return across_; }
  [[nodiscard]] index_t neighbouring_rows() const { return neighbouring_rows_; }

  // Whether a kernel can compute the reductions of this pass itself. Such a kernel cannot read the
  // stored results of a row node. Outside the inputs of its reductions, it also cannot read a
  // stored reduction whose result varies along the row.
  [[nodiscard]] bool can_fuse() const {
    bool can = true;
    for (const Array& array : arrays_) {
      can = can && !array.has_siblings;
      for (int loop = 0; array.is_outer_statistic && loop < reduced_loops_; ++loop) {
        can = can && stride(array, loop) == 0;
      }
    }
    return can;
  }

  // Looks for a loop along which some array is transposed, and that is long enough to fill a tile.
  // If there is one, makes it the second loop and returns true.
  bool arrange_tiles() {
    const auto is_near = [&](int loop) {
      return std::all_of(arrays_.begin(), arrays_.end(), [&](const Array& array) {
        return magnitude(stride(array, loop)) <= Tile::longest_stride;
      });
    };
    for (const Array& array : arrays_) {
      const int loop = plan_.transposed_loop(array.number);
      if (loop > 0 && smaller(extent(0), extent(loop)) >= Tile::least_side && is_near(0) &&
          is_near(loop)) {
        plan_.move(loop, 1);
        return true;
      }
    }
    return false;
  }

  // Whether the strides let a row be loaded in packs of `width` elements. With `aligned`, the
  // address of every array that is not broadcast must be aligned for a pack too.
  [[nodiscard]] bool has_packs(int width, bool aligned) const {
    bool packs = rank() > 0 && (pass_.reduces() || stride(arrays_[0], 0) == 1);
    for (const Array& array : swept_arrays()) {
      const bool is_large = array.operand->size() == pass_.domain().size();
      const bool on_grid =
          has_pack_strides(array, width, 1) && (!aligned || is_aligned(array, width));
      packs = packs && (stride(array, 0) == 0 || (stride(array, 0) == 1 && (on_grid || !is_large)));
    }
    return packs;
  }

  // How many loops a map can take as one flat row of packs, though its innermost loop is no whole
  // number of them; or 0. Only arrays that are broadcast may jump within that row.
  [[nodiscard]] int loops_in_flat_packs(int width) const {
    const auto suits = [&](const Array& array, int loops) {
      bool is_flat = stride(array, 0) == 1 && is_aligned(array, width) &&
                     has_pack_strides(array, width, loops);
      for (int loop = 1; loop < loops; ++loop) {
        is_flat = is_flat && jump(array, loop) == 0;
      }
      const bool is_broadcast = array.operand->size() != pass_.domain().size();
      return is_flat || (is_broadcast && (stride(array, 0) == 0 || stride(array, 0) == 1));
    };
    for (int loops = loops_in_row(most_column_loops); loops > 1; --loops) {
      const auto suits_row = [&](const Array& array) { return suits(array, loops); };
      if (std::all_of(arrays_.begin(), arrays_.end(), suits_row)) {
        return loops;
      }
    }
    return 0;
  }

  // Whether the strides let a reduction of one loop take packs of `width` neighbouring rows.
  [[nodiscard]] bool has_packs_across(int width) const {
    bool packs = across_ && reduced_loops_ == 1 && extent(1) % width == 0;
    for (const Array& array : swept_arrays()) {
      const bool is_large = array.operand->size() == pass_.domain().size();
      const bool on_grid = has_pack_strides_across(array, width);
      packs = packs && (stride(array, 1) == 0 || (stride(array, 1) == 1 && (on_grid || !is_large)));
    }
    return packs;
  }

  // How many of the first `wanted` loops one row can span, if the jumps in offset between those
  // loops are to fit in 32 bits.
  [[nodiscard]] int loops_in_row(int wanted) const {
    int loops = smaller(smaller(wanted, rank()), most_column_loops);
    while (loops > 1 && !jumps_fit(loops)) {
      --loops;
    }
    return loops;
  }

  // Fills in the geometry and the entry of every array, for rows that span the first `loops` loops.
  NDFUSE_COMPACT void bind(Common& common, int loops) {
    for (int kept = reduced_loops_; loops < reduced_loops_ && kept < rank(); ++kept) {
      plan_.move(kept, loops + kept - reduced_loops_);
    }
    Geometry& geometry = common.geometry;
    geometry.columns = plan_.size(0, loops);
    geometry.rows = plan_.size(loops, rank());
    geometry.row_loops = rank() - loops;
    for (int loop = 0; loop < most_column_loops - 1; ++loop) {
      geometry.column_dividers[loop] = Divider32(loop + 1 < loops ? extent(loop) : 1);
    }
    for (int loop = loops; loop + 1 < rank(); ++loop) {
      geometry.row_dividers[loop - loops] = Divider(extent(loop));
    }
    geometry.is_narrow = int{geometry.row_loops <= 2 && offsets_fit(loops)};
    geometry.narrow_row_divider = Divider32(geometry.is_narrow != 0 ? extent(loops) : 1);
    const int kept_loops = rank() - reduced_loops_;
    common.partials.results = plan_.size(loops, smaller(loops + kept_loops, rank()));
    common.partials.rows_per_result = plan_.size(loops + kept_loops, rank());
    for (const Array& array : arrays_) {
      bind(array, loops);
    }
  }

  // After bind(), sets the layout of each array, for a walk in packs of `width`, or of single
  // elements if that is 0.
  NDFUSE_COMPACT void set_layouts(Common& common, int width) {
    for (const Array& array : arrays_) {
      array.entry->layout = layout_of(array, width, common.geometry);
    }
    common.destination = destination_;
  }

  // Sets the layout of each input, for a walk in packs of `width` neighbouring rows.
  void set_layouts_across(int width) {
    for (const Array& array : swept_arrays()) {
      const bool packs = stride(array, 1) == 1 && has_pack_strides_across(array, width) &&
                         is_aligned(array, width);
      array.entry->layout = packs ? Entry::Layout::packs : Entry::Layout::strided;
    }
  }

  // Does the work of bind() and set_layouts() for a map in tiles, after arrange_tiles().
  void bind_tiles(Common& common) {
    bind(common, 2);
    common.geometry.columns = extent(0);
    common.geometry.depth = extent(1);
    for (const Array& array : arrays_) {
      array.entry->cross_stride = stride(array, 1);
      // Only an array that is loaded can be transposed in shared memory. The destination is not
      // loaded, and positions have no data.
      const bool is_loaded =
          &array - arrays_.begin() >= std::ssize(pass_.targets()) && array.operand->data != nullptr;
      const bool turns = is_loaded && plan_.transposed_loop(array.number) == 1;
      array.entry->layout = turns ? Entry::Layout::transposed : Entry::Layout::strided;
    }
    common.destination = destination_;
  }

 private:
  // The largest offset that may be computed in 32 bits. The margin allows for the threads of a
  // chunk or a block that lie past the end of an array.
  static constexpr index_t limit = largest<std::int32_t> - (index_t{1} << 20);

  [[nodiscard]] index_t stride(const Array& array, int loop) const {
    return loop < rank() ? plan_.stride(array.number, loop) : 0;
  }

  [[nodiscard]] index_t jump(const Array& array, int loop) const {
    return stride(array, loop) - extent(loop - 1) * stride(array, loop - 1);
  }

  // The arrays that the kernel reads or writes along its rows. The destination of a reduction is
  // not one of them.
  [[nodiscard]] std::span<const Array> swept_arrays() const {
    return {arrays_.begin() + reduction_targets_, arrays_.end()};
  }

  [[nodiscard]] bool has_pack_strides(const Array& array, int width, int first_loop) const {
    bool even = true;
    for (int loop = first_loop; loop < rank(); ++loop) {
      even = even && stride(array, loop) % width == 0;
    }
    return even;
  }

  [[nodiscard]] bool has_pack_strides_across(const Array& array, int width) const {
    return stride(array, 0) % width == 0 && has_pack_strides(array, width, 2);
  }

  static bool is_aligned(const Array& array, int width) {
    const index_t bytes = smaller<index_t>(width * array.operand->item_size, widest_access);
    return reinterpret_cast<std::uintptr_t>(array.operand->data) % to_size(bytes) == 0 &&
           (!array.has_siblings || array.operand->size() % width == 0);
  }

  [[nodiscard]] bool jumps_fit(int loops) const {
    bool fit = plan_.size(0, loops) < limit;
    for (const Array& array : arrays_) {
      for (index_t loop = 1, left = limit; fit && loop < loops; ++loop) {
        const index_t size = magnitude(jump(array, static_cast<int>(loop)));
        left -= smaller(size, limit) * plan_.size(static_cast<int>(loop), loops);
        fit = left > 0;
      }
    }
    return fit;
  }

  // Whether an int holds every position, and the offset at which each thread starts in each array.
  // That offset leaves out the jumps within a row.
  [[nodiscard]] bool offsets_fit(int loops) const {
    const index_t columns = plan_.size(0, loops);
    bool fit = larger<index_t>(columns, 1) * plan_.size(loops, rank()) < limit;
    for (const Array& array : arrays_) {
      index_t reach =
          loops > 0 && fit ? smaller(magnitude(stride(array, 0)), limit) * (columns - 1) : 0;
      for (int loop = loops; loop < rank(); ++loop) {
        reach += magnitude(stride(array, loop)) * (extent(loop) - 1);
      }
      fit = fit && reach < limit;
    }
    return fit;
  }

  void bind(const Array& array, int loops) const {
    Entry& entry = *array.entry;
    entry.data = array.operand->data;
    entry.stride = loops > 0 ? stride(array, 0) : 0;
    entry.has_jumps = 0;
    for (int loop = 1; loop < most_column_loops; ++loop) {
      entry.jumps[loop - 1] = loop < loops ? static_cast<std::int32_t>(jump(array, loop)) : 0;
      entry.has_jumps |= int{entry.jumps[loop - 1] != 0};
    }
    entry.row_steps[0] = stride(array, loops);
    entry.row_steps[1] = 0;
    for (int loop = loops + 1; loop < rank(); ++loop) {
      entry.row_steps[loop - loops] = jump(array, loop);
    }
  }

  [[nodiscard]] Entry::Layout layout_of(const Array& array, int width,
                                        const Geometry& geometry) const {
    const Entry& entry = *array.entry;
    if (entry.role == Entry::Role::nested) {
      const bool whole = entry.cross_stride == 1 && depth_ % nested_width == 0;
      return whole && has_pack_strides(array, nested_width, 0) && is_aligned(array, nested_width)
                 ? Entry::Layout::packs
                 : Entry::Layout::strided;
    }
    if (width == 0) {
      return entry.has_jumps == 0 && magnitude(entry.stride) < limit / geometry.group_size
                 ? Entry::Layout::even
                 : Entry::Layout::strided;
    }
    if (entry.has_jumps != 0 && extent(0) % width != 0) {
      return Entry::Layout::strided;
    }
    if (entry.stride == 0) {
      return Entry::Layout::constant_packs;
    }
    const int first_jumping_loop = entry.has_jumps != 0 ? 1 : rank() - geometry.row_loops;
    if (!has_pack_strides(array, width, first_jumping_loop) || !is_aligned(array, width)) {
      return Entry::Layout::strided;
    }
    return entry.has_jumps != 0 ? Entry::Layout::packs : Entry::Layout::dense_packs;
  }

  index_t neighbouring_rows_ = 1;
  int reduced_loops_ = 0;
  bool across_ = false;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
