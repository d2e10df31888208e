// The other products of linear algebra: vecdot, outer and tensordot.
#pragma once

#include <utility>

#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/elementwise/complex.hpp>
#include <ndfuse/ops/linalg/matmul.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>

namespace ndfuse {

struct VecdotOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default -1.
};

namespace detail::inline NDFUSE_BUILD {

// The sums of products along one axis, as a formula of their own type.
template <class A, class B>
auto sum_of_products(A&& a, B&& b, index_t axis) {
  return ndfuse::cast<product_t<A, B>>(ndfuse::sum(
      apply_op<math::Multiply>("vecdot", std::forward<A>(a), std::forward<B>(b)), axis));
}

// An operand of tensordot: the axes that are summed, in order, and those that are left.
struct Contraction {
  DDim summed;
  DDim kept;
  DDim summed_shape;
  DDim kept_shape;

  NDFUSE_COMPACT Contraction(const DDim& shape, const DDim& axes) {
    const AxisSet listed = listed_axes("tensordot", axes, shape.rank());
    for (const index_t axis : axes) {
      summed.push_back(axis);
      summed_shape.push_back(shape.at(axis));
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (!has_axis_from_end(listed, shape.rank() - 1 - axis)) {
        kept.push_back(axis);
        kept_shape.push_back(shape[axis]);
      }
    }
  }
};

inline DDim joined_dims(const DDim& first, const DDim& second) {
  checked_rank("tensordot", first.rank() + second.rank());
  DDim joined = first;
  for (const index_t value : second) {
    joined.push_back(value);
  }
  return joined;
}

template <class HostBlas, class A, class B>
auto contract(const A& a, const B& b, const DDim& a_axes, const DDim& b_axes) {
  const Contraction left(a.shape(), a_axes);
  const Contraction right(b.shape(), b_axes);
  if (left.summed_shape != right.summed_shape) {
    fail<ShapeError>("tensordot: axes ", a_axes, " of shape ", a.shape(), " do not match axes ",
                     b_axes, " of shape ", b.shape());
  }
  auto result =
      allocate_array<product_t<A, B>>("tensordot", joined_dims(left.kept_shape, right.kept_shape),
                                      common_place("tensordot", a.place(), b.place()));
  const index_t rows = product(left.kept_shape);
  const index_t columns = product(right.kept_shape);
  const index_t depth = product(left.summed_shape);
  write_product<HostBlas>(evaluate_for_reading(a)
                              .permute(joined_dims(left.kept, left.summed))
                              .reshape(DDim(rows, depth)),
                          evaluate_for_reading(b)
                              .permute(joined_dims(right.summed, right.kept))
                              .reshape(DDim(depth, columns)),
                          result.reshape(DDim(rows, columns)));
  return result;
}

// The shape type of a tensordot over `Count` pairs of axes.
template <class A, class B, int Count>
using contracted_dim_t =
    dim_t<A::static_rank == dynamic_rank || B::static_rank == dynamic_rank || Count == dynamic_rank
              ? dynamic_rank
              : larger(A::static_rank + B::static_rank - 2 * Count, 0)>;

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `sum(conj(a) * b, axis)` in the operands' promoted type, and as lazy. The other axes broadcast.
/// The axis counts from the end, or from the start of operands of one rank.
template <detail::OfNumbers A, detail::OfNumbers B>
[[nodiscard]] auto vecdot(A&& a, B&& b, const VecdotOptions& options = {}) {
  const index_t axis = options.axis.value_or(-1);
  const int a_axis = detail::checked_axis("vecdot", axis, a.rank());
  const int b_axis = detail::checked_axis("vecdot", axis, b.rank());
  if (axis >= 0 && a.rank() != b.rank()) {
    detail::fail<IndexError>("vecdot: axis ", axis, " is ambiguous for shapes ", a.shape(), " and ",
                             b.shape(), "; count it from the end");
  }
  if (a.shape(a_axis) != b.shape(b_axis)) {
    detail::fail<ShapeError>("vecdot: shapes ", a.shape(), " and ", b.shape(),
                             " differ along axis ", axis);
  }
  if constexpr (detail::ComplexNumber<detail::value_of<A>>) {
    return detail::sum_of_products(ndfuse::conj(std::forward<A>(a)), std::forward<B>(b), axis);
  } else {
    return detail::sum_of_products(std::forward<A>(a), std::forward<B>(b), axis);
  }
}

template <detail::OfNumbers A, detail::OfNumbers B, detail::Integer Axis>
[[nodiscard]] auto vecdot(A&& a, B&& b, Axis axis) {
  return ndfuse::vecdot(std::forward<A>(a), std::forward<B>(b), {.axis = axis});
}

template <detail::OfNumbers A, detail::OfNumbers B>
auto dot(const A& /*a*/, const B& /*b*/) {
  static_assert(detail::always_false<A>,
                "ndfuse: nd::dot is for Vec elements; for arrays of numbers, use nd::matmul or "
                "nd::vecdot");
}

/// The lazy matrix of each element of `a` times each of `b`, both taken in row-major order.
/// An operand that `ravel` cannot view, such as an expression, is copied at once.
template <detail::OfNumbers A, detail::OfNumbers B>
[[nodiscard]] auto outer(const A& a, const B& b) {
  detail::check_shape("outer", Dim<2>(a.size(), b.size()));
  return ndfuse::ravel(a).unsqueeze(1) * ndfuse::ravel(b);
}

/// Sums products over axis `a_axes[i]` of `a` and `b_axes[i]` of `b`, for every i. The result has
/// the other axes of `a`, and then those of `b`. It runs at once, as one `matmul`.
template <detail::OfNumbers A, detail::OfNumbers B, detail::ShapeLike AxesOfA = Dim<0>,
          detail::ShapeLike AxesOfB = Dim<0>, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto tensordot(const A& a, const B& b, const AxesOfA& a_axes, const AxesOfB& b_axes) {
  using Shape = detail::contracted_dim_t<A, B, decltype(detail::to_shape(a_axes))::static_rank>;
  return detail::array_for<A, detail::product_t<A, B>, Shape>(
      detail::contract<HostBlas>(a, b, detail::to_shape(a_axes), detail::to_shape(b_axes)));
}

template <detail::OfNumbers A, detail::OfNumbers B, std::size_t N,
          class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto tensordot(const A& a, const B& b, const detail::Extent (&a_axes)[N],
                             const detail::Extent (&b_axes)[N]) {
  return ndfuse::tensordot(a, b, detail::to_dim(a_axes), detail::to_dim(b_axes));
}

/// Over the last `count` axes of `a` and the first of `b`.
template <detail::OfNumbers A, detail::OfNumbers B, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto tensordot(const A& a, const B& b, detail::Extent count = 2) {
  if (count.value < 0 || count.value > detail::smaller(a.rank(), b.rank())) {
    detail::fail<IndexError>("tensordot: cannot sum over ", count.value, " axes of shapes ",
                             a.shape(), " and ", b.shape());
  }
  DDim a_axes;
  DDim b_axes;
  for (index_t axis = 0; axis < count.value; ++axis) {
    a_axes.push_back(a.rank() - count.value + axis);
    b_axes.push_back(axis);
  }
  return detail::contract<HostBlas>(a, b, a_axes, b_axes);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
