// Vec and Mat: small vectors and matrices, as values and as elements. Every elementwise function
// and operator takes them (ops/common/componentwise.hpp), and ops/linalg/vec_algebra.hpp has their
// products.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ndfuse/core/compound.hpp>
#include <ndfuse/core/promotion.hpp>

namespace ndfuse {
namespace detail {

NDFUSE_FN constexpr index_t checked_component([[maybe_unused]] const char* type, Extent index,
                                              [[maybe_unused]] int count) {
#if !defined(NDEBUG)
  if (index.value < 0 || index.value >= count) {
    fail_anywhere<IndexError>(type, ": index ", index.value, " is outside 0 to ", count - 1);
  }
#endif
  return index.value;
}

template <class T, std::size_t>
using for_each_of_t = T;

namespace sealed {

// Gives Mat a constructor with exactly one parameter for each row, which braces can then fill.
template <class Row, class Indices>
class RowsOf;

template <class Row, std::size_t... Index>
class RowsOf<Row, std::index_sequence<Index...>> {
 public:
  RowsOf() = default;
  NDFUSE_FN constexpr RowsOf(const for_each_of_t<Row, Index>&... rows) : rows_{rows...} {}

 protected:
  Row rows_[sizeof...(Index)];
};

}  // namespace sealed
}  // namespace detail

/// N real numbers, with no padding, for host and device code: `nd::Vec<float, 3> v{1, 2, 3}`. Like
/// a number, it is uninitialised unless it is given values or empty braces, which mean zeros.
template <class T, int N>
class Vec {
  static_assert(detail::Element<T> && !detail::ComplexNumber<T>,
                "ndfuse: a component is a bool, an integer or a real floating number");
  static_assert(N >= 1, "ndfuse: a Vec or a Mat has at least one component along each axis");

 public:
  using value_type = T;

  Vec() = default;

  template <detail::Scalar... S>
    requires(sizeof...(S) == N)
  NDFUSE_FN constexpr Vec(S... components)
      : components_{detail::convert_scalar<T>("Vec", components)...} {}

  /// Converts within a kind or upward, as assignment does. Otherwise use `nd::cast<T>`.
  template <class Other>
    requires detail::converts_implicitly<Other, T>
  NDFUSE_FN constexpr Vec(const Vec<Other, N>& other) : components_{} {
    for (int index = 0; index < N; ++index) {
      components_[index] = static_cast<T>(other[index]);
    }
  }

  /// A Vec whose components all equal `value`.
  template <detail::Scalar S>
  [[nodiscard]] NDFUSE_FN static constexpr Vec full(S value) {
    Vec result{};
    for (T& component : result) {
      component = detail::convert_scalar<T>("Vec", value);
    }
    return result;
  }

  /// Throws IndexError unless NDEBUG is defined.
  NDFUSE_FN constexpr T& operator[](detail::Extent index) {
    return components_[detail::checked_component("Vec", index, N)];
  }

  NDFUSE_FN constexpr const T& operator[](detail::Extent index) const {
    return components_[detail::checked_component("Vec", index, N)];
  }

  [[nodiscard]] NDFUSE_FN static constexpr int size() { return N; }

  NDFUSE_FN constexpr T* data() { return components_; }
  NDFUSE_FN constexpr T* begin() { return components_; }
  NDFUSE_FN constexpr T* end() { return components_ + N; }
  [[nodiscard]] NDFUSE_FN constexpr const T* data() const { return components_; }
  [[nodiscard]] NDFUSE_FN constexpr const T* begin() const { return components_; }
  [[nodiscard]] NDFUSE_FN constexpr const T* end() const { return components_ + N; }

  /// Whether any component, or every one, is nonzero: `(position < 0).any()`.
  [[nodiscard]] NDFUSE_FN constexpr bool any() const { return *this != Vec{}; }

  [[nodiscard]] NDFUSE_FN constexpr bool all() const {
    bool every = true;
    for (const T component : *this) {
      every = every && component != T{};
    }
    return every;
  }

  /// For structured bindings: `auto [x, y, z] = v`.
  template <std::size_t Index>
  NDFUSE_FN constexpr T& get() {
    return components_[Index];
  }

  template <std::size_t Index>
  [[nodiscard]] NDFUSE_FN constexpr const T& get() const {
    return components_[Index];
  }

