// Products of floating and complex numbers, free of overflow and underflow on the way.
//
// A part of a product can leave the range of its type where the whole does not. In
// 1000 * 0.001 * 1000 * 0.001 * ..., one SIMD lane gets every 1000 and the next every 0.001, and
// then infinity times 0 is NaN.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The host has its own forms of these three for a batch of complex numbers, which it first moves
// into a register (backend/cpu/simd/complex_batches.hpp).
template <class V>
NDFUSE_FN V in_register(V x) {
  return x;
}

template <class V>
NDFUSE_FN V size_of_parts(V x) {
  return each_lane([](auto z) { return decltype(z)(abs(z.re) + abs(z.im)); }, x);
}

// Scales each part on its own, since a complex multiplication would turn an infinite part into NaN.
template <class V>
NDFUSE_FN V scaled_by_real(V x, V factor) {
  return each_lane([](auto z, auto by) { return scaled(z, by.re); }, x, factor);
}

// Arithmetic on numbers of the form fraction * step^count, held as the pair {fraction, count},
// which in practice cannot overflow or underflow. For float the step is 2^64, and a fraction lies
// from 2^-32 to 2^32 unless it is zero or not finite. So 2^100 is {2^-28, 2}. Scaling by a step is
// exact, so a product that stays in range has the same bits as the plain product.
//
// V is one element of type T, or a batch of them. Where T is complex, a real value such as the
// count is kept in the real part.
template <Inexact T>
struct WideRange {
  using Real = part_t<T>;

  static constexpr Real least_normal = (std::numeric_limits<Real>::min)();

  template <class V>
  NDFUSE_FN static V constant(Real value) {
    return V(static_cast<lane_t<T>>(value));
  }

  // A cheap measure of magnitude, within a factor of 2 of |x|.
  template <class V>
  NDFUSE_FN static V size(V x) {
    if constexpr (ComplexNumber<T>) {
      return size_of_parts(x);
    } else {
      return abs(x);
    }
  }

  // Whether x is neither so small that it may have lost digits, nor infinite, nor NaN.
  template <class V>
  NDFUSE_FN static auto is_normal(V x) {
    const V zero = constant<V>(0);
    const V measure = size(x);
    return select(measure < constant<V>(infinity<Real>), measure, zero) > constant<V>(least_normal);
  }

  // Whether x is no fraction: it needs scaling, or is zero or not finite.
  template <class V>
  NDFUSE_FN static auto is_extreme(V x) {
    const V measure = size(x);
    return !(measure < constant<V>(range_step<Real, 2>)) ||
           measure < constant<V>(range_step<Real, -2>);
  }

  template <class V>
  NDFUSE_FN static Values<V, 2> of(V x) {
    return rescaled(rescaled(Values<V, 2>{x, constant<V>(0)}));
  }

  template <class V>
  NDFUSE_FN static Values<V, 2> product(Values<V, 2> a, Values<V, 2> b) {
    return rescaled(Values<V, 2>{a[0] * b[0], a[1] + b[1]});
  }

  // Converts back to a plain number. Three steps take any fraction out of range, so a larger count
  // makes no difference.
  template <class V>
  NDFUSE_FN static V value(Values<V, 2> x) {
    NDFUSE_UNROLL
    for (int taken = 0; taken < 3; ++taken) {
      const auto limit = static_cast<Real>(taken);
      x[0] = stepped(x[0], x[1] > constant<V>(limit), x[1] < constant<V>(-limit));
    }
    return x[0];
  }

  template <class V>
  NDFUSE_FN static Values<V, 2> rescaled(Values<V, 2> x) {
    const V measure = size(x[0]);
    const auto small = measure < constant<V>(range_step<Real, -2>);
    const auto large = measure > constant<V>(range_step<Real, 2>);
    const V one = constant<V>(1);
    return {stepped(x[0], small, large),
            select(small, x[1] - one, select(large, x[1] + one, x[1]))};
  }

 private:
  template <class V, class Mask>
  NDFUSE_FN static V stepped(V x, Mask up, Mask down) {
    const V factor = select(up, constant<V>(range_step<Real, 4>),
                            select(down, constant<V>(range_step<Real, -4>), constant<V>(1)));
    if constexpr (ComplexNumber<T>) {
      return scaled_by_real(x, factor);
    } else {
      return x * factor;
    }
  }
};

// A product of integers is a plain fold, which wraps around.
template <class T>
struct Product : Fold<T, Multiply<T>, Identity::one> {};

