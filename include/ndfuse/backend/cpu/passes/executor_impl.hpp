// Runs each pass of a graph on the host's threads.
#pragma once

#include <ndfuse/backend/cpu/passes/executor.hpp>
#include <ndfuse/backend/cpu/passes/reduction_pass.hpp>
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

NDFUSE_COMPILED bool run_graph(Graph& graph, int root, const Operand& destination, Report* report) {
  return CpuExecutor(graph, report).evaluate(root, destination);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
