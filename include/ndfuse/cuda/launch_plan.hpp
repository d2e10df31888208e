// Chooses the kernel for a pass and the shape of its grid, and fills in its entries.
#pragma once

#include <bit>
#include <string>

#include <ndfuse/cuda/lower.hpp>
#include <ndfuse/layout/pass.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The choices depend on shapes and strides and never on the device, so that sums are grouped, and
// so rounded, the same way on all of them.
class LaunchPlan {
 public:
  NDFUSE_COMPACT LaunchPlan(const Pass& pass, Lowered& lowered)
      : pass_(pass),
        graph_(pass.graph()),
        code_(*static_cast<const Code*>(graph_[pass.target()].code)),
        whole_(pass.first_fused() >= 0),
        plan_(pass.frame(), pass.axes()),
        destination_(pass.add_operands(plan_, operands_)) {
    find_entries(lowered);
    arrange_loops();
    bind_entries();
    launch.place = lowered.place;
    if (tiled_) {
      use_tiles();
    } else if (!use_packs()) {
      use_strides();
    }
  }

  // False if whole rows are needed, and are too long for one group or the tree is too large.
  [[nodiscard]] bool fits() const { return !whole_ || (code_.fuses && geometry().chunks == 1); }

  [[nodiscard]] const Code& code() const { return code_; }

  [[nodiscard]] NDFUSE_COLD std::string describe() const {
    return concatenate_text("cuda: ", method_, ", blocks: ", launch.blocks,
                            ", threads: ", launch.threads,
                            ", threads per row: ", geometry().group_size());
  }

  Launch launch{};
  void (*kernel)(const Launch&) = nullptr;

 private:
  static constexpr int least_threads = 128;
  static constexpr index_t longest_stream = 256;  // Elements for one thread of the strided walk.

  Geometry& geometry() { return launch.common.geometry; }
  [[nodiscard]] const Geometry& geometry() const { return launch.common.geometry; }

  [[nodiscard]] bool folds() const { return whole_ || pass_.reduces(); }

  static int bits_for(index_t count) {
    return static_cast<int>(std::bit_width(to_size(larger<index_t>(count, 1) - 1)));
  }

  void find_entries(Lowered& lowered) {
    first_ = lowered.entries.begin();
    end_ = lowered.entries.end();
    if (pass_.reduces()) {
      while (first_->id != pass_.target()) {
        ++first_;
      }
      end_ = first_ + first_->span;
    }
    launch.entries = first_;
  }

  void arrange_loops() {
    Geometry& shape = geometry();
    if (folds()) {
      across_ = plan_.rank() > 0 && !plan_.is_reduced(0);
      plan_.gather_inside(true);
      plan_.merge();
      while (shape.column_loops < plan_.rank() && plan_.is_reduced(shape.column_loops)) {
        ++shape.column_loops;
      }
    } else {
      plan_.merge();
      shape.column_loops = smaller(plan_.rank(), 1);
      for (int operand = 0; !tiled_ && code_.tiled != nullptr && operand < plan_.operands();
           ++operand) {
        const int loop = plan_.transposed_loop(operand);
        tiled_ = loop > 0 && smaller(plan_.extent(0), plan_.extent(loop)) >= TiledWalk::side / 2;
        plan_.move(tiled_ ? loop : 0, tiled_ ? 1 : 0);
      }
    }
    shape.rank = plan_.rank();
    for (int loop = 0; loop < shape.rank; ++loop) {
      shape.extents[loop] = plan_.extent(loop);
      shape.dividers[loop] = Divider(loop + 1 < shape.rank ? plan_.extent(loop) : 1);
    }
    shape.columns = plan_.size(0, shape.column_loops);
    shape.rows = plan_.size(shape.column_loops, shape.rank);
  }

  void bind(Entry& entry, const Operand& array, int operand) {
    entry.data = array.data;
    entry.plane = array.size();
    bool aligned = reinterpret_cast<std::uintptr_t>(array.data) %
                       to_size(code_.pack_width * array.item_size) ==
                   0;
    for (int loop = 0; loop < plan_.rank(); ++loop) {
      entry.strides[loop] = plan_.stride(operand, loop);
      aligned = aligned && (loop == 0 || entry.strides[loop] % code_.pack_width == 0);
    }
    packable_ = packable_ && (entry.strides[0] == 0 || (entry.strides[0] == 1 && aligned));
    if (tiled_ && plan_.transposed_loop(operand) == 1) {
      entry.role = Entry::Role::transposed;
    }
  }

