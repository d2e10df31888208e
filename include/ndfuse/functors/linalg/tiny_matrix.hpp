// A tiny matrix whose elements are numbers, or SIMD batches with one matrix in each lane.
//
// The algorithms of this folder never index by a value. They choose between values with `select`,
// so that all the lanes take the same steps, and no lane's result depends on another's. Their
// element type E is such a number or batch V, or a Complex<V>.
#pragma once

#include <bit>
#include <limits>

#include <ndfuse/functors/complex.hpp>
#include <ndfuse/functors/contraction.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny {

inline constexpr int most_extent = 8;

// `Real` is the type of an element's parts, and `Lane` that of one lane of those.
template <class E>
struct PartsOf {
  using Real = E;
  using Lane = typename E::value_type;
};

template <Number E>
struct PartsOf<E> {
  using Real = E;
  using Lane = E;
};

template <class V>
struct PartsOf<Complex<V>> : PartsOf<V> {};

template <class E>
using real_of = typename PartsOf<E>::Real;

template <class E>
inline constexpr auto epsilon = std::numeric_limits<typename PartsOf<E>::Lane>::epsilon();

template <class E>
inline constexpr auto least_normal = (std::numeric_limits<typename PartsOf<E>::Lane>::min)();

// The same real number in every lane.
template <class E, Number S>
NDFUSE_FN real_of<E> splat(S value) {
  return real_of<E>(static_cast<typename PartsOf<E>::Lane>(value));
}

template <class E>
NDFUSE_FN E from_real(real_of<E> x) {
  if constexpr (std::same_as<E, real_of<E>>) {
    return x;
  } else {
    return {x, splat<E>(0)};
  }
}

// Each of the next functions has a form for real elements and one for complex ones.

template <class V>
NDFUSE_FN V real_part(V x) {
  return x;
}

template <class V>
NDFUSE_FN V real_part(Complex<V> z) {
  return z.re;
}

template <class V>
NDFUSE_FN V conjugate(V x) {
  return x;
}

template <class V>
NDFUSE_FN Complex<V> conjugate(Complex<V> z) {
  return {z.re, -z.im};
}

template <class V>
NDFUSE_FN V squared_size(V x) {
  return x * x;
}

template <class V>
NDFUSE_FN V squared_size(Complex<V> z) {
  return z.re * z.re + z.im * z.im;
}

// A measure of size that needs no square root: the larger of |re| and |im|.
template <class V>
NDFUSE_FN V rough_size(V x) {
  return abs(x);
}

template <class V>
NDFUSE_FN V rough_size(Complex<V> z) {
  return select(abs(z.re) < abs(z.im), abs(z.im), abs(z.re));
}

template <class Mask, class V>
NDFUSE_FN V choose(Mask mask, V a, V b) {
  return select(mask, a, b);
}

template <class Mask, class V>
NDFUSE_FN Complex<V> choose(Mask mask, Complex<V> a, Complex<V> b) {
  return {select(mask, a.re, b.re), select(mask, a.im, b.im)};
}

template <class V>
NDFUSE_FN V times(V x, V factor) {
  return x * factor;
}

template <class V>
NDFUSE_FN Complex<V> times(Complex<V> z, V factor) {
  return scaled(z, factor);
}

template <class V>
NDFUSE_FN V divided(V x, V divisor) {
  return x / divisor;
}

template <class V>
NDFUSE_FN Complex<V> divided(Complex<V> z, V divisor) {
  return {z.re / divisor, z.im / divisor};
}

// By Smith's method, which does not square the divisor.
template <class V>
NDFUSE_FN Complex<V> divided(Complex<V> a, Complex<V> b) {
  const auto is_steep = abs(b.re) < abs(b.im);
  a = choose(is_steep, Complex<V>(a.im, -a.re), a);
  b = choose(is_steep, Complex<V>(b.im, -b.re), b);
  const V ratio = b.im / b.re;
  return divided(Complex<V>(a.re + a.im * ratio, a.im - a.re * ratio), b.re + b.im * ratio);
}

