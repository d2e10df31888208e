// Finds the slot of each value in a histogram: 1 + the number of its bin, or 0 if it is in none.
// Each functor is one item of a back end's for_each.
#pragma once

#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// For bins of one width. Each item takes one value.
//
// Arithmetic gives a guess, which rounding can put on the wrong side of an edge. The edges
// themselves then decide, so the counts always agree with them.
template <class T>
struct EqualBins {
  const T* values;
  index_t* slots;
  const T* edges;
  index_t bins;
  T first;
  T last;
  double scale;  // The number of bins in a width of 2. Halved values have no gap that overflows.

  NDFUSE_FN void operator()(index_t item) const { slots[item] = slot_of(values[item]); }

 private:
  [[nodiscard]] NDFUSE_FN index_t slot_of(T x) const {
    if (!(x >= first && x < last)) {
      return x == last ? bins : 0;
    }
    const double guess = (static_cast<double>(x) / 2 - static_cast<double>(first) / 2) * scale;
    index_t bin = guess < static_cast<double>(bins) ? static_cast<index_t>(guess) : bins - 1;
    while (x < edges[bin]) {
      --bin;
    }
    while (x >= edges[bin + 1]) {
      ++bin;
    }
    return bin + 1;
  }
};

// For any edges. An item takes `Together` values. It first compares them all with a few edges that
// are evenly spread, in a loop that vectorises. A binary search then finishes each. Every step of
// one search waits for the step before, so the searches go in lockstep, with no branch.
template <class T, class Edge, int Together>
struct GivenBins {
  const T* values;
  index_t count;
  index_t* slots;
  const Edge* edges;
  index_t bins;

  NDFUSE_FN void operator()(index_t item) const {
    const GivenBins task = *this;  // No store to the slots can change a local copy.
    const index_t first = item * Together;
    if (count - first >= Together) {
      task.find<Together>(first);
    } else {
      for (index_t index = first; index < task.count; ++index) {
        task.find<1>(index);
      }
    }
  }

 private:
  template <int Count>
  NDFUSE_FN void find(index_t first) const {
    // A comparison of an integer with another type is too slow to make many of.
    constexpr bool is_quick = std::integral<T> == std::integral<Edge>;
    const index_t step = Count > 1 && is_quick ? divide_up(bins, 32) : bins;
    const Edge lowest_edge = load_lane(edges);
    const Edge highest_edge = load_lane(edges + bins);
    Values<T, Count> sought;
    Values<int, Count> passed;
    Values<int, Count> is_inside;
    for (int lane = 0; lane < Count; ++lane) {
      const T x = load_lane(values + first + lane);
      sought[lane] = x;
      passed[lane] = 0;
      is_inside[lane] = int{at_most(lowest_edge, x)} & int{at_most(x, highest_edge)};
    }
    for (index_t index = step; index < bins; index += step) {
      const Edge edge = load_lane(edges + index);
      for (int lane = 0; lane < Count; ++lane) {
        passed[lane] += int{at_most(edge, sought[lane])};
      }
    }
    Values<index_t, Count> bin;
    for (int lane = 0; lane < Count; ++lane) {
      bin[lane] = smaller(passed[lane] * step, bins - step);
    }
    for (index_t candidates = step; candidates > 1; candidates -= candidates / 2) {
      const index_t half = candidates / 2;
      for (int lane = 0; lane < Count; ++lane) {
        bin[lane] += half & -index_t{at_most(load_lane(edges + bin[lane] + half), sought[lane])};
      }
    }
    for (int lane = 0; lane < Count; ++lane) {
      slots[first + lane] = (bin[lane] + 1) & -index_t{is_inside[lane]};
    }
  }

  template <class A, class B>
  NDFUSE_FN static bool at_most(A a, B b) {
    if constexpr (std::floating_point<A> && std::floating_point<B>) {
      return static_cast<promote_t<A, B>>(a) <= static_cast<promote_t<A, B>>(b);
    } else {
      return Test<LessEqual>{}(a, b);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
