// The instructions that compute one tile of a pass, and the scratch memory that each one uses.
#pragma once

#include <string>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/passes/tiling.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/pass.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// How one value is held during a tile.
struct Instruction {
  int id;
  int operand;         // Its number in the loop plan, or -1.
  bool buffered;       // In scratch memory; otherwise an array used where it lies.
  bool one_row;        // Every row is the same, so only one is held.
  bool splat;          // Every column is the same, so a row is one batch.
  index_t offset;      // Of its buffer in the scratch memory.
  index_t row_stride;  // In bytes.
  index_t plane;       // The size of its buffer; for a reduction, of each result's.
};

inline const KernelTable& kernels_of(const Value& value) {
  return *static_cast<const KernelTable*>(value.kernels);
}

// Built once per pass, and shared by its threads.
class Program {
 public:
  NDFUSE_COMPACT explicit Program(const Pass& source)
      : pass(source),
        graph(source.graph()),
        plan(source.domain(), source.axes()),
        lanes(most_lanes()),
        destination_operand_(source.add_operands(plan, operands_)),
        tiling(plan, source, lanes) {
    padded = plan.size(0, tiling.columns().end) < lanes;
    classify();
    stream = may_stream();
    prefetch = stream && along_rows();
    fits = tiling.cut(tile_budget());
    if (fits) {
      place_buffers();
      threads = threads_for(pass.domain().size() * kernels_);
    }
  }

  [[nodiscard]] bool along_rows() const {
    return tiling.direction() == Tiling::Direction::along_rows;
  }

  [[nodiscard]] const Instruction& target() const { return instructions[instructions.size() - 1]; }

  [[nodiscard]] NDFUSE_COLD std::string describe() const {
    int staged = 0;
    for (const Instruction& instruction : instructions) {
      staged += int{instruction.buffered && instruction.operand >= 0 && !instruction.splat &&
                    !(pass.reduces() && &instruction == &target())};
    }
    constexpr const char* directions[] = {"", ", rows along the lanes", ", one row per lane"};
    return concatenate_text(
        "lanes: ", batch_bytes / pass.destination().item_size, " (", simd_name(),
        "), threads: ", threads, ", tile: ", tiling.tallest(), " x ", tiling.widest(),
        directions[static_cast<int>(tiling.direction())], ", staged: ", staged,
        ", scratch: ", scratch_bytes, " bytes", stream ? ", streaming stores" : "");
  }

  const Pass& pass;
  const Graph& graph;
  LoopPlan plan;
  index_t lanes;  // The fewest columns that every kernel of the pass can take.

 private:
  InlineVector<int, 32> operands_;
  int destination_operand_;

 public:
  Tiling tiling;
  InlineVector<Instruction, 32> instructions;  // In order. The last is the target.
  bool padded = false;  // The columns are fewer than `lanes`, so every array is staged.
  bool fits = false;
  bool stream = false;
  bool prefetch = false;  // Within the cache, prefetching costs more than it saves.
  int threads = 1;
  index_t scratch_bytes = 0;

 private:
  [[nodiscard]] index_t most_lanes() const {
    index_t smallest = pass.destination().item_size;
    for (int id = 0; id < pass.target(); ++id) {
      const bool has_kernel = pass.uses(id) && graph[id].type != Value::Type::array;
      smallest = has_kernel ? smaller(smallest, graph[id].operand.item_size) : smallest;
    }
    return batch_bytes / smallest;
  }

  // Whether the operand moves by `step` elements from each position of a side to the next.
  [[nodiscard]] bool moves_evenly(int operand, LoopRange side, index_t step) const {
    bool even = true;
    for (int loop = side.begin; loop < side.end; step *= plan.extent(loop++)) {
      even = even && plan.stride(operand, loop) == step;
    }
    return even;
  }

  void classify_array(Instruction& instruction, bool needs_columns) const {
    const LoopRange rows = tiling.rows();
    const index_t row_step =
        rows.begin < rows.end ? plan.stride(instruction.operand, rows.begin) : 0;
    const bool even_rows = moves_evenly(instruction.operand, rows, row_step);
    instruction.one_row = even_rows && row_step == 0;
    instruction.splat = !needs_columns && moves_evenly(instruction.operand, tiling.columns(), 0);
    instruction.buffered = padded || !even_rows ||
                           !moves_evenly(instruction.operand, tiling.columns(), 1) ||
                           graph[instruction.id].type == Value::Type::position;
    instruction.row_stride = row_step * graph[instruction.id].operand.item_size;
  }

