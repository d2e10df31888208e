// Sorting and searching. They run at once. NaN is larger than any number, and the zeros are equal.
#pragma once

#include <cmath>
#include <utility>

#include <ndfuse/ops/elementwise/comparison.hpp>
#include <ndfuse/ops/index/indexing.hpp>

namespace ndfuse {

struct SortOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default -1.
  bool descending = false;
};

struct TopkOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default -1.
  bool largest = true;
};

struct SearchOptions {
  detail::NamedFieldsOnly guard = {};
  bool right = false;  ///< After the equal elements, as NumPy's side="right".
};

template <class Values, class Indices>
struct TopkResult {
  Values values;
  Indices indices;
};

namespace detail::inline NDFUSE_BUILD {

// take_along_axis, for indices that need no check.
template <class T, class P>
NDArray<T, DDim, P> reorder(const ConstArray<T, P>& x, const NDArray<index_t, DDim, P>& order,
                            int axis) {
  DDim strides = x.strides();
  strides[axis] = 0;
  return gather(x, Selection<P>{order.shape(), strides, order, {0, x.strides()[axis]}});
}

// Sorts each run of a row's columns that have equal real parts, by the imaginary parts.
template <class Part>
void break_ties_in_row(const Part* reals, const Part* imaginaries, index_t* columns, index_t length,
                       math::OrderKey<Part> key_of) {
  for (index_t first = 0, end = 1; end < length; first = end++) {
    const auto key = key_of(reals[columns[first]]);
    while (end < length && key_of(reals[columns[end]]) == key) {
      ++end;
    }
    if (end - first > 1) {
      ColumnSorter<Part>(imaginaries, length, key_of).sort_listed(columns + first, end - first);
    }
  }
}

// Complex numbers go by their real parts, and then by their imaginary ones. One with a NaN is last.
template <Array A>
array_for<A, index_t> element_order(const A& x, int axis, bool descending) {
  if constexpr (ComplexNumber<value_of<A>>) {
    using Part = part_t<value_of<A>>;
    const auto reals_of = [](const ConstArray<value_of<A>, place_of<A>>& z) {
      return copy_as<Part>(ndfuse::where(ndfuse::isnan(z), std::nan(""), ndfuse::real(z)));
    };
    const auto imaginaries = copy_as<Part>(ndfuse::imag(x));
    if constexpr (std::same_as<place_of<A>, Cpu>) {
      // Ties are usually few, so dense rows take one sort instead of two.
      if (const index_t length = x.shape(axis); axis == x.rank() - 1 && x.size() != 0) {
        const auto reals = reals_of(evaluate_for_reading(x));
        auto order = sorting_order(reals, axis, descending);
        run_items(x.size() / length, 4 * length, [&](index_t row) {
          break_ties_in_row(reals.data() + row * length, imaginaries.data() + row * length,
                            order.data() + row * length, length,
                            math::OrderKey<Part>::sorting(descending));
        });
        return order;
      }
    }
    const auto first = sorting_order(imaginaries, axis, descending);
    const auto second =
        sorting_order(reals_of(reorder(evaluate_for_reading(x), first, axis)), axis, descending);
    return reorder<index_t, place_of<A>>(first, second, axis);
  } else {
    return sorting_order(x, axis, descending);
  }
}

template <Array A>
array_for<A> sorted_elements(const A& x, int axis, bool descending) {
  if constexpr (ComplexNumber<value_of<A>>) {
    const auto elements = evaluate_for_reading(x);
    return reorder(elements, element_order(elements, axis, descending), axis);
  } else {
    return sorted_values(x, axis, descending);
  }
}

// The result of a search for each element of a tree.
template <class Search, class Tree, class D, class P>
NDArray<index_t, D, P> search_each(const Search& search, Tree sought, const D& shape,
                                   const P& place) {
  if constexpr (std::same_as<P, Cpu>) {
    // A loop would pad a few values to a whole batch, and search for them all.
    if (const index_t count = product(shape); count < 8) {
      const auto values = evaluate_node(sought, shape, place);
      auto found = allocate_array<index_t>("searchsorted", shape, place);
      for (index_t index = 0; index < count; ++index) {
        found.data()[index] = search(math::load_lane(lanes_in(values) + index));
      }
      return found;
    }
  }
  return evaluate_node(make_call(search, std::move(sought)), shape, place);
}

template <AnyDim D>
void check_topk_count(Extent k, int axis, const D& shape) {
  if (k.value < 0 || k.value > shape[axis]) {
    fail<IndexError>("topk: k is ", k.value, ", which is out of range for axis ", axis,
                     " of shape ", shape);
  }
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The indices that sort an axis. Equal elements keep their order, when descending too.
template <Expression X>
[[nodiscard]] detail::array_for<X, index_t> argsort(const X& x, const SortOptions& options = {}) {
  detail::require_numbers<detail::value_of<X>>();
  const int axis = detail::checked_axis("argsort", options.axis.value_or(-1), x.rank());
  return detail::element_order(detail::stored_as<detail::value_of<X>>(x), axis, options.descending);
}

template <Expression X, detail::Integer Axis>
[[nodiscard]] auto argsort(const X& x, Axis axis) {
  return ndfuse::argsort(x, {.axis = axis});
}

template <Expression X>
[[nodiscard]] detail::array_for<X> sort(const X& x, const SortOptions& options = {}) {
  detail::require_numbers<detail::value_of<X>>();
  const int axis = detail::checked_axis("sort", options.axis.value_or(-1), x.rank());
  return detail::sorted_elements(detail::stored_as<detail::value_of<X>>(x), axis,
                                 options.descending);
}

template <Expression X, detail::Integer Axis>
[[nodiscard]] auto sort(const X& x, Axis axis) {
  return ndfuse::sort(x, {.axis = axis});
}

/// The first `k` of a stable sort, which is not done: `auto [values, indices] = nd::topk(x, 5)`.
template <Expression X>
[[nodiscard]] auto topk(const X& x, detail::Extent k, const TopkOptions& options = {}) {
  detail::require_numbers<detail::value_of<X>>();
  using Result = TopkResult<detail::array_for<X>, detail::array_for<X, index_t>>;
  const int axis = detail::checked_axis("topk", options.axis.value_or(-1), x.rank());
  detail::check_topk_count(k, axis, x.shape());
  auto leading = detail::leading_elements<detail::TopkPlan>(
      "topk", detail::stored_as<detail::value_of<X>>(x), axis, options.largest, k.value);
  return Result{std::move(leading.values), std::move(leading.positions)};
}

template <Expression X, detail::Integer Axis>
[[nodiscard]] auto topk(const X& x, detail::Extent k, Axis axis) {
  return ndfuse::topk(x, k, {.axis = axis});
}

/// Where each value would go in a sorted vector: before the equal elements, or after them.
template <Expression Sorted, detail::ExpressionOrScalar Values>
[[nodiscard]] auto searchsorted(const Sorted& sorted, const Values& values,
                                const SearchOptions& options = {}) {
  constexpr const char* name = "searchsorted";
  using T = detail::common_t<Sorted, Values>;
  static_assert(!detail::ComplexNumber<T>, "ndfuse: this function does not take complex numbers");
  detail::require_vector(name, sorted.shape());
  if constexpr (std::integral<T> && std::integral<Values>) {
    if (const int side = detail::side_of_range<T>(values); side != 0) {
      return side < 0 ? 0 : sorted.size();
    }
  }
  const auto place = detail::place_among(name, values, sorted);
  const auto vector = detail::evaluate_for_reading(sorted).to(place);
  const auto search = [&]<class Precedes>(Precedes /*order*/, auto sought) {
    using Search = detail::math::Search<detail::lane_t<detail::value_of<Sorted>>, Precedes>;
    const Search function{detail::lanes_in(vector), vector.size(), vector.strides()[0],
                          options.right};
    if constexpr (Expression<Values>) {
      return detail::search_each(function, std::move(sought), values.shape(), place);
    } else {
      return detail::search_each(function, std::move(sought), Dim<0>{}, place).item();
    }
  };
  if constexpr (detail::ComparedByValue<Sorted, Values> && !std::integral<T>) {
    return search(detail::math::PrecedesValue<detail::unrounded_t<detail::value_of<Sorted>>>{},
                  detail::unrounded_node(name, values));
  } else {
    const auto key_of = detail::math::OrderKey<T>::sorting(false);
    return search(detail::math::PrecedesKey<T>{},
                  detail::make_call(key_of, detail::to_node<T>(name, values)));
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
