// Plans a pass that computes a reduction inside itself, tile by tile, in place of storing it first.
//
// In argmin(sum(square(p - q), -1), 1), the sums are an N x K array that one pass would write and
// the next would read. Both passes are planned as if that array existed. Each thread then runs a
// tile of the inner pass whenever the outer pass is about to read its results:
//
//   inner tiles   |  0  |  1  |  2  |  3  |  4  | ...     the N x K array, in row-major order
//   outer tiles   |       0       |       1       | ...
//
// The kernels and the chunks are those of the two separate passes, so the results have their bits.
// An inner pass may have nested reductions of its own.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <ndfuse/backend/cpu/passes/program.hpp>
#include <ndfuse/plan/executor.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The pass and the program are empty only in a plan that has an obstacle, which is never used.
// NOLINTBEGIN(bugprone-unchecked-optional-access)
class NestedPlan {
 public:
  static constexpr int none = -1;

  // `outermost` is the pass that writes to memory.
  NDFUSE_COMPACT NestedPlan(const Pass& outermost, std::span<const Target> targets) {
    const Graph& source = outermost.graph();
    graph_.copy_from(source);
    targets_.append(targets.data(), static_cast<int>(targets.size()));
    const std::span<const Target> own_targets(targets_.begin(), targets_.end());
    for (;;) {
      const int id = pass_.emplace(graph_, own_targets).first_unfused();
      if (id < 0) {
        break;
      }
      obstacle_ = add_inner(outermost, id);
      if (obstacle_ != none) {
        return;
      }
    }
    obstacle_ = first_shared(source);
    if (obstacle_ == none && !program_.emplace(*pass_).fits) {
      obstacle_ = pass_->first_fused();
    }
  }

  NestedPlan(const NestedPlan&) = delete;
  NestedPlan& operator=(const NestedPlan&) = delete;
  NDFUSE_NOINLINE ~NestedPlan() = default;

  // The quick tests of a reduction that the pass cannot fuse. Results that are broadcast over a
  // larger pass would be computed again for each use.
  NDFUSE_COMPACT static bool is_candidate(const Pass& pass, int id) {
    const Graph& graph = pass.graph();
    const Value& reduction = graph[id];
    bool is_large = false;  // It is, or else a reduction that may lie below it.
    for (int below = 0; below <= id; ++below) {
      const Value& value = graph[below];
      is_large =
          is_large || (value.is_reduction() && (value.operand.size() >= many_elements ||
                                                value.operand.size(~value.axes) >= many_results));
    }
    return is_large && reduction.results == 1 && !pass.writes(id) &&
           reduction.operand.size() != 0 &&
           reduction.operand.size(~reduction.axes) == pass.domain().size();
  }

  // A reduction that has to be stored before the pass can run, or `none`.
  [[nodiscard]] int obstacle() const { return obstacle_; }

  // For the outermost plan: sizes all the tiles. Returns an obstacle, or `none`.
  NDFUSE_COMPACT int share_among_threads() {
    const int threads = threads_for(work());
    const int found = fit_tiles(threads);
    Program& outer = *program_;
    outer.threads = threads;
    // With so few tiles, the threads are better used by a pass of the reduction's own, and its
    // results take no more memory than those tiles would.
    const index_t pieces =
        outer.tiling.tiles() * (outer.state_bytes > 0 ? outer.tiling.chunks() : 1);
    return found == none && threads > 1 && pieces < tiles_per_thread * threads / 2
               ? inner_.front()->id()
               : found;
  }

  [[nodiscard]] int id() const { return targets_[0].id; }
  [[nodiscard]] Program& program() { return *program_; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] const std::vector<std::unique_ptr<NestedPlan>>& inner() const { return inner_; }

  // For an inner plan: its reduction, and that reduction's results in one tile.
  [[nodiscard]] const Instruction& reduction() const { return *(program_->instructions.end() - 1); }
  [[nodiscard]] index_t results_in_tile() const {
    return program_->along_rows() ? program_->tiling.tallest() : program_->tiling.widest();
  }

  [[nodiscard]] NDFUSE_COLD int count_nested() const {
    int count = 0;
    for (const auto& plan : inner_) {
      count += 1 + plan->count_nested();
    }
    return count;
  }

 private:
  // Nesting takes a few hundred nanoseconds to set up, which a reduction below both of these sizes
  // would not repay. Its results take no more memory than a tile does.
  static constexpr index_t many_elements = index_t{1} << 18;
  static constexpr index_t many_results = index_t{1} << 13;
  // The elements of an outer tile, where its shape leaves a choice.
  static constexpr index_t outer_tile = 4096;
  static constexpr index_t tiles_per_thread = 8;

  // Returns an obstacle, or `none`.
  int add_inner(const Pass& outermost, int id) {
    if (!is_candidate(*pass_, id) || reads_destination(outermost, id)) {
      return id;
    }
    const Target target = make_target(graph_, id, graph_[id].dense_result(), false);
    auto plan = std::make_unique<NestedPlan>(outermost, std::span(&target, 1));
    if (plan->obstacle() != none) {
      return plan->obstacle();
    }
    if (!plan->has_runs_for_tiles()) {
      return id;
    }
    inner_.push_back(std::move(plan));
    graph_.replace_with_array(id, nullptr);
    return none;
  }

