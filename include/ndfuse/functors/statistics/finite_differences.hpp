// The weights of finite differences and of trapezoids, from the coordinates of the samples.
#pragma once

#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The distance between two integer coordinates. They are not rounded first, so timestamps in
// nanoseconds keep their steps.
template <class T>
struct IntegerStep {
  using Output = T;

  template <class Coordinate>
  NDFUSE_FN T operator()(Coordinate later, Coordinate earlier) const {
    return static_cast<T>(true_difference(later, earlier));
  }
};

// The parabola through three samples has, at each of them, a slope of the form
//
//   (f1 - f0) * weights[0] + (f2 - f1) * weights[1]
//
// This gives the weights at sample 0, 1 or 2, for the steps `before` and `after` sample 1.
NDFUSE_FN inline Values<double, 2> parabola_weights(double before, double after, int sample) {
  const double span = before + after;
  const double first = select(sample == 1, after, sample == 0 ? span + before : -after);
  const double second = select(sample == 1, before, sample == 0 ? -before : span + after);
  return {first / span / before, second / span / after};
}

// Each item computes the weights at one coordinate. At an end of the first order, both differences
// are the one difference there, and each has half the weight.
template <class T, class Coordinate>
struct GradientWeights {
  const Coordinate* coordinates;
  index_t count;
  bool second_order_ends;
  T* weights;  // All the first weights, and then all the second.

  NDFUSE_FN void operator()(index_t item) const {
    Values<double, 2> pair;
    if (!second_order_ends && (item == 0 || item == count - 1)) {
      const double weight = 0.5 / step_before(item == 0 ? 1 : item);
      pair = {weight, weight};
    } else {
      const index_t middle = smaller(larger(item, index_t{1}), count - 2);
      pair = parabola_weights(step_before(middle), step_before(middle + 1),
                              static_cast<int>(item - middle) + 1);
    }
    weights[item] = static_cast<T>(pair[0]);
    weights[count + item] = static_cast<T>(pair[1]);
  }

 private:
  [[nodiscard]] NDFUSE_FN double step_before(index_t index) const {
    return true_difference(load_lane(coordinates + index), load_lane(coordinates + index - 1));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
