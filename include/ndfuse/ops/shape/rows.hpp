// A range over the rows of an array, as Python's `for row in a`.
#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <utility>

#include <ndfuse/ops/common/views.hpp>

namespace ndfuse {
namespace detail::sealed {

// An iterator that makes a view each time it is dereferenced. It is valid while its range is.
template <class A>
class RowIterator {
 public:
  using iterator_concept = std::random_access_iterator_tag;
  using iterator_category = std::input_iterator_tag;  // The older categories need a reference.
  using value_type = decltype(std::declval<const A&>().slice(0));
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = value_type;

  RowIterator() = default;
  RowIterator(const A* array, index_t row) : array_(array), row_(row) {}

  value_type operator*() const { return array_->slice(row_); }
  value_type operator[](difference_type distance) const { return *(*this + distance); }

  RowIterator& operator+=(difference_type distance) {
    row_ += distance;
    return *this;
  }

  RowIterator& operator-=(difference_type distance) { return *this += -distance; }
  RowIterator& operator++() { return *this += 1; }
  RowIterator& operator--() { return *this -= 1; }
  RowIterator operator++(int) { return {array_, row_++}; }
  RowIterator operator--(int) { return {array_, row_--}; }

  friend RowIterator operator+(RowIterator row, difference_type distance) {
    return row += distance;
  }
  friend RowIterator operator+(difference_type distance, RowIterator row) {
    return row += distance;
  }
  friend RowIterator operator-(RowIterator row, difference_type distance) {
    return row -= distance;
  }
  friend difference_type operator-(RowIterator a, RowIterator b) { return a.row_ - b.row_; }
  friend bool operator==(RowIterator a, RowIterator b) { return a.row_ == b.row_; }
  friend std::strong_ordering operator<=>(RowIterator a, RowIterator b) {
    return a.row_ <=> b.row_;
  }

 private:
  const A* array_ = nullptr;
  index_t row_ = 0;
};

// The range holds a handle, so a loop over the rows of a temporary does not dangle.
template <class A>
class Rows {
 public:
  explicit Rows(A array) : array_(std::move(array)) {}

  [[nodiscard]] RowIterator<A> begin() const { return {&array_, 0}; }
  [[nodiscard]] RowIterator<A> end() const { return {&array_, array_.shape()[0]}; }
  [[nodiscard]] std::size_t size() const { return to_size(array_.shape()[0]); }
  [[nodiscard]] auto operator[](Extent row) const { return array_.slice(row.value); }

 private:
  A array_;
};

}  // namespace detail::sealed

inline namespace NDFUSE_BUILD {

/// A view for each position along an axis: `for (auto row : nd::rows(a))`. A formula is evaluated
/// first, and its rows are read-only, since a write to them would be lost.
template <Expression X, detail::AxisArgument Axis = AxisOptions>
[[nodiscard]] auto rows(const X& x, const Axis& axis = {.axis = 0}) {
  using Whole = std::conditional_t<Array<X>, X, detail::array_for<X, const detail::value_of<X>>>;
  const int moved = detail::checked_axis("rows", detail::given_axis(axis), x.rank());
  const Whole whole = ndfuse::eval(x);
  return detail::sealed::Rows<Whole>(moved == 0 ? whole : ndfuse::moveaxis(whole, moved, 0));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
