// The matrix product, over stacks of matrices. It runs at once.
#pragma once

#include <span>

#include <ndfuse/backend/cpu/products/cblas.hpp>
#include <ndfuse/backend/cpu/products/gemm.hpp>
#include <ndfuse/ops/common/heavy.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class A, class B>
using product_t = promote_t<value_of<A>, value_of<B>>;

// The type in which the place takes the arrays of that product.
template <class A, class B>
using factor_t = typename Library<ProductPlan, place_of<A>>::template Element<product_t<A, B>>;

// A vector's axis is summed away, and it brings none for the result.
constexpr int matmul_rank(int a, int b) {
  if (a == dynamic_rank || b == dynamic_rank) {
    return dynamic_rank;
  }
  return larger(larger(a, b) - (a == 1 || b == 1 ? 1 : 0), 0);
}

// Checks the operands' shapes, writes the extents of their product, and returns its rank.
NDFUSE_COMPACT inline int find_matmul_extents(index_t* extents, std::span<const index_t> a,
                                              std::span<const index_t> b) {
  if (a.empty() || b.empty()) {
    fail<ShapeError>("matmul: shapes ", a, " and ", b,
                     " must each have an axis; to scale an array, use *");
  }
  const int a_core = a.size() == 1 ? 1 : 2;
  const int b_core = b.size() == 1 ? 1 : 2;
  const index_t b_depth = b[b.size() - to_size(b_core)];
  if (a.back() != b_depth) {
    fail<ShapeError>("matmul: shapes ", a, " and ", b, " do not line up: the first has ", a.back(),
                     " columns and the second ", b_depth, " rows");
  }
  int rank = broadcast_stacks("matmul", extents, a, a_core, b, b_core);
  if (a_core == 2) {
    extents[rank++] = a[a.size() - 2];
  }
  if (b_core == 2) {
    extents[rank++] = b.back();
  }
  return rank;
}

template <class A, class B>
auto matmul_shape(const A& a, const B& b) {
  dim_t<matmul_rank(A::static_rank, B::static_rank)> shape;
  const bool is_dot_product = a.rank() == 1 && b.rank() == 1 && a.shape()[0] == b.shape()[0];
  if (!is_dot_product) {
    set_rank(shape, find_matmul_extents(shape.data(), a.shape(), b.shape()));
  }
  return shape;
}

template <class T, class P>
NDFUSE_NOINLINE void multiply_stacks(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c,
                                     const Blas* blas) {
  if (c.is_empty()) {
    return;
  }
  if (a.shape.back() == 0) {
    const T zero{};
    fill_array<bits_t<T>, P>(c, &zero);
    return;
  }
  ProductPlan plan(a, b, c, blas);
  Library<ProductPlan, P>::template run<T>(plan);
}

// c = a b, for shapes that have been checked and a c that overlaps nothing.
template <class T, class P>
NDFUSE_NOINLINE void multiply_arrays(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c,
                                     const Blas* blas) {
  if (c.rank() != 0 || !Library<ProductPlan, P>::template run_without_plan<T>(a, b, c)) {
    multiply_stacks<T, P>(a, b, c, blas);
  }
}

// Signed and unsigned products have the same bits, and so one kernel.
template <class T>
using product_kernel_t = std::conditional_t<Integer<T>, unsigned_t<sizeof(T)>, T>;

template <class T, class P, class HostBlas>
void multiply_as(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c) {
  using Kernel = product_kernel_t<T>;
  multiply_arrays<Kernel, P>(a, b, c, HostBlas::template routines<Kernel, P>());
}

// One of each matrix that a broadcast repeats, so that a copy does not multiply them.
template <Array A>
A distinct_matrices(const A& array) {
  Layout layout = layout_of(array);
  for (int axis = 0; axis + 2 < array.rank(); ++axis) {
    if (layout.strides[axis] == 0) {
      layout.shape[axis] = smaller<index_t>(layout.shape[axis], 1);
    }
  }
  return view_of<dim_of<A>>(array, layout);
}