  void bind_entries() {
    bind(launch.common.destination, pass_.destination(), destination_);
    for (Entry* entry = first_; entry != end_; ++entry) {
      entry->role = Entry::Role::in_memory;
      std::fill_n(entry->strides, max_rank, 0);
    }
    InlineVector<int, most_fused_reductions> computed;
    for (Entry* entry = first_ + int{pass_.reduces()}; entry != end_;) {
      const int id = entry->id;
      bool descend = entry->maps_row;
      if (pass_.uses(id) && graph_[id].type == Value::Type::reduction) {
        // A row node must evaluate its child in any case, so it does not look for a twin.
        const int* const twin =
            entry->maps_row ? computed.end() : std::find(computed.begin(), computed.end(), id);
        entry->memo = static_cast<int>(twin - computed.begin());
        descend = twin == computed.end();
        entry->role = descend ? Entry::Role::fused : Entry::Role::repeated;
        if (descend) {
          computed.push_back(id);
        }
      } else if (pass_.uses(id) && operands_[id] >= 0) {
        bind(*entry, graph_[id].operand, operands_[id]);
        packable_ = packable_ && !entry->maps_row;
      }
      entry += descend ? 1 : entry->span;
    }
  }

  // `lane_bits` gives the size of a group, each thread of which takes `elements` of a chunk.
  void shape_grid(int lane_bits, int row_bits, index_t elements) {
    Geometry& shape = geometry();
    shape.lane_bits = lane_bits;
    shape.block_bits = larger(lane_bits + row_bits, bits_for(least_threads));
    shape.lane_shift = across_ ? shape.block_bits - lane_bits : 0;
    shape.chunk_size = elements * shape.group_size();
    shape.chunks = larger<index_t>(divide_up(shape.columns, shape.chunk_size), 1);
    shape.chunk_divider = Divider(shape.chunks);
    launch.blocks = divide_up(shape.rows, shape.rows_per_block()) * shape.chunks;
    launch.threads = 1 << shape.block_bits;
    launch.shared_bytes =
        folds() && shape.group_spans_warps() ? to_size(launch.threads) * fold_bytes : 0;
  }

  // The tiers: a few lanes for a short row, a warp up to 1,024 floats, a block up to 16,384.
  bool use_packs() {
    const Geometry& shape = geometry();
    const index_t packs = divide_up(shape.columns, code_.pack_width);
    const int needed = bits_for(divide_up(packs, code_.pack_steps));
    if (code_.packed == nullptr || across_ || shape.column_loops != 1 || packs == 0 ||
        (!code_.ragged && shape.columns % code_.pack_width != 0) ||
        (whole_ && needed > bits_for(most_threads))) {
      return false;
    }
    // A fold that cannot load packs still groups its elements in them, so that an array's alignment
    // does not change how its sums round.
    if (!packable_ && (!folds() || code_.strided_width != code_.pack_width)) {
      return false;
    }
    geometry().in_packs = true;
    // Eight lanes read a whole cache line together.
    const int lane_bits = larger(needed, smaller(bits_for(packs), 3));
    shape_grid(whole_ ? lane_bits : smaller(lane_bits, bits_for(most_threads / 2)), 0,
               index_t{code_.pack_width} * code_.pack_steps);
    kernel = packable_ ? code_.packed : code_.strided;
    method_ = packable_ ? "16-byte packs in registers" : "strided";
    return true;
  }

  void use_strides() {
    const Geometry& shape = geometry();
    // Across the rows, a warp reads neighbouring rows, and the rest of the block shares their
    // length.
    const int row_bits = across_ ? smaller(bits_for(shape.rows), bits_for(warp_size)) : 0;
    const index_t steps = divide_up(shape.columns, code_.strided_width);
    const int wanted =
        larger(bits_for(steps) - 2, across_ ? 0 : smaller(bits_for(steps), bits_for(warp_size)));
    const int lane_bits = smaller(wanted, bits_for(most_threads) - row_bits);
    // Longer chunks leave fewer states to merge, once there are enough of them to fill a device.
    const bool plenty = shape.rows * shape.columns >= index_t{1} << 26;
    shape_grid(lane_bits, row_bits, whole_ || (plenty && pass_.reduces()) ? longest_stream : 16);
    kernel = code_.strided;
    method_ = across_ ? "strided, across the rows" : "strided";
  }

  void use_tiles() {
    Geometry& shape = geometry();
    const index_t squares_across = divide_up(shape.extents[0], TiledWalk::side);
    shape.dividers[0] = Divider(squares_across);
    shape.chunks = squares_across * divide_up(shape.extents[1], TiledWalk::side);
    shape.chunk_divider = Divider(shape.chunks);
    shape.lane_bits = bits_for(TiledWalk::side);
    launch.blocks = shape.chunks * plan_.size(2, shape.rank);
    launch.threads = TiledWalk::threads;
    launch.shared_bytes = TiledWalk::shared_bytes;
    kernel = code_.tiled;
    method_ = "tiles in shared memory";
  }

  const Pass& pass_;
  const Graph& graph_;
  const Code& code_;
  bool whole_;
  LoopPlan plan_;
  InlineVector<int, 32> operands_;
  int destination_;
  Entry* first_ = nullptr;
  Entry* end_ = nullptr;
  bool across_ = false;
  bool tiled_ = false;
  bool packable_ = true;
  const char* method_ = "";
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
