// The back end for device arrays.
#pragma once

#include <ndfuse/cuda/executor.hpp>
#include <ndfuse/cuda/memory.hpp>
#include <ndfuse/cuda/replay.hpp>
#include <ndfuse/cuda/sort.hpp>
#include <ndfuse/cuda/user_loops.hpp>
#include <ndfuse/expr/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <>
struct Backend<Cuda> {
  using Replay = cuda_engine::Replay<Cuda>;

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
    const int root = cuda_engine::add_root(node, out.size(), lowered);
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
