// The functions of indexing.hpp, for indices that are not yet arrays: braces, a std::vector or one
// integer. On Cuda, each call copies such a list to the device.
#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include <ndfuse/ops/index/indexing.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

using IndexBraces = std::initializer_list<Extent>;

template <class List>
concept ListedIndices = std::same_as<List, IndexBraces> || (!Expression<List> && ShapeLike<List>);

// One integer has rank 0, and a list rank 1.
template <ListedIndices List>
auto index_array(const List& list) {
  if constexpr (Integer<List>) {
    return array_of_value(to_index(list), Cpu{});
  } else {
    return listed_vector<index_t>("index", list, [](Extent item) { return item.value; });
  }
}

// The indices along one axis, in braces whose items differ in type.
template <class P>
struct AxisIndices : ArrayOrList<index_t, P> {
  template <Indices I>
  AxisIndices(const I& indices)
      : ArrayOrList<index_t, P>{to_indices("index", indices.place(), indices), {}} {}

  template <ListedIndices List>
  AxisIndices(const List& indices) : ArrayOrList<index_t, P>{{}, index_array(indices), true} {}

  AxisIndices(IndexBraces indices) : ArrayOrList<index_t, P>{{}, index_array(indices), true} {}
};

template <class P>
std::vector<ConstArray<index_t, P>> index_arrays(std::initializer_list<AxisIndices<P>> list,
                                                 const P& place) {
  std::vector<ConstArray<index_t, P>> arrays;
  arrays.reserve(list.size());
  for (const AxisIndices<P>& indices : list) {
    arrays.push_back(indices.on(place));
  }
  return arrays;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `nd::take(x, {0, 2}, 1)`. One integer drops the axis, as in NumPy.
template <Expression X, detail::ListedIndices List = detail::IndexBraces,
          detail::AxisArgument Axis = AxisOptions>
[[nodiscard]] auto take(const X& x, const List& indices, const Axis& axis) {
  return ndfuse::take(x, detail::index_array(indices).to(x.place()), detail::given_axis(axis));
}

template <Expression X, detail::ListedIndices List = detail::IndexBraces>
[[nodiscard]] auto take(const X& x, const List& indices) {
  return ndfuse::take(x, detail::index_array(indices).to(x.place()));
}

template <Expression X, detail::Indices I>
[[nodiscard]] auto take(const X& x, const I& indices, const AxisOptions& options) {
  return ndfuse::take(x, indices, options.axis);
}

template <Array A, detail::ListedIndices List = detail::IndexBraces,
          detail::ExpressionOrScalar Values>
void put(A&& x, const List& indices, const Values& values, detail::Extent axis) {
  const auto array = detail::index_array(indices).to(x.place());
  ndfuse::put(std::forward<A>(x), array, values, axis);
}

template <Array A, detail::ListedIndices List = detail::IndexBraces,
          detail::ExpressionOrScalar Values>
void index_add(A&& x, const List& indices, const Values& values, detail::Extent axis) {
  const auto array = detail::index_array(indices).to(x.place());
  ndfuse::index_add(std::forward<A>(x), array, values, axis);
}

/// `x[rows, labels + 1]`, `x[0, columns]` and `x[[0, 1], [2, 0]]`: each item is an array, a
/// formula, an integer or a list.
template <Expression X>
[[nodiscard]] auto index(const X& x,
                         std::initializer_list<detail::AxisIndices<detail::place_of<X>>> indices) {
  return ndfuse::index(x, detail::index_arrays(indices, x.place()));
}

template <Array A, detail::ExpressionOrScalar Values>
void index_put(A&& x, std::initializer_list<detail::AxisIndices<detail::place_of<A>>> indices,
               const Values& values) {
  const auto arrays = detail::index_arrays(indices, x.place());
  ndfuse::index_put(std::forward<A>(x), arrays, values);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
