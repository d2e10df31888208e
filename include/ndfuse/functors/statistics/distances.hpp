// The distances between each point of one set and each point of another, for cdist.
//
// The second set is packed in panels, each of which holds one coordinate of `width` points side by
// side. A SIMD batch, or a warp, then measures one point against a whole panel:
//
//   points   x0 y0 z0  x1 y1 z1  x2 y2 z2     panels of 2   x0 x1 y0 y1 z0 z1  x2 x2 y2 y2 z2 z2
//
// Every metric is computed from the differences of coordinates. The quicker |a|^2 - 2 a.b + |b|^2
// would lose all the digits of a distance between close points.
#pragma once

#include <cstdint>

#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/functors/reducers/lp_norm.hpp>

namespace ndfuse {

/// The metrics of `cdist`, under SciPy's names.
enum class Metric : std::uint8_t {
  euclidean,
  sqeuclidean,
  cityblock,
  chebyshev,
  minkowski,
  cosine,
  correlation,
  hamming
};

namespace detail::inline NDFUSE_BUILD::math {

// A row for a reducer (see reducers.hpp), whose elements are element(0) to element(count - 1).
template <class Elements>
struct GeneratedRow {
  using Stat = typename Elements::Value;

  Elements element;
  index_t count;

  [[nodiscard]] NDFUSE_FN index_t size() const { return count; }
  [[nodiscard]] NDFUSE_FN GeneratedRow plain() const { return *this; }

  template <class Mask>
  NDFUSE_FN static bool any(const Mask& condition) {
    using math::any;
    return any(condition);
  }

  // Four running values hide the latency of a step. They join the total after each block, which
  // limits the growth of rounding errors.
  template <int N, class Combine, class T, class Step>
  [[nodiscard]] NDFUSE_FN Values<Stat, 1> fold(Combine combine, T identity, Step step,
                                               Stat given) const {
    static_assert(N == 1);
    constexpr index_t block = 256;
    const Values<Stat, 1> start{Stat(identity)};
    Values<Stat, 1> total = start;
    index_t next = 0;
    while (count - next >= 4) {
      Values<Stat, 1> parts[4] = {start, start, start, start};
      for (const index_t stop = smaller(next + block, count); stop - next >= 4; next += 4) {
        NDFUSE_UNROLL
        for (int part = 0; part < 4; ++part) {
          step(parts[part], element(next + part), given);
        }
      }
      total[0] = combine(
          total[0], combine(combine(parts[0][0], parts[1][0]), combine(parts[2][0], parts[3][0])));
    }
    for (; next < count; ++next) {
      step(total, element(next), given);
    }
    return total;
  }
};

// Two points, of which the second may be a batch of points. row(op) is the row of op(a, b) over
// their coordinates, and others(index) gives one coordinate of the second.
template <class T, class Others>
struct PointPair {
  const T* own;
  Others others;
  index_t size;

  template <class Op>
  struct Combined {
    using Value = typename Others::Value;

    Op op;
    const T* own;
    Others others;

    NDFUSE_FN Value operator()(index_t index) const { return op(Value(own[index]), others(index)); }
  };

  template <class Op>
  [[nodiscard]] NDFUSE_FN GeneratedRow<Combined<Op>> row(Op op) const {
    return {{op, own, others}, size};
  }
};

template <class T>
struct PointInPanel {
  using Value = T;

  const T* first;
  index_t width;

  NDFUSE_FN T operator()(index_t index) const { return first[index * width]; }
};

// The metrics that compare directions. Their points are scaled to length 1 first, and the distance
// 1 - a.b is then |a - b|^2 / 2.
NDFUSE_FN constexpr bool compares_directions(Metric metric) {
  return metric == Metric::cosine || metric == Metric::correlation;
}

// Centres and scales the coordinates of one point, as a metric needs. It is an op of a pair that
// has this point twice.
template <class T>
struct Standardization {
  T first = 0;
  T mean = 0;
  Values<T, 2> factors{1, 1};

