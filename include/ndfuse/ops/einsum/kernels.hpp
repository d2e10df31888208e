// The few operations on borrowed arrays that every einsum comes down to. They are all that is
// compiled for each type of element and each place.
#pragma once

#include <ndfuse/ops/linalg/matmul.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::einstein {

// The result comes first. The arrays of one call have one rank, and broadcast together. A sum runs
// over some of the axes, which have extent 1 in the result.
struct Kernels {
  index_t item_size;
  Buffer (*allocate)(index_t bytes, const Cuda& place);
  void (*fill)(const ArrayRef& c, const void* value);
  void (*copy)(const ArrayRef& c, const ArrayRef& a);
  void (*sum)(const ArrayRef& c, const ArrayRef& a, AxisSet axes);
  void (*multiply)(const ArrayRef& c, const ArrayRef& a, const ArrayRef& b);
  void (*multiply_and_sum)(const ArrayRef& c, const ArrayRef& a, const ArrayRef& b,
                           const DDim& shape, AxisSet axes);

  // As matmul, with the result last.
  void (*multiply_matrices)(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c, const Blas*);
  bool has_quick_small_products;  // Small matrices are multiplied in registers, with no packing.
};

template <class T, class P>
struct KernelsOf {
  static Buffer allocate(index_t bytes, const Cuda& place) {
    return Backend<P>::allocate(bytes, restored_place<P>(place));
  }

  static void sum(const ArrayRef& c, const ArrayRef& a, AxisSet axes) {
    write_sums<T, P>(c, Leaf<T>{borrowed_node(a, size_of<T>)}, a.shape, axes);
  }

  static void multiply(const ArrayRef& c, const ArrayRef& a, const ArrayRef& b) {
    evaluate_into<P>(c, product_tree<T>(a, b));
  }

  static void multiply_and_sum(const ArrayRef& c, const ArrayRef& a, const ArrayRef& b,
                               const DDim& shape, AxisSet axes) {
    write_sums<T, P>(c, product_tree<T>(a, b), shape, axes);
  }

  static constexpr Kernels table{size_of<T>,
                                 allocate,
                                 fill_array<bits_t<T>, P>,
                                 copy_array<bits_t<T>, P>,
                                 sum,
                                 multiply,
                                 multiply_and_sum,
                                 multiply_arrays<T, P>,
                                 std::same_as<P, Cpu>&& std::floating_point<T>};
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::einstein
