// Running totals (prefix sums and products) and differences along an axis. They are not lazy.
#pragma once

#include <type_traits>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/elementwise/comparison.hpp>

namespace ndfuse {

struct CumulativeOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< It may be left out at rank 1.
  bool include_initial = false;  ///< Starts with the total of no elements.
};

struct DiffOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default -1.
  detail::Extent n = 1;          ///< How many times.
};

namespace detail::inline NDFUSE_BUILD {

// Runs the back end's prefix scan along `axis`. Both arrays must be contiguous and of one shape,
// and they may be the same array.
template <class Op, class From, class To, class P>
void scan(const ConstArray<From, P>& elements, const NDArray<To, DDim, P>& totals, int axis) {
  if (totals.size() == 0) {
    return;
  }
  const index_t length = totals.shape(axis);
  const index_t inner = reduced_count(totals.shape(), last_axes(totals.rank() - 1 - axis));
  const ScanTask<lane_t<From>, lane_t<To>> task{lanes_in(elements), lanes_in(totals),
                                                totals.size() / (length * inner), length, inner};
  Backend<P>::template scan<Op>(task, totals.place());
}

// Returns the running totals of `x`, as T. If `extra` is 1, they start with the value `initial`.
template <template <class> class Op, class T, class X>
NDArray<T, DDim, place_of<X>> running_totals(const char* operation, const X& x, int axis,
                                             index_t extra, int initial) {
  using P = place_of<X>;
  using Wide = compute_t<T>;
  constexpr bool converts = Backend<P>::scans_convert;
  using From = std::conditional_t<converts, value_of<X>, Wide>;
  using To = std::conditional_t<converts, T, Wide>;
  DDim shape = x.shape();
  shape[axis] += extra;
  auto totals = allocate_array<To>(operation, shape, x.place());
  const auto dense_elements = [&]() -> ConstArray<From, P> {
    if constexpr (Array<X> && std::same_as<From, value_of<X>>) {
      if (extra == 0 && x.is_contiguous()) {
        return x;
      }
    }
    NDArray<From, DDim, P> copy;
    if constexpr (std::same_as<From, To>) {
      copy = totals;
    } else {
      copy = allocate_array<From>(operation, shape, x.place());
    }
    narrow_view(copy, axis, 0, extra).fill(static_cast<From>(static_cast<part_t<From>>(initial)));
    narrow_view(copy, axis, extra, x.shape(axis)).assign(x);
    return copy;
  };
  scan<Op<Wide>, From>(dense_elements(), totals, axis);
  if constexpr (std::same_as<To, T>) {
    return totals;
  } else {
    return copy_as<T>(totals);
  }
}

template <template <class> class Op, class X>
auto cumulative(const char* operation, const X& x, const CumulativeOptions& options, int initial) {
  require_numbers<value_of<X>>();
  using T = total_t<value_of<X>>;
  if (!options.axis.given && x.rank() != 1) {
    fail<ShapeError>(operation, ": shape ", x.shape(),
                     " needs an axis; for all the elements, use nd::ravel");
  }
  const int axis = checked_axis(operation, options.axis.value_or(0), x.rank());
  const index_t extra = options.include_initial ? 1 : 0;
  return array_for<X, T>(running_totals<Op, T>(operation, x, axis, extra, initial));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The type of the result is that of `sum`.
template <Expression X>
[[nodiscard]] auto cumulative_sum(const X& x, const CumulativeOptions& options = {}) {
  return detail::cumulative<detail::math::Add>("cumulative_sum", x, options, 0);
}

template <Expression X, detail::Integer Axis>
[[nodiscard]] auto cumulative_sum(const X& x, Axis axis) {
  return ndfuse::cumulative_sum(x, {.axis = axis});
}

template <Expression X>
[[nodiscard]] auto cumulative_prod(const X& x, const CumulativeOptions& options = {}) {
  return detail::cumulative<detail::math::Multiply>("cumulative_prod", x, options, 1);
}

template <Expression X, detail::Integer Axis>
[[nodiscard]] auto cumulative_prod(const X& x, Axis axis) {
  return ndfuse::cumulative_prod(x, {.axis = axis});
}

/// Each element minus the one before it. For bools, it tells whether the two differ.
template <Expression X>
[[nodiscard]] detail::array_for<X> diff(const X& x, const DiffOptions& options = {}) {
  using T = detail::value_of<X>;
  const int axis = detail::checked_axis("diff", options.axis.value_or(-1), x.rank());
  if (options.n.value < 0) {
    detail::fail<ValueError>("diff: n is ", options.n.value, ", and must be 0 or more");
  }
  const index_t times = detail::smaller(options.n.value, x.shape(axis));
  auto source = detail::evaluate_for_reading(x);
  auto result = times == 0 ? source.clone() : NDArray<T, DDim, detail::place_of<X>>();
  for (index_t done = 0; done < times; ++done, source = result) {
    const auto earlier = detail::narrow_view(source, axis, 0, source.shape(axis) - 1);
    const auto later = detail::narrow_view(source, axis, 1, source.shape(axis) - 1);
    if constexpr (std::same_as<T, bool>) {
      result = later ^ earlier;
    } else {
      result = later - earlier;
    }
  }
  return result;
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
