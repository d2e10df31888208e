// The steps that compute one tile of a pass, and the scratch memory that each one uses.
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
struct Step {
  int id;
  int operand;         // Its number in the loop plan, or -1.
  bool buffered;       // In scratch memory; otherwise an array used where it lies.
  bool one_row;        // Every row is the same, so only one is held.
  bool splat;          // Every column is the same, so a row is one batch.
  index_t offset;      // Of its buffer in the scratch memory.
  index_t row_stride;  // In bytes.
  index_t plane;       // The size of its buffer; for a reduction, of each result's.
};

inline const Code& code_of(const Value& value) { return *static_cast<const Code*>(value.code); }

// Built once per pass, and shared by its threads.
class Program {
 public:
  NDFUSE_COMPACT explicit Program(const Pass& source)
      : pass(source),
        graph(source.graph()),
        plan(source.frame(), source.axes()),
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
      threads = threads_for(pass.frame().size() * kernels_);
    }
  }

  [[nodiscard]] bool along_rows() const {
    return tiling.direction() == Tiling::Direction::along_rows;
  }

  [[nodiscard]] const Step& target() const { return steps[steps.size() - 1]; }

  [[nodiscard]] NDFUSE_COLD std::string describe() const {
    int staged = 0;
    for (const Step& step : steps) {
      staged += int{step.buffered && step.operand >= 0 && !step.splat &&
                    !(pass.reduces() && &step == &target())};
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
  InlineVector<Step, 32> steps;  // In order. The last is the target.
  bool padded = false;           // The columns are fewer than `lanes`, so every array is staged.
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

  void classify_array(Step& step, bool needs_columns) const {
    const LoopRange rows = tiling.rows();
    const index_t row_step = rows.begin < rows.end ? plan.stride(step.operand, rows.begin) : 0;
    const bool even_rows = moves_evenly(step.operand, rows, row_step);
    step.one_row = even_rows && row_step == 0;
    step.splat = !needs_columns && moves_evenly(step.operand, tiling.columns(), 0);
    step.buffered = padded || !even_rows || !moves_evenly(step.operand, tiling.columns(), 1) ||
                    graph[step.id].type == Value::Type::position;
    step.row_stride = row_step * graph[step.id].operand.item_size;
  }

  NDFUSE_COMPACT void classify() {
    // A scan takes no mask, so what it reads is never a splat.
    InlineVector<bool, 64> scanned;
    InlineVector<int, 32> step_of;
    for (int id = 0; id <= pass.target(); ++id) {
      scanned.push_back(false);
      if ((pass.uses(id) || id == pass.target()) && graph[id].type == Value::Type::reduction) {
        scanned[graph.inputs(graph[id]).front()] = true;
      }
    }
    for (int id = 0; id <= pass.target(); ++id) {
      step_of.push_back(steps.size());
      if (!pass.uses(id) && id != pass.target()) {
        continue;
      }
      const Value& value = graph[id];
      const bool is_target = id == pass.target();
      Step step{id, is_target ? destination_operand_ : operands_[id], true, true, true, 0, 0, 0};
      if (value.type == Value::Type::reduction || value.type == Value::Type::sibling) {
        step.one_row = !along_rows();
        step.splat = along_rows();
      } else if (step.operand >= 0) {
        classify_array(step, is_target || scanned[id]);
      } else {
        step.splat = !scanned[id];
        for (const int input : graph.inputs(value)) {
          step.one_row = step.one_row && steps[step_of[input]].one_row;
          step.splat = step.splat && steps[step_of[input]].splat;
        }
      }
      kernels_ += int{value.type == Value::Type::map || value.type == Value::Type::reduction};
      steps.push_back(step);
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

    for (const Step& step : steps) {
      const Value& value = graph[step.id];
      const bool is_result =
          value.type == Value::Type::reduction || value.type == Value::Type::sibling;
      if (!step.splat && !is_result) {
        buffered_bytes += step.buffered ? value.operand.item_size : 0;
        bytes += value.operand.item_size *
                 (int{step.buffered} + int{step.operand >= 0 && !step.one_row});
      }
    }
    if (buffered_bytes == 0 && pass.first_fused() < 0) {
      const bool one_state = pass.reduces() && code_of(graph[pass.target()]).planes == 1;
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
    for (Step& step : steps) {
      const Value& value = graph[step.id];
      if (!step.buffered) {
        continue;
      }
      // No map reads the target, so it needs only an element for each row.
      const index_t splat_bytes = step.id == pass.target() ? value.operand.item_size : batch_bytes;
      const index_t pitch =
          step.splat ? splat_bytes : round_up(columns * value.operand.item_size, cache_line);
      step.row_stride = step.one_row ? 0 : pitch;
      step.plane = round_up(step.one_row ? pitch : pitch * tiling.tallest(), cache_line);
      if (value.type == Value::Type::sibling) {
        const int reduction = graph.inputs(value).front();
        const Step* first = &step;
        while (first->id != reduction) {
          --first;
        }
        step.offset = first->offset + (step.id - reduction) * step.plane;
      } else {
        step.offset = scratch_bytes;
        scratch_bytes += step.plane * (step.id == pass.target() ? target_planes() : value.results);
      }
    }
  }

  // A stored reduction keeps a state for each level of its pairwise merges.
  [[nodiscard]] index_t target_planes() const {
    const int levels =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(tiling.chunks())));
    return pass.reduces() ? code_of(graph[pass.target()]).planes * (levels + 1) : 1;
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
    for (const Step& step : steps) {
      const Value& value = graph[step.id];
      worthwhile = worthwhile &&
                   (value.type != Value::Type::array || value.operand.data != destination.data);
    }
    return worthwhile && tiling.columns().end == 1;
  }

  index_t kernels_ = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
