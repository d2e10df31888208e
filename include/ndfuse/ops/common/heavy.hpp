// What the heavy operations share on the side of NDArray: their operands, the shape of their
// stacks, and their results. plan/heavy.hpp is the side that faces a place's library.
#pragma once

#include <initializer_list>
#include <span>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/plan/dense_copy.hpp>
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The array with its type erased. No reference is counted, so the handle must outlive the result.
template <class T, class D, class P>
ArrayRef borrow(const NDArray<T, D, P>& array) {
  return {const_cast<std::remove_const_t<T>*>(array.data()), array.shape(), array.strides().data(),
          stored_place(array.place())};
}

// An operand as an array of T: itself if it is one, and otherwise a new array.
template <class T, Expression X>
decltype(auto) stored_as(const X& x) {
  if constexpr (Array<X> && std::same_as<value_of<X>, T>) {
    return x;
  } else if constexpr (std::same_as<value_of<X>, T>) {
    return ndfuse::eval(x);
  } else {
    return copy_as<T>(x);
  }
}

// Writes the extents that the stacks of two operands broadcast to, and returns how many there are.
// A stack is the axes before the last few, which are the core of one problem.
inline int broadcast_stacks(const char* operation, index_t* extents, std::span<const index_t> a,
                            int a_core, std::span<const index_t> b, int b_core) {
  const std::size_t a_rank = a.size() - to_size(a_core);
  const std::size_t b_rank = b.size() - to_size(b_core);
  const std::size_t rank = larger(a_rank, b_rank);
  for (std::size_t back = 1; back <= rank; ++back) {
    const index_t from_a = back <= a_rank ? a[a_rank - back] : 1;
    const index_t from_b = back <= b_rank ? b[b_rank - back] : 1;
    if (from_a != from_b && from_a != 1 && from_b != 1) {
      fail<ShapeError>(operation, ": shapes ", a, " and ", b,
                       " do not broadcast before the axes of their matrices");
    }
    extents[rank - back] = from_a == 1 ? from_b : from_a;
  }
  return static_cast<int>(rank);
}

// Whether a library can write the result in place while it reads the operands, whose items have the
// same size.
NDFUSE_COMPACT inline bool can_write_directly(const Region& result,
                                              std::initializer_list<ArrayRef> operands) {
  if (result.count == 0) {
    return true;
  }
  for (const ArrayRef& operand : operands) {
    Region read;
    read.describe(operand.data, result.item_size, operand.shape, operand.strides);
    if (read.count != 0 && read.range.intersects(result.range) && may_share_memory(result, read)) {
      return false;
    }
  }
  return result.step != 0 || !may_overlap_itself(result);
}

// Calls compute(an ArrayRef to write) for a result in the user's `out`. If that overlaps an
// operand, the result goes through a temporary.
template <class T, class D, class P, class Compute>
void write_result(const char* operation, const NDArray<T, D, P>& out,
                  std::initializer_list<ArrayRef> operands, const Compute& compute) {
  write_array(operation, out, [&](const Region& elements) {
    if (can_write_directly(elements, operands)) {
      compute(borrow(out));
    } else {
      const auto temporary = allocate_array<T>(operation, out.shape(), out.place());
      compute(borrow(temporary));
      copy_array<bits_t<T>, P>(borrow(out), borrow(temporary));
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
