// What one call of a Generator computes: an array from a distribution, a sample or a shuffle.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <utility>

#include <ndfuse/functors/random/sampling.hpp>
#include <ndfuse/ops/reduce/cumulative.hpp>
#include <ndfuse/ops/sort/sorting.hpp>

namespace ndfuse {
namespace detail {

// What decides the numbers of one call.
struct RandomCall {
  std::uint64_t seed;
  std::uint64_t number;
};

inline namespace NDFUSE_BUILD {

template <class P>
using IndexVector = NDArray<index_t, Dim<1>, P>;

// In a CUDA graph, each launch adds another offset to the number of a call.
template <class P>
const std::uint64_t* draw_offset([[maybe_unused]] const P& place) {
  if constexpr (std::same_as<P, Cuda>) {
    return Backend<P>::Replay::draw_offset(place);
  } else {
    return nullptr;
  }
}

template <class Distribution, class D, class P>
auto draw_array(const RandomCall& call, const char* operation, Distribution distribution,
                const D& shape, const P& place) {
  auto array = allocate_array<typename Distribution::Output>(operation, shape, place);
  const math::Draw<Distribution> fill{distribution, lanes_in(array), array.size(),
                                      call.seed,    call.number,     draw_offset(place)};
  Backend<P>::for_each(divide_up(array.size(), fill.per_item), 64, fill, place);
  return array;
}

template <class P>
IndexVector<P> draw_indices(const RandomCall& call, index_t count, index_t size, bool shrinks,
                            const P& place) {
  auto indices = allocate_array<index_t>("choice", Dim<1>(size), place);
  const math::DrawIndices fill{indices.data(),    size, count, shrinks, call.seed, call.number,
                               draw_offset(place)};
  Backend<P>::for_each(divide_up(size, fill.per_item), 64, fill, place);
  return indices;
}

// Fisher and Yates's shuffle: step i swaps element i with element targets[i].
template <class T>
void swap_with_targets(T* elements, index_t stride, const index_t* targets, index_t steps) {
  for (index_t step = 0; step < steps; ++step) {
    std::swap(elements[step * stride], elements[targets[step] * stride]);
  }
}

// The first `size` of the numbers below `count`, after a shuffle. Both ways give the same numbers.
template <class P>
IndexVector<P> distinct_indices(const RandomCall& call, index_t count, index_t size,
                                const P& place) {
  auto targets = draw_indices(call, count, size, true, place);
  if constexpr (std::same_as<P, Cpu>) {
    // Listing a number costs about a thirtieth of sorting a target.
    if (count / 32 <= size) {
      auto numbers = allocate_array<index_t>("choice", Dim<1>(count), place);
      std::iota(numbers.data(), numbers.data() + count, index_t{0});
      swap_with_targets(numbers.data(), 1, targets.data(), size);
      std::copy_n(numbers.data(), size, targets.data());
      return targets;
    }
  }
  const auto sorted = leading_elements<ArgsortPlan>("choice", targets, 0, false, size);
  Backend<P>::for_each(
      size, 8,
      math::ResolveSwaps{sorted.values.data(), sorted.positions.data(), size, targets.data()},
      place);
  return targets;
}

// Returns the largest weight.
template <class P>
double check_weights(const ConstArray<double, P>& weights, index_t count) {
  if (weights.shape() != Dim<1>(count)) {
    fail<ShapeError>("choice: p has shape ", weights.shape(), ", and there are ", count,
                     " to choose from");
  }
  if (count == 0) {
    return 1;
  }
  const double least = (ndfuse::min)(weights);
  const double greatest = (ndfuse::max)(weights);
  if (!(least >= 0 && greatest > 0 && greatest <= largest<double>)) {
    fail<ValueError>("choice: p runs from ", least, " to ", greatest,
                     ", and must be finite, 0 or more, and not all 0");
  }
  return greatest;
}

template <class P>
IndexVector<P> weighted_indices(const RandomCall& call, const ConstArray<double, P>& weights,
                                index_t count, index_t size, bool replace, const P& place) {
  common_place("choice", place, weights.place());
  const double greatest = check_weights(weights, count);
  if (size == 0) {
    return allocate_array<index_t>("choice", Dim<1>(0), place);
  }
  // The weights are scaled to large numbers whose sum is below 2^62. Their whole parts then have
  // exact running totals, so every place agrees, and a weight of 0 is never chosen.
  const auto scale = static_cast<double>(index_t{1} << (62 - std::bit_width(to_size(count))));
  const auto scaled = weights / greatest * scale;
  if (replace) {
    const auto totals = ndfuse::cumulative_sum(ndfuse::cast<index_t>(scaled));
    const auto total = static_cast<double>(totals.slice(-1).item());
    const math::Uniform<double> below_total{0, total, std::nextafter(total, 0.0)};
    const auto draws = draw_array(call, "choice", below_total, DDim(size), place);
    return ndfuse::searchsorted(totals, ndfuse::cast<index_t>(draws), {.right = true});
  }
  // Efraimidis and Spirakis's method: the largest weights over exponential numbers.
  const auto keys = draw_array(call, "choice", math::Exponential<double>{}, DDim(count), place);
  keys.assign(scaled / keys);
  const auto best = leading_elements<TopkPlan>("choice", keys, 0, true, size);
  if (best.values.slice(-1).item() == 0) {
    fail<ValueError>("choice: p has fewer than ", size, " weights above 0");
  }
  return best.positions;
}

// The option `p`: an array, a formula, a range or braces. Its constructors name the function that
// uses weights, so only a file that gives some compiles that.
template <class P>
class Weights {
 public:
  Weights() = default;

  template <Expression X>
  Weights(const X& array)
      : values_{shared_or_converted<double>(array), {}}, sample_(sample_by<X>) {}

  template <class Range>
    requires(!Expression<Range>) && requires(const Range& range) { RealOption(*std::begin(range)); }
  Weights(const Range& list) : values_{{}, to_vector(list), true}, sample_(sample_by<Range>) {}

  template <class Delay = void>
  Weights(std::initializer_list<RealOption> list)
      : values_{{}, to_vector(list), true}, sample_(sample_by<Delay>) {}

  [[nodiscard]] bool given() const { return sample_ != nullptr; }

  [[nodiscard]] IndexVector<P> sample(const RandomCall& call, index_t count, index_t size,
                                      bool replace, const P& place) const {
    return sample_(call, values_.on(place), count, size, replace, place);
  }

 private:
  using Sample = IndexVector<P> (*)(const RandomCall&, const ConstArray<double, P>&, index_t,
                                    index_t, bool, const P&);

  template <class>
  static constexpr Sample sample_by = weighted_indices<P>;

  template <class Range>
  static ConstArray<double, Cpu> to_vector(const Range& list) {
    return listed_vector<double>("choice", list, [](RealOption weight) { return weight.value; });
  }

  ArrayOrList<double, P> values_;
  Sample sample_ = nullptr;
};

template <class D, class Options, class P>
NDArray<index_t, D, P> chosen_indices(const RandomCall& call, index_t count, const D& shape,
                                      const Options& options, const P& place) {
  check_shape("choice", shape);
  const index_t size = product(shape);
  if (count < (options.replace ? smaller<index_t>(size, 1) : size)) {
    fail<ValueError>("choice: cannot choose ", size, " of ", count,
                     options.replace ? "" : " without replacement");
  }
  IndexVector<P> indices;
  if (options.p.given()) {
    indices = options.p.sample(call, count, size, options.replace, place);
  } else if (options.replace) {
    indices = draw_indices(call, count, size, false, place);
  } else {
    indices = distinct_indices(call, count, size, place);
  }
  return Access::view_at(indices, 0, shape, contiguous_strides(shape));
}

template <class T, class P>
NDArray<T, DDim, P> gathered_in_random_order(const RandomCall& call, const ConstArray<T, P>& x,
                                             int axis) {
  const auto order = distinct_indices(call, x.shape(axis), x.shape(axis), x.place());
  return ndfuse::eval(ndfuse::take(x, order, axis));
}

template <class T, class D, class P>
void shuffle_axis(const RandomCall& call, const NDArray<T, D, P>& x, Extent named_axis) {
  const int axis = checked_axis("shuffle", named_axis, x.rank());
  if constexpr (std::same_as<P, Cpu> && (D::static_rank == 1 || D::static_rank == dynamic_rank)) {
    if (x.rank() == 1) {
      const auto targets = draw_indices(call, x.size(), x.size(), true, x.place());
      write_array("shuffle", x, [&](const Region& /*numbers*/) {
        swap_with_targets(x.data(), x.strides()[0], targets.data(), x.size());
      });
      return;
    }
  }
  if constexpr (!std::same_as<P, Cpu> || D::static_rank != 1) {
    assign_to("shuffle", x, gathered_in_random_order<T, P>(call, x, axis));
  }
}

template <class T, class P>
NDArray<T, DDim, P> shuffled_copy(const RandomCall& call, const ConstArray<T, P>& x,
                                  Extent named_axis) {
  const int axis = checked_axis("permutation", named_axis, x.rank());
  if constexpr (std::same_as<P, Cpu>) {
    if (x.rank() == 1) {
      const NDArray<T, Dim<1>, P> copy = x.clone();
      shuffle_axis(call, copy, 0);
      return copy;
    }
  }
  return gathered_in_random_order(call, x, axis);
}

}  // namespace NDFUSE_BUILD
}  // namespace detail

inline namespace NDFUSE_BUILD {

template <class P = Cpu>
struct ChoiceOptions {
  detail::NamedFieldsOnly guard = {};
  bool replace = true;        ///< Whether a position can be chosen more than once.
  detail::Weights<P> p = {};  ///< A weight for each position. They need not sum to 1.
  detail::Extent axis = 0;
};

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
