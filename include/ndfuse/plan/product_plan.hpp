// The loops of a matrix product c = a b over a stack of matrices, with types and ranks erased.
#pragma once

#include <utility>

#include <ndfuse/plan/heavy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A distance in elements, in each of the three arrays.
struct ProductSteps {
  index_t a = 0;
  index_t b = 0;
  index_t c = 0;

  // By the numbers that ProductPlan gives the arrays.
  index_t& of(int array) {
    index_t* const members[] = {&a, &b, &c};
    return *members[array];
  }

  friend bool operator==(const ProductSteps&, const ProductSteps&) = default;

  friend NDFUSE_FN ProductSteps operator*(const ProductSteps& steps, index_t count) {
    return {steps.a * count, steps.b * count, steps.c * count};
  }

  friend NDFUSE_FN ProductSteps operator+(const ProductSteps& left, const ProductSteps& right) {
    return {left.a + right.a, left.b + right.b, left.c + right.c};
  }
};

// The first elements of the matrices in c = a b. Some kernels take a b of a narrower type.
template <class Lane, class B = Lane>
struct ProductData {
  const Lane* a;
  const B* b;
  Lane* c;

  friend NDFUSE_FN ProductData operator+(const ProductData& data, const ProductSteps& steps) {
    return {data.a + steps.a, data.b + steps.b, data.c + steps.c};
  }
};

struct ProductLoop {
  index_t extent = 1;
  ProductSteps steps;

  // Merges an outer loop into this one, if each of its turns starts where the last one ended.
  bool absorb(const ProductLoop& outer) {
    if (extent == 1) {
      steps = outer.steps;
    } else if (outer.steps != steps * extent) {
      return false;
    }
    extent *= outer.extent;
    return true;
  }
};

// A matrix as a row-major BLAS takes it.
struct BlasForm {
  bool transposed = false;
  index_t leading = 0;  // 0 if the strides have no such form.

  BlasForm(index_t rows, index_t row_stride, index_t columns, index_t column_stride) {
    if ((columns == 1 || column_stride == 1) && (rows == 1 || row_stride >= columns)) {
      leading = rows == 1 ? columns : row_stride;
    } else if ((rows == 1 || row_stride == 1) && (columns == 1 || column_stride >= rows)) {
      transposed = true;
      leading = columns == 1 ? rows : column_stride;
    }
  }

  [[nodiscard]] bool exists() const { return leading != 0; }
};

// One matrix of the stack: c[row, column] is the sum over the depth.
struct MatrixLoops {
  ProductLoop rows;
  ProductLoop columns;
  ProductLoop depth;

  // The same sums written as c' = b' a', in which a and b have changed places.
  [[nodiscard]] MatrixLoops transposed() const {
    const auto exchanged = [](const ProductLoop& loop) {
      return ProductLoop{loop.extent, {loop.steps.b, loop.steps.a, loop.steps.c}};
    };
    return {exchanged(columns), exchanged(rows), exchanged(depth)};
  }

  // A small product has so few terms in each row that any preparation would outlast them.
  static constexpr index_t most_small_columns = 4;
  [[nodiscard]] bool is_small() const {
    return columns.extent <= most_small_columns && columns.extent * depth.extent <= 16;
  }

  [[nodiscard]] bool has_vector() const { return rows.extent == 1 || columns.extent == 1; }

  // A loop or a BLAS adds the terms of a product with a vector in turn, and drifts if they are
  // many.
  static constexpr index_t most_vector_terms = 4096;

  // Whether the product is a single sum or has long ones, which no BLAS should get. A reduction
  // adds pairwise, and shares one sum among threads.
  [[nodiscard]] bool needs_reduction() const {
    return (rows.extent == 1 && columns.extent == 1) ||
           (has_vector() && depth.extent > most_vector_terms);
  }

  [[nodiscard]] BlasForm form_of_a() const {
    return {rows.extent, rows.steps.a, depth.extent, depth.steps.a};
  }
  [[nodiscard]] BlasForm form_of_b() const {
    return {depth.extent, depth.steps.b, columns.extent, columns.steps.b};
  }
  [[nodiscard]] BlasForm form_of_c() const {
    return {rows.extent, rows.steps.c, columns.extent, columns.steps.c};
  }

