// The back end for device arrays.
#pragma once

#include <ndfuse/backend/cuda/algorithms/compact.hpp>
#include <ndfuse/backend/cuda/algorithms/histogram.hpp>
#include <ndfuse/backend/cuda/algorithms/scan_columns.hpp>
#include <ndfuse/backend/cuda/algorithms/scatter_add.hpp>
#include <ndfuse/backend/cuda/executor.hpp>
#include <ndfuse/backend/cuda/replay.hpp>
#include <ndfuse/backend/cuda/runtime/memory.hpp>
#include <ndfuse/backend/cuda/user_loops.hpp>
#include <ndfuse/plan/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <>
struct Backend<Cuda> {
  using Replay = cuda_engine::Replay<Cuda>;

  static Buffer allocate(index_t bytes, const Cuda& place) {
    return cuda_runtime::allocate_device(bytes, place);
  }

  static void synchronize(const Cuda& place) { cuda_runtime::synchronize_stream(place); }

  template <class Tree>
  static bool evaluate(const Node& node, const Region& destination, const Cuda& place,
                       Report* report) {
    return cuda_engine::run_formula(node, cuda_engine::lowered_root<Tree>, destination, place,
                                    report);
  }

  template <class... Trees>
  static void evaluate_results(const ResultList& results, const Cuda& place) {
    static constexpr cuda_engine::RootLowering lowerings[] = {cuda_engine::lowered_root<Trees>...};
    cuda_engine::run_results(results, lowerings,
                             cuda_engine::joint_kernels<cuda_engine::joint_of<Trees...>>, place);
  }

  template <class Function>
  static void for_each(index_t count, index_t /*cost*/, const Function& function,
                       const Cuda& place) {
    cuda_algorithms::launch_items(count, function, place);
  }

  template <class D, class Function>
  static void for_each_index(AnyOrder /*order*/, const D& shape, const Function& function,
                             const Cuda& place) {
    const cuda_engine::IndexItem<D, Function> item{cuda_engine::Unraveller(shape), function};
    cuda_engine::launch_for_each(product(shape), item, place);
  }

  template <class Function, class... Ts>
  static void for_each_element(AnyOrder /*order*/, const DDim& shape, const Function& function,
                               const Cuda& place, const LoopArray<Ts, Cuda>&... arrays) {
    const cuda_engine::ElementItem<Function, Ts...> item{
        cuda_engine::Unraveller(shape), {{arrays}...}, function};
    const Cuda others[] = {arrays.place...};
    cuda_engine::run_in_order(place, others,
                              [&] { cuda_engine::launch_for_each(product(shape), item, place); });
  }

  static constexpr bool scans_convert = true;

  template <class Op, class From, class To>
  static void scan(const ScanTask<From, To>& task, const Cuda& place) {
    if (task.inner == 1) {
      cuda_algorithms::scan_rows<Op>(task, place);
    } else {
      cuda_algorithms::scan_columns<Op>(task, place);
    }
  }

  template <class Source, class Allocate>
  static void compact(const std::uint8_t* flags, index_t size, const Source& source,
                      Allocate allocate, const Cuda& place) {
    cuda_algorithms::compact(flags, size, source, allocate, place);
  }

  template <class T>
  static Extremes<T> extremes(const T* elements, index_t size, const Cuda& place) {
    return cuda_algorithms::find_extremes(elements, size, place);
  }

  template <class T>
  static void count_bins(const T* elements, index_t size, T first_bin, index_t* counts,
                         index_t bins, const Cuda& place) {
    cuda_algorithms::count_bins(elements, size, first_bin, counts, bins, place);
  }

  template <class T>
  static void gather(const T* array, T* values, const Indexing& indexing, const Cuda& place) {
    cuda_algorithms::move_elements<false>(array, values, indexing, {}, place);
  }

  template <bool Adds, class T>
  static void scatter(lane_t<T>* array, const lane_t<T>* values, const Indexing& indexing,
                      const ScatterTarget& target, const Cuda& place) {
    if constexpr (Adds) {
      cuda_algorithms::scatter_add<T>(array, values, indexing, target, place);
    } else {
      cuda_algorithms::scatter(array, values, indexing, target, place);
    }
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