  NDFUSE_COMPACT void classify() {
    // A reduction takes no mask, so what it reads is never a splat.
    InlineVector<bool, 64> reduced;
    InlineVector<int, 32> instruction_of;
    for (int id = 0; id <= pass.target(); ++id) {
      reduced.push_back(false);
      if ((pass.uses(id) || id == pass.target()) && graph[id].type == Value::Type::reduction) {
        reduced[graph.inputs(graph[id]).front()] = true;
      }
    }
    for (int id = 0; id <= pass.target(); ++id) {
      instruction_of.push_back(instructions.size());
      if (!pass.uses(id) && id != pass.target()) {
        continue;
      }
      const Value& value = graph[id];
      const bool is_target = id == pass.target();
      Instruction instruction{
          id, is_target ? destination_operand_ : operands_[id], true, true, true, 0, 0, 0};
      if (value.type == Value::Type::reduction || value.type == Value::Type::sibling) {
        instruction.one_row = !along_rows();
        instruction.splat = along_rows();
      } else if (instruction.operand >= 0) {
        classify_array(instruction, is_target || reduced[id]);
      } else {
        instruction.splat = !reduced[id];
        for (const int input : graph.inputs(value)) {
          instruction.one_row = instruction.one_row && instructions[instruction_of[input]].one_row;
          instruction.splat = instruction.splat && instructions[instruction_of[input]].splat;
        }
      }
      kernels_ += int{value.type == Value::Type::map || value.type == Value::Type::reduction};
      instructions.push_back(instruction);
    }
  }

  // A tile that is gone over more than once must stay in the L1 cache, with all that streams past
  // it.
  [[nodiscard]] TileBudget tile_budget() const {
    // Beyond the cache, short turns of reading and of writing keep both directions of memory busy.
    const index_t cache_budget = index_t{prefetch && !pass.reduces() ? 6 : 32} * 1024;
    constexpr index_t touched_once = index_t{16} * 1024;
    constexpr index_t transposing_budget = index_t{32} * 1024;
    index_t bytes = 0;
    index_t buffered_bytes = 0;

    for (const Instruction& instruction : instructions) {
      const Value& value = graph[instruction.id];
      const bool is_result =
          value.type == Value::Type::reduction || value.type == Value::Type::sibling;
      if (!instruction.splat && !is_result) {
        buffered_bytes += instruction.buffered ? value.operand.item_size : 0;
        bytes += value.operand.item_size * (int{instruction.buffered} +
                                            int{instruction.operand >= 0 && !instruction.one_row});
      }
    }
    if (buffered_bytes == 0 && pass.first_fused() < 0) {
      const bool one_state = pass.reduces() && kernels_of(graph[pass.target()]).planes == 1;
      return {along_rows() && one_state ? 4 * touched_once : touched_once, touched_once, one_state};
    }
    // Long runs on both sides of a transpose matter more than the L1 cache does.
    if (tiling.direction() == Tiling::Direction::none && tiling.transposes() &&
        plan.extent(tiling.rows().begin) >= 16) {
      return {transposing_budget / buffered_bytes};
    }
    // A stored reduction reads its arrays once, so only its buffers count.
    const bool chunked = pass.first_fused() < 0 && pass.reduces() && along_rows();
    const index_t held = larger<index_t>(chunked ? buffered_bytes : bytes, 1);
    return {larger<index_t>(cache_budget / held, 256), 2048};
  }

  void place_buffers() {
    const index_t columns = larger(tiling.widest(), lanes);
    for (Instruction& instruction : instructions) {
      const Value& value = graph[instruction.id];
      if (!instruction.buffered) {
        continue;
      }
      // No map reads the target, so it needs only an element for each row.
      const index_t splat_bytes =
          instruction.id == pass.target() ? value.operand.item_size : batch_bytes;
      const index_t pitch =
          instruction.splat ? splat_bytes : round_up(columns * value.operand.item_size, cache_line);
      instruction.row_stride = instruction.one_row ? 0 : pitch;
      instruction.plane =
          round_up(instruction.one_row ? pitch : pitch * tiling.tallest(), cache_line);
      if (value.type == Value::Type::sibling) {
        const int reduction = graph.inputs(value).front();
        const Instruction* first = &instruction;
        while (first->id != reduction) {
          --first;
        }
        instruction.offset = first->offset + (instruction.id - reduction) * instruction.plane;
      } else {
        instruction.offset = scratch_bytes;
        scratch_bytes +=
            instruction.plane * (instruction.id == pass.target() ? target_planes() : value.results);
      }
    }
  }

  // A stored reduction keeps a state for each level of its pairwise merges.
  [[nodiscard]] index_t target_planes() const {
    const int levels =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(tiling.chunks())));
    return pass.reduces() ? kernels_of(graph[pass.target()]).planes * (levels + 1) : 1;
  }

  // Streaming saves reading the destination before it is overwritten. It loses when the result
  // could have stayed in the cache, or when the destination is read anyway.
  [[nodiscard]] bool may_stream() const {
    constexpr index_t beyond_cache = index_t{16} << 20;
    const Operand& destination = pass.destination();
    if (target().buffered || destination.size() * destination.item_size < beyond_cache) {
      return false;
    }
    bool worthwhile = reinterpret_cast<std::uintptr_t>(destination.data) % cache_line == 0;
    for (int loop = tiling.columns().end; loop < plan.rank(); ++loop) {
      worthwhile =
          worthwhile &&
          plan.stride(destination_operand_, loop) * destination.item_size % cache_line == 0;
    }
    for (const Instruction& instruction : instructions) {
      const Value& value = graph[instruction.id];
      worthwhile = worthwhile &&
                   (value.type != Value::Type::array || value.operand.data != destination.data);
    }
    return worthwhile && tiling.columns().end == 1;
  }

  index_t kernels_ = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
