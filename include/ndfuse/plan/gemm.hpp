// What each place provides for matrix products.
#pragma once

#include <utility>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/plan/product_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The first elements of the matrices in c = a b.
template <class Lane>
struct ProductData {
  const Lane* a;
  const Lane* b;
  Lane* c;

  friend NDFUSE_FN ProductData operator+(const ProductData& data, const ProductSteps& steps) {
    return {data.a + steps.a, data.b + steps.b, data.c + steps.c};
  }
};

// Turns c = a b into the same sums written as c' = b' a'.
template <class Lane>
void transpose_product(MatrixLoops& loops, ProductData<Lane>& data) {
  loops.transpose();
  std::swap(data.a, data.b);
}

template <class Lane>
void transpose_product(ProductPlan& plan, ProductData<Lane>& data) {
  transpose_product(plan.matrix, data);
  for (ProductLoop& loop : plan.stack) {
    std::swap(loop.steps.a, loop.steps.b);
  }
}

// A specialisation for place P has these static members:
//
//   Element<T>
//       The type in which it takes the arrays of a product of type T.
//   bool wants_blas<T>(const ProductPlan&)
//       Whether a BLAS would take this product, if each matrix had a BlasForm.
//   bool has_vector_kernel<T>(const MatrixLoops&)
//       Whether, without a BLAS, it multiplies this matrix and vector faster than a reduction does.
//   void multiply<T>(const ProductPlan&, ProductData<lane_t<T>>, const P (&places)[3])
//       Computes c for any strides. No extent is 0, and c overlaps nothing. Integers come as
//       unsigned ones. The places are those of c, a and b.
template <class P>
struct Gemm {
  static_assert(always_false<P>,
                "ndfuse: to multiply Cuda arrays, include <ndfuse/cuda.hpp> and compile this file "
                "with nvcc");
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
