// The matrix product by its definition, and a check of nd::matmul against it.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "support/arrays.hpp"

namespace test {

/// For operands with two axes or more, and of one rank.
inline Tensor matrix_product(const Tensor& a, const Tensor& b) {
  const std::size_t rows = a.shape.size() - 2;
  const std::size_t columns = rows + 1;
  Layout in_a = row_major(a.shape);
  Layout in_b = row_major(b.shape);
  const Index a_step = in_a.strides[columns];
  const Index b_step = in_b.strides[rows];
  Shape shape = a.shape;
  for (std::size_t axis = 0; axis < rows; ++axis) {
    in_a.strides[axis] *= a.shape[axis] == 1 ? 0 : 1;
    in_b.strides[axis] *= b.shape[axis] == 1 ? 0 : 1;
    shape[axis] = a.shape[axis] == 1 ? b.shape[axis] : a.shape[axis];
  }
  shape[columns] = b.shape[columns];
  in_a.shape = in_b.shape = shape;
  in_a.strides[columns] = in_b.strides[rows] = 0;

  const std::vector<Index> a_starts = positions(in_a);
  const std::vector<Index> b_starts = positions(in_b);
  const Index depth = a.shape[columns];
  Tensor result = filled(shape, 0);
  for (std::size_t index = 0; index < a_starts.size(); ++index) {
    const double* const left = a.values.data() + a_starts[index];
    const double* const right = b.values.data() + b_starts[index];
    double sum = 0;
    for (Index step = 0; step < depth; ++step) {
      sum += left[step * a_step] * right[step * b_step];
    }
    result.values[index] = sum;
  }
  return result;
}

/// Multiplies operands in random layouts into a destination in another. The values are whole
/// numbers, so every order of summing gives the same result.
template <class T = float>
void check_matmul(Random& random, const Shape& a_shape, const Shape& b_shape) {
  const auto a = sample<T>(random, a_shape, {-4, 4, 1});
  const auto b = sample<T>(random, b_shape, {-4, 4, 1});
  const Tensor expected = matrix_product(a.values, b.values);
  const Layout layout = random.destination(expected.shape);
  INFO("a: " << a.layout << "\nb: " << b.layout << "\nout: " << layout);
  const Destination<T> out(layout);
  nd::matmul(a.array, b.array, out.array());
  CHECK_THAT(out.values(), Equals(expected));
}

/// Stacks that broadcast, of matrices on both sides of each size at which the method changes.
inline void check_small_products(Random& random) {
  const auto extent = [&] { return random.between(1, random.one_in(2) ? 4 : 19); };
  for (int round = 0; round < 150; ++round) {
    Shape a;
    Shape b;
    for (Index axis = random.between(0, 2); axis > 0; --axis) {
      const Index count = random.between(1, 3);
      a.push_back(random.one_in(3) ? 1 : count);
      b.push_back(random.one_in(3) ? 1 : count);
    }
    const Index depth = extent();
    a.insert(a.end(), {extent(), depth});
    b.insert(b.end(), {depth, extent()});
    check_matmul(random, a, b);
  }
}

/// Dense rows or columns times a vector on either side, with lengths on both sides of a whole
/// batch.
inline void check_dense_vector_products(Random& random) {
  for (const Shape& shape : {Shape{2, 32}, Shape{7, 47}, Shape{33, 35}, Shape{4203, 101}}) {
    const Tensor matrix = random.values(shape, {-4, 4, 1});
    const Tensor vector = random.values({shape[1], 1}, {-4, 4, 1});
    const Equals is_product(Tensor({shape[0]}, matrix_product(matrix, vector).values));
    const auto x = test::array(vector).squeeze(1);
    for (const Layout& layout : {row_major(shape), Layout{shape, {1, shape[0]}}}) {
      const auto a = sample(matrix, layout).array;
      CAPTURE(layout);
      CHECK_THAT(read(nd::matmul(a, x)), is_product);
      CHECK_THAT(read(nd::matmul(x, a.transpose())), is_product);
    }
  }
}

/// Shapes on both sides of a tile, a block, and the work that is shared among threads.
inline void check_large_products(Random& random) {
  for (const auto& [stack, rows, depth, columns] :
       std::initializer_list<std::array<Index, 4>>{{1, 13, 385, 401},
                                                   {1, 300, 40, 65},
                                                   {3, 67, 70, 129},
                                                   {1, 1, 700, 500},
                                                   {1, 500, 700, 1},
                                                   {40, 16, 32, 17},
                                                   {9000, 3, 3, 3},
                                                   {1, 30'001, 4, 4}}) {
    check_matmul(random, {stack, rows, depth}, {stack, depth, columns});
  }
}

}  // namespace test
