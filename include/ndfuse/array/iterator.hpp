// Iteration over strided elements, in row-major order.
#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <ndfuse/shape/dim_functions.hpp>

namespace ndfuse::detail::sealed {

// It carries its own copy of the layout, so it stays valid for as long as the elements do.
template <class T, class D>
class Iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  Iterator() = default;

  Iterator(T* data, const D& shape, const D& strides, index_t position)
      : data_(data), shape_(shape), strides_(strides), index_(zero_dim<D>(shape.rank())) {
    seek(position);
  }

  T& operator*() const { return data_[offset_]; }
  T* operator->() const { return data_ + offset_; }
  T& operator[](difference_type distance) const { return *(*this + distance); }

  Iterator& operator++() {
    ++position_;
    for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
      if (++index_[axis] < shape_[axis]) {
        offset_ += strides_[axis];
        break;
      }
      index_[axis] = 0;
      offset_ -= (shape_[axis] - 1) * strides_[axis];
    }
    return *this;
  }

  Iterator& operator--() { return *this -= 1; }

  Iterator operator++(int) {
    Iterator before = *this;
    ++*this;
    return before;
  }

  Iterator operator--(int) {
    Iterator before = *this;
    --*this;
    return before;
  }

  Iterator& operator+=(difference_type distance) {
    seek(position_ + distance);
    return *this;
  }

  Iterator& operator-=(difference_type distance) { return *this += -distance; }

  friend Iterator operator+(Iterator iterator, difference_type distance) {
    return iterator += distance;
  }

  friend Iterator operator+(difference_type distance, Iterator iterator) {
    return iterator += distance;
  }

  friend Iterator operator-(Iterator iterator, difference_type distance) {
    return iterator -= distance;
  }

  friend difference_type operator-(const Iterator& a, const Iterator& b) {
    return a.position_ - b.position_;
  }

  friend bool operator==(const Iterator& a, const Iterator& b) {
    return a.position_ == b.position_;
  }

  friend std::strong_ordering operator<=>(const Iterator& a, const Iterator& b) {
    return a.position_ <=> b.position_;
  }

 private:
  // The end wraps around to the first element, as incrementing does.
  void seek(index_t position) {
    position_ = position;
    const bool inside = position > 0 && position < product(shape_);
    index_ = inside ? unravel(position, shape_) : zero_dim<D>(shape_.rank());
    offset_ = linearize(index_, strides_);
  }

  T* data_ = nullptr;
  D shape_;
  D strides_;
  D index_;
  index_t position_ = 0;
  index_t offset_ = 0;
};

}  // namespace ndfuse::detail::sealed
