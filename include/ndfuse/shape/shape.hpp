// The rules for shapes that users pass in: what counts as one, which are valid, how they broadcast.
#pragma once

#include <cstddef>
#include <span>

#include <ndfuse/shape/dim_functions.hpp>

namespace ndfuse::detail {

// A shape given without braces: a Dim, a DDim, one integer, or a range of them.
template <class S>
concept ShapeLike = Integer<S> || IntegerRange<S>;

template <ShapeLike S>
constexpr auto to_shape(const S& shape) {
  if constexpr (AnyDim<S>) {
    return shape;
  } else if constexpr (Integer<S>) {
    return Dim<1>(shape);
  } else {
    return make_ddim(shape);
  }
}

// The most elements in an array. It is small enough that no byte offset overflows, for any element
// type.
inline constexpr index_t max_elements = index_t{1} << 58;

NDFUSE_COMPACT inline void check_shape(const char* operation, std::span<const index_t> shape) {
  double elements = 1;
  for (const index_t extent : shape) {
    if (extent < 0) {
      fail<ShapeError>(operation, ": shape ", shape, " has a negative extent");
    }
    elements *= static_cast<double>(larger<index_t>(extent, 1));
  }
  if (elements > static_cast<double>(max_elements)) {
    fail<ShapeError>(operation, ": shape ", shape, " has too many elements");
  }
}

inline void require_vector(const char* operation, const DDim& shape) {
  if (shape.rank() != 1) {
    fail<ShapeError>(operation, ": shape ", shape, " is not that of a vector");
  }
}

constexpr int changed_rank(int rank, int change) {
  return rank == dynamic_rank ? dynamic_rank : larger(rank + change, 0);
}

// The shape type D after gaining or losing `Change` axes. A static rank stays static.
template <class D, int Change>
using resized_dim_t = dim_t<changed_rank(D::static_rank, Change)>;

template <class A, class B>
using broadcast_dim_t = dim_t<A::static_rank == dynamic_rank || B::static_rank == dynamic_rank
                                  ? dynamic_rank
                                  : larger(A::static_rank, B::static_rank)>;

// The extent of the axis `back` places before the last. Missing leading axes count as 1, as in
// broadcasting.
template <AnyDim D>
constexpr index_t extent_from_end(const D& shape, int back) {
  return back < shape.rank() ? shape[shape.rank() - 1 - back] : 1;
}

// Broadcasts two shapes that differ into `shape`, which must already have the larger of their
// ranks.
NDFUSE_COMPACT inline void broadcast_unequal(const char* operation, std::span<index_t> shape,
                                             std::span<const index_t> a,
                                             std::span<const index_t> b) {
  bool a_grew = false;
  bool b_grew = false;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const index_t from_a = back <= a.size() ? a[a.size() - back] : 1;
    const index_t from_b = back <= b.size() ? b[b.size() - back] : 1;
    if (from_a != from_b) {
      if (from_a != 1 && from_b != 1) {
        fail<ShapeError>(operation, ": shapes ", a, " and ", b, " do not broadcast");
      }
      (from_a == 1 ? a_grew : b_grew) = true;
    }
    shape[shape.size() - back] = from_a == 1 ? from_b : from_a;
  }
  if (a_grew && b_grew) {
    check_shape(operation, shape);
  }
}

// Sets `shape` to the broadcast of `a` and `b`, writing the extents in place. Returning a DDim
// would copy it just after it was written, and the store-forwarding stall would take longer than
// building a small formula.
template <AnyDim D, AnyDim A, AnyDim B>
NDFUSE_COMPACT void set_broadcast_shape(const char* operation, D& shape, const A& a, const B& b) {
  const int rank = a.rank();
  if (rank == b.rank()) {
    set_rank(shape, rank);
    int axis = 0;
    for (; axis < rank && a[axis] == b[axis]; ++axis) {
      shape[axis] = a[axis];
    }
    if (axis == rank) [[likely]] {
      return;
    }
  }
  set_rank(shape, larger(rank, b.rank()));
  broadcast_unequal(operation, shape, a, b);
}

// The same for two vectors, inline, since comparing their lengths takes less code than a call.
inline void set_broadcast_shape(const char* operation, Dim<1>& shape, const Dim<1>& a,
                                const Dim<1>& b) {
  shape[0] = a[0];
  if (a[0] != b[0]) [[unlikely]] {
    set_broadcast_shape<Dim<1>>(operation, shape, a, b);
  }
}

template <AnyDim A, AnyDim B>
broadcast_dim_t<A, B> broadcast_shapes(const char* operation, const A& a, const B& b) {
  broadcast_dim_t<A, B> shape;
  set_broadcast_shape(operation, shape, a, b);
  return shape;
}

// Whether the shape `from` broadcasts to `to`. Extra leading axes of extent 1 are allowed, as in
// NumPy's assignment.
constexpr bool broadcasts_to(std::span<const index_t> from, std::span<const index_t> to) {
  // The rank that `to` has beyond that of `from`. It wraps around if it is negative.
  const std::size_t extra = to.size() - from.size();
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if ((axis + extra >= to.size() || from[axis] != to[axis + extra]) && from[axis] != 1) {
      return false;
    }
  }
  return true;
}

template <AnyDim D>
constexpr bool is_row_major(const D& shape, const D& strides) {
  index_t expected = 1;
  bool dense = true;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    dense = dense && (shape[axis] == 1 || strides[axis] == expected);
    expected *= shape[axis];
  }
  return dense || expected == 0;
}

// Throws the error of `checked_index`. The numbers come by value, so that callers can keep them in
// registers.
[[noreturn]] NDFUSE_COLD inline void fail_out_of_range(const char* operation, index_t index,
                                                       std::span<const index_t> shape, int axis) {
  fail<IndexError>(operation, ": index ", index, " is out of range for axis ", axis, " of shape ",
                   shape);
}

// Maps -extent..extent-1 to 0..extent-1, as Python does.
template <AnyDim D>
constexpr index_t checked_index(const char* operation, index_t index, const D& shape, int axis) {
  const index_t position = index < 0 ? index + shape[axis] : index;
  if (to_size(position) >= to_size(shape[axis])) {
    fail_out_of_range(operation, index, shape, axis);
  }
  return position;
}

}  // namespace ndfuse::detail
