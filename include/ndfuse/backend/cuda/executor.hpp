// Runs the passes of an expression as kernel launches.
#pragma once

#include <ndfuse/backend/cuda/launch_plan.hpp>
#include <ndfuse/backend/cuda/runtime/memory.hpp>
#include <ndfuse/backend/cuda/runtime/stream_order.hpp>
#include <ndfuse/plan/executor.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

class CudaExecutor final : public Executor {
 public:
  CudaExecutor(Lowered& lowered, Report* report)
      : Executor(lowered.graph, report), lowered_(lowered) {}

  // Targets that the joint kernels cannot take are split up, since their own kernels can also nest
  // a reduction, and share a long row among blocks.
  NDFUSE_COMPACT Outcome attempt(const Pass& pass, Run run) override {
    const bool is_joint = pass.targets().size() > 1;
    const int unfused = pass.first_unfused();
    const bool nests = unfused >= 0 && should_nest(pass);
    if (is_joint && (nests || lowered_.kernels_for(pass) == nullptr)) {
      return Outcome::split();
    }
    if (unfused >= 0 && !nests) {
      return Outcome::store_first(unfused);
    }
    LaunchPlan plan(pass, lowered_, unfused);
    if (!plan.fits()) {
      return is_joint ? Outcome::split()
                      : Outcome::store_first(nests ? unfused : pass.first_fused());
    }
    const Geometry& geometry = plan.launch.common.geometry;
    const bool is_chunked = pass.reduces() && geometry.sharing == Geometry::Sharing::none;
    const index_t states =
        is_chunked ? plan.launch.common.partials.rows_per_result * geometry.chunks : 1;
    if (run == Run::real) {
      launch(pass, plan, states);
    }
    return Outcome::done(states > 1);
  }

 private:
  Buffer allocate(index_t bytes) override {
    return cuda_runtime::allocate_device(bytes, lowered_.place);
  }

  // Decides whether each thread should compute an inner reduction for its own elements, with no
  // temporary. That pays when a short axis of broadcast arrays is reduced and there are enough
  // results to fill a device, since the results would take more memory than the arrays do.
  NDFUSE_COMPACT static bool should_nest(const Pass& pass) {
    constexpr index_t longest_axis = 256;
    constexpr index_t fewest_results = index_t{1} << 17;
    const Graph& graph = pass.graph();
    const Value& inner = graph[pass.first_unfused()];
    const ValueSet reached(graph, pass.target());
    const index_t depth = inner.operand.size(inner.axes);
    bool nests = reached.has(pass.first_unfused()) &&
                 static_cast<const KernelTable*>(graph[pass.target()].kernels)->nesting &&
                 static_cast<const KernelTable*>(inner.kernels)->is_nestable &&
                 std::has_single_bit(inner.axes) && depth > 1 && depth <= longest_axis &&
                 pass.domain().size() >= fewest_results &&
                 pass.domain().size() * depth == inner.operand.size();
    // Many results read each element of a broadcast array, so it must not be the destination.
    const auto can_nest = [&](const Operand& array) {
      const AddressRange range = address_range(array);
      return array.size() < inner.operand.size() &&
             range.end - range.begin < to_size(largest<int>) &&
             (array.data == nullptr || array.data != pass.destination().data);
    };
    for (int id = 0; nests && id < pass.target(); ++id) {
      const Value& value = graph[id];
      if (!reached.has(id)) {
        continue;
      }
      nests = value.is_strided()
                  ? can_nest(value.operand)
                  : value.type != Value::Type::reduction || &value == &inner || !pass.uses(id);
    }
    return nests;
  }

  // Each result of a reduction has this many `states`.
  void launch(const Pass& pass, LaunchPlan& plan, index_t states) {
    Partials& partials = plan.launch.common.partials;
    for (const Target& target : pass.targets()) {
      const Value& value = graph()[target.id];
      if (!value.is_reduction()) {
        continue;
      }
      const int state_bytes = static_cast<const KernelTable*>(value.kernels)->state_bytes;
      partials.states = states > 1 ? temporary(partials.results * states * state_bytes) : nullptr;
      partials.converts = target.is_result;
      for (const RootSource& root : lowered_.roots) {
        if (pass.targets().size() > 1 && root.joint_id() == target.id) {
          const OutputParameters parameters{partials.states, partials.converts};
          std::memcpy(lowered_.destination_of(root).parameters, &parameters, sizeof parameters);
        }
      }
    }
    if (report() != nullptr) {
      report()->add_pass(pass, plan.describe());
      return;
    }
    plan.kernel.launch(plan.launch);
    if (states > 1) {
      merge(plan, states);
    }
  }

  // Launches the kernel that merges the `states` partial states of each result, however many they
  // are.
  static void merge(const LaunchPlan& plan, index_t states) {
    constexpr int least_for_a_lane = 4;
    MergeArguments arguments{};
    static_cast<Common&>(arguments) = plan.launch.common;
    arguments.chunk_divider = Divider(arguments.geometry.chunks);
    arguments.lane_bits =
        bits_for(smaller<index_t>(divide_up(states, least_for_a_lane), most_threads));
    const int lanes = 1 << arguments.lane_bits;
    arguments.states_per_lane = divide_up(states, lanes);
    const int threads = lanes > warp_size ? lanes : 4 * warp_size;
    plan.kernels().merge(arguments, plan.launch.entries,
                         {divide_up(arguments.partials.results * lanes, threads), threads,
                          MergeArguments::shared_bytes, plan.launch.place});
  }

  Lowered& lowered_;
};

// Calls work(executor), in order with the streams of all the arrays.
template <class Work>
void run_lowered(Lowered& lowered, Report* report, Work work) {
  const auto with_executor = [&] {
    CudaExecutor executor(lowered, report);
    work(executor);
  };
  if (report != nullptr) {
    with_executor();
  } else {
    run_in_order(lowered.place, lowered.other_places, with_executor);
  }
}

NDFUSE_COMPACT inline bool run_formula(const Node& formula, const RootLowering& lowering,
                                       const Operand& destination, const Cuda& place,
                                       Report* report) {
  Lowered lowered(place);
  const Root root = lowered.add_root(formula, lowering, destination);
  bool done = true;
  run_lowered(lowered, report, [&](Executor& executor) {
    done = executor.evaluate(root.direct >= 0 ? root.direct : root.copy, destination);
  });
  return done;
}

// There is a lowering for each result.
NDFUSE_COMPACT inline void run_results(const ResultList& results, const RootLowering* lowerings,
                                       const JointKernels& joint, const Cuda& place) {
  Lowered lowered(place);
  InlineVector<ResultTask*, 8> tasks;  // In the order of the roots: maps, and then reductions.
  for (const bool reductions : {false, true}) {
    for (std::size_t index = 0; index < results.list.size(); ++index) {
      if (ResultTask& result = results.list[index]; lowerings[index].is_reduction == reductions) {
        lowered.add_root(*result.root, lowerings[index], *result.destination);
        lowered.add_place(result.place);
        tasks.push_back(&result);
      }
    }
  }
  lowered.add_destinations(joint);
  run_lowered(lowered, results.report, [&](Executor& executor) {
    Scheduler scheduler(executor, results);
    for (int index = 0; index < tasks.size(); ++index) {
      scheduler.add(*tasks[index], lowered.roots[index].values);
    }
    scheduler.run();
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
