// Running totals and differences along an axis. They run at once.
#pragma once

#include <bit>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/math/scan.hpp>
#include <ndfuse/ops/comparison.hpp>
#include <ndfuse/ops/options.hpp>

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

// For a contiguous array.
template <template <class> class Op, class T, class P>
void scan_in_place(const NDArray<T, DDim, P>& array, int axis) {
  if (array.size() == 0) {
    return;
  }
  using Scan = math::Scan<Op<T>>;
  const index_t length = array.shape(axis);
  const index_t inner = reduced_count(array.shape(), last_axes(array.rank() - 1 - axis));
  const index_t outer = array.size() / (length * inner);
  // With chunks near the square root of the length, rounding errors grow with that root too. A
  // product takes no chunks: one of them could overflow where the whole does not.
  const index_t root = index_t{1} << (std::bit_width(to_size(length)) / 2);
  const bool multiplies = std::same_as<Op<T>, math::Multiply<T>> && Inexact<T>;
  const index_t chunk_size = multiplies ? length : larger<index_t>(root, 64);
  const index_t strip_size = std::same_as<P, Cpu> ? smaller<index_t>(inner, 1024) : 1;
  for (const auto phase :
       {Scan::Phase::within_chunks, Scan::Phase::chunk_ends, Scan::Phase::carry}) {
    if (phase == Scan::Phase::within_chunks || length > chunk_size) {
      const Scan scan{lanes_in(array), length, inner, chunk_size, strip_size, phase};
      Backend<P>::for_each(outer * scan.chunks() * scan.strips(),
                           smaller(chunk_size, length) * strip_size, scan, array.place());
    }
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
  DDim shape = x.shape();
  shape[axis] += extra;
  const auto totals = allocate_array<compute_t<T>>(operation, shape, x.place());
  narrow_view(totals, axis, 0, extra).fill(initial);
  narrow_view(totals, axis, extra, x.shape(axis)).assign(x);
  scan_in_place<Op>(totals, axis);
  if constexpr (Half<T>) {
    return array_for<X, T>(copy_as<T>(totals));
  } else {
    return array_for<X, T>(totals);
  }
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

/// Each element less the one before it. For bools, whether they differ.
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
