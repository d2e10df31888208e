// The distinct elements of an array, in sorted order. They run at once. Each NaN is distinct.
#pragma once

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/masks.hpp>
#include <ndfuse/ops/sorting.hpp>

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

// The runs of equal elements in a sorted copy.
template <class T, class P>
class Runs {
 public:
  using Vector = NDArray<index_t, Dim<1>, P>;

  explicit Runs(const Readable<T, P>& x)
      : elements_(x.reshape(DDim(x.size()))),
        order_(element_order(elements_, 0, false)),
        is_first_(allocate_array<bool>("unique", order_.shape(), x.place())) {
    const auto sorted = reorder(elements_, order_, 0);
    is_first_.slice(range(1)).fill(true);
    is_first_.slice(range(1, none)).assign(sorted.slice(range(1, none)) != sorted.slice(range(-1)));
    starts_ = true_positions<P>(is_first_);
  }

  [[nodiscard]] Vector indices() const { return reorder<index_t, P>(order_, starts_, 0); }
  [[nodiscard]] NDArray<T, Dim<1>, P> values() const {
    return reorder<T, P>(elements_, indices(), 0);
  }

  [[nodiscard]] Vector counts() const {
    Vector ends = ndfuse::full_like(starts_, order_.size());
    ends.slice(range(-1)).assign(starts_.slice(range(1, none)));
    return ends -= starts_;
  }

  template <class D>
  [[nodiscard]] NDArray<index_t, D, P> inverse(const D& shape) const {
    const auto numbers = ndfuse::cumulative_sum(is_first_);
    numbers -= 1;
    const auto result = allocate_array<index_t>("unique", shape, order_.place());
    scatter_dense<false>(result.data(), order_, numbers);
    return result;
  }

 private:
  Readable<T, P> elements_;
  NDArray<index_t, DDim, P> order_;
  NDArray<bool, DDim, P> is_first_;
  Vector starts_;
};

template <class X>
auto runs_of(const X& x) {
  return Runs<value_of<X>, place_of<X>>(evaluate_for_reading(x));
}

template <class X>
using values_for = array_for<X, value_of<X>, Dim<1>>;

template <class X>
using vector_for = array_for<X, index_t, Dim<1>>;

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

template <Expression X>
[[nodiscard]] auto unique_values(const X& x) {
  return detail::runs_of(x).values();
}

template <Expression X>
[[nodiscard]] UniqueCountsResult<detail::values_for<X>, detail::vector_for<X>> unique_counts(
    const X& x) {
  const auto runs = detail::runs_of(x);
  return {runs.values(), runs.counts()};
}

template <Expression X>
[[nodiscard]] UniqueInverseResult<detail::values_for<X>, detail::array_for<X, index_t>>
unique_inverse(const X& x) {
  const auto runs = detail::runs_of(x);
  return {runs.values(), runs.inverse(x.shape())};
}

template <Expression X>
[[nodiscard]] UniqueAllResult<detail::values_for<X>, detail::vector_for<X>,
                              detail::array_for<X, index_t>>
unique_all(const X& x) {
  const auto runs = detail::runs_of(x);
  return {runs.values(), runs.indices(), runs.inverse(x.shape()), runs.counts()};
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
