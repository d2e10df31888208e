// Making shapes, and arithmetic on shapes, strides and indices.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

#include <ndfuse/shape/dim.hpp>

namespace ndfuse {
namespace detail {

template <class R>
concept IntegerRange = requires(const R& range) {
  std::end(range);
  requires Integer<std::remove_cvref_t<decltype(*std::begin(range))>>;
};

template <class A, class B>
using common_dim_t = std::conditional_t<A::static_rank == dynamic_rank, B, A>;

template <AnyDim A, AnyDim B>
NDFUSE_FN constexpr void require_equal_ranks(const char* operation, const A& a, const B& b) {
  static_assert(std::convertible_to<A, B>, "ndfuse: the two static ranks differ");
  if (a.rank() != b.rank()) {
    fail_anywhere<ShapeError>(operation, ": ", a, " and ", b, " differ in rank");
  }
}

template <std::size_t N>
NDFUSE_FN constexpr Dim<N> to_dim(const Extent (&values)[N]) {
  Dim<N> dim;
  for (std::size_t axis = 0; axis < N; ++axis) {
    dim[axis] = values[axis].value;
  }
  return dim;
}

}  // namespace detail

/// `make_dim(2, 3)` is a `Dim<2>`.
template <detail::Integer... I>
NDFUSE_FN constexpr Dim<sizeof...(I)> make_dim(I... values) {
  return Dim<sizeof...(I)>(values...);
}

/// `make_ddim({2, 3})`.
NDFUSE_FN constexpr DDim make_ddim(std::initializer_list<detail::Extent> values) {
  DDim dim;
  for (const detail::Extent value : values) {
    dim.push_back(value);
  }
  return dim;
}

/// A `DDim` from any range of integers, such as a `std::vector<int>`.
template <detail::IntegerRange Range>
constexpr DDim make_ddim(const Range& values) {
  DDim dim;
  for (const auto value : values) {
    dim.push_back(value);
  }
  return dim;
}

/// The number of elements in a shape; 1 at rank 0.
template <detail::AnyDim D>
NDFUSE_FN constexpr index_t product(const D& dim) {
  index_t result = 1;
  for (const index_t value : dim) {
    result *= value;
  }
  return result;
}

/// The rank.
template <detail::AnyDim D>
NDFUSE_FN constexpr int arity(const D& dim) {
  return dim.rank();
}

template <detail::AnyDim D>
std::vector<index_t> vectorize(const D& dim) {
  return {dim.begin(), dim.end()};
}

/// The values from axis `begin` up to, but not including, axis `end`.
NDFUSE_FN constexpr DDim slice_ddim(const DDim& dim, detail::Extent begin, detail::Extent end) {
  if (begin.value < 0 || begin.value > end.value || end.value > dim.rank()) {
    detail::fail_anywhere<IndexError>("slice_ddim: axes ", begin.value, " to ", end.value,
                                      " are out of range for ", dim);
  }
  DDim result;
  for (index_t axis = begin.value; axis < end.value; ++axis) {
    result.push_back(dim[axis]);
  }
  return result;
}

/// The shape of a matrix whose rows span the first `row_axes` axes, and whose columns the rest.
NDFUSE_FN constexpr Dim<2> flatten_to_2d(const DDim& shape, detail::Extent row_axes) {
  if (row_axes.value < 0 || row_axes.value > shape.rank()) {
    detail::fail_anywhere<IndexError>("flatten_to_2d: cannot split ", shape, " after ",
                                      row_axes.value, " axes");
  }
  return {product(slice_ddim(shape, 0, row_axes)),
          product(slice_ddim(shape, row_axes, shape.rank()))};
}

/// The strides of a row-major array, in elements.
template <detail::AnyDim D>
NDFUSE_FN constexpr D contiguous_strides(const D& shape) {
  D strides = shape;
  index_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= detail::larger<index_t>(shape[axis], 1);
  }
  return strides;
}

/// The offset of an index: its dot product with the strides.
template <detail::AnyDim A, detail::AnyDim B>
NDFUSE_FN constexpr index_t linearize(const A& index, const B& strides) {
  detail::require_equal_ranks("linearize", index, strides);
  index_t offset = 0;
  for (int axis = 0; axis < index.rank(); ++axis) {
    offset += index[axis] * strides[axis];
  }
  return offset;
}

/// The index of the element at `position` in row-major order.
template <detail::AnyDim D>
NDFUSE_FN constexpr D unravel(detail::Extent position, const D& shape) {
  index_t rest = position.value;
  if (rest < 0 || rest >= product(shape)) {
    detail::fail_anywhere<IndexError>("unravel: position ", rest, " is out of range for shape ",
                                      shape);
  }
  D index = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = rest % shape[axis];
    rest /= shape[axis];
  }
  return index;
}

/// Whether 0 <= index < shape on every axis.
template <detail::AnyDim A, detail::AnyDim B>
NDFUSE_FN constexpr bool contained(const A& index, const B& shape) {
  detail::require_equal_ranks("contained", index, shape);
  bool inside = true;
  for (int axis = 0; axis < index.rank(); ++axis) {
    inside = inside && index[axis] >= 0 && index[axis] < shape[axis];
  }
  return inside;
}

template <detail::AnyDim A, detail::AnyDim B>
NDFUSE_FN constexpr detail::common_dim_t<A, B> operator+(const A& a, const B& b) {
  detail::require_equal_ranks("operator+", a, b);
  detail::common_dim_t<A, B> sum = a;
  for (int axis = 0; axis < sum.rank(); ++axis) {
    sum[axis] += b[axis];
  }
  return sum;
}

template <detail::AnyDim A, detail::AnyDim B>
NDFUSE_FN constexpr detail::common_dim_t<A, B> operator-(const A& a, const B& b) {
  detail::require_equal_ranks("operator-", a, b);
  detail::common_dim_t<A, B> difference = a;
  for (int axis = 0; axis < difference.rank(); ++axis) {
    difference[axis] -= b[axis];
  }
  return difference;
}

template <detail::AnyDim A, detail::AnyDim B>
NDFUSE_FN constexpr detail::common_dim_t<A, B> operator*(const A& a, const B& b) {
  detail::require_equal_ranks("operator*", a, b);
  detail::common_dim_t<A, B> result = a;
  for (int axis = 0; axis < result.rank(); ++axis) {
    result[axis] *= b[axis];
  }
  return result;
}

namespace detail {

template <int N, class Function>
NDFUSE_FN constexpr decltype(auto) visit_from(Function& function, const DDim& dim) {
  if constexpr (N < max_rank) {
    if (dim.rank() != N) {
      return visit_from<N + 1>(function, dim);
    }
  }
  return function(Dim<N>(dim));
}

}  // namespace detail

/// Calls `function` with the `Dim<N>` equal to `dim`. It must return one type for every N.
template <class Function>
NDFUSE_FN constexpr decltype(auto) visit(Function&& function, const DDim& dim) {
  return detail::visit_from<0>(function, dim);
}

}  // namespace ndfuse