  [[nodiscard]] bool has_blas_form() const {
    return form_of_a().exists() && form_of_b().exists() && form_of_c().exists();
  }
};

struct Blas;

// A Library for this plan also has these static members:
//
//   Element<T>
//       The type in which it takes the arrays of a product of type T.
//   bool run_without_plan<T>(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c)
//       Multiplies two vectors, which may be empty, or returns false to be given a plan for them.
//   bool run_narrow<T, B>(const ProductPlan&)
//       Multiplies by a b whose elements have the narrower type B, or returns false to be given
//       slabs of its columns as T.
//   bool run_bytes<A, B>(ProductPlan&), which a library may lack
//       Multiplies bytes of types A and B into 32-bit sums, or returns false to be given wider
//       ones.
//   index_t slab_elements
//       How large such a slab should be.
//
// Integers come as unsigned ones.
struct ProductPlan {
  // The order of the arrays in the members below.
  static constexpr int a = 0;
  static constexpr int b = 1;
  static constexpr int c = 2;

  MatrixLoops matrix;
  Stack<3> stack;
  void* data[3];
  Cuda places[3];
  const Blas* blas;  // On the host, the BLAS of the calling file, or null.

  // None of the arrays is empty. A vector is a row on the left and a column on the right.
  NDFUSE_COMPACT ProductPlan(const ArrayRef& left, const ArrayRef& right, const ArrayRef& result,
                             const Blas* routines)
      : stack({{left, last_axes(2)},
               {right, last_axes(2)},
               {result, last_axes(int{left.rank() > 1} + int{right.rank() > 1})}}),
        data{left.data, right.data, result.data},
        places{left.place, right.place, result.place},
        blas(routines) {
    const int column_axes = right.rank() > 1 ? 1 : 0;
    if (left.rank() > 1) {
      matrix.rows = {left.extent(1), {left.stride(1), 0, result.stride(column_axes)}};
    }
    if (right.rank() > 1) {
      matrix.columns = {right.extent(0), {0, right.stride(0), result.stride(0)}};
    }
    matrix.depth = {left.extent(0), {left.stride(0), right.stride(column_axes), 0}};
    fold_stack();
  }

  // A loop of the stack that only one operand moves along joins its rows or columns if it can, so
  // that a stack times one matrix is one product.
  void fold_stack() {
    const int rank = std::exchange(stack.rank, 0);
    stack.count = 1;
    for (int index = 0; index < rank; ++index) {
      const Stack<3>::Loop outer = stack.loops[index];
      const ProductLoop loop{outer.extent, named(outer.steps)};
      const bool is_absorbed = (loop.steps.b == 0 && matrix.rows.absorb(loop)) ||
                               (loop.steps.a == 0 && matrix.columns.absorb(loop));
      if (!is_absorbed) {
        stack.add_outer(outer);
      }
    }
  }

  // Turns c = a b into c' = b' a'.
  NDFUSE_COMPACT void transpose() {
    matrix = matrix.transposed();
    std::swap(data[a], data[b]);
    std::swap(places[a], places[b]);
    for (int index = 0; index < stack.rank; ++index) {
      std::swap(stack.loops[index].steps.of[a], stack.loops[index].steps.of[b]);
    }
  }

  // Where the product runs.
  [[nodiscard]] const Cuda& place() const { return places[c]; }

  template <class Lane>
  [[nodiscard]] NDFUSE_FN ProductData<Lane> first_elements() const {
    return {static_cast<const Lane*>(data[a]), static_cast<const Lane*>(data[b]),
            static_cast<Lane*>(data[c])};
  }

  // Where one matrix of the stack starts.
  [[nodiscard]] NDFUSE_FN ProductSteps start_of(index_t index) const {
    return named(stack.start_of(index));
  }

  // One of the arrays, with the stack's axes and then one for each of two loops.
  [[nodiscard]] NDFUSE_COMPACT Layout layout_of(int array, ProductLoop outer,
                                                ProductLoop inner) const {
    Layout layout = stack.layout_of(array);
    layout.push_back(outer.extent, outer.steps.of(array));
    layout.push_back(inner.extent, inner.steps.of(array));
    return layout;
  }

  NDFUSE_FN static ProductSteps named(const Stack<3>::Steps& steps) {
    return {steps.of[a], steps.of[b], steps.of[c]};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