  friend NDFUSE_FN constexpr bool operator==(const Vec& a, const Vec& b) {
    bool equal = true;
    for (int index = 0; index < N; ++index) {
      equal = equal && a[index] == b[index];
    }
    return equal;
  }

 private:
  T components_[detail::to_size(N)];
};

template <detail::Scalar T, std::same_as<T>... Rest>
Vec(T, Rest...) -> Vec<T, 1 + sizeof...(Rest)>;

/// A small row-major matrix, with the same properties as Vec:
/// `nd::Mat<float, 2, 2> m{{1, 2}, {3, 4}}`.
template <class T, int Rows, int Columns>
class Mat : public detail::sealed::RowsOf<Vec<T, Columns>,
                                          std::make_index_sequence<detail::to_size(Rows)>> {
 public:
  using value_type = T;

  using Mat::RowsOf::RowsOf;
  Mat() = default;

  template <class Other>
    requires detail::converts_implicitly<Other, T>
  NDFUSE_FN constexpr Mat(const Mat<Other, Rows, Columns>& other) : Mat::RowsOf() {
    for (int row = 0; row < Rows; ++row) {
      (*this)[row] = other[row];
    }
  }

  template <detail::Scalar S>
  [[nodiscard]] NDFUSE_FN static constexpr Mat full(S value) {
    Mat result{};
    for (int row = 0; row < Rows; ++row) {
      result[row] = Vec<T, Columns>::full(value);
    }
    return result;
  }

  [[nodiscard]] NDFUSE_FN static constexpr Mat identity() {
    Mat result{};
    for (int index = 0; index < detail::smaller(Rows, Columns); ++index) {
      result(index, index) = T(1);
    }
    return result;
  }

  /// A row. Like `m(row, column)`, it throws IndexError unless NDEBUG is defined.
  NDFUSE_FN constexpr Vec<T, Columns>& operator[](detail::Extent row) {
    return this->rows_[detail::checked_component("Mat", row, Rows)];
  }

  NDFUSE_FN constexpr const Vec<T, Columns>& operator[](detail::Extent row) const {
    return this->rows_[detail::checked_component("Mat", row, Rows)];
  }

  NDFUSE_FN constexpr T& operator()(detail::Extent row, detail::Extent column) {
    return (*this)[row][column];
  }

  NDFUSE_FN constexpr const T& operator()(detail::Extent row, detail::Extent column) const {
    return (*this)[row][column];
  }

  [[nodiscard]] NDFUSE_FN static constexpr int rows() { return Rows; }
  [[nodiscard]] NDFUSE_FN static constexpr int columns() { return Columns; }

  [[nodiscard]] NDFUSE_FN constexpr bool any() const { return *this != Mat{}; }

  [[nodiscard]] NDFUSE_FN constexpr bool all() const {
    bool every = true;
    for (const auto& row : this->rows_) {
      every = every && row.all();
    }
    return every;
  }

  [[nodiscard]] NDFUSE_FN constexpr Mat<T, Columns, Rows> transpose() const {
    Mat<T, Columns, Rows> result{};
    NDFUSE_UNROLL
    for (int index = 0; index < Rows * Columns; ++index) {
      result(index % Columns, index / Columns) = (*this)(index / Columns, index % Columns);
    }
    return result;
  }

  friend NDFUSE_FN constexpr bool operator==(const Mat& a, const Mat& b) {
    bool equal = true;
    for (int row = 0; row < Rows; ++row) {
      equal = equal && a[row] == b[row];
    }
    return equal;
  }
};

namespace detail {

// The component of a Vec or a Mat at a row-major index. A plain number is returned for any index,
// which broadcasts it.
template <class X>
NDFUSE_FN constexpr auto& component(X& x, [[maybe_unused]] int index) {
  if constexpr (is_mat<std::remove_const_t<X>>) {
    return x(index / X::columns(), index % X::columns());
  } else if constexpr (VecOrMat<X>) {
    return x[index];
  } else {
    return x;
  }
}

}  // namespace detail
}  // namespace ndfuse

template <class T, int N>
struct std::tuple_size<ndfuse::Vec<T, N>>
    : std::integral_constant<std::size_t, ndfuse::detail::to_size(N)> {};

template <std::size_t Index, class T, int N>
struct std::tuple_element<Index, ndfuse::Vec<T, N>> : std::type_identity<T> {};