// A product that is rounded before anything is added to it, on every place.
template <class V>
NDFUSE_FN V rounded_product(V a, V b) {
  if constexpr (Number<V>) {
    return rounded(uncontracted_product(a, b));
  } else {
    return rounded(a * b);
  }
}

template <class V>
NDFUSE_FN Complex<V> rounded_product(Complex<V> a, Complex<V> b) {
  return {rounded_product(a.re, b.re) - rounded_product(a.im, b.im),
          rounded_product(a.re, b.im) + rounded_product(a.im, b.re)};
}

template <class V>
NDFUSE_FN V larger_lanes(V a, V b) {
  return select(a < b, b, a);
}

template <class Mask, class E>
NDFUSE_FN void swap_where(Mask mask, E& a, E& b) {
  const E first = a;
  a = choose(mask, b, first);
  b = choose(mask, first, b);
}

// A power of two near `size`, whose reciprocal is a normal number too. Dividing by it rounds
// nothing, and brings numbers of that size to where their squares are in range.
template <class V>
NDFUSE_FN V power_of_two_near(V size) {
  using T = typename PartsOf<V>::Lane;
  using Bits = unsigned_t<sizeof(T)>;
  const auto without_fraction = [](T x) {
    constexpr Bits least = std::bit_cast<Bits>(least_normal<T>);
    constexpr Bits all = std::bit_cast<Bits>(infinity<T>);
    return std::bit_cast<T>(smaller(larger(std::bit_cast<Bits>(x) & all, least), all - 2 * least));
  };
  return each_lane(without_fraction, size);
}

template <class E>
class Matrix {
 public:
  // The elements are not initialised.
  NDFUSE_FN Matrix(index_t row_count, index_t column_count)
      : rows(static_cast<int>(row_count)), columns(static_cast<int>(column_count)) {}

  NDFUSE_FN E& operator()(int row, int column) { return elements_[row][column]; }
  NDFUSE_FN const E& operator()(int row, int column) const { return elements_[row][column]; }

  // Sets each element to value(row, column).
  template <class Value>
  NDFUSE_FN void fill(Value value) {
    for (int row = 0; row < rows; ++row) {
      NDFUSE_ROLLED
      for (int column = 0; column < columns; ++column) {
        elements_[row][column] = value(row, column);
      }
    }
  }

  NDFUSE_FN void set_identity() {
    fill([](int row, int column) { return from_real<E>(splat<E>(row == column ? 1 : 0)); });
  }

  // Divides the elements by a power of two near the largest of them, and returns that power.
  NDFUSE_FN real_of<E> scale_to_one() {
    auto size = splat<E>(0);
    for (int row = 0; row < rows; ++row) {
      NDFUSE_ROLLED
      for (int column = 0; column < columns; ++column) {
        size = larger_lanes(size, rough_size(elements_[row][column]));
      }
    }
    const auto scale = power_of_two_near(size);
    const auto factor = splat<E>(1) / scale;
    fill([&](int row, int column) { return times(elements_[row][column], factor); });
    return scale;
  }

  template <class Mask>
  NDFUSE_FN void swap_rows_where(Mask mask, int first, int second, int from_column) {
    NDFUSE_ROLLED
    for (int column = from_column; column < columns; ++column) {
      swap_where(mask, elements_[first][column], elements_[second][column]);
    }
  }

  template <class Mask>
  NDFUSE_FN void swap_columns_where(Mask mask, int first, int second) {
    NDFUSE_ROLLED
    for (int row = 0; row < rows; ++row) {
      swap_where(mask, elements_[row][first], elements_[row][second]);
    }
  }

  const int rows;
  const int columns;

 private:
  E elements_[most_extent][most_extent];
};

// A real number for each column of a matrix.
template <class E>
using Diagonal = Values<real_of<E>, most_extent>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny
