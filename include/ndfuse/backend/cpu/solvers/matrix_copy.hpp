// Copies between users' matrices and LAPACK's, which are mostly transpositions.
#pragma once

#include <bit>
#include <cstring>
#include <utility>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/plan/solvers/dense_matrices.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// T is a lane type. The destination has dense columns or dense rows.
template <class T>
class MatrixCopier {
 public:
  // Copies a part of a matrix to dense columns, and returns whether that part is finite. The rest
  // of the destination gets zeros or is left alone.
  NDFUSE_NOINLINE static bool load(Strided to, Strided from, index_t rows, index_t columns,
                                   MatrixPart part) {
    if constexpr (!math::is_complex_lane<T>) {
      if (is_transposition(from, rows, columns)) {
        return all_finite(transpose<false>(to, from, rows, columns, part));
      }
    }
    copy_and_clear(to, from, rows, columns, part);
    const bool is_packed = to.column_stride == rows * size;
    const index_t run = (is_packed ? columns : 1) * rows * size;
    bool is_finite = true;
    for (index_t column = 0; column < (is_packed ? 1 : columns); ++column) {
      is_finite = is_finite && all_finite(marks_of_run(at(to, 0, column).data, run));
    }
    return is_finite;
  }

  // Copies a part of a matrix, and clears the rest of the destination.
  NDFUSE_NOINLINE static void store(Strided to, Strided from, index_t rows, index_t columns,
                                    MatrixPart part) {
    if (to.row_stride != size) {
      std::swap(to.row_stride, to.column_stride);
      std::swap(from.row_stride, from.column_stride);
      std::swap(rows, columns);
      part = transposed_part(part);
    }
    if constexpr (!math::is_complex_lane<T>) {
      if (is_transposition(from, rows, columns)) {
        transpose<true>(to, from, rows, columns, part);
        return;
      }
    }
    copy_and_clear(to, from, rows, columns, part);
  }

 private:
  using Real = math::tiny::real_of<T>;
  using Bits = unsigned_t<sizeof(Real)>;
  using V = Batch<Bits>;
  static constexpr index_t size = size_of<T>;
  static constexpr index_t block = lanes_of<Bits>;
  static constexpr index_t tile = 32;  // The rows that stay in the cache while they are copied.

  static Strided at(Strided matrix, index_t row, index_t column) {
    matrix.data += row * matrix.row_stride + column * matrix.column_stride;
    return matrix;
  }

  // Sets the top bit of each lane of `marks` in which `numbers` is not finite: adding 1 to an
  // exponent of all ones carries into that bit. Unlike a comparison, this holds under -ffast-math.
  static V marked(const V& marks, const V& numbers) {
    const auto mark = [](auto so_far, auto bits) {
      return so_far | ((bits & std::bit_cast<Bits>(infinity<Real>)) +
                       std::bit_cast<Bits>(math::tiny::least_normal<Real>));
    };
    return apply_to_lanes(mark, marks, numbers);
  }

  static bool all_finite(const V& marks) { return !any(marks > V(largest<Bits> / 2)); }

  static V marks_of_run(const std::byte* numbers, index_t bytes) {
    V marks(Bits{0});
    if (bytes < batch_bytes) {
      Bits few[V::size] = {};
      std::memcpy(few, numbers, to_size(bytes));
      return marked(marks, V::load_unaligned(few));
    }
    for (index_t next = 0; next < bytes; next += batch_bytes) {
      marks = marked(marks, load_batch<V>(numbers + smaller(next, bytes - batch_bytes)));
    }
    return marks;
  }

  static void copy_and_clear(Strided to, Strided from, index_t rows, index_t columns,
                             MatrixPart part) {
    const index_t height = from.row_stride == size ? rows : tile;
    for (index_t row = 0; row < rows; row += height) {
      copy_items<size>(at(to, row, 0), at(from, row, 0), smaller(height, rows - row), columns);
    }
    for (index_t column = 0; part != MatrixPart::whole && column < columns; ++column) {
      const index_t begin = part == MatrixPart::lower ? 0 : smaller(column + 1, rows);
      const index_t end = part == MatrixPart::lower ? smaller(column, rows) : rows;
      std::memset(at(to, begin, column).data, 0, to_size((end - begin) * size));
    }
  }

  static bool is_transposition(Strided from, index_t rows, index_t columns) {
    return from.column_stride == size && smaller(rows, columns) >= block;
  }

  // From dense rows to dense columns, in square blocks of whole batches. A block at an edge
  // overlaps its neighbour. Returns the marks of what it copied.
  template <bool Clears>
  NDFUSE_FLATTEN static V transpose(Strided to, Strided from, index_t rows, index_t columns,
                                    MatrixPart part) {
    V marks(Bits{0});
    for (index_t top = 0; top < rows; top += tile) {
      for (index_t left = 0; left < columns; left += block) {
        const index_t column = smaller(left, columns - block);
        for (index_t next = top; next < smaller(top + tile, rows); next += block) {
          const index_t row = smaller(next, rows - block);
          transpose_block<Clears>(at(to, row, column), at(from, row, column), column - row, part,
                                  marks);
        }
      }
    }
    return marks;
  }

  // The matrix's diagonal crosses the first column of the block in row `diagonal` of the block.
  template <bool Clears>
  static void transpose_block(Strided to, Strided from, index_t diagonal, MatrixPart part,
                              V& marks) {
    const bool has_lower_corner = is_in_part(part, block - 1, diagonal);
    const bool has_upper_corner = is_in_part(part, 0, diagonal + block - 1);
    if (!has_lower_corner && !has_upper_corner) {
      for (index_t line = 0; Clears && line < block; ++line) {
        store_batch(at(to, 0, line).data, V(Bits{0}));
      }
      return;
    }
    V lines[V::size];
    NDFUSE_UNROLL
    for (index_t line = 0; line < block; ++line) {
      lines[line] = load_batch<V>(at(from, line, 0).data);
    }
    transpose_batches(lines);
    if (has_lower_corner != has_upper_corner) {
      // Both sides count from a block higher up, so that neither is negative.
      const V rows = numbered_lanes<V>() + V(Bits{block});
      NDFUSE_UNROLL
      for (index_t line = 0; line < block; ++line) {
        const V crossing(static_cast<Bits>(diagonal + line + block));
        const auto is_outside = has_lower_corner ? rows < crossing : crossing < rows;
        lines[line] = select(is_outside, V(Bits{0}), lines[line]);
      }
    }
    NDFUSE_UNROLL
    for (index_t line = 0; line < block; ++line) {
      marks = marked(marks, lines[line]);
      store_batch(at(to, 0, line).data, lines[line]);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
