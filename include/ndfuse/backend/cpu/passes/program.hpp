// The instructions that compute one tile of a pass, and the scratch memory that each one uses.
#pragma once

#include <string>

#include <ndfuse/backend/cpu/passes/instruction.hpp>
#include <ndfuse/backend/cpu/passes/spared_buffers.hpp>
#include <ndfuse/backend/cpu/passes/tiling.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/pass.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class NestedPlan;
class Staging;

// One thread's means of computing the nested arrays of a pass; see nested_pass.hpp.
class Producers;

// A pass reaches that code only through these pointers, so only a file that nests compiles it.
struct Nesting {
  const NestedPlan* plan = nullptr;
  Producers* (*create)(const NestedPlan&) = nullptr;
  void (*destroy)(Producers*) = nullptr;
  // Computes the part of a nested array that the Staging describes.
  void (*fill)(Producers&, const Staging&, std::byte* buffer) = nullptr;
};

// Built once per pass, and shared by its threads.
class Program {
 public:
  NDFUSE_COMPACT explicit Program(const Pass& source)
      : pass(source),
        graph(source.graph()),
        plan(source.domain(), source.axes()),
        lanes(most_lanes()),
        tiling(with_operands(), source, lanes, has_one_state()) {
    padded = !tiling.is_packed() && tiling.row_length() < lanes;
    classify();
    for (Instruction& instruction : instructions) {
      plan_write(instruction);
    }
    prefetch = stream && (along_rows() || transposes_blocks());
    fits = tiling.cut(tile_budget());
    if (fits) {
      place_buffers();
      threads = threads_for(work());
    }
  }

  [[nodiscard]] bool along_rows() const {
    return tiling.direction() == Tiling::Direction::along_rows;
  }

  // Whether one kernel can compute a map and reduce its rows. A map that is the same in every row
  // is better computed only once.
  [[nodiscard]] bool may_join(const Instruction& map, const Value& reduction) const {
    const bool is_repeated = map.one_row && tiling.rows().begin < tiling.rows().end;
    return along_rows() && !padded && !is_repeated && graph[map.id].type == Value::Type::map &&
           reduction.is_reduction() && graph.inputs(reduction).front() == map.id &&
           kernels_of(reduction).map_and_reduce_rows != nullptr;
  }

  // In elements, times the kernels that each goes through.
  [[nodiscard]] index_t work() const { return pass.domain().size() * kernels_; }

  // Whether the operand moves by `step` elements from each position of a side to the next.
  [[nodiscard]] bool moves_evenly(int operand, LoopRange side, index_t step) const {
    bool even = true;
    for (int loop = side.begin; loop < side.end; step *= plan.extent(loop++)) {
      even = even && plan.stride(operand, loop) == step;
    }
    return even;
  }

  // Lays out the scratch memory for the present size of the tiles:
  //
  //   buffers of values | states, level 0 | states, level 1 | ...
  //
  // A level has the state of every reduction that keeps states, and there is one for each step of
  // their pairwise merges.
  NDFUSE_COMPACT void place_buffers() {
    scratch_bytes = 0;
    state_bytes = 0;
    for (Instruction& instruction : instructions) {
      if (instruction.buffered) {
        place_buffer(instruction);
      }
    }
    states_offset = scratch_bytes;
    scratch_bytes += all_states_bytes();
  }

  [[nodiscard]] index_t all_states_bytes() const {
    return (static_cast<index_t>(std::bit_width(to_size(tiling.chunks()))) + 1) * state_bytes;
  }

