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

 private:
  Buffer allocate(index_t bytes) override {
    return cuda_runtime::allocate_device(bytes, lowered_.place);
  }

  bool run(const Pass& pass) override { return run_kernels(pass, -1); }

  bool run_nested(const Pass& pass) override {
    return should_nest(pass) && run_kernels(pass, pass.first_unfused());
  }

  // Decides whether each thread should compute an inner reduction for its own elements, with no
  // temporary. That pays when a short axis of broadcast arrays is reduced and there are enough
  // results to fill a device, since the results would take more memory than the arrays do.
  NDFUSE_COMPACT static bool should_nest(const Pass& pass) {
    constexpr index_t longest_axis = 256;
    constexpr index_t fewest_results = index_t{1} << 17;
    const Graph& graph = pass.graph();
    const Value& inner = graph[pass.first_unfused()];
    const index_t depth = inner.operand.size(inner.axes);
    bool nests = static_cast<const KernelTable*>(graph[pass.target()].kernels)->nesting &&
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
      nests = value.type == Value::Type::array || value.type == Value::Type::position
                  ? can_nest(value.operand)
                  : value.type != Value::Type::reduction || &value == &inner || !pass.uses(id);
    }
    return nests;
  }

  NDFUSE_COMPACT bool run_kernels(const Pass& pass, int nested) {
    LaunchPlan plan(pass, lowered_, nested);
    if (!plan.fits()) {
      return false;
    }
    const Geometry& geometry = plan.launch.common.geometry;
    Partials& partials = plan.launch.common.partials;
    partials.converts = pass.target() == lowered_.converted;
    const bool has_whole_rows = geometry.sharing != Geometry::Sharing::none;
    const index_t states = has_whole_rows ? 1 : partials.rows_per_result * geometry.chunks;
    const bool merges = pass.reduces() && states > 1;
    if (merges) {
      partials.states = temporary(partials.results * states * plan.kernels().state_bytes);
    }
    if (report() != nullptr) {
      report()->add_pass(pass, plan.describe());
      return true;
    }
    plan.kernel.launch(plan.launch);
    if (merges) {
      merge(plan, states);
    }
    return true;
  }

  // Launches the kernel that merges the `states` partial states of each result, however many they
  // are.
  static void merge(const LaunchPlan& plan, index_t states) {
    constexpr int least_for_a_lane = 4;
    MergeArguments arguments{};
    static_cast<Common&>(arguments) = plan.launch.common;
    arguments.entries[0] = *plan.launch.entries;
    arguments.chunk_divider = Divider(arguments.geometry.chunks);
    arguments.lane_bits =
        bits_for(smaller<index_t>(divide_up(states, least_for_a_lane), most_threads));
    const int lanes = 1 << arguments.lane_bits;
    arguments.states_per_lane = divide_up(states, lanes);
    const int threads = lanes > warp_size ? lanes : 4 * warp_size;
    plan.kernels().merge(arguments, {divide_up(arguments.partials.results * lanes, threads),
                                     threads, MergeArguments::shared_bytes, plan.launch.place});
  }

  Lowered& lowered_;
};

NDFUSE_COMPACT inline bool run_formula(const Node& formula, const RootLowering& lowering,
                                       const Operand& destination, const Cuda& place,
                                       Report* report) {
  Lowered lowered(place);
  const int root = lowered.add_root(formula, lowering, destination);
  bool done = true;
  const auto work = [&] { done = CudaExecutor(lowered, report).evaluate(root, destination); };
  if (report != nullptr) {
    work();
  } else {
    run_in_order(lowered.place, lowered.other_places, work);
  }
  return done;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
