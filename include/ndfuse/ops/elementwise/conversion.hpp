// astype and asarray, which make an array from an expression, a value or a range.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse::inline NDFUSE_BUILD {

/// A new array, with the elements converted as by `cast<T>`.
template <detail::Element T, Expression X>
[[nodiscard]] auto astype(const X& x) {
  return ndfuse::eval(ndfuse::cast<T>(x));
}

/// Converts anything to an array. An array is returned as it is, and an expression is evaluated. A
/// number, Vec or Mat gives an array of rank 0, and a range of elements is copied.
template <class X>
[[nodiscard]] auto asarray(const X& x) {
  if constexpr (Expression<X>) {
    return ndfuse::eval(x);
  } else if constexpr (detail::Scalar<X> || detail::VecOrMat<X>) {
    return detail::array_of_value(x, Cpu{});
  } else {
    const Dim<1> shape(std::distance(std::begin(x), std::end(x)));
    auto array =
        detail::allocate_array<std::iter_value_t<decltype(std::begin(x))>>("asarray", shape, Cpu{});
    std::copy(std::begin(x), std::end(x), array.data());
    return array;
  }
}

template <detail::Element T>
[[nodiscard]] auto asarray(std::initializer_list<T> values) {
  return ndfuse::asarray<std::initializer_list<T>>(values);
}

template <detail::Element T>
[[nodiscard]] NDArray<T, Dim<2>> asarray(std::initializer_list<std::initializer_list<T>> rows) {
  const Dim<2> shape(rows.size(), rows.size() == 0 ? 0 : rows.begin()->size());
  auto matrix = detail::allocate_array<T>("asarray", shape, Cpu{});
  T* next = matrix.data();
  for (const auto& row : rows) {
    if (row.size() != detail::to_size(shape[1])) {
      detail::fail<ShapeError>("asarray: the braces are ragged: they begin as shape ", shape,
                               ", and then have a row of ", row.size());
    }
    next = std::copy(row.begin(), row.end(), next);
  }
  return matrix;
}

}  // namespace ndfuse::inline NDFUSE_BUILD
