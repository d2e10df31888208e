// The matrix product, over stacks of matrices. It runs at once.
#pragma once

#include <cstdint>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/backend/cpu/products/gemm.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class X>
concept OfNumbers = Expression<X> && Scalar<value_of<X>>;

template <class A, class B>
using product_t = promote_t<value_of<A>, value_of<B>>;

// A vector's axis is summed away, and it brings none for the result.
constexpr int matmul_rank(int a, int b) {
  if (a == dynamic_rank || b == dynamic_rank) {
    return dynamic_rank;
  }
  return larger(larger(a, b) - (a == 1 || b == 1 ? 1 : 0), 0);
}

NDFUSE_COMPACT inline DDim matmul_shape(const DDim& a, const DDim& b) {
  if (a.rank() == 0 || b.rank() == 0) {
    fail<ShapeError>("matmul: shapes ", a, " and ", b,
                     " must each have an axis; to scale an array, use *");
  }
  const index_t b_depth = extent_from_end(b, b.rank() == 1 ? 0 : 1);
  if (extent_from_end(a, 0) != b_depth) {
    fail<ShapeError>("matmul: shapes ", a, " and ", b, " do not line up: the first has ",
                     extent_from_end(a, 0), " columns and the second ", b_depth, " rows");
  }
  DDim shape;
  for (int back = larger(a.rank(), b.rank()) - 1; back >= 2; --back) {
    const index_t from_a = extent_from_end(a, back);
    const index_t from_b = extent_from_end(b, back);
    if (from_a != from_b && from_a != 1 && from_b != 1) {
      fail<ShapeError>("matmul: shapes ", a, " and ", b,
                       " do not broadcast before their last two axes");
    }
    shape.push_back(from_a == 1 ? from_b : from_a);
  }
  if (a.rank() > 1) {
    shape.push_back(extent_from_end(a, 1));
  }
  if (b.rank() > 1) {
    shape.push_back(extent_from_end(b, 0));
  }
  return shape;
}