template <class T, class X>
decltype(auto) factor_as(const X& x) {
  if constexpr (Array<X> && !std::same_as<value_of<X>, T>) {
    return copy_as<T>(distinct_matrices(evaluate_for_reading(x)));
  } else {
    return stored_as<T>(x);
  }
}

// Whether an operand is stored in fewer bits than its product is computed in, as weights often are.
template <class B, class T>
concept NarrowFactor =
    Array<B> &&
    ((Half<value_of<B>> && std::same_as<T, float>) ||
     (Integer<value_of<B>> && sizeof(value_of<B>) == 1 && std::same_as<T, std::int32_t>));

// c = a b, where b is never widened as a whole: either a kernel widens its elements as it loads
// them, or it goes a slab of columns at a time.
template <class T, class HostBlas, class B, class P>
void multiply_by_narrow(const ArrayRef& a, const ConstArray<B, P>& b, const ArrayRef& c) {
  using Products = Library<ProductPlan, P>;
  constexpr index_t most_small_elements = 4096;
  constexpr index_t column_unit = 192;
  const int last = b.rank() - 1;
  const auto distinct = distinct_matrices(b);
  if (last == 0 || distinct.size() <= most_small_elements || c.is_empty()) {
    const auto widened = copy_as<T>(distinct);
    multiply_as<T, P, HostBlas>(a, borrow(widened), c);
    return;
  }
  if (Products::template run_narrow<T, B>(ProductPlan(a, borrow(b), c, nullptr))) {
    return;
  }
  const index_t columns = b.shape()[last];
  const index_t width =
      round_up(divide_up(Products::slab_elements, distinct.size() / columns), column_unit);
  // The copy keeps the order of the elements, so that it transposes nothing.
  const int inner = b.strides()[last - 1] == 1 ? last - 1 : last;
  const auto turned = [&](const auto& array) {
    return view_of<DDim>(array, swapped(layout_of(array), inner, last));
  };
  DDim shape = make_ddim(c.shape);
  for (index_t first = 0; first < columns; first += width) {
    const index_t count = smaller(width, columns - first);
    const auto slab = turned(copy_as<T>(turned(narrow_view(distinct, last, first, count))));
    shape[c.rank() - 1] = count;
    T* const start = static_cast<T*>(c.data) + first * c.stride(0);
    multiply_as<T, P, HostBlas>(a, borrow(slab), {start, shape, c.strides, c.place});
  }
}

// c = a b, after the operands are converted to the type of the sums.
template <class Wide, class HostBlas, class P, class A, class B>
void multiply_widened(const A& a, const B& b, const ArrayRef& c) {
  if constexpr (NarrowFactor<B, Wide>) {
    multiply_by_narrow<Wide, HostBlas, value_of<B>, P>(borrow(factor_as<Wide>(a)), b, c);
  } else {
    multiply_as<Wide, P, HostBlas>(borrow(factor_as<Wide>(a)), borrow(factor_as<Wide>(b)), c);
  }
}

// Whether these are bytes with 32-bit sums, and the place can multiply them as they are.
template <class A, class B, class Sum, class P>
concept ByteFactors =
    Integer<A> && Integer<B> && Integer<Sum> && sizeof(A) == 1 && sizeof(B) == 1 &&
    sizeof(Sum) == 4 &&
    requires(ProductPlan& plan) { Library<ProductPlan, P>::template run_bytes<A, B>(plan); };

// Returns false, having done nothing, for a product that is empty or that the place declines.
template <class A, class B, class P>
bool multiply_bytes(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c) {
  if (c.is_empty() || a.shape.back() == 0) {
    return false;
  }
  ProductPlan plan(a, b, c, nullptr);
  return Library<ProductPlan, P>::template run_bytes<A, B>(plan);
}