  // The outer pass writes some tiles before the inner one has read its arrays for the others.
  static bool reads_destination(const Pass& outermost, int reduction) {
    const Graph& graph = outermost.graph();
    const ValueSet below(graph, reduction);
    for (int id = 0; id < reduction; ++id) {
      const Operand& array = graph[id].operand;
      if (below.has(id) && graph[id].type == Value::Type::array && array.data != nullptr &&
          array.size() != 0) {
        for (const Target& target : outermost.targets()) {
          if (target.destination.data != nullptr && may_share_memory(target.destination, array)) {
            return true;
          }
        }
      }
    }
    return false;
  }

  // A nested reduction that some other pass needs too is better stored than computed twice.
  [[nodiscard]] int first_shared(const Graph& source) const {
    for (const auto& plan : inner_) {
      InlineVector<bool, 128> depends;  // The value is in this pass, and needs the reduction.
      for (int id = 0; id < source.size(); ++id) {
        bool needs = false;
        for (const int input : source.inputs(source[id])) {
          needs = needs || depends[input];
        }
        const bool is_computed = pass_->uses(id) && !graph_[id].is_strided();
        if (needs && !is_computed && !pass_->writes(id)) {
          return plan->id();
        }
        depends.push_back(id == plan->id() || (needs && !pass_->writes(id)));
      }
    }
    return none;
  }

  // Whether the results of each tile are neighbours in the array, in the same order.
  [[nodiscard]] bool has_runs_for_tiles() const {
    const Tiling& tiling = program_->tiling;
    return program_->moves_evenly(reduction().operand,
                                  program_->along_rows() ? tiling.rows() : tiling.columns(), 1);
  }

  [[nodiscard]] NDFUSE_NOINLINE index_t work() const {
    index_t total = program_->work();
    for (const auto& plan : inner_) {
      total += plan->work();
    }
    return total;
  }

  NDFUSE_COMPACT int fit_tiles(int threads) {
    Program& program = *program_;
    Tiling& tiling = program.tiling;
    const index_t shares = threads > 1 ? tiles_per_thread * threads : 1;
    if (!inner_.empty()) {
      // Narrow columns are slow to reduce down, so those tiles shrink only for the threads' sake.
      if (tiling.direction() != Tiling::Direction::down_columns) {
        tiling.narrow(outer_tile / (program.along_rows() ? tiling.widest() : 1));
      }
      tiling.narrow(divide_up(pass_->domain().size(~pass_->axes()) * tiling.chunks(), shares));
    }
    for (const auto& plan : inner_) {
      Instruction* array = program.instructions.begin();
      while (array->id != plan->id()) {
        ++array;
      }
      array->nested = true;
      array->buffered = true;
      // An inner tile is computed whole, even if only a part of it is wanted. That happens at both
      // ends of each run that a thread reads, so the runs must be much longer than the tiles.
      const index_t size = pass_->domain().size();
      const index_t run = reads_in_order(array->operand) ? size : run_in_tile(array->operand) / 8;
      const index_t most = smaller(run, size / shares);
      Program& below = plan->program();
      if (below.along_rows() || below.pass.domain().size(below.pass.axes()) < Tiling::short_row) {
        below.tiling.narrow(most);
      }
      if (array->splat || plan->results_in_tile() > 2 * most) {
        return plan->id();
      }
      if (const int found = plan->fit_tiles(threads); found != none) {
        return found;
      }
    }
    program.place_buffers();
    return none;
  }

  // How many neighbouring elements of the array a full tile has.
  [[nodiscard]] NDFUSE_COMPACT index_t run_in_tile(int operand) const {
    const LoopPlan& loops = program_->plan;
    index_t run = 1;
    for (int round = 0; round < loops.rank(); ++round) {
      for (int loop = 0; loop < loops.rank(); ++loop) {
        run *= loops.stride(operand, loop) == run ? program_->tiling.side(loop).step : 1;
      }
    }
    return run;
  }

  // Whether each tile or chunk takes up the array where the one before left off.
  [[nodiscard]] bool reads_in_order(int operand) const {
    const LoopPlan& loops = program_->plan;
    index_t covered = run_in_tile(operand);
    for (const bool reduced : {true, false}) {
      for (int loop = 0; loop < loops.rank(); ++loop) {
        const Tiling::Side side = program_->tiling.side(loop);
        if (loops.is_reduced(loop) == reduced && side.step < loops.extent(loop)) {
          if (loops.stride(operand, loop) * side.step != covered) {
            return false;
          }
          covered = loops.stride(operand, loop) * loops.extent(loop);
        }
      }
    }
    return true;
  }

  Graph graph_;  // A copy, in which the nested reductions are arrays with no data.
  InlineVector<Target, 4> targets_;
  std::optional<Pass> pass_;
  std::optional<Program> program_;
  std::vector<std::unique_ptr<NestedPlan>> inner_;
  int obstacle_ = none;
};
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
