// Iteration over strided elements, in row-major order.
#pragma once

#include <compare>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <ndfuse/array/handle.hpp>

namespace ndfuse::detail::sealed {

// The iterator steps a pointer along a run of evenly spaced elements. A contiguous array is one
// run, and so is a column. For any other array it carries a copy of the layout, to find the next
// run. Either way it stays valid for as long as the elements do.
template <class T, class D>
class Iterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T*;
  using reference = T&;

  Iterator() = default;

  Iterator(T* data, const D& shape, const D& strides, index_t position) : position_(position) {
    const Run run = first_run(shape, strides);
    stride_ = run.stride;
    is_contiguous_ = run.is_all && run.stride == 1;
    if (run.is_all) [[likely]] {
      element_ = data + position * stride_;
    } else {
      run_length_ = run.length;
      layout_ = describe_view(data, {}, shape, strides);
      find_run();
    }
  }

  T& operator*() const { return *element_; }
  T* operator->() const { return element_; }
  T& operator[](difference_type distance) const { return *(*this + distance); }

  Iterator& operator+=(difference_type distance) {
    position_ += distance;
    // At -O3 the compiler makes a loop of its own for the first case, and vectorises it.
    if (is_contiguous_) [[likely]] {
      element_ += distance;
    } else if (!layout_ || to_size(position_ - run_start_) < to_size(run_length_)) {
      element_ += distance * stride_;
    } else {
      find_run();
    }
    return *this;
  }

  Iterator& operator-=(difference_type distance) { return *this += -distance; }
  Iterator& operator++() { return *this += 1; }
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

  friend Iterator operator+(Iterator iterator, difference_type distance) {
    iterator += distance;
    return iterator;
  }

  friend Iterator operator+(difference_type distance, Iterator iterator) {
    iterator += distance;
    return iterator;
  }

  friend Iterator operator-(Iterator iterator, difference_type distance) {
    iterator -= distance;
    return iterator;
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
  struct Run {
    index_t length;
    index_t stride;
    bool is_all;
  };

  NDFUSE_NOINLINE static Run first_run(const D& shape, const D& strides) {
    Run run{1, 1, false};
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      run.stride = run.length == 1 && shape[axis] != 1 ? strides[axis] : run.stride;
      if (shape[axis] != 1 && strides[axis] != run.stride * run.length) {
        break;
      }
      run.length *= shape[axis];
    }
    run.is_all = run.length >= product(shape);
    return run;
  }

  void find_run() {
    run_start_ = position_ - position_ % run_length_;
    element_ = element_at(position_, *layout_);
  }

  // The end wraps around to the first element.
  NDFUSE_NOINLINE static T* element_at(index_t position, const ViewDescription& layout) {
    index_t offset = 0;
    for (int axis = layout.shape.rank() - 1; axis >= 0; --axis) {
      offset += position % layout.shape[axis] * layout.strides[axis];
      position /= layout.shape[axis];
    }
    return const_cast<T*>(static_cast<const T*>(layout.data)) + offset;
  }

  bool is_contiguous_ = true;
  T* element_ = nullptr;
  index_t position_ = 0;
  index_t stride_ = 1;
  index_t run_length_ = 0;
  index_t run_start_ = 0;
  Ref<ViewDescription> layout_;  // Null if the whole array is one run.
};

}  // namespace ndfuse::detail::sealed