// The product as a new array of this shape. The place must take products of type Wide.
template <class Wide, class HostBlas, class A, class B, class D, class P>
auto wide_product(const A& a, const B& b, const D& shape, const P& place) {
  auto result = allocate_array<Wide>("matmul", shape, place);
  if constexpr (ByteFactors<value_of<A>, value_of<B>, Wide, P>) {
    const auto& left = stored_as<value_of<A>>(a);
    const auto& right = stored_as<value_of<B>>(b);
    if (!multiply_bytes<value_of<A>, value_of<B>, P>(borrow(left), borrow(right), borrow(result))) {
      multiply_widened<Wide, HostBlas, P>(left, right, borrow(result));
    }
  } else {
    multiply_widened<Wide, HostBlas, P>(a, b, borrow(result));
  }
  return result;
}

// The product with elements of type T.
template <class T, class HostBlas, class A, class B>
auto product_as(const A& a, const B& b) {
  using Wide = typename Library<ProductPlan, place_of<A>>::template Element<T>;
  const auto place = common_place("matmul", a.place(), b.place());
  const auto shape = matmul_shape(a, b);
  if constexpr (std::same_as<T, Wide>) {
    return wide_product<Wide, HostBlas>(a, b, shape, place);
  } else {
    return ndfuse::eval(ndfuse::cast<T>(wide_product<Wide, HostBlas>(a, b, shape, place)));
  }
}

template <class HostBlas, class A, class B, class T, class D, class P>
void write_product(const A& a, const B& b, const NDArray<T, D, P>& out) {
  const auto shape = matmul_shape(a, b);
  common_place("matmul", out.place(), common_place("matmul", a.place(), b.place()));
  if (out.shape() != shape) {
    fail<ShapeError>("matmul: the product of shapes ", a.shape(), " and ", b.shape(), " has shape ",
                     shape, ", but out has ", out.shape());
  }
  if constexpr (std::same_as<T, factor_t<A, B>> && std::same_as<T, product_t<A, B>> &&
                !NarrowFactor<B, T>) {
    const auto& left = factor_as<T>(a);
    const auto& right = factor_as<T>(b);
    write_result("matmul", out, {borrow(left), borrow(right)}, [&](const ArrayRef& c) {
      multiply_as<T, P, HostBlas>(borrow(left), borrow(right), c);
    });
  } else {
    assign_to("matmul", out,
              ndfuse::cast<product_t<A, B>>(
                  wide_product<factor_t<A, B>, HostBlas>(a, b, shape, out.place())));
  }
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The product of the matrices in the last two axes; the other axes broadcast. A vector is a row on
/// the left and a column on the right, and leaves no axis in the result.
template <detail::OfNumbers A, detail::OfNumbers B, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto matmul(const A& a, const B& b) {
  return detail::product_as<detail::product_t<A, B>, HostBlas>(a, b);
}

/// The product, summed in and returned as a wider type: `nd::matmul<std::int32_t>(a8, b8)`.
template <detail::Scalar Sum, detail::OfNumbers A, detail::OfNumbers B,
          class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto matmul(const A& a, const B& b) {
  static_assert(std::same_as<detail::promote_t<Sum, detail::product_t<A, B>>, Sum>,
                "ndfuse: the type of matmul's sums must hold the elements of both operands");
  return detail::product_as<Sum, HostBlas>(a, b);
}

/// Writes the product to `out`, which has its shape, as `out.assign(matmul(a, b))` would. It may
/// overlap the operands.
template <detail::OfNumbers A, detail::OfNumbers B, Array Out,
          class HostBlas = detail::BlasOfThisFile>
void matmul(const A& a, const B& b, Out&& out) {
  using T = typename std::remove_cvref_t<Out>::element_type;
  detail::require_writable<T>();
  detail::require_lasting<Out>("matmul", out);
  if constexpr (!std::is_const_v<T>) {
    detail::write_product<HostBlas>(a, b, out);
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
