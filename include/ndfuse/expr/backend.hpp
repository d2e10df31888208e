// What each place's back end provides.
#pragma once

#include <ndfuse/expr/report.hpp>
#include <ndfuse/memory/place.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Where a result goes. The elements belong to someone else.
template <class T, class D, class P>
struct Destination {
  T* data;
  const D& shape;
  const D& strides;
  const P& place;
};

// One array of a user's loop, with a stride for each axis of that loop's shape.
template <class T, class P>
struct LoopArray {
  T* data;
  DDim strides;
  P place;
};

// A specialisation for place P has these static functions:
//
//   Buffer allocate(index_t bytes, const P&)
//   bool evaluate(const Node&, Destination<T, D, P>, Report* = nullptr)
//       Computes the node, whose type is T. Returns false, having written nothing, if the
//       destination overlaps an operand in a way that takes a temporary. Given a report, it
//       touches no element.
//   void for_each(index_t count, index_t cost, const Function&, const P&)
//       Calls the function with each number below `count`, in any order. A call does about as much
//       work as `cost` elementwise operations.
//   void for_each_index(const D& shape, const Function&, const P&)
//   void for_each_element(const DDim& shape, const Function&, const P&, const LoopArray<T, P>&...)
//       Call a user's function, of unknown cost, with each index or with the arrays' elements
//       there. The shape has at least one axis and one element.
//   void sort_rows(Key* keys, index_t* order, index_t rows, index_t length, const P&)
//       Gives the positions that would sort each row of unsigned keys, stably. The keys are lost.
//   void synchronize(const P&)
//   void transfer(void* to, const To&, const void* from, const From&, index_t bytes)
//       Only for places other than Cpu; one of To and From is P.
template <class P>
struct Backend {
  static_assert(always_false<P>,
                "ndfuse: to create or evaluate Cuda arrays, include <ndfuse/cuda.hpp> and compile "
                "this file with nvcc");
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
