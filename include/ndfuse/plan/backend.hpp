// What each place's back end provides. Heavy operations, such as products and sorts, are not here:
// see heavy.hpp.
#pragma once

#include <type_traits>

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/core/memory/place.hpp>
#include <ndfuse/plan/algorithms.hpp>
#include <ndfuse/plan/report.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// One array of a user's loop, with a stride for each axis of that loop's shape.
template <class T, class P>
struct LoopArray {
  T* data;
  DDim strides;
  P place;
};

// How the calls of a user's loop may run: one after another in row-major order, or in any order and
// at the same time.
struct InOrder {};
struct AnyOrder {};

// A device has only the second way.
template <class P, class Order>
using order_on_t = std::conditional_t<std::same_as<P, Cpu>, Order, AnyOrder>;

// A specialisation for place P has these static functions:
//
//   Buffer allocate(index_t bytes, const P&)
//   bool evaluate<Tree>(const Node&, const Region& destination, const P&, Report*)
//       Computes a formula of that type. Returns false, having written nothing, if the
//       destination overlaps an operand in a way that takes a temporary. Given a report, it
//       touches no element.
//   void evaluate_results<Trees...>(const ResultList&, const P&)
//       Computes several formulas, each from the values that the arrays had before the call.
//   void for_each(index_t count, index_t cost, const Function&, const P&)
//       Calls the function with each number below `count`, in any order. A call does about as much
//       work as `cost` elementwise operations.
//   void for_each_index(Order, const D& shape, const Function&, const P&)
//   void for_each_element(Order, const DDim& shape, const Function&, const P&,
//                         const LoopArray<T, P>&...)
//       Call a user's function, of unknown cost, with each index or with the arrays' elements
//       there. The shape has at least one axis and one element.
//   void scan<Op>(const ScanTask<From, To>&, const P&)
//       If the back end's constant `scans_convert` is true, it converts elements to Op's type, and
//       totals to To. Otherwise the caller has made the three types the same.
//   void compact(const uint8_t* flags, index_t size, const Source&, Allocate, const P&)
//       Calls allocate(count) with the number of true flags, and fills the memory that it returns
//       with source(position) for each. It waits for the place.
//   Extremes<T> extremes(const T* integers, index_t size, const P&)
//       It waits for the place too.
//   void count_bins(const T* integers, index_t size, T first_bin, index_t* counts, index_t bins,
//                   const P&)
//       Adds 1 to counts[x - first_bin] for each integer x.
//   void gather(const T* array, T* values, const Indexing&, const P&)
//   void scatter<Adds, T>(T* array, const T* values, const Indexing&, const ScatterTarget&,
//                         const P&)
//       The values and the indices lie apart from the array.
//   void synchronize(const P&)
//   void transfer(void* to, const To&, const void* from, const From&, index_t bytes)
//       Only for places other than Cpu; one of To and From is P.
//
// Those places also have a type `Replay`, with the steps of an operation that differ when a graph
// records it; see backend/cuda/replay.hpp.
template <class P>
struct Backend {
  static_assert(always_false<P>,
                "ndfuse: to create or evaluate Cuda arrays, include <ndfuse/cuda.hpp> and compile "
                "this file with nvcc");
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
