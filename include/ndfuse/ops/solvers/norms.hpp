// The norms of vectors and of matrices, in the terms of the array API standard.
#pragma once

#include <cstdint>
#include <utility>

#include <ndfuse/ops/nn/normalization.hpp>
#include <ndfuse/ops/solvers/decompositions.hpp>

namespace ndfuse {
namespace linalg {

/// The norms of a matrix that have no number: Frobenius's, and the sum of the singular values.
enum class Ord : std::uint8_t { fro, nuc };

}  // namespace linalg

namespace detail {

// An Ord, or a number.
struct MatrixOrder {
  constexpr MatrixOrder(linalg::Ord ord) : name(ord), is_named(true) {}

  template <Scalar S>
  constexpr MatrixOrder(S value) : number(static_cast<double>(value)) {}

  linalg::Ord name = linalg::Ord::fro;
  bool is_named = false;
  double number = 0;
};

}  // namespace detail

namespace linalg {

struct VectorNormOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxesOption axis = none;  ///< One or several. By default all of them.
  detail::RealOption ord = 2;      ///< Any number, or an infinity. 0 counts the nonzero elements.
  bool keepdims = false;
};

struct MatrixNormOptions {
  detail::NamedFieldsOnly guard = {};
  detail::MatrixOrder ord = Ord::fro;  ///< Or 1, 2 or infinity, or the negative of one of those.
  bool keepdims = false;
};

}  // namespace linalg

namespace detail::inline NDFUSE_BUILD {

// The lazy p-norm over some axes. That of no elements is 0, unless p is negative.
template <class X>
auto norm_over(const char* operation, X&& x, AxisSet axes, double p, bool keep = false) {
  const ReductionRequest<DDim> request{operation, axes, keep, reduced_shape(x.shape(), axes, keep)};
  return NormReduction{.p = p, .empty_maximum_is_zero = true}(std::forward<X>(x), request);
}

// Each norm of a matrix is a p-norm of some numbers: its elements, its singular values, or the sums
// of its columns or of its rows. So one compiled reduction serves them all.
template <class T, class P>
NDArray<part_t<T>, DDim, P> norm_of_matrices(const ConstArray<T, P>& a, const MatrixOrder& ord) {
  constexpr const char* name = "matrix_norm";
  using Reals = ConstArray<part_t<T>, P>;
  const auto reduced = [](const Reals& x, AxisSet axes, double p) {
    return ndfuse::eval(norm_over(name, x, axes, p));
  };
  const auto sizes = [&]() -> Reals {
    if constexpr (ComplexNumber<T>) {
      return ndfuse::eval(ndfuse::abs(a));
    } else {
      return a;
    }
  };
  require_matrices(name, a.shape(), MatrixShape::any);
  if (ord.is_named) {
    return ord.name == linalg::Ord::fro ? reduced(sizes(), last_axes(2), 2)
                                        : reduced(singular_values(name, a), last_axes(1), 1);
  }
  const double kind = std::abs(ord.number);
  const double extreme = std::copysign(infinity<double>, ord.number);
  if (kind == 2) {
    return reduced(singular_values(name, a), last_axes(1), extreme);
  }
  if (kind != 1 && !(kind > largest<double>)) {
    fail<ValueError>(name, ": ord is ", ord.number,
                     ", and must be Ord::fro, Ord::nuc, or plus or minus 1, 2 or infinity");
  }
  const AxisSet summed = one_axis(name, kind == 1 ? -2 : -1, a.rank());
  return reduced(reduced(sizes(), summed, 1), last_axes(1), extreme);
}

}  // namespace detail::inline NDFUSE_BUILD

namespace linalg::inline NDFUSE_BUILD {

/// The lazy norm along some axes, or of all the elements: `vector_norm(x, {.axis = -1, .ord = 1})`.
template <detail::OfNumbers X>
[[nodiscard]] auto vector_norm(X&& x, const VectorNormOptions& options) {
  const detail::AxisSet axes = options.axis.to_set("vector_norm", x.rank());
  return detail::norm_over("vector_norm", std::forward<X>(x), axes, options.ord.value,
                           options.keepdims);
}

/// The 2-norm of all the elements. It runs at once and returns a number.
template <detail::OfNumbers X>
[[nodiscard]] auto vector_norm(X&& x) {
  return ndfuse::norm(std::forward<X>(x));
}

/// A norm of each matrix: `matrix_norm(a, {.ord = 2})`. It runs at once.
template <detail::OfNumbers A, class T = detail::solver_t<A>>
[[nodiscard]] detail::array_for<A, detail::part_t<T>, DDim> matrix_norm(
    const A& a, const MatrixNormOptions& options) {
  auto norms = detail::norm_of_matrices<T, detail::place_of<A>>(detail::shared_or_converted<T>(a),
                                                                options.ord);
  return options.keepdims ? norms.unsqueeze(-1).unsqueeze(-1) : norms;
}

/// Frobenius's norm of each matrix.
template <detail::OfNumbers A, class T = detail::solver_t<A>>
[[nodiscard]] detail::solved_t<A, detail::part_t<T>, -2> matrix_norm(const A& a) {
  detail::require_matrices("matrix_norm", a.shape(), detail::MatrixShape::any);
  return detail::norm_over("matrix_norm", ndfuse::cast<T>(a), detail::last_axes(2), 2);
}

}  // namespace linalg::inline NDFUSE_BUILD
}  // namespace ndfuse