  template <class Pair>
  NDFUSE_FN static Standardization of(const Pair& twice, Metric metric) {
    Standardization found;
    if (metric == Metric::correlation) {
      // Measured from its first coordinate, a constant point has deviations of exactly 0.
      found.first = twice.own[0];
      const T sum = fold_with(twice.row(found), Add<T>{}, T{0}, Itself{}, T{0});
      found.mean = sum / static_cast<T>(twice.size);
    }
    if (compares_directions(metric)) {
      const Normalize<T> reducer{{2, 0}};
      found.factors = reducer.finish(reducer.accumulate(twice.row(found)), twice.size);
    }
    return found;
  }

  template <class V>
  NDFUSE_FN V operator()(V x, V /*again*/) const {
    return ScaleTwice{}((x - V(first)) - V(mean), V(factors[0]), V(factors[1]));
  }
};

// Each item writes one standardized point into its panel. The last panel of each set is filled up
// with its last point.
template <class T>
struct PackPoints {
  const T* points;
  T* panels;
  index_t count;  // Of the points in one set.
  index_t size;   // Of a point.
  index_t width;
  Metric metric;

  NDFUSE_FN void operator()(index_t item) const {
    const index_t padded = round_up(count, width);
    const T* const from =
        points + (item / padded * count + smaller(item % padded, count - 1)) * size;
    T* const to = panels + item / width * width * size + item % width;
    const auto standardize =
        Standardization<T>::of(PointPair<T, PointInPanel<T>>{from, {from, 1}, size}, metric);
    for (index_t index = 0; index < size; ++index) {
      to[index * width] = standardize(from[index], from[index]);
    }
  }
};

// The distances within each of a stack of pairs of sets. As an item of a device's for_each, it
// computes one of them.
template <class T>
struct Distances {
  const T* points;
  index_t point_count;
  const T* panels;
  index_t other_count;  // Of the points in the panels.
  index_t width;
  index_t size;  // Of a point.
  T* results;
  index_t point_stride;  // In the results, as is the next.
  index_t other_stride;
  Metric metric;
  T p;  // For euclidean, cityblock and minkowski.

  NDFUSE_FN void operator()(index_t item) const {
    const index_t other = item % other_count;
    const index_t own = item / other_count % point_count;
    const index_t set = item / other_count / point_count;
    const PointInPanel<T> others{panel(set, other / width) + other % width, width};
    *result(set, own, other) =
        measure<T>(PointPair<T, PointInPanel<T>>{point(set, own), others, size});
  }

  [[nodiscard]] NDFUSE_FN const T* point(index_t set, index_t number) const {
    return points + (set * point_count + number) * size;
  }

  [[nodiscard]] NDFUSE_FN const T* panel(index_t set, index_t number) const {
    return panels + (set * round_up(other_count, width) + number * width) * size;
  }

  [[nodiscard]] NDFUSE_FN T* result(index_t set, index_t own, index_t other) const {
    return results + set * point_count * other_count + own * point_stride + other * other_stride;
  }

  template <class V, class Pair>
  [[nodiscard]] NDFUSE_FN V measure(const Pair& pair) const {
    const auto gaps = pair.row(Subtract<T>{});
    const V zero(T{0});
    if (metric == Metric::hamming) {
      const V unequal =
          fold_with(pair.row(Indicator<T, NotEqual>{}), Add<T>{}, T{0}, Itself{}, zero);
      return unequal / V(static_cast<T>(size));
    }
    if (metric == Metric::chebyshev) {
      return fold_with(gaps, Maximum<T>{}, T{0}, [](auto gap, auto) { return abs(gap); }, zero);
    }
    if (metric == Metric::sqeuclidean || compares_directions(metric)) {
      const auto add_square = [](auto& sum, auto gap, auto) { sum[0] = fma(gap, gap, sum[0]); };
      const V squares = gaps.template fold<1>(Add<T>{}, T{0}, add_square, zero)[0];
      return metric == Metric::sqeuclidean ? squares : Minimum<T>{}(squares * V(T{0.5}), V(T{2}));
    }
    const Norm<T> norm{p, 0};
    return norm.finish(norm.accumulate(gaps), size)[0];
  }
};

}  // namespace detail::inline NDFUSE_BUILD::math
}  // namespace ndfuse
