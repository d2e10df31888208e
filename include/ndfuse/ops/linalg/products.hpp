// The other products of linear algebra: vecdot, cross, outer, kron and tensordot.
#pragma once

#include <utility>

#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/elementwise/complex.hpp>
#include <ndfuse/ops/linalg/matmul.hpp>
#include <ndfuse/ops/linalg/vec_algebra.hpp>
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

// Checks that an axis means the same for two operands that broadcast, and returns it as a negative
// number.
template <AnyDim A, AnyDim B>
int shared_axis(const char* operation, const A& a, const B& b, index_t axis) {
  const int a_axis = checked_axis(operation, axis, a.rank());
  checked_axis(operation, axis, b.rank());
  if (axis >= 0 && a.rank() != b.rank()) {
    fail<IndexError>(operation, ": axis ", axis, " is ambiguous for shapes ", a, " and ", b,
                     "; count it from the end");
  }
  return a_axis - a.rank();
}

// The cross product of one pair of vectors. Each is given as its first component and a stride.
template <class T>
struct CrossProduct {
  index_t a_stride;
  index_t b_stride;
  index_t result_stride;

  NDFUSE_FN void operator()(const lane_t<T>& a, const lane_t<T>& b, lane_t<T>& result) const {
    using Numbers = Arithmetic<T>;
    using math::load_lane;
    const lane_t<T> u[] = {load_lane(&a), load_lane(&a + a_stride), load_lane(&a + 2 * a_stride)};
    const lane_t<T> v[] = {load_lane(&b), load_lane(&b + b_stride), load_lane(&b + 2 * b_stride)};
    NDFUSE_UNROLL
    for (int component = 0; component < 3; ++component) {
      const int i = (component + 1) % 3;
      const int j = (component + 2) % 3;
      const auto area =
          Numbers::subtract(Numbers::product(u[i], v[j]), Numbers::product(u[j], v[i]));
      math::store_lane(&result + component * result_stride, math::convert<T>(area));
    }
  }
};

template <class T, class P>
NDArray<T, DDim, P> cross_products(const ConstArray<T, P>& a, const ConstArray<T, P>& b,
                                   index_t named_axis) {
  const int axis = shared_axis("cross", a.shape(), b.shape(), named_axis);
  if (a.shape(axis) != 3 || b.shape(axis) != 3) {
    fail<ShapeError>("cross: shapes ", a.shape(), " and ", b.shape(),
                     " must each have 3 components along axis ", named_axis);
  }
  const DDim shape = broadcast_shapes("cross", a.shape(), b.shape());
  auto result = allocate_array<T>("cross", shape, common_place("cross", a.place(), b.place()));
  if (result.size() == 0) {
    return result;
  }
  // The loop runs over the other axes. It needs at least one.
  const auto other_axes = [&](const DDim& values) {
    return values.rank() == 1 ? DDim(1) : reduced_shape(values, AxisSet{1} << (-1 - axis), false);
  };
  const auto vectors_of = [&](const auto& array) {
    return LoopArray<std::remove_pointer_t<decltype(lanes_in(array))>, P>{
        lanes_in(array), other_axes(broadcasted(layout_of(array), shape).strides), array.place()};
  };
  const CrossProduct<T> kernel{a.strides().at(axis), b.strides().at(axis),
                               result.strides().at(axis)};
  Backend<P>::for_each_element(AnyOrder{}, other_axes(shape), kernel, result.place(), vectors_of(a),
                               vectors_of(b), vectors_of(result));
  return result;
}

// Each axis of the result is split in two, of which `a` runs along the outer and `b` along the
// inner. For vectors of 2 and 3 elements, that is (2, 1) times (1, 3), seen as a vector of 6.
template <class T, class P>
NDArray<T, DDim, P> kronecker_product(const ConstArray<T, P>& a, const ConstArray<T, P>& b) {
  DDim shape;
  Layout outer;
  Layout inner;
  for (int back = larger(a.rank(), b.rank()) - 1; back >= 0; --back) {
    const index_t a_extent = extent_from_end(a.shape(), back);
    const index_t b_extent = extent_from_end(b.shape(), back);
    check_shape("kron", DDim(a_extent, b_extent));
    shape.push_back(a_extent * b_extent);
    checked_rank("kron", outer.shape.rank() + int{a_extent != 1} + int{b_extent != 1});
    if (a_extent != 1) {
      outer.push_back(a_extent, extent_from_end(a.strides(), back));
      inner.push_back(a_extent, 0);
    }
    if (b_extent != 1) {
      outer.push_back(b_extent, 0);
      inner.push_back(b_extent, extent_from_end(b.strides(), back));
    }
  }
  auto result = allocate_array<T>("kron", shape, common_place("kron", a.place(), b.place()));
  result.reshape(outer.shape).assign(view_of<DDim>(a, outer) * view_of<DDim>(b, inner));
  return result;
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

template <class A, class B>
void check_vecdot(const A& a, const B& b, index_t axis) {
  const int from_end = shared_axis("vecdot", a.shape(), b.shape(), axis);
  if (a.shape(from_end) != b.shape(from_end)) {
    fail<ShapeError>("vecdot: shapes ", a.shape(), " and ", b.shape(), " differ along axis ", axis);
  }
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `sum(conj(a) * b, axis)` in the operands' promoted type, and as lazy. The other axes broadcast.
/// The axis counts from the end, or from the start of operands of one rank.
template <detail::OfNumbers A, detail::OfNumbers B>
[[nodiscard]] auto vecdot(A&& a, B&& b, const VecdotOptions& options = {}) {
  const index_t axis = options.axis.value_or(-1);
  detail::check_vecdot(a, b, axis);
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

/// The cross products of the vectors of 3 components along an axis, which is counted as for
/// `vecdot`. The other axes broadcast. It runs at once.
template <detail::OfNumbers A, detail::OfNumbers B, detail::AxisArgument Axis = AxisOptions>
[[nodiscard]] auto cross(const A& a, const B& b, const Axis& axis = {.axis = -1}) {
  using T = detail::product_t<A, B>;
  static_assert(!std::same_as<T, bool>, "ndfuse: bools have no cross product; use nd::cast<T>");
  return detail::array_for<A, T, detail::broadcast_dim_t<A, B>>(
      detail::cross_products(detail::shared_or_converted<T>(a), detail::shared_or_converted<T>(b),
                             detail::given_axis(axis).value));
}

/// The Kronecker product: a block for each element of `a`, which is that element times `b`. It runs
/// at once.
template <detail::OfNumbers A, detail::OfNumbers B>
[[nodiscard]] auto kron(const A& a, const B& b) {
  using T = detail::product_t<A, B>;
  return detail::array_for<A, T, detail::broadcast_dim_t<A, B>>(detail::kronecker_product(
      detail::shared_or_converted<T>(a), detail::shared_or_converted<T>(b)));
}

/// The lazy matrix of each element of `a` times each of `b`, both taken in row-major order.
/// An array that `ravel` cannot view, such as a transposed matrix, is copied at once.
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
