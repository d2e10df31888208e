// Runs formulas on the host. One formula goes the first of three ways that takes it: as a single
// run of elements, as a single tile, or as planned passes.
#pragma once

#include <ndfuse/backend/cpu/passes/executor.hpp>  // NOLINT(misc-header-include-cycle)
#include <ndfuse/backend/cpu/passes/graph_builder.hpp>
#include <ndfuse/backend/cpu/passes/nested_pass.hpp>
#include <ndfuse/backend/cpu/passes/reduction_pass.hpp>
#include <ndfuse/backend/cpu/passes/single_run.hpp>
#include <ndfuse/backend/cpu/passes/single_tile.hpp>
#include <ndfuse/backend/cpu/passes/small_results.hpp>
#include <ndfuse/plan/scheduler.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(Graph& graph, Report* report, decltype(&attempt_nested) nest)
      : Executor(graph, report), nest_(nest) {}

  NDFUSE_COMPACT Outcome attempt(const Pass& pass, Run run) override {
    if (pass.first_unfused() >= 0) {
      return nest_ != nullptr ? nest_(pass, run, report())
                              : Outcome::store_first(pass.first_unfused());
    }
    if (pass.domain().size() == 0) {
      if (run == Run::real && report() != nullptr) {
        report()->add_pass(pass, "no elements");
      } else if (run == Run::real) {
        reduce_nothing(pass);
      }
      return Outcome::done(false);
    }
    const Program program(pass);
    if (!program.fits) {
      return Outcome::store_first(pass.first_fused());
    }
    if (run == Run::real && report() != nullptr) {
      report()->add_pass(pass, program.describe());
    } else if (run == Run::real) {
      run_program(program);
    }
    return Outcome::done(Worker::may_allocate(program) || (pass.reduces() && program.threads > 1));
  }

 private:
  Buffer allocate(index_t bytes) override { return allocate_host(bytes); }

  NDFUSE_COLD bool copy_aside(Value& array) override {
    const Operand from = array.operand;
    Operand& to = array.operand;
    to.data = temporary(from.size() * from.item_size);
    to.make_row_major();
    BoxCopy box;
    for (int back = 0; back < from.rank; ++back) {
      box.add_axis(from.extents[back], to.strides[back] * from.item_size,
                   from.strides[back] * from.item_size);
    }
    box.run(kernels_of(array), from.item_size, to.data, from.data);
    return true;
  }

  decltype(&attempt_nested) nest_;
};

NDFUSE_COMPACT inline bool plan_and_run(const Node& root, const RootLowering& lowering,
                                        const Region& destination, Report* report) {
  Graph graph;
  int id = GraphBuilder::add(root, *lowering.lowering, graph);
  if (lowering.copy != nullptr && !reduces_into(root, destination)) {
    id = graph.add_copy(lowering.copy, destination.item_size, id, 0);
  }
  return CpuExecutor(graph, report, lowering.nest).evaluate(id, destination);
}

NDFUSE_COMPACT inline bool run_first_way_that_fits(const Node& root, const RootLowering& lowering,
                                                   const Region& destination, Report* report) {
  return (report == nullptr && (SingleRun::run(root, *lowering.lowering, destination) ||
                                SingleTile::run(root, *lowering.lowering, destination))) ||
         plan_and_run(root, lowering, destination, report);
}

NDFUSE_COMPILED bool run_formula(const Node& root, const RootLowering& lowering,
                                 const Region& destination, Report* report) {
  return run_first_way_that_fits(root, lowering, destination, report);
}

NDFUSE_COMPACT inline void plan_and_run(const ResultList& results, const RootLowering* lowerings) {
  decltype(&attempt_nested) nest = nullptr;
  for (std::size_t index = 0; index < results.list.size(); ++index) {
    nest = nest != nullptr ? nest : lowerings[index].nest;
  }
  Graph graph;
  CpuExecutor executor(graph, results.report, nest);
  Scheduler scheduler(executor, results);
  // Reductions come last, so that each can find a twin that a map uses.
  for (const bool reductions : {false, true}) {
    for (std::size_t index = 0; index < results.list.size(); ++index) {
      ResultTask& result = results.list[index];
      const Node& node = *result.root;
      if ((node.kind == Node::Kind::reduction) == reductions) {
        const int first_new = graph.size();
        const int own = GraphBuilder::add(node, *lowerings[index].lowering, graph);
        const bool reduces = reduces_into(node, *result.destination);
        const int id = reduces && own >= first_new ? graph.prefer_kept_twin(own) : own;
        const int copy = graph.add_copy(lowerings[index].copy, result.destination->item_size, id,
                                        static_cast<int>(index));
        scheduler.add(result, {reductions && !reduces ? -1 : id, copy, false, id != own});
      }
    }
  }
  scheduler.run();
}

NDFUSE_COMPILED void run_results(const ResultList& results, const RootLowering* lowerings) {
  if (results.report != nullptr || !SmallResults::run(results)) {
    plan_and_run(results, lowerings);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