// The sums of products along one axis, as an expression of their own type.
template <class A, class B, class... Options>
auto sum_of_products(A&& a, B&& b, index_t axis, Options... options) {
  return ndfuse::cast<product_t<A, B>>(
      ndfuse::sum(std::forward<A>(a) * std::forward<B>(b), axis, options...));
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

// An operand as an array of T, which is a copy only if it has to be.
template <class T, class X>
Readable<T, place_of<X>> factor_as(const X& x) {
  if constexpr (std::same_as<value_of<X>, T>) {
    return evaluate_for_reading(x);
  } else if constexpr (Array<X>) {
    return copy_as<T>(distinct_matrices(Readable<value_of<X>, place_of<X>>(x)));
  } else {
    return copy_as<T>(x);
  }
}

// A complex number may be aligned only as its parts are, and cuBLAS loads it whole.
template <class T, class P>
bool is_aligned_for_blas(const NDArray<T, DDim, P>& array) {
  return std::same_as<P, Cpu> || reinterpret_cast<std::uintptr_t>(array.data()) % sizeof(T) == 0;
}

// c = a b, for arrays that are not empty and have two axes or more. Returns false, having written
// nothing, if c overlaps an operand or should have a layout that it has not.
template <class T, class P>
bool multiply_matrices(Readable<T, P> a, Readable<T, P> b, const NDArray<T, DDim, P>& c) {
  const Operand out = operand_of(c);
  ProductPlan plan(operand_of(a), operand_of(b), out);
  const MatrixLoops& loops = plan.matrix;
  const bool wants_blas = Gemm<P>::template wants_blas<T>(plan);
  if (loops.has_vector() && !loops.is_small() && !(wants_blas && loops.has_blas_form()) &&
      !Gemm<P>::template has_vector_kernel<T>(loops)) {
    // Each element of the matrix is used once, so this is a reduction like any other.
    if (c.shape(-1) == 1) {
      c.assign(sum_of_products(a, b.transpose(-2, -1), -1, keepdims));
    } else {
      c.assign(sum_of_products(a.transpose(-2, -1), b, -2, keepdims));
    }
    return true;
  }
  if (write_may_clobber(out, operand_of(a), false) ||
      write_may_clobber(out, operand_of(b), false) || may_overlap_itself(out)) {
    return false;
  }
  if (wants_blas && !(loops.has_blas_form() && is_aligned_for_blas(a) && is_aligned_for_blas(b) &&
                      is_aligned_for_blas(c))) {
    if ((!loops.form_of_c().exists() && !c.is_contiguous()) || !is_aligned_for_blas(c)) {
      return false;
    }
    a = loops.form_of_a().exists() && is_aligned_for_blas(a) ? a : distinct_matrices(a).clone();
    b = loops.form_of_b().exists() && is_aligned_for_blas(b) ? b : distinct_matrices(b).clone();
    plan = ProductPlan(operand_of(a), operand_of(b), out);
  }
  // Signed and unsigned products have the same bits, and so one kernel.
  using Kernel = std::conditional_t<Integer<T>, unsigned_t<sizeof(T)>, T>;
  using Lane = lane_t<Kernel>;
  const ProductData<Lane> data{reinterpret_cast<const Lane*>(a.data()),
                               reinterpret_cast<const Lane*>(b.data()),
                               reinterpret_cast<Lane*>(c.data())};
  Gemm<P>::template multiply<Kernel>(plan, data, {c.place(), a.place(), b.place()});
  return true;
}

// c = a b, for shapes that have been checked.
template <class T, class P>
NDFUSE_NOINLINE void matmul_into(Readable<T, P> a, Readable<T, P> b, NDArray<T, DDim, P> c) {
  if (c.size() == 0 || a.size() == 0) {
    c.fill(T{});
    return;
  }
  if (b.rank() == 1) {
    b = b.unsqueeze(-1);
    c = c.unsqueeze(-1);
  }
  if (a.rank() == 1) {
    a = a.unsqueeze(0);
    c = c.unsqueeze(-2);
  }
  if (!multiply_matrices<T, P>(a, b, c)) {
    const auto temporary = allocate_array<T>("matmul", c.shape(), c.place());
    multiply_matrices<T, P>(a, b, temporary);
    c.assign(temporary);
  }
}

// Writes the product to `out`, whose shape is right.
template <class A, class B, class U, class P>
void write_product(const A& a, const B& b, const NDArray<U, DDim, P>& out) {
  using T = product_t<A, B>;
  using Wide = typename Gemm<P>::template Element<T>;
  if constexpr (std::same_as<U, Wide> && std::same_as<T, Wide>) {
    matmul_into<T, P>(factor_as<T>(a), factor_as<T>(b), out);
  } else {
    const auto wide = allocate_array<Wide>("matmul", out.shape(), out.place());
    matmul_into<Wide, P>(factor_as<Wide>(a), factor_as<Wide>(b), wide);
    out.assign(ndfuse::cast<T>(wide));
  }
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The product of the matrices in the last two axes; the other axes broadcast. A vector is a row on
/// the left and a column on the right, and leaves no axis in the result.
template <detail::OfNumbers A, detail::OfNumbers B>
[[nodiscard]] auto matmul(const A& a, const B& b) {
  using Shape = detail::dim_t<detail::matmul_rank(A::static_rank, B::static_rank)>;
  using T = detail::product_t<A, B>;
  const auto place = detail::common_place("matmul", a.place(), b.place());
  const auto result =
      detail::allocate_array<T>("matmul", detail::matmul_shape(a.shape(), b.shape()), place);
  detail::write_product(a, b, result);
  return detail::array_for<A, T, Shape>(result);
}

/// Writes the product to `out`, which has its shape, as `out.assign(matmul(a, b))` would. It may
/// overlap the operands.
template <detail::OfNumbers A, detail::OfNumbers B, class T, class D, class P>
void matmul(const A& a, const B& b, const NDArray<T, D, P>& out) {
  detail::require_writable<T>();
  const DDim shape = detail::matmul_shape(a.shape(), b.shape());
  detail::common_place("matmul", out.place(), detail::common_place("matmul", a.place(), b.place()));
  if (out.shape() != shape) {
    detail::fail<ShapeError>("matmul: the product of shapes ", a.shape(), " and ", b.shape(),
                             " has shape ", shape, ", but out has ", out.shape());
  }
  if constexpr (!std::is_const_v<T>) {
    detail::check_destination("matmul", out);
    detail::write_product(a, b, NDArray<T, DDim, P>(out));
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
