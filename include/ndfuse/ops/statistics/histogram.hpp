// Counts real values in bins. These functions run at once, and read the edges on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include <ndfuse/functors/interpolation.hpp>
#include <ndfuse/functors/statistics/bins.hpp>
#include <ndfuse/ops/elementwise/conversion.hpp>
#include <ndfuse/ops/index/bincount.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>
#include <ndfuse/ops/sort/sorting.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {
namespace detail {

struct OptionalInterval {
  constexpr OptionalInterval() = default;
  constexpr OptionalInterval(RealOption from, RealOption to)
      : first(from.value), last(to.value), given(true) {}

  double first = 0;
  double last = 1;
  bool given = false;
};

// A bool option with no default, so that braces match its struct only if they name it.
struct RequiredFlag {
  constexpr RequiredFlag(bool flag) : value(flag) {}

  bool value;
};

}  // namespace detail

struct HistogramOptions {
  detail::NamedFieldsOnly guard = {};
  detail::OptionalInterval range = {};  ///< Of equal bins. By default, that of the values.
};

/// The options of a histogram that name `density`. Its counts are doubles.
struct DensityOptions {
  detail::NamedFieldsOnly guard = {};
  detail::OptionalInterval range = {};
  detail::RequiredFlag density;  ///< Scales the counts so that their integral is 1.
};

struct DigitizeOptions {
  detail::NamedFieldsOnly guard = {};
  bool right = false;  ///< Each bin holds its larger edge, rather than its smaller one.
};

template <class Counts, class Edges>
struct HistogramResult {
  Counts counts;
  Edges edges;
};

namespace detail::inline NDFUSE_BUILD {

// A kind of bins has `edges`, and slots(values), which gives each of a vector of values 1 + the
// number of its bin, or 0 if it is in none.
template <class T, class P>
struct EqualBins {
  NDArray<T, Dim<1>, P> edges;
  T first;
  T last;

  template <class Value>
  [[nodiscard]] ConstArray<index_t, P> slots(const ConstArray<Value, P>& given) const {
    const auto values = dense_as<T>(given, edges.place());
    const auto found = allocate_array<index_t>("histogram", values.shape(), edges.place());
    const index_t bins = edges.size() - 1;
    const double scale = static_cast<double>(bins) / (double{last} / 2 - double{first} / 2);
    Backend<P>::for_each(
        values.size(), 8,
        math::EqualBins<T>{values.data(), found.data(), edges.data(), bins, first, last, scale},
        edges.place());
    return found;
  }
};

template <class T, class P>
struct GivenBins {
  NDArray<T, Dim<1>, P> edges;

