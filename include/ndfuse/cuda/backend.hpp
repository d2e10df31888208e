// The back end for device arrays.
#pragma once

#include <ndfuse/cuda/launch_plan.hpp>
#include <ndfuse/cuda/memory.hpp>
#include <ndfuse/cuda/sort.hpp>
#include <ndfuse/cuda/user_loops.hpp>
#include <ndfuse/expr/backend.hpp>
#include <ndfuse/expr/executor.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {
namespace cuda_engine {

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

// Runs `work` on one stream, in order with the other streams whose memory it reads: after what they
// have been given, and before whatever they are given next, which may be to free that memory.
template <class Places, class Work>
void run_in_order(const Cuda& place, const Places& others, Work work) {
  const cuda_runtime::DeviceScope scope(place.device);
  for (const Cuda& other : others) {
    cuda_runtime::wait_for(place, other);
  }
  try {
    work();
    for (const Cuda& other : others) {
      cuda_runtime::wait_for(other, place);
    }
  } catch (...) {
    // Kernels may be under way, and nothing holds the other streams back.
    cuda_runtime::ignore(cudaStreamSynchronize(cuda_runtime::stream_of(place)));
    throw;
  }
}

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

}  // namespace cuda_engine

template <>
struct Backend<Cuda> {
  static Buffer allocate(index_t bytes, const Cuda& place) {
    return cuda_runtime::allocate_device(bytes, place);
  }

  static void synchronize(const Cuda& place) { cuda_runtime::synchronize_stream(place); }

  template <class Node, class T, class D>
  static bool evaluate(const Node& node, const Destination<T, D, Cuda>& destination,
                       Report* report = nullptr) {
    const Operand out = operand_of(destination.data, destination.shape, destination.strides);
    cuda_engine::Lowered lowered;
    lowered.place = destination.place;
    const int root = reduces_into(node, out.size()) ? cuda_engine::Lower<Node>::add(node, lowered)
                                                    : cuda_engine::add_root(node, lowered);
    return cuda_engine::run_lowered(lowered, root, out, report);
  }

  template <class Function>
  static void for_each(index_t count, index_t /*cost*/, const Function& function,
                       const Cuda& place) {
    cuda_engine::launch_for_each(count, function, place);
  }

  template <class D, class Function>
  static void for_each_index(const D& shape, const Function& function, const Cuda& place) {
    const cuda_engine::IndexItem<D, Function> item{cuda_engine::Unraveller(shape), function};
    cuda_engine::launch_for_each(product(shape), item, place);
  }

  template <class Function, class... Ts>
  static void for_each_element(const DDim& shape, const Function& function, const Cuda& place,
                               const LoopArray<Ts, Cuda>&... arrays) {
    const cuda_engine::ElementItem<Function, Ts...> item{
        cuda_engine::Unraveller(shape), {{arrays}...}, function};
    const Cuda others[] = {arrays.place...};
    cuda_engine::run_in_order(place, others,
                              [&] { cuda_engine::launch_for_each(product(shape), item, place); });
  }

  template <class Key>
  static void sort_rows(Key* keys, index_t* order, index_t rows, index_t length,
                        const Cuda& place) {
    cuda_engine::merge_sort_rows(keys, order, rows, length, place);
  }

  // A copy to or from the host returns when it is done, so that the host's memory is the caller's
  // again even if it is pinned.
  static void transfer(void* to, const Cuda& place, const void* from, Cpu /*source*/,
                       index_t bytes) {
    cuda_runtime::copy(to, place, from, place, bytes);
    synchronize(place);
  }

  static void transfer(void* to, Cpu /*place*/, const void* from, const Cuda& source,
                       index_t bytes) {
    cuda_runtime::copy(to, source, from, source, bytes);
    synchronize(source);
  }

  static void transfer(void* to, const Cuda& place, const void* from, const Cuda& source,
                       index_t bytes) {
    const Cuda others[] = {source};
    cuda_engine::run_in_order(place, others,
                              [&] { cuda_runtime::copy(to, place, from, source, bytes); });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