// The state is a WideRange number. An ordinary row takes one plain fold, in which a partial product
// that underflows becomes 0 and stays 0. If the result is then not a normal number, the row is
// computed again with scaling.
template <Inexact T>
struct Product<T> {
  using Input = T;
  static constexpr int states = 2;
  static constexpr int results = 1;
  static constexpr bool rescales_on_overflow = true;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    using Stat = typename Row::Stat;
    const auto step = [](auto& parts, auto x, auto) {
      parts[0] = decltype(x)(extended(in_register(parts[0]), in_register(x)));
    };
    const Stat total = row.template fold<1>(JoinParts{}, Lane(1), step, Stat(Lane(1)))[0];
    if (!row.any(Wide::is_extreme(in_register(total)))) {
      return {total, Stat(Lane(0))};
    }
    Values<Stat, 2> state = Wide::of(total);
    const auto redo = !Wide::is_normal(total);
    if (row.any(redo)) [[unlikely]] {
      const Values<Stat, 2> careful = accumulate_scaled(row.plain());
      state = {select(redo, careful[0], state[0]), select(redo, careful[1], state[1])};
    }
    return state;
  }

  template <class V>
  NDFUSE_FN Values<V, 2> merge(Values<V, 2> a, index_t, Values<V, 2> b, index_t) const {
    const auto left = in_registers(a);
    const auto right = in_registers(b);
    const decltype(left) plain{left[0] * right[0], left[1] + right[1]};
    const auto state = any(Wide::is_extreme(plain[0])) ? Wide::rescaled(plain) : plain;
    return {V(state[0]), V(state[1])};
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 2> state, index_t /*count*/) const {
    const auto wide = in_registers(state);
    const auto zero = in_register(V(Lane(0)));
    return {any(wide[1] < zero || wide[1] > zero) ? V(Wide::value(wide)) : state[0]};
  }

 private:
  using Wide = WideRange<T>;
  using Lane = lane_t<T>;
  using Real = part_t<T>;

  template <class V>
  NDFUSE_FN static auto in_registers(Values<V, 2> state) {
    return Values<decltype(in_register(state[0])), 2>{in_register(state[0]), in_register(state[1])};
  }

  // Multiplies a partial product by x, or gives 0 if it has underflowed. The test does not depend
  // on the multiplication, so the processor can overlap the two.
  template <class V>
  NDFUSE_FN static V extended(V part, V x) {
    return select(Wide::size(part) < V(Lane(Wide::least_normal)), V(Lane(0)), part * x);
  }

  struct JoinParts {
    template <class V>
    NDFUSE_FN V operator()(V a, V b) const {
      const auto later = in_register(b);
      using Register = decltype(in_register(b));
      return V(select(Wide::size(later) < Register(Lane(Wide::least_normal)), Register(Lane(0)),
                      extended(in_register(a), later)));
    }
  };

  struct ProductOfFractions {
    template <class V>
    NDFUSE_FN V operator()(V a, V b) const {
      return Wide::product(Values<V, 2>{a, V(Lane(0))}, Values<V, 2>{b, V(Lane(0))})[0];
    }
  };

  struct FractionOf {
    template <class V>
    NDFUSE_FN V operator()(V x, V /*given*/) const {
      return Wide::of(x)[0];
    }
  };

  // The logarithm of |x| to the base `step`. A zero, an infinity or a NaN decides the product, so
  // the value for those does not matter.
  struct StepsIn {
    template <class V>
    NDFUSE_FN V operator()(V x, V /*given*/) const {
      constexpr auto per_logarithm =
          static_cast<Real>(2 * std::numbers::log2e / std::numeric_limits<Real>::max_exponent);
      const Values<V, 2> wide = Wide::of(x);
      const V fraction = select(Wide::is_normal(wide[0]), wide[0], V(Lane(1)));
      if constexpr (ComplexNumber<T>) {
        const auto steps = [=](Lane z) {
          return Lane(logarithm(z.re * z.re + z.im * z.im) * per_logarithm / 2);
        };
        return wide[1] + each_lane(steps, fraction);
      } else {
        return wide[1] + logarithm(abs(fraction)) * V(per_logarithm);
      }
    }
  };

  // A fold combines each of its running values separately, so the fold that multiplies the
  // fractions cannot also count how often it rescales them. A second fold finds that count as a sum
  // of logarithms, which need only be right to half a step.
  template <class Row>
  NDFUSE_FN NDFUSE_RARE static Values<typename Row::Stat, 2> accumulate_scaled(Row row) {
    using Stat = typename Row::Stat;
    const Stat unused(Lane(0));
    const Stat fraction = fold_with(row, ProductOfFractions{}, Lane(1), FractionOf{}, unused);
    const Stat steps =
        fold_with(row, Add<T>{}, Lane(0), StepsIn{}, unused) - StepsIn{}(fraction, unused);
    return {fraction, each_lane([](Lane x) { return Lane(std::round(convert<Real>(x))); }, steps)};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
