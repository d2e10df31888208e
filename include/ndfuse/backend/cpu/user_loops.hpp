// The loops around users' kernels. The compiler is left to vectorise them.
#pragma once

#include <type_traits>
#include <utility>

#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/plan/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// In a local copy, what a kernel captured cannot alias what it writes, and stays in registers.
template <class Function>
using LocalFunction =
    std::conditional_t<std::is_trivially_copyable_v<Function>, const Function, const Function&>;

// Calls range(begin, end) on ranges that cover the positions below `count`.
template <class Range>
void run_ranges(InOrder /*order*/, index_t count, const Range& range) {
  range(0, count);
}

template <class Range>
void run_ranges(AnyOrder /*order*/, index_t count, const Range& range) {
  parallel_for_any_cost(count, range);
}

// Calls step(0) to step(length - 1). At -O2, g++ vectorises only a loop that leaves no remainder.
// In any order, it may also reorder the reads and writes of one step, so no step reads back through
// one pointer what it wrote through another.
template <class Order, class Step>
void run_steps(index_t length, const Step& step) {
  const index_t whole = length & ~index_t{15};
  if constexpr (std::same_as<Order, AnyOrder>) {
    NDFUSE_INDEPENDENT
    for (index_t column = 0; column < whole; ++column) {
      step(column);
    }
  } else {
    for (index_t column = 0; column < whole; ++column) {
      step(column);
    }
  }
  for (index_t column = whole; column < length; ++column) {
    step(column);
  }
}

// Calls row(index, length) for each run along the last axis, between two row-major positions.
template <class D, class Row>
void for_each_row(const D& shape, index_t begin, index_t end, const Row& row) {
  const int last = shape.rank() - 1;
  D index = begin == 0 ? zero_dim<D>(shape.rank()) : unravel(begin, shape);
  while (begin < end) {
    const index_t length = smaller(shape[last] - index[last], end - begin);
    row(index, length);
    begin += length;
    index[last] = 0;
    NDFUSE_UNROLL
    for (int axis = last - 1; axis >= 0; --axis) {
      if (++index[axis] < shape[axis]) {
        break;
      }
      index[axis] = 0;
    }
  }
}

template <class D, class Function>
NDFUSE_FLATTEN NDFUSE_NOINLINE void run_indices(const D shape, index_t begin, index_t end,
                                                const Function& shared) {
  LocalFunction<Function> function = shared;
  for_each_row(shape, begin, end, [&](const D& first, index_t length) {
    const int last = first.rank() - 1;
    D index = first;
    // Not run_steps: two accessors may name one element.
    for (const index_t stop = first[last] + length; index[last] < stop; ++index[last]) {
      function(std::as_const(index));
    }
  });
}

template <class T>
struct RowOf {
  T* first;
  index_t stride;
};

template <class Order, class Function, class... Ts>
void run_row(const Function& function, index_t length, RowOf<Ts>... rows) {
  if (((rows.stride == 1) && ...)) {
    run_steps<Order>(length, [&](index_t column) { function(rows.first[column]...); });
  } else {
    for (index_t column = 0; column < length; ++column) {
      function(rows.first[column * rows.stride]...);
    }
  }
}

template <class Order, class Function, class... Ts>
NDFUSE_FLATTEN NDFUSE_NOINLINE void run_elements(const DDim& shape, index_t begin, index_t end,
                                                 const Function& shared,
                                                 const LoopArray<Ts, Cpu>&... arrays) {
  LocalFunction<Function> function = shared;
  for_each_row(shape, begin, end, [&](const DDim& index, index_t length) {
    run_row<Order>(function, length,
                   RowOf<Ts>{arrays.data + linearize(index, arrays.strides),
                             arrays.strides[index.rank() - 1]}...);
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
