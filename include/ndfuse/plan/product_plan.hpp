// The loops of a matrix product c = a b over a stack of matrices, with types and ranks erased.
#pragma once

#include <utility>

#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A distance in elements, in each of the three arrays.
struct ProductSteps {
  index_t a = 0;
  index_t b = 0;
  index_t c = 0;

  friend bool operator==(const ProductSteps&, const ProductSteps&) = default;

  friend NDFUSE_FN ProductSteps operator*(const ProductSteps& steps, index_t count) {
    return {steps.a * count, steps.b * count, steps.c * count};
  }

  friend NDFUSE_FN ProductSteps operator+(const ProductSteps& left, const ProductSteps& right) {
    return {left.a + right.a, left.b + right.b, left.c + right.c};
  }
};

struct ProductLoop {
  index_t extent = 1;
  ProductSteps steps;

  // Takes in an outer loop that carries on where this one ends.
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

  // The loops of the transposed product, in which a and b have changed places.
  void transpose() {
    std::swap(rows, columns);
    for (ProductLoop* loop : {&rows, &columns, &depth}) {
      std::swap(loop->steps.a, loop->steps.b);
    }
  }

  // So few products for each row that any preparation would take longer than they do.
  static constexpr index_t most_small_columns = 4;
  [[nodiscard]] bool is_small() const {
    return columns.extent <= most_small_columns && columns.extent * depth.extent <= 16;
  }

  [[nodiscard]] bool has_vector() const { return rows.extent == 1 || columns.extent == 1; }

  // A loop or a BLAS adds the terms of a product with a vector in turn, and drifts if they are
  // many.
  static constexpr index_t most_vector_terms = 4096;

  // A BLAS does not get these: a reduction sums pairwise, and shares the sum among threads.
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

struct ProductPlan {
  MatrixLoops matrix;
  ProductLoop stack[max_rank];  // Innermost first.
  int stack_rank = 0;
  index_t matrices = 1;

  // Each has two axes or more, and c is not empty. An axis of the stack that only one operand moves
  // along joins its rows or columns if it can, so that a stack times one matrix is one product.
  NDFUSE_COMPACT ProductPlan(const Operand& a, const Operand& b, const Operand& c)
      : matrix{{c.extent(1), {a.stride(1), 0, c.stride(1)}},
               {c.extent(0), {0, b.stride(0), c.stride(0)}},
               {a.extent(0), {a.stride(0), b.stride(1), 0}}} {
    for (int back = 2; back < c.rank; ++back) {
      const ProductLoop loop{c.extent(back), {a.stride(back), b.stride(back), c.stride(back)}};
      if (loop.extent == 1 || (loop.steps.b == 0 && matrix.rows.absorb(loop)) ||
          (loop.steps.a == 0 && matrix.columns.absorb(loop))) {
        continue;
      }
      matrices *= loop.extent;
      if (stack_rank == 0 || !stack[stack_rank - 1].absorb(loop)) {
        stack[stack_rank++] = loop;
      }
    }
  }

  // Where one matrix of the stack starts.
  [[nodiscard]] NDFUSE_FN ProductSteps start_of(index_t index) const {
    ProductSteps start;
    int loop = 0;
    for (; loop + 1 < stack_rank; ++loop) {
      start = start + stack[loop].steps * (index % stack[loop].extent);
      index /= stack[loop].extent;
    }
    return start + stack[loop].steps * index;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
