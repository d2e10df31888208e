// The back end for host arrays.
#pragma once

#include <ndfuse/backend/cpu/algorithms/compact.hpp>
#include <ndfuse/backend/cpu/algorithms/draw.hpp>
#include <ndfuse/backend/cpu/algorithms/histogram.hpp>
#include <ndfuse/backend/cpu/algorithms/indexed_moves.hpp>
#include <ndfuse/backend/cpu/algorithms/scan.hpp>
#include <ndfuse/backend/cpu/lower.hpp>
#include <ndfuse/backend/cpu/passes/executor.hpp>
#include <ndfuse/backend/cpu/repeated_parts.hpp>
#include <ndfuse/backend/cpu/user_loops.hpp>
#include <ndfuse/plan/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Whether a Reduce node lies below the root of a tree.
template <class Tree>
inline constexpr bool may_nest = Tree::traits.reduction_depth > 0;

template <class Reducer, class Input>
inline constexpr bool may_nest<Reduce<Reducer, Input>> = Input::traits.reduction_depth > 0;

template <class Tree>
inline constexpr RootLowering lowered_root{&Lower<typename WithPartsCut<Tree>::type>::value,
                                           root_copy_kernels<Tree>,
                                           may_nest<Tree> ? attempt_nested : nullptr};

template <>
struct Backend<Cpu> {
  static Buffer allocate(index_t bytes, Cpu /*place*/) { return allocate_host(bytes); }

  static void synchronize(Cpu /*place*/) {}

  template <class Tree>
  static bool evaluate(const Node& node, const Region& destination, Cpu /*place*/, Report* report) {
    return run_formula(node, lowered_root<Tree>, destination, report);
  }

  template <class... Trees>
  static void evaluate_results(const ResultList& results, Cpu /*place*/) {
    static constexpr RootLowering lowerings[] = {
        {&Lower<Trees>::value, &map_kernels<Load<lane_t<typename Trees::value_type>, false>>,
         lowered_root<Trees>.nest}...};
    run_results(results, lowerings);
  }

  template <class Function>
  static void for_each(index_t count, index_t cost, const Function& function, Cpu /*place*/) {
    run_items(count, cost, function);
  }

  template <class Order, class D, class Function>
  static void for_each_index(Order order, const D& shape, const Function& function, Cpu /*place*/) {
    run_ranges(order, product(shape),
               [&](index_t begin, index_t end) { run_indices(shape, begin, end, function); });
  }

  template <class Order, class Function, class... Ts>
  static void for_each_element(Order order, const DDim& shape, const Function& function,
                               Cpu /*place*/, const LoopArray<Ts, Cpu>&... arrays) {
    run_ranges(order, product(shape), [&](index_t begin, index_t end) {
      run_elements<Order>(shape, begin, end, function, arrays...);
    });
  }

  static constexpr bool scans_convert = false;

  template <class Op, class T>
  static void scan(const ScanTask<T, T>& task, Cpu /*place*/) {
    scan_on_host<Op>(task);
  }

  template <class Source, class Allocate>
  static void compact(const std::uint8_t* flags, index_t size, const Source& source,
                      Allocate allocate, Cpu /*place*/) {
    compact_on_host(flags, size, source, allocate);
  }

  template <class T>
  static Extremes<T> extremes(const T* elements, index_t size, Cpu /*place*/) {
    return find_extremes_on_host(elements, size);
  }

  template <class T>
  static void count_bins(const T* elements, index_t size, T first_bin, index_t* counts,
                         index_t bins, Cpu /*place*/) {
    count_bins_on_host(elements, size, first_bin, counts, bins);
  }

  template <class T>
  static void gather(const T* array, T* values, const Indexing& indexing, Cpu /*place*/) {
    gather_on_host<size_of<T>>(array, values, indexing);
  }

  template <bool Adds, class T>
  static void scatter(lane_t<T>* array, const lane_t<T>* values, const Indexing& indexing,
                      const ScatterTarget& /*target*/, Cpu /*place*/) {
    scatter_on_host<Adds, T>(array, values, indexing);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
