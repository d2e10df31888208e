// Matrices in plain loops, to check the solvers with, and their way to and from the place under
// test.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <initializer_list>
#include <limits>
#include <memory>
#include <random>
#include <vector>

#include <ndfuse/linalg.hpp>

#include "support/arrays.hpp"

namespace solver_test {

namespace la = nd::linalg;
using nd::index_t;
using Number = std::complex<double>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct Matrix {
  index_t rows;
  index_t columns;
  std::vector<Number> elements;

  Matrix(index_t row_count, index_t column_count, double on_diagonal = 0)
      : rows(row_count), columns(column_count), elements(static_cast<std::size_t>(rows * columns)) {
    for (index_t index = 0; index < std::min(rows, columns); ++index) {
      (*this)(index, index) = on_diagonal;
    }
  }

  Matrix(std::initializer_list<std::initializer_list<Number>> values)
      : rows(std::ssize(values)), columns(std::ssize(*values.begin())) {
    for (const auto& row : values) {
      elements.insert(elements.end(), row.begin(), row.end());
    }
  }

  Number& operator()(index_t row, index_t column) {
    return elements.data()[row * columns + column];
  }

  Number operator()(index_t row, index_t column) const {
    return elements.data()[row * columns + column];
  }
};

using Matrices = std::vector<Matrix>;

template <class Value>
Matrix tabulated(index_t rows, index_t columns, Value value) {
  Matrix result(rows, columns);
  for (index_t index = 0; index < rows * columns; ++index) {
    result(index / columns, index % columns) = value(index / columns, index % columns);
  }
  return result;
}

inline Matrix identity(index_t extent) { return Matrix(extent, extent, 1); }

inline Matrix adjoint(const Matrix& a) {
  return tabulated(a.columns, a.rows, [&](index_t i, index_t j) { return std::conj(a(j, i)); });
}

inline Matrix operator*(const Matrix& a, const Matrix& b) {
  REQUIRE(a.columns == b.rows);
  return tabulated(a.rows, b.columns, [&](index_t i, index_t j) {
    Number sum = 0;
    for (index_t k = 0; k < a.columns; ++k) {
      sum += a(i, k) * b(k, j);
    }
    return sum;
  });
}

inline Matrix operator*(const Matrix& a, double factor) {
  return tabulated(a.rows, a.columns, [&](index_t i, index_t j) { return a(i, j) * factor; });
}

inline Matrix operator-(const Matrix& a, const Matrix& b) {
  REQUIRE((a.rows == b.rows && a.columns == b.columns));
  return tabulated(a.rows, a.columns, [&](index_t i, index_t j) { return a(i, j) - b(i, j); });
}

/// A matrix with a column of values on its diagonal.
inline Matrix diagonal(const Matrix& values, index_t rows, index_t columns) {
  return tabulated(rows, columns,
                   [&](index_t i, index_t j) { return i == j ? values(i, 0) : 0.0; });
}

/// The matrix in the corner of a larger one, which has 1 on the rest of its diagonal.
inline Matrix padded(const Matrix& a, index_t more) {
  return tabulated(a.rows + more, a.columns + more, [&](index_t i, index_t j) {
    return i < a.rows && j < a.columns ? a(i, j) : Number(i - a.rows == j - a.columns ? 1 : 0);
  });
}

/// The matrix above some rows of zeros.
inline Matrix lengthened(const Matrix& a, index_t more) {
  return tabulated(a.rows + more, a.columns,
                   [&](index_t i, index_t j) { return i < a.rows ? a(i, j) : 0.0; });
}

/// The greatest difference between two elements. A NaN makes it infinite.
inline double distance(const Matrix& a, const Matrix& b) {
  double greatest = 0;
  for (const Number difference : (a - b).elements) {
    greatest =
        std::isnan(std::abs(difference)) ? infinity : std::max(greatest, std::abs(difference));
  }
  return greatest;
}

/// Multiples of 1/64 from -1 to 1, which every type holds exactly.
template <class T>
Matrix random_matrix(std::mt19937& engine, index_t rows, index_t columns) {
  const auto draw = [&] { return static_cast<double>(engine() % 129) / 64 - 1; };
  return tabulated(rows, columns, [&](index_t /*row*/, index_t /*column*/) {
    return Number{draw(), std::floating_point<T> ? 0 : draw()};
  });
}

/// Copies elements to the place or from it. `to` would compile a kernel for each type.
template <class T, class To, class From>
void transfer(T* to, To place, const T* from, From source, index_t count) {
  if constexpr (std::same_as<To, From>) {
    std::copy_n(from, count, to);
  } else {
    using Device = std::conditional_t<std::same_as<To, nd::Cpu>, From, To>;
    nd::detail::Backend<Device>::transfer(to, place, from, source, count * nd::detail::size_of<T>);
  }
}

enum class Order : std::uint8_t { row_major, column_major, backwards_with_gaps };

/// A stack of the matrices, whose gaps hold NaN.
template <class T = double>
test::Array<T> stack_of(const Matrices& matrices, Order order = Order::row_major) {
  const index_t rows = matrices[0].rows;
  const index_t columns = matrices[0].columns;
  const index_t size = std::ssize(matrices) * rows * columns;
  nd::DDim strides(rows * columns, columns, 1);
  index_t offset = 0;
  if (order == Order::column_major) {
    strides = nd::DDim(rows * columns, 1, rows);
  } else if (order == Order::backwards_with_gaps) {
    strides = nd::DDim(-2 * rows * columns, -2 * columns, -2);
    offset = 2 * size;
  }
  std::vector<T> host(static_cast<std::size_t>(2 * size + 1), T(std::nanf("")));
  for (index_t index = 0; index < size; ++index) {
    const index_t matrix = index / (rows * columns);
    const index_t row = index / columns % rows;
    const index_t column = index % columns;
    const Number value = matrices.data()[matrix](row, column);
    T& element = host.data()[offset + matrix * strides[0] + row * strides[1] + column * strides[2]];
    if constexpr (std::floating_point<T>) {
      element = static_cast<T>(value.real());
    } else {
      element = static_cast<T>(value);
    }
  }
  const auto buffer =
      std::make_shared<test::Array<T>>(nd::empty<T>(nd::DDim(2 * size + 1), test::Place{}));
  transfer(buffer->data(), test::Place{}, host.data(), nd::Cpu{}, 2 * size + 1);
  return nd::wrap(buffer->data() + offset, nd::DDim(std::ssize(matrices), rows, columns), strides,
                  buffer, test::Place{});
}

template <class T = double>
test::Array<T> array_of(const Matrix& matrix, Order order = Order::row_major) {
  return stack_of<T>({matrix}, order).slice(0);
}

/// The first column, at rank 1.
inline test::Array<double> vector_of(const Matrix& matrix) {
  return array_of(matrix).slice(nd::all, 0);
}

/// The matrices in the last `core` axes of a result. A vector is a column.
template <class T>
Matrices read_stack(const test::Array<T>& result, int core = 2) {
  REQUIRE(result.is_contiguous());
  std::vector<T> host(static_cast<std::size_t>(result.size()));
  transfer(host.data(), nd::Cpu{}, result.data(), test::Place{}, result.size());
  const index_t rows = core == 0 ? 1 : result.shape(-core);
  const index_t columns = core == 2 ? result.shape(-1) : 1;
  const index_t count = nd::product(nd::slice_ddim(result.shape(), 0, result.rank() - core));
  Matrices matrices(static_cast<std::size_t>(count), Matrix(rows, columns));
  auto next = host.begin();
  for (Matrix& matrix : matrices) {
    for (Number& element : matrix.elements) {
      element = {static_cast<double>(std::real(*next)), static_cast<double>(std::imag(*next))};
      ++next;
    }
  }
  return matrices;
}

/// A result that is one matrix, one vector or one number.
template <class T>
Matrix read(const test::Array<T>& result) {
  return read_stack(result, result.rank()).at(0);
}

template <class T>
double read_real(const test::Array<T>& result) {
  REQUIRE(result.size() == 1);
  return read(result)(0, 0).real();
}

}  // namespace solver_test
