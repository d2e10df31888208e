// The distinct elements of an array, in sorted order. They run at once. Each NaN is distinct.
#pragma once

#include <cstdint>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/index/bincount.hpp>
#include <ndfuse/ops/index/masks.hpp>
#include <ndfuse/ops/reduce/cumulative.hpp>
#include <ndfuse/ops/sort/sorting.hpp>

namespace ndfuse {

template <class Values, class Vector, class Inverse>
struct UniqueAllResult {
  Values values;
  Vector indices;           ///< Of the first appearance of each value, in row-major order.
  Inverse inverse_indices;  ///< In the shape of the input: where each element is among the values.
  Vector counts;
};

template <class Values, class Vector>
struct UniqueCountsResult {
  Values values;
  Vector counts;
};

template <class Values, class Inverse>
struct UniqueInverseResult {
  Values values;
  Inverse inverse_indices;
};

namespace detail::inline NDFUSE_BUILD {

// The runs of equal elements in a sorted, contiguous vector.
template <class T, class P>
class Runs {
 public:
  using Vector = NDArray<index_t, Dim<1>, P>;

  explicit Runs(const ConstArray<T, P>& sorted)
      : sorted_(sorted), is_first_(allocate_array<bool>("unique", sorted.shape(), sorted.place())) {
    is_first_.slice(range(1)).fill(true);
    is_first_.slice(range(1, none)).assign(sorted.slice(range(1, none)) != sorted.slice(range(-1)));
  }

  [[nodiscard]] NDArray<T, Dim<1>, P> values() const {
    return true_elements<T, P>(sorted_, is_first_);
  }

  [[nodiscard]] Vector counts() const {
    const Vector starts = true_positions<P>(is_first_);
    Vector ends = ndfuse::full_like(starts, sorted_.size());
    ends.slice(range(-1)).assign(starts.slice(range(1, none)));
    return ends -= starts;
  }

  // In `indices` and `inverse`, `order` is the stable argsort of the original elements.
  [[nodiscard]] Vector indices(const ConstArray<index_t, P>& order) const {
    return true_elements<index_t, P>(order, is_first_);
  }

  template <class D>
  [[nodiscard]] NDArray<index_t, D, P> inverse(const ConstArray<index_t, P>& order,
                                               const D& shape) const {
    const auto numbers = ndfuse::cumulative_sum(is_first_);
    numbers -= 1;
    auto result = allocate_array<index_t>("unique", shape, order.place());
    scatter_to_vector<false, index_t, P>(result.reshape(order.shape()), order, numbers, true);
    return result;
  }

 private:
  ConstArray<T, P> sorted_;
  NDArray<bool, DDim, P> is_first_;
};

template <class X>
ConstArray<value_of<X>, place_of<X>> dense_vector(const X& x) {
  return evaluate_for_reading(x).contiguous().reshape(DDim(x.size()));
}

template <class T, class P>
struct RunsWithOrder {
  Runs<T, P> runs;
  ConstArray<index_t, P> order;
};

template <class T, class P>
RunsWithOrder<T, P> runs_with_order(const ConstArray<T, P>& x) {
  if constexpr (ComplexNumber<T>) {
    const auto order = element_order(x, 0, false);
    return {Runs<T, P>(reorder(x, order, 0)), order};
  } else {
    const auto sorted = leading_elements<ArgsortPlan>("unique", x, 0, false, x.size());
    return {Runs<T, P>(sorted.values), sorted.positions};
  }
}

// The counts are left empty unless they are wanted.
template <bool WantsCounts, class T, class P>
UniqueCountsResult<NDArray<T, Dim<1>, P>, NDArray<index_t, Dim<1>, P>> distinct_elements(
    const ConstArray<T, P>& x) {
  UniqueCountsResult<NDArray<T, Dim<1>, P>, NDArray<index_t, Dim<1>, P>> result;
  // Integers within a short range are counted, which needs no sort. Beyond 16 bits, the counts may
  // take no more memory than the elements do.
  if constexpr (std::integral<T>) {
    const auto [least, greatest] = x.size() == 0 ? Extremes<lane_t<T>>{} : extremes_of(x);
    const auto span = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
    const index_t most_bins = larger<index_t>(x.size() * size_of<T> / size_of<index_t>, 1 << 16);
    if (span < to_size(smaller(x.size(), most_bins))) {
      const ConstArray<index_t, P> counts = count_bins(x, least, static_cast<index_t>(span) + 1);
      const auto appears = to_mask(counts);
      result.values = compact<T>(appears, math::CountFrom<T>{least});
      if constexpr (WantsCounts) {
        result.counts = true_elements(counts, appears);
      }
      return result;
    }
  }
  const Runs<T, P> runs(sorted_elements(x, 0, false));
  result.values = runs.values();
  if constexpr (WantsCounts) {
    result.counts = runs.counts();
  }
  return result;
}

template <class X>
using values_for = array_for<X, value_of<X>, Dim<1>>;

template <class X>
using vector_for = array_for<X, index_t, Dim<1>>;

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

template <Expression X>
[[nodiscard]] auto unique_values(const X& x) {
  return detail::distinct_elements<false>(detail::dense_vector(x)).values;
}

template <Expression X>
[[nodiscard]] UniqueCountsResult<detail::values_for<X>, detail::vector_for<X>> unique_counts(
    const X& x) {
  return detail::distinct_elements<true>(detail::dense_vector(x));
}

template <Expression X>
[[nodiscard]] UniqueInverseResult<detail::values_for<X>, detail::array_for<X, index_t>>
unique_inverse(const X& x) {
  const auto [runs, order] = detail::runs_with_order(detail::dense_vector(x));
  return {runs.values(), runs.inverse(order, x.shape())};
}

template <Expression X>
[[nodiscard]] UniqueAllResult<detail::values_for<X>, detail::vector_for<X>,
                              detail::array_for<X, index_t>>
unique_all(const X& x) {
  const auto [runs, order] = detail::runs_with_order(detail::dense_vector(x));
  return {runs.values(), runs.indices(order), runs.inverse(order, x.shape()), runs.counts()};
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