  template <class Given>
  [[nodiscard]] ConstArray<index_t, P> slots(const ConstArray<Given, P>& given) const {
    using Wide = compute_t<typename math::OnReals<Given>::Input>;
    constexpr int together = run_length<P>(64);
    const auto values = dense_as<Wide>(given, edges.place());
    const auto wide_edges = dense_as<compute_t<T>>(edges, edges.place());
    const auto found = allocate_array<index_t>("histogram", values.shape(), edges.place());
    const math::GivenBins<lane_t<Wide>, lane_t<compute_t<T>>, together> item{
        lanes_in(values), values.size(), found.data(), lanes_in(wide_edges), edges.size() - 1};
    Backend<P>::for_each(divide_up(values.size(), together), index_t{16} * together, item,
                         edges.place());
    return found;
  }
};

template <class Value, class P>
auto make_equal_bins(const ConstArray<Value, P>& values, index_t bins, OptionalInterval range) {
  using T = compute_t<typename math::OnFloats<Value>::Input>;
  if (bins < 1 || bins >= max_elements) {
    fail<ValueError>("histogram: there cannot be ", bins, " bins");
  }
  if (!range.given && values.size() != 0) {
    range.first = static_cast<double>((ndfuse::min)(values));
    range.last = static_cast<double>((ndfuse::max)(values));
  }
  if (!(range.first <= range.last && range.first >= lowest<T> && range.last <= largest<T>)) {
    fail<ValueError>("histogram: the range", range.given ? "" : " of the values", " is ",
                     range.first, " to ", range.last, ", and must be finite and in order",
                     range.given ? "" : "; to leave values out, give .range");
  }
  const double margin = range.first == range.last ? 0.5 : 0;
  const math::Interpolation spacing(range.first - margin, range.last + margin, bins);
  const auto edges = tabulate<T>("histogram", bins + 1, Cpu{}, spacing);
  const T* const edge = edges.data();
  if (std::adjacent_find(edge, edge + bins + 1, std::greater_equal{}) != edge + bins + 1) {
    fail<ValueError>("histogram: the range ", range.first, " to ", range.last,
                     " is too narrow for ", bins, " bins of ", dtype_name<T>());
  }
  return EqualBins<T, P>{edges.to(values.place()), edge[0], edge[bins]};
}

// Whether each element of a vector on the host compares so with the next, and none is NaN.
template <class T, class D, class Compare>
bool is_monotonic(const NDArray<T, D, Cpu>& vector, Compare in_order) {
  bool holds = true;
  for (index_t index = 0; index < vector.size(); ++index) {
    using Wide = compute_t<std::remove_const_t<T>>;
    holds = holds && in_order(Wide(vector(larger<index_t>(index - 1, 0))), Wide(vector(index)));
  }
  return holds;
}

// Edges as a vector on the place. Those of an array or a range keep their type.
template <class Edges, class P>
auto edges_on(const char* operation, const Edges& edges, const P& place) {
  if constexpr (Expression<Edges>) {
    require_vector(operation, edges.shape());
    const auto own_place = common_place(operation, place, edges.place());
    return NDArray<value_of<Edges>, Dim<1>, P>(evaluate_for_reading(edges).to(own_place).clone());
  } else if constexpr (std::same_as<Edges, RealList>) {
    return edges_on(operation, edges.values, place);
  } else {
    return ndfuse::asarray(edges).to(place);
  }
}

template <class Value, class P, class Bins>
auto make_bins(const ConstArray<Value, P>& values, const Bins& bins, OptionalInterval range) {
  if constexpr (Integer<Bins>) {
    return make_equal_bins(values, saturated_index(bins), range);
  } else {
    const auto edges = edges_on("histogram", bins, values.place());
    if (range.given) {
      fail<ValueError>("histogram: .range is for a number of bins, and the edges are given");
    }
    if (edges.size() < 2 || !is_monotonic(edges.to(Cpu{}), std::less_equal{})) {
      fail<ValueError>("histogram: there must be 2 or more edges, in increasing order");
    }
    return GivenBins<value_of<decltype(edges)>, P>{edges};
  }
}

// The count or the total weight of each bin. Going by parts keeps the slots in the cache.
template <class Bins, class Value, class P, class... Weights>
auto fill_bins(const Bins& bins, const ConstArray<Value, P>& values, const Weights&... weights) {
  using Total = std::conditional_t<sizeof...(Weights) == 0, index_t, double>;
  const index_t slot_count = bins.edges.size();
  const auto totals = ndfuse::zeros<Total>(slot_count, values.place());
  const index_t most = larger<index_t>(std::same_as<P, Cpu> ? 1 << 14 : 1 << 24, 4 * slot_count);
  for (index_t start = 0; start < values.size(); start += most) {
    const index_t count = smaller(most, values.size() - start);
    const auto slots = bins.slots(narrow_view(values, 0, start, count));
    if constexpr (sizeof...(Weights) == 0) {
      Backend<P>::count_bins(slots.data(), count, index_t{0}, totals.data(), slot_count,
                             values.place());
    } else {
      scatter_to_vector<true, double, P>(
          totals, slots, dense_as<double>(narrow_view(weights, 0, start, count), values.place())...,
          false);
    }
  }
  return narrow_view(totals, 0, 1, slot_count - 1);
}

template <class X, class Bins, class... Weights>
auto histogram_of(const X& x, const Bins& given, OptionalInterval range,
                  const Weights&... weights) {
  require_numbers<value_of<X>>();
  place_among("histogram", x, weights...);
  if (((weights.shape() != x.shape()) || ...)) {
    fail<ShapeError>("histogram: weights of shape ", weights.shape()..., " do not match shape ",
                     x.shape());
  }
  const auto flat = [](const auto& each) {
    return evaluate_for_reading(each).reshape(DDim(each.size()));
  };
  const auto values = flat(x);
  const auto bins = make_bins(values, given, range);
  auto counts = fill_bins(bins, values, flat(weights)...);
  return HistogramResult<decltype(counts), decltype(bins.edges)>{std::move(counts), bins.edges};
}

// The same histogram with counts that are doubles, and with `density` scaled to an integral of 1.
template <class Counts, class Edges>
auto with_real_counts(const HistogramResult<Counts, Edges>& plain, bool density) {
  const auto counts = plain.counts.to(Cpu{});
  const auto edges = plain.edges.to(Cpu{});
  const auto total = static_cast<double>(
      std::accumulate(counts.data(), counts.data() + counts.size(), value_of<Counts>{}));
  const auto height = [&](index_t bin) {
    using Wide = lane_t<compute_t<value_of<Edges>>>;
    const auto count = static_cast<double>(counts(bin));
    return density ? count / math::true_difference(Wide(edges(bin + 1)), Wide(edges(bin))) / total
                   : count;
  };
  return HistogramResult<array_for<Counts, double>, Edges>{
      tabulate<double>("histogram", counts.size(), plain.counts.place(), height), plain.edges};
}

template <class Bins>
concept EdgesOfBins = Expression<Bins> || RangeOfNumbers<Bins> || std::same_as<Bins, RealList>;

template <class Bins>
concept CountOrEdges = Integer<Bins> || EdgesOfBins<Bins>;

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Counts all the elements in bins: `auto [counts, edges] = nd::histogram(x, 100)`. `bins` is a
/// number of equal bins, or their edges. Each bin holds its left edge, and the last holds both.
template <Expression X, detail::CountOrEdges Bins = detail::RealList>
[[nodiscard]] auto histogram(const X& x, const Bins& bins, const HistogramOptions& options = {}) {
  return detail::histogram_of(x, bins, options.range);
}

template <Expression X, detail::CountOrEdges Bins = detail::RealList>
[[nodiscard]] auto histogram(const X& x, const Bins& bins, const DensityOptions& options) {
  return detail::with_real_counts(detail::histogram_of(x, bins, options.range),
                                  options.density.value);
}

/// With 10 bins.
template <Expression X>
[[nodiscard]] auto histogram(const X& x, const HistogramOptions& options = {}) {
  return ndfuse::histogram(x, 10, options);
}

template <Expression X>
[[nodiscard]] auto histogram(const X& x, const DensityOptions& options) {
  return ndfuse::histogram(x, 10, options);
}

/// The sum of the weights in each bin, as doubles.
template <Expression X, detail::CountOrEdges Bins = detail::RealList, Expression Weights>
[[nodiscard]] auto histogram(const X& x, const Bins& bins, const Weights& weights,
                             const HistogramOptions& options = {}) {
  return detail::histogram_of(x, bins, options.range, weights);
}

template <Expression X, detail::CountOrEdges Bins = detail::RealList, Expression Weights>
[[nodiscard]] auto histogram(const X& x, const Bins& bins, const Weights& weights,
                             const DensityOptions& options) {
  return detail::with_real_counts(detail::histogram_of(x, bins, options.range, weights),
                                  options.density.value);
}

/// The number of each value's bin, among edges that increase or decrease. A value before the first
/// edge has 0, and one after the last has the number of edges.
template <detail::ExpressionOrScalar X, detail::EdgesOfBins Bins = detail::RealList>
[[nodiscard]] auto digitize(const X& x, const Bins& bins, const DigitizeOptions& options = {}) {
  const auto edges = [&] {
    if constexpr (Expression<X> || Expression<Bins>) {
      return detail::edges_on("digitize", bins, detail::place_among("digitize", x, bins));
    } else {
      return detail::edges_on("digitize", bins, Cpu{});
    }
  }();
  const auto host = edges.to(Cpu{});
  const bool increases = detail::is_monotonic(host, std::less_equal{});
  if (!increases && !detail::is_monotonic(host, std::greater_equal{})) {
    detail::fail<ValueError>("digitize: the edges must increase or decrease, and have no NaN");
  }
  auto numbers =
      ndfuse::searchsorted(increases ? edges : ndfuse::flip(edges), x, {.right = !options.right});
  if (!increases) {
    numbers = edges.size() - numbers;
  }
  return numbers;
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
