// Runs a formula on the host: by the first of three ways that takes it: as a single run of
// elements, as a single tile, or as planned passes.
#pragma once

#include <ndfuse/backend/cpu/passes/executor.hpp>  // NOLINT(misc-header-include-cycle)
#include <ndfuse/backend/cpu/passes/graph_builder.hpp>
#include <ndfuse/backend/cpu/passes/reduction_pass.hpp>
#include <ndfuse/backend/cpu/passes/single_run.hpp>
#include <ndfuse/backend/cpu/passes/single_tile.hpp>
#include <ndfuse/backend/cpu/passes/worker.hpp>
#include <ndfuse/plan/executor.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class CpuExecutor final : public Executor {
 public:
  using Executor::Executor;

 private:
  Buffer allocate(index_t bytes) override { return allocate_host(bytes); }

  NDFUSE_COMPACT bool run(const Pass& pass) override {
    if (pass.domain().size() == 0) {
      if (report() != nullptr) {
        report()->add_pass(pass, "no elements");
      } else {
        reduce_nothing(pass);
      }
      return true;
    }
    const Program program(pass);
    if (!program.fits) {
      return false;
    }
    if (report() != nullptr) {
      report()->add_pass(pass, program.describe());
    } else if (pass.reduces()) {
      ReductionPass(program).run();
    } else {
      parallel_for_with_barrier(program.tiling.tiles(), program.threads,
                                Worker::may_allocate(program),
                                [&](index_t begin, index_t end, AllocationBarrier& barrier) {
                                  map_tiles(program, begin, end, barrier);
                                });
    }
    return true;
  }

  // Out of line, to keep the worker's scratch memory off the stack while passes are scheduled.
  NDFUSE_NOINLINE static void map_tiles(const Program& program, index_t begin, index_t end,
                                        AllocationBarrier& barrier) {
    Worker worker(program);
    if (barrier.wait()) {
      worker.map_tiles(begin, end);
    }
  }
};

NDFUSE_COMPACT inline bool plan_and_run(const Node& root, const Lowering& lowering,
                                        const KernelTable* copy, const Region& destination,
                                        Report* report) {
  Graph graph;
  const int id = GraphBuilder::add_root(root, lowering, copy, destination, graph);
  return CpuExecutor(graph, report).evaluate(id, destination);
}

NDFUSE_COMPILED bool run_formula(const Node& root, const Lowering& lowering,
                                 const KernelTable* copy, const Region& destination,
                                 Report* report) {
  return (report == nullptr && (SingleRun::run(root, lowering, destination) ||
                                SingleTile::run(root, lowering, destination))) ||
         plan_and_run(root, lowering, copy, destination, report);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
