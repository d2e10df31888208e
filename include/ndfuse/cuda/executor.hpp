// Runs the passes of an expression as kernel launches.
#pragma once

#include <ndfuse/cuda/launch_plan.hpp>
#include <ndfuse/cuda/memory.hpp>
#include <ndfuse/cuda/stream_order.hpp>
#include <ndfuse/expr/executor.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

class CudaExecutor final : public Executor {
 public:
  CudaExecutor(Lowered& lowered, Report* report)
      : Executor(lowered.graph, report), lowered_(lowered) {}

 private:
  Buffer allocate(index_t bytes) override {
    return cuda_runtime::allocate_device(bytes, lowered_.place);
  }

  NDFUSE_COMPACT bool run(const Pass& pass) override {
    LaunchPlan plan(pass, lowered_);
    if (!plan.fits()) {
      return false;
    }
    Launch& launch = plan.launch;
    const Geometry& geometry = launch.common.geometry;
    const index_t bytes_per_chunk =
        geometry.rows * plan.code().states * pass.destination().item_size;
    const auto make_partials = [&](index_t chunks, index_t chunk_size) {
      return Partials{chunks > 1 ? temporary(chunks * bytes_per_chunk) : nullptr, chunks,
                      chunk_size};
    };
    Partials& partials = launch.common.partials;
    partials = make_partials(pass.reduces() ? geometry.chunks : 1, geometry.chunk_size);
    if (report() != nullptr) {
      report()->add_pass(pass, plan.describe());
    } else {
      plan.kernel(launch);
    }
    while (partials.chunks > 1) {
      const Partials merged = make_partials(divide_up(partials.chunks, merge_fan_in),
                                            partials.chunk_size * merge_fan_in);
      launch.blocks = divide_up(merged.chunks * geometry.rows, launch.threads);
      launch.shared_bytes = 0;
      if (report() == nullptr) {
        plan.code().merge(launch, merged);
      }
      partials = merged;
    }
    return true;
  }

  Lowered& lowered_;
};

NDFUSE_COMPACT inline bool run_lowered(Lowered& lowered, int root, const Operand& destination,
                                       Report* report) {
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
