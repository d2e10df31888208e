// Reads and writes through arrays of integer indices. They run at once.
//
// A negative index counts from the end, and one out of range is an IndexError. Where a write names
// an element twice, the last value stays, or they are added in order. A read gives a copy, which
// refuses to be written until it has a name.
#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include <ndfuse/ops/index/scatter.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class X, class I>
using taken_dim_t = std::conditional_t<I::static_rank == dynamic_rank, DDim,
                                       resized_dim_t<dim_of<X>, I::static_rank - 1>>;

template <class T, class P>
NDArray<T, DDim, P> copy_of(const ConstArray<T, P>& array, const Selection<P>& selection) {
  return as_temporary_copy(gather(array, selection));
}

template <class A, class I>
auto on_axis(const char* operation, const A& array, const I& indices, Extent axis) {
  return select_on_axis(operation, layout_of(array), to_indices(operation, array.place(), indices),
                        axis);
}

template <class A, class I>
auto along_axis(const char* operation, const A& array, const I& indices, Extent axis) {
  return select_along_axis(operation, layout_of(array),
                           to_indices(operation, array.place(), indices), axis);
}

template <class A>
concept MayBeHostVector = Array<A> && std::same_as<place_of<A>, Cpu> &&
                          std::convertible_to<Dim<1>, dim_of<A>> && !Compound<value_of<A>>;

// Whether both are vectors, and the indices are few. Describing such a selection would take much
// longer than reading it.
template <class X, class I>
bool takes_few(const X& x, const I& indices) {
  return x.rank() == 1 && indices.rank() == 1 && indices.shape()[0] <= 256;
}

template <class D, class X, class I>
array_for<X, value_of<X>, D> take_few(const X& x, const I& indices) {
  const index_t count = indices.shape()[0];
  auto values = allocate_array<value_of<X>>("take", D(count), Cpu{});
  for (index_t item = 0; item < count; ++item) {
    const index_t index = saturated_index(indices.data()[item * indices.strides()[0]]);
    values.data()[item] = x.data()[checked_index("take", index, x.shape(), 0) * x.strides()[0]];
  }
  Access::owner(values).set_temporary_copy(true);
  return values;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `x[..., indices, ...]`: the axes of `indices` take the place of `axis`.
template <Expression X, detail::Indices I>
[[nodiscard]] auto take(const X& x, const I& indices, detail::Extent axis) {
  if constexpr (detail::MayBeHostVector<X> && detail::MayBeHostVector<I>) {
    if ((axis.value == 0 || axis.value == -1) && detail::takes_few(x, indices)) {
      return detail::take_few<detail::taken_dim_t<X, I>>(x, indices);
    }
  }
  const auto array = detail::evaluate_for_reading(x);
  return detail::array_for<X, detail::value_of<X>, detail::taken_dim_t<X, I>>(
      detail::copy_of(array, detail::on_axis("take", array, indices, axis)));
}

/// The same, counting all the elements in row-major order.
template <Expression X, detail::Indices I>
[[nodiscard]] auto take(const X& x, const I& indices) {
  if constexpr (detail::MayBeHostVector<X> && detail::MayBeHostVector<I>) {
    if (detail::takes_few(x, indices)) {
      return detail::take_few<detail::dim_of<I>>(x, indices);
    }
  }
  const auto array = detail::evaluate_for_reading(x);
  using Result = detail::array_for<X, detail::value_of<X>, detail::dim_of<I>>;
  if (array.is_contiguous()) {
    return Result(ndfuse::take(array.reshape(DDim(x.size())), indices, 0));
  }
  auto flat = detail::to_indices("take", x.place(), indices);
  const auto scale = detail::checked_scale("take", {DDim(x.size()), DDim(1)}, 0, flat);
  const auto wrapped = detail::copy_as<index_t>(detail::apply_call<index_t>("take", scale, flat));
  return Result(detail::copy_of(array, detail::select_flat<detail::place_of<X>>(
                                           "take", detail::layout_of(array), x.rank(), wrapped)));
}

/// The indices have the rank of `x`, and each replaces its own coordinate along `axis`.
template <Expression X, detail::Indices I>
[[nodiscard]] detail::array_for<X> take_along_axis(const X& x, const I& indices,
                                                   detail::Extent axis = -1) {
  const auto array = detail::evaluate_for_reading(x);
  return detail::copy_of(array, detail::along_axis("take_along_axis", array, indices, axis));
}

/// `x[rows, columns]` is `nd::index(x, {rows, columns})`. The list may also be what `nonzero`
/// gives, or a `std::tuple` if the types differ.
template <Expression X, class List>
[[nodiscard]] auto index(const X& x, const List& indices) {
  const auto array = detail::evaluate_for_reading(x);
  return detail::copy_of(
      array, detail::select_points("index", detail::layout_of(array), indices, x.place()));
}

template <Expression X, detail::Indices I>
[[nodiscard]] auto index(const X& x, std::initializer_list<I> indices) {
  return ndfuse::index(x, std::vector<I>(indices));
}

/// `x[..., indices, ...] = values`, with the values broadcast.
template <Array A, detail::Indices I, detail::ExpressionOrScalar Values>
void put(A&& x, const I& indices, const Values& values, detail::Extent axis) {
  detail::require_lasting<A>("put", x);
  detail::scatter<false>("put", x, detail::on_axis("put", x, indices, axis), values);
}

/// `x[..., indices, ...] += values`, once for each time that an index appears.
template <Array A, detail::Indices I, detail::ExpressionOrScalar Values>
void index_add(A&& x, const I& indices, const Values& values, detail::Extent axis) {
  detail::require_lasting<A>("index_add", x);
  detail::scatter<true>("index_add", x, detail::on_axis("index_add", x, indices, axis), values);
}

/// Writes to the elements that `take_along_axis` reads.
template <Array A, detail::Indices I, detail::ExpressionOrScalar Values>
void put_along_axis(A&& x, const I& indices, const Values& values, detail::Extent axis = -1) {
  detail::require_lasting<A>("put_along_axis", x);
  detail::scatter<false>("put_along_axis", x,
                         detail::along_axis("put_along_axis", x, indices, axis), values);
}

/// Adds to those elements.
template <Array A, detail::Indices I, detail::ExpressionOrScalar Values>
void scatter_add(A&& x, const I& indices, const Values& values, detail::Extent axis = -1) {
  detail::require_lasting<A>("scatter_add", x);
  detail::scatter<true>("scatter_add", x, detail::along_axis("scatter_add", x, indices, axis),
                        values);
}

/// Writes to the elements that `index` reads.
template <Array A, class List, detail::ExpressionOrScalar Values>
void index_put(A&& x, const List& indices, const Values& values) {
  detail::require_lasting<A>("index_put", x);
  detail::scatter<false>(
      "index_put", x, detail::select_points("index_put", detail::layout_of(x), indices, x.place()),
      values);
}

template <Array A, detail::Indices I, detail::ExpressionOrScalar Values>
void index_put(A&& x, std::initializer_list<I> indices, const Values& values) {
  ndfuse::index_put(std::forward<A>(x), std::vector<I>(indices), values);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
