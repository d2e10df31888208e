// Checks of nd::matmul on the host that hold with a BLAS and without one.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <vector>

#include "support/products.hpp"

namespace test {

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

template <class T>
void check_complex_products(Random& random) {
  using Z = std::complex<T>;
  for (const auto& [rows, depth, columns] :
       {std::array<Index, 3>{7, 200, 33}, {33, 9, 7}, {1, 20, 9}, {9, 20, 1}, {3, 3, 3}}) {
    const Tensor parts[] = {random.values({rows, depth}), random.values({rows, depth}),
                            random.values({depth, columns}), random.values({depth, columns})};
    const auto joined = [&](const Tensor& re, const Tensor& im) {
      auto z = nd::empty<Z>(re.shape);
      if (random.one_in(2)) {
        z = z.reshape(nd::DDim(re.shape[1], re.shape[0])).transpose();
      }
      auto element = z.begin();
      for (std::size_t index = 0; index < re.values.size(); ++index) {
        *element++ = Z(static_cast<T>(re.values[index]), static_cast<T>(im.values[index]));
      }
      return z;
    };
    const auto actual = nd::matmul(joined(parts[0], parts[1]), joined(parts[2], parts[3]));
    const auto term = [&](int a, int b) { return matrix_product(parts[a], parts[2 + b]).values; };
    const std::vector<double> terms[] = {term(0, 0), term(1, 1), term(0, 1), term(1, 0)};
    std::vector<Z> expected;
    for (std::size_t index = 0; index < terms[0].size(); ++index) {
      expected.emplace_back(terms[0][index] - terms[1][index], terms[2][index] + terms[3][index]);
    }
    CAPTURE(rows, depth, columns);
    CHECK(std::vector<Z>(actual.begin(), actual.end()) == expected);
  }
}

}  // namespace test
