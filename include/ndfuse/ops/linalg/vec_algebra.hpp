// Products and lengths of Vec and Mat values, for host and device code.
#pragma once

#include <ndfuse/functors/multiply_add.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Numbers of one type with the arithmetic of arrays: integers wrap, and 16-bit floats are widened.
template <class T>
struct Arithmetic {
  using Wide = compute_t<T>;
  using Lane = lane_t<Wide>;

  // With no sum, the product is rounded on its own, so that equal products cancel. A compiler would
  // fuse a bare one with the next addition, in some turns of a loop and not in others.
  template <class A, class B>
  NDFUSE_FN static Lane product(A a, B b, Lane sum = {}) {
    return math::MultiplyAdd<Wide>{}(math::convert<Wide>(a), math::convert<Wide>(b), sum);
  }

  NDFUSE_FN static Lane add(Lane a, Lane b) { return math::Add<Wide>{}(a, b); }
  NDFUSE_FN static Lane subtract(Lane a, Lane b) { return math::Subtract<Wide>{}(a, b); }
  NDFUSE_FN static T result(Lane value) { return static_cast<T>(math::convert<T>(value)); }

  // The sum of term(0) to term(Count - 1).
  template <int Count, class Term>
  NDFUSE_FN static T sum(Term term) {
    Lane total = term(0);
    NDFUSE_UNROLL
    for (int index = 1; index < Count; ++index) {
      total = add(total, term(index));
    }
    return result(total);
  }
};

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

template <class A, class B, int N>
[[nodiscard]] NDFUSE_FN auto dot(const Vec<A, N>& a, const Vec<B, N>& b) {
  using Numbers = detail::Arithmetic<detail::promote_t<A, B>>;
  typename Numbers::Lane total{};
  NDFUSE_UNROLL
  for (int index = 0; index < N; ++index) {
    total = Numbers::product(a[index], b[index], total);
  }
  return Numbers::result(total);
}

/// For two components, the one number that is not zero.
template <class A, class B, int N>
[[nodiscard]] NDFUSE_FN auto cross(const Vec<A, N>& a, const Vec<B, N>& b) {
  static_assert(N == 2 || N == 3, "ndfuse: a cross product takes two or three components");
  using T = detail::promote_t<A, B>;
  using Numbers = detail::Arithmetic<T>;
  const auto area = [&](int i, int j) {
    return Numbers::result(
        Numbers::subtract(Numbers::product(a[i], b[j]), Numbers::product(a[j], b[i])));
  };
  if constexpr (N == 2) {
    return area(0, 1);
  } else {
    return Vec<T, 3>(area(1, 2), area(2, 0), area(0, 1));
  }
}

/// The Euclidean length. It is right even where the squares overflow or underflow.
template <class T, int N>
[[nodiscard]] NDFUSE_FN detail::real_t<T> length(const Vec<T, N>& v) {
  using Wide = detail::compute_t<detail::real_t<T>>;
  constexpr Wide tiny = detail::math::range_step<Wide, -6>;
  constexpr Wide most = detail::largest<Wide>;
  const Vec<Wide, N> wide = v;
  const Wide squares = ndfuse::dot(wide, wide);
  if (squares < tiny || squares > most) [[unlikely]] {
    const Wide scale = squares < tiny ? 1 / tiny : tiny;
    return detail::math::sqrt(ndfuse::dot(wide * scale, wide * scale)) / scale;
  }
  return detail::math::sqrt(squares);
}

/// The Vec of length 1 in the same direction, with the `eps` that `normalize` has on arrays.
template <class T, int N>
[[nodiscard]] NDFUSE_FN Vec<detail::real_t<T>, N> normalize(const Vec<T, N>& v) {
  using Wide = detail::compute_t<detail::real_t<T>>;
  const Vec<Wide, N> wide = v;
  return wide / detail::larger(ndfuse::length(wide), static_cast<Wide>(1e-12));
}

/// The matrix product; `*` multiplies components. A Vec is a column on the right, and a row on the
/// left.
template <class A, class B, int Rows, int Inner, int Columns>
[[nodiscard]] NDFUSE_FN auto matmul(const Mat<A, Rows, Inner>& a, const Mat<B, Inner, Columns>& b) {
  using T = detail::promote_t<A, B>;
  const Mat<B, Columns, Inner> columns = b.transpose();
  Mat<T, Rows, Columns> result;
  NDFUSE_UNROLL
  for (int index = 0; index < Rows * Columns; ++index) {
    detail::component(result, index) = ndfuse::dot(a[index / Columns], columns[index % Columns]);
  }
  return result;
}

template <class A, class B, int Rows, int Inner>
[[nodiscard]] NDFUSE_FN auto matmul(const Mat<A, Rows, Inner>& a, const Vec<B, Inner>& b) {
  Vec<detail::promote_t<A, B>, Rows> result;
  NDFUSE_UNROLL
  for (int row = 0; row < Rows; ++row) {
    result[row] = ndfuse::dot(a[row], b);
  }
  return result;
}

template <class A, class B, int Inner, int Columns>
[[nodiscard]] NDFUSE_FN auto matmul(const Vec<A, Inner>& a, const Mat<B, Inner, Columns>& b) {
  return ndfuse::matmul(b.transpose(), a);
}

template <class A, class B, int Rows, int Columns>
[[nodiscard]] NDFUSE_FN auto outer(const Vec<A, Rows>& a, const Vec<B, Columns>& b) {
  return ndfuse::matmul(Mat<A, 1, Rows>(a).transpose(), Mat<B, 1, Columns>(b));
}

template <class T, int N>
[[nodiscard]] NDFUSE_FN T trace(const Mat<T, N, N>& m) {
  using Numbers = detail::Arithmetic<T>;
  return Numbers::template sum<N>(
      [&](int index) { return detail::math::convert<detail::compute_t<T>>(m(index, index)); });
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
