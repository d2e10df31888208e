// Derivatives and integrals of samples: gradient and trapezoid.
#pragma once

#include <ndfuse/functors/statistics/finite_differences.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {

struct GradientOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};   ///< By default every axis, with the results stacked.
  detail::Extent edge_order = 1;  ///< The order of the differences at the two ends: 1 or 2.
};

struct TrapezoidOptions {
  detail::NamedFieldsOnly guard = {};
  detail::RealOption dx = 1;     ///< The spacing of samples that have no coordinates.
  detail::AxisOption axis = {};  ///< By default -1.
};

namespace detail::inline NDFUSE_BUILD {

// The derivative of `samples` along one axis, which goes into `slopes`.
template <class T, class P>
struct Derivative {
  using Real = compute_t<part_t<T>>;

  ConstArray<T, P> samples;
  NDArray<T, DDim, P> slopes;
  int axis;
  bool second_order_ends;

  void write(double spacing) const {
    const index_t last = samples.shape(axis) - 1;
    const auto write_quotients = [&](index_t at, index_t count, index_t from, index_t steps) {
      narrow_view(slopes, axis, at, count)
          .assign((part(from + steps, count) - part(from, count)) /
                  static_cast<Real>(spacing * static_cast<double>(steps)));
    };
    write_quotients(1, last - 1, 0, 2);
    for (const bool is_first : {true, false}) {
      const index_t at = is_first ? 0 : last;
      if (second_order_ends) {
        const auto weights = math::parabola_weights(spacing, spacing, is_first ? 0 : 2);
        write_weighted(at, 1, is_first ? 0 : last - 2, 1, static_cast<Real>(weights[0]),
                       static_cast<Real>(weights[1]));
      } else {
        write_quotients(at, 1, is_first ? 0 : last - 1, 1);
      }
    }
  }

  template <class Coordinate>
  void write(const ConstArray<Coordinate, P>& coordinates) const {
    const index_t length = samples.shape(axis);
    if (coordinates.shape() != DDim(length)) {
      fail<ShapeError>("gradient: coordinates of shape ", coordinates.shape(),
                       " do not match axis ", axis, " of shape ", samples.shape());
    }
    const auto weights = allocate_array<Real>("gradient", DDim(2 * length), samples.place());
    Backend<P>::for_each(length, 16,
                         math::GradientWeights<Real, lane_t<Coordinate>>{
                             lanes_in(coordinates), length, second_order_ends, weights.data()},
                         samples.place());
    const auto write_part = [&](index_t at, index_t count, index_t from, index_t shift) {
      const auto along_axis = [&](index_t start) {
        return laid_along(narrow_view(weights, 0, start, count), axis, samples.rank());
      };
      write_weighted(at, count, from, shift, along_axis(at), along_axis(length + at));
    };
    const index_t shift = second_order_ends ? 1 : 0;
    write_part(1, length - 2, 0, 1);
    write_part(0, 1, 0, shift);
    write_part(length - 1, 1, length - 2 - shift, shift);
  }

 private:
  [[nodiscard]] ConstArray<T, P> part(index_t start, index_t count) const {
    return narrow_view(samples, axis, start, count);
  }

  // Writes `count` slopes from `at` on. Each is a weighted sum of two differences between
  // neighbours, of which the first starts at `from`, and the second `shift` further on.
  template <class Weights>
  void write_weighted(index_t at, index_t count, index_t from, index_t shift, const Weights& first,
                      const Weights& second) const {
    const auto difference = [&](index_t start) {
      return part(start + 1, count) - part(start, count);
    };
    narrow_view(slopes, axis, at, count)
        .assign(difference(from) * first + difference(from + shift) * second);
  }
};

template <class X, class Spacing>
auto gradient_of(const X& x, const Spacing& spacing, const GradientOptions& options) {
  require_numbers<value_of<X>>();
  using T = real_t<value_of<X>>;
  const index_t order = options.edge_order.value;
  if (order != 1 && order != 2) {
    fail<ValueError>("gradient: edge_order is ", order, ", and must be 1 or 2");
  }
  const bool stacks = !options.axis.given && x.rank() > 1;
  if (stacks && Expression<Spacing>) {
    fail<ShapeError>("gradient: shape ", x.shape(),
                     " needs .axis, to say where the coordinates lie");
  }
  const int first = checked_axis("gradient", options.axis.value_or(0), x.rank());
  const int count = stacks ? x.rank() : 1;
  const auto samples = shared_or_converted<T>(x);
  DDim shape = stacks ? unsqueezed(layout_of(samples), 0).shape : samples.shape();
  shape[0] *= count;
  const auto slopes = allocate_array<T>("gradient", shape, x.place());
  for (int axis = first; axis < first + count; ++axis) {
    if (x.shape(axis) <= order) {
      fail<ShapeError>("gradient: axis ", axis, " of shape ", x.shape(), " needs ", order + 1,
                       " or more samples");
    }
    Derivative<T, place_of<X>>{samples, stacks ? slopes.slice(axis) : slopes, axis, order == 2}
        .write(spacing);
  }
  return array_for<X, T, std::conditional_t<X::static_rank == 1, Dim<1>, DDim>>(slopes);
}

// The two views of an array whose elements are the ends of its intervals along an axis.
template <Array A>
std::pair<A, A> later_and_earlier(const A& samples, int axis) {
  const index_t intervals = larger<index_t>(samples.shape(axis) - 1, 0);
  return {narrow_view(samples, axis, 1, intervals), narrow_view(samples, axis, 0, intervals)};
}

template <class T, class Y, class Widths>
auto sum_of_trapezoids(const Y& y, Widths&& half_widths, int axis) {
  constexpr const char* name = "trapezoid";
  const auto [later, earlier] = later_and_earlier(ndfuse::eval(y), axis);
  auto areas = apply_op_as<math::Multiply, T>(name, apply_op_as<math::Add, T>(name, later, earlier),
                                              std::forward<Widths>(half_widths));
  return reduce(name, PlainReduction<math::Sum, std::type_identity_t>{},
                with_shape(std::move(areas), later.shape()), axis);
}

// The coordinates with the rank of `shape`, and with its extent along the axis.
template <class T, class P>
ConstArray<T, P> coordinates_over(const ConstArray<T, P>& x, const DDim& shape, int axis) {
  if (x.rank() == 1 && x.size() == shape[axis]) {
    return laid_along(x, axis, shape.rank());
  }
  if (x.rank() != shape.rank() || x.shape(axis) != shape[axis] ||
      !broadcasts_to(x.shape(), shape)) {
    fail<ShapeError>("trapezoid: coordinates of shape ", x.shape(), " do not match axis ", axis,
                     " of shape ", shape);
  }
  return x;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The derivative by central differences, and by one-sided ones at the ends. It runs at once. With
/// several axes and no `axis`, the result has a new first axis, with the derivative along each.
template <Expression X>
[[nodiscard]] auto gradient(const X& x, const GradientOptions& options = {}) {
  return detail::gradient_of(x, 1.0, options);
}

template <Expression X, detail::Scalar Spacing>
[[nodiscard]] auto gradient(const X& x, Spacing spacing, const GradientOptions& options = {}) {
  return detail::gradient_of(x, static_cast<double>(spacing), options);
}

/// The same for samples at these coordinates along one axis.
template <Expression X, Expression Coordinates>
[[nodiscard]] auto gradient(const X& x, const Coordinates& coordinates,
                            const GradientOptions& options = {}) {
  using Coordinate = typename detail::math::OnReals<detail::value_of<Coordinates>>::Input;
  const auto place = detail::place_among("gradient", x, coordinates);
  return detail::gradient_of(x, detail::dense_as<detail::compute_t<Coordinate>>(coordinates, place),
                             options);
}

/// The integral along one axis by the trapezoidal rule, as a formula.
template <Expression Y>
auto trapezoid(const Y& y, const TrapezoidOptions& options = {}) {
  detail::require_numbers<detail::value_of<Y>>();
  const int axis = detail::checked_axis("trapezoid", options.axis.value_or(-1), y.rank());
  return detail::sum_of_trapezoids<detail::real_t<detail::value_of<Y>>>(y, options.dx.value / 2,
                                                                        axis);
}

/// The same for samples at `x`, which is a vector along the axis or has the rank of `y`.
template <Expression Y, Expression X>
auto trapezoid(const Y& y, const X& x, const TrapezoidOptions& options = {}) {
  constexpr const char* name = "trapezoid";
  using Coordinate = detail::value_of<X>;
  using T = detail::promote_t<detail::real_t<detail::value_of<Y>>, detail::real_t<Coordinate>>;
  detail::require_numbers<T>();
  const int axis = detail::checked_axis(name, options.axis.value_or(-1), y.rank());
  const auto ends = detail::later_and_earlier(
      detail::coordinates_over(detail::evaluate_for_reading(x), y.shape(), axis), axis);
  const auto widths = [&] {
    if constexpr (std::integral<Coordinate>) {
      return detail::apply_call<Coordinate>(name, detail::math::IntegerStep<double>{}, ends.first,
                                            ends.second);
    } else {
      return detail::apply_op_as<detail::math::Subtract, T>(name, ends.first, ends.second);
    }
  };
  return detail::sum_of_trapezoids<T>(y, widths() * 0.5, axis);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
