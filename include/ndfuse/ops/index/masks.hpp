// Reads and writes through masks. Any element but zero counts as true.
//
// All but masked_fill run at once and wait for the place, since a size depends on the elements.
#pragma once

#include <utility>
#include <vector>

#include <ndfuse/ops/index/indexing.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// A vector with source(position) for the row-major position of each true element.
template <class T, class Source, class P>
NDArray<T, Dim<1>, P> compact(const ConstArray<bool, P>& mask, const Source& source) {
  const ConstArray<bool, P> flags = mask.contiguous();
  NDArray<T, Dim<1>, P> list;
  const auto allocate = [&](index_t count) {
    list = allocate_array<T>("nonzero", Dim<1>(count), mask.place());
    return lanes_in(list);
  };
  if (flags.size() == 0) {
    allocate(0);
  } else {
    Backend<P>::compact(lanes_in(flags), flags.size(), source, allocate, mask.place());
  }
  return list;
}

template <class P>
NDArray<index_t, Dim<1>, P> true_positions(const ConstArray<bool, P>& mask) {
  return compact<index_t>(mask, math::CountFrom<index_t>{0});
}

// The elements of a contiguous array where a mask of the same shape and place is true.
template <class T, class P>
NDArray<T, Dim<1>, P> true_elements(const ConstArray<T, P>& x, const ConstArray<bool, P>& mask) {
  return compact<T>(mask, math::Gather<T>{lanes_in(x)});
}

template <class Mask>
ConstArray<bool, place_of<Mask>> to_mask(const Mask& mask) {
  if constexpr (std::same_as<value_of<Mask>, bool>) {
    return evaluate_for_reading(mask);
  } else {
    return evaluate_for_reading(ndfuse::cast<bool>(mask));
  }
}

// array[mask], where the mask has the shape of the array's first axes.
template <class P>
Selection<P> select_masked(const char* operation, const Layout& array,
                           const ConstArray<bool, P>& mask, const P& place) {
  common_place(operation, place, mask.place());
  const int rank = mask.rank();
  if (rank > array.shape.rank() || slice_ddim(array.shape, 0, rank) != mask.shape()) {
    fail<ShapeError>(operation, ": a mask of shape ", mask.shape(),
                     " does not match the first axes of shape ", array.shape);
  }
  auto selection = select_flat<P>(operation, array, rank, true_positions(mask));
  selection.indices_differ = true;
  return selection;
}

template <class T, class P>
NDArray<T, DDim, P> masked_elements(const ConstArray<T, P>& x, const ConstArray<bool, P>& mask) {
  if constexpr (!Compound<T>) {
    if (x.is_contiguous() && x.shape() == mask.shape() && x.place() == mask.place()) {
      return true_elements(x, mask);
    }
  }
  return gather(x, select_masked("masked_select", layout_of(x), mask, x.place()));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The row-major positions of the nonzero elements.
template <Expression X>
[[nodiscard]] auto flatnonzero(const X& x) {
  return detail::true_positions(detail::to_mask(x));
}

/// Their indices, as a `std::vector` with an array for each axis.
template <Expression X>
[[nodiscard]] auto nonzero(const X& x) {
  detail::require_numbers<detail::value_of<X>>();
  if (x.rank() == 0) {
    detail::fail<ShapeError>("nonzero: shape () has no axes");
  }
  return detail::unravel_all(ndfuse::flatnonzero(x), x.shape());
}

/// NumPy's `x[mask]`. The mask has the shape of `x` or of its first axes, which become one.
template <Expression X, Expression Mask>
[[nodiscard]] auto masked_select(const X& x, const Mask& mask) {
  return detail::as_temporary_copy(
      detail::masked_elements(detail::evaluate_for_reading(x), detail::to_mask(mask)));
}

/// NumPy's `x[mask] = values`, with the values broadcast to what `masked_select` would give.
template <Array A, Expression Mask, detail::ExpressionOrScalar Values>
void masked_put(A&& x, const Mask& mask, const Values& values) {
  detail::require_lasting<A>("masked_put", x);
  detail::scatter<false>(
      "masked_put", x,
      detail::select_masked("masked_put", detail::layout_of(x), detail::to_mask(mask), x.place()),
      values);
}

/// PyTorch's function: `value` where the broadcast mask is true, and `x` elsewhere. It is lazy.
template <Expression X, Expression Mask, detail::Scalar S>
auto masked_fill(X&& x, Mask&& mask, S value) {
  return ndfuse::where(
      std::forward<Mask>(mask),
      detail::convert_scalar<detail::component_t<detail::value_of<X>>>("masked_fill", value),
      std::forward<X>(x));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