  [[nodiscard]] NDFUSE_COLD std::string describe() const {
    int staged = 0;
    for (const Instruction& instruction : instructions) {
      staged += int{instruction.buffered && instruction.operand >= 0 && !instruction.splat &&
                    !instruction.nested && !graph[instruction.id].is_reduction()};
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

 public:
  Tiling tiling;
  Instructions instructions;
  bool padded = false;  // The columns are fewer than `lanes`, so every array is staged.
  bool fits = false;
  bool stream = false;    // Some target is stored around the cache.
  bool prefetch = false;  // Within the cache, prefetching costs more than it saves.
  int threads = 1;
  index_t scratch_bytes = 0;
  index_t states_offset = 0;
  index_t state_bytes = 0;  // Of one level. It is 0 if no reduction keeps states.
  Nesting nesting;          // Its members are null unless some array is nested.

 private:
  LoopPlan& with_operands() {
    pass.add_operands(plan, operands_);
    return plan;
  }

  [[nodiscard]] bool touches(int id) const { return pass.uses(id) || pass.writes(id); }

  [[nodiscard]] index_t most_lanes() const {
    index_t smallest = pass.destination().item_size;
    for (int id = 0; id < pass.end(); ++id) {
      const bool has_kernel = touches(id) && graph[id].type != Value::Type::array;
      smallest = has_kernel ? smaller(smallest, graph[id].operand.item_size) : smallest;
    }
    return batch_bytes / smallest;
  }

  [[nodiscard]] bool has_one_state() const {
    bool one_state = true;
    for (const Target& target : pass.targets()) {
      one_state = one_state && kernels_of(graph[target.id]).planes == 1;
    }
    return one_state && pass.reduces();
  }

  // Whether this is a map that transposes more than a few channels.
  [[nodiscard]] bool transposes_blocks() const {
    return tiling.direction() == Tiling::Direction::none && tiling.transposes() &&
           plan.extent(tiling.rows().begin) >= 16;
  }

  void classify_array(Instruction& instruction, bool needs_columns) const {
    const LoopRange rows = tiling.rows();
    const index_t row_step =
        rows.begin < rows.end ? plan.stride(instruction.operand, rows.begin) : 0;
    const bool packed = tiling.is_packed();
    const bool even_rows =
        moves_evenly(instruction.operand, rows, packed ? plan.extent(0) : row_step);
    instruction.one_row = even_rows && row_step == 0;
    instruction.splat =
        !needs_columns && !packed && moves_evenly(instruction.operand, tiling.columns(), 0);
    instruction.buffered = padded || !even_rows ||
                           !moves_evenly(instruction.operand, tiling.columns(), 1) ||
                           graph[instruction.id].type == Value::Type::position;
    instruction.row_stride = row_step * graph[instruction.id].operand.item_size;
  }

  NDFUSE_COMPACT void classify() {
    // The kernel of a reduction reads every column, so its input is never held as a splat.
    InlineVector<bool, 64> reduced;
    InlineVector<int, 32> instruction_of;
    for (int id = 0; id < pass.end(); ++id) {
      reduced.push_back(false);
      if (touches(id) && graph[id].is_reduction()) {
        reduced[graph.inputs(graph[id]).front()] = true;
      }
    }
    for (int id = 0; id < pass.end(); ++id) {
      instruction_of.push_back(instructions.size());
      if (!touches(id)) {
        continue;
      }
      const Value& value = graph[id];
      const bool is_target = pass.writes(id);
      Instruction instruction{};
      instruction.id = id;
      instruction.operand = operands_[id];
      instruction.buffered = true;
      instruction.one_row = true;
      instruction.keeps_states = value.is_reduction() && !pass.uses(id);
      if (value.type == Value::Type::reduction || value.type == Value::Type::sibling) {
        instruction.one_row = !along_rows();
        instruction.splat = along_rows();
      } else if (instruction.operand >= 0) {
        classify_array(instruction, is_target || reduced[id]);
      } else {
        instruction.one_row = !tiling.is_packed();
        instruction.splat = !reduced[id] && !tiling.is_packed();
        for (const int input : graph.inputs(value)) {
          instruction.one_row = instruction.one_row && instructions[instruction_of[input]].one_row;
          instruction.splat = instruction.splat && instructions[instruction_of[input]].splat;
        }
      }
      kernels_ += int{value.type == Value::Type::map || value.type == Value::Type::reduction};
      instructions.push_back(instruction);
    }
    for (const Target& target : pass.targets()) {
      instructions[instruction_of[target.id]].destination = &target.destination;
    }
    for (int next = 1; next < instructions.size(); ++next) {
      const Value& reduction = graph[instructions[next].id];
      if (may_join(instructions[next - 1], reduction)) {
        spared_buffers().leave_unstored(instructions[next - 1], reduction);
      }
    }
  }

  SparedBuffers spared_buffers() { return {pass, tiling, instructions}; }

  // If a map overwrites an array that later kernels may read, it waits in a buffer until they have
  // run. Streaming saves reading the destination before it is overwritten, and loses if the
  // destination is read anyway.
  void plan_write(Instruction& target) {
    if (target.destination == nullptr || target.buffered) {
      return;
    }
    bool is_read = false;
    for (const Instruction& instruction : instructions) {
      const Value& value = graph[instruction.id];
      is_read = is_read || (value.type == Value::Type::array && value.operand.data != nullptr &&
                            value.operand.data == target.destination->data);
    }
    target.buffered = is_read && target.id != pass.end() - 1;
    target.streams = !is_read && !pass.uses(target.id) && may_stream(target);
    stream = stream || target.streams;
    if (!is_read && !target.streams && pass.targets().size() == 1) {
      spared_buffers().lend_destination(target);
    }
  }

  // If several kernels go over a tile, it must stay in the L1 cache, and so must the parts of the
  // arrays that they read and write meanwhile.
  [[nodiscard]] TileBudget tile_budget() const {
    constexpr index_t cache_budget = index_t{32} * 1024;
    constexpr index_t touched_once = index_t{16} * 1024;
    constexpr index_t transposing_budget = index_t{32} * 1024;
    index_t bytes = 0;
    index_t buffered_bytes = 0;
    index_t widest_array = 1;
    const bool one_state = has_one_state();
    for (const Instruction& instruction : instructions) {
      const Value& value = graph[instruction.id];
      const bool is_result =
          value.type == Value::Type::reduction || value.type == Value::Type::sibling;
      if (value.is_strided()) {
        widest_array = larger(widest_array, value.operand.item_size);
      }
      if (!instruction.splat && !is_result) {
        buffered_bytes += instruction.buffered ? value.operand.item_size : 0;
        bytes += value.operand.item_size *
                 (int{instruction.buffered} +
                  int{instruction.operand >= 0 && !instruction.one_row && !instruction.borrows});
      }
    }
    const bool is_unbuffered = buffered_bytes == 0 && pass.first_fused() < 0;
    const bool is_alone = pass.targets().size() == 1;
    // Several reductions take the chunks that each would take alone, and so round as it would.
    if (is_unbuffered && (is_alone || pass.reduces())) {
      const bool is_read_once = tiling.is_packed() || (is_alone && one_state && along_rows());
      const index_t chunk = touched_once * larger<index_t>(4 / widest_array, 1);
      return {is_read_once ? 4 * chunk : touched_once, chunk, one_state};
    }
    // Long runs on both sides of a transpose matter more than the L1 cache does. But a loop can
    // prefetch a transposed tile only if that is square.
    if (buffered_bytes > 0 && transposes_blocks()) {
      return {prefetch ? Tiling::least_side * Tiling::least_side
                       : transposing_budget / buffered_bytes};
    }
    // A stored reduction reads its arrays once, so only its buffers count.
    const bool chunked = pass.first_fused() < 0 && pass.reduces() && along_rows();
    const index_t held = larger<index_t>(chunked ? buffered_bytes : bytes, 1);
    return {larger<index_t>(cache_budget / held, 256), 2048};
  }

  void place_buffer(Instruction& instruction) {
    const Value& value = graph[instruction.id];
    const index_t item_size = value.operand.item_size;
    // No map reads a reduction that keeps states, so it needs only an element for each row.
    const index_t splat_bytes = instruction.keeps_states ? item_size : batch_bytes;
    // The rows of a nested array have no gaps, so that it is filled in long runs.
    const index_t padded_bytes =
        round_up(larger(tiling.widest(), lanes) * item_size, instruction.nested ? 1 : cache_line);
    const bool packed = tiling.is_packed() && !instruction.one_row;
    const index_t row_bytes = packed ? tiling.widest() * item_size : padded_bytes;
    const index_t pitch = instruction.splat ? splat_bytes : row_bytes;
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
    } else if (instruction.keeps_states) {
      instruction.offset = state_bytes;
      state_bytes += instruction.plane * kernels_of(value).planes;
    } else {
      instruction.offset = scratch_bytes;
      scratch_bytes += instruction.plane * (value.is_reduction() ? value.results : 1);
    }
  }

  // The result must be too large for the cache. A line that is streamed only in part is slow, so
  // every row must start on a cache line, or be long.
  [[nodiscard]] bool may_stream(const Instruction& target) const {
    constexpr index_t beyond_cache = index_t{16} << 20;
    constexpr index_t long_row = 8192;
    const Operand& destination = *target.destination;
    const index_t item_size = destination.item_size;
    if (destination.size() * item_size < beyond_cache || tiling.columns().end != 1 ||
        bytes_to_align(destination.data, item_size) != 0) {
      return false;
    }
    bool is_aligned = bytes_to_align(destination.data, cache_line) == 0;
    for (int loop = 1; loop < plan.rank(); ++loop) {
      is_aligned = is_aligned && plan.stride(target.operand, loop) * item_size % cache_line == 0;
    }
    return is_aligned || (plan.extent(0) * item_size >= long_row && !tiling.transposes());
  }

  index_t kernels_ = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
