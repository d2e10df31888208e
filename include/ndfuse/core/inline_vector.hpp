// A growable array that stays off the heap while it is short, so that planning allocates nothing.
#pragma once

#include <cstring>
#include <new>
#include <type_traits>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T, int InlineCapacity>
class InlineVector {
  static_assert(std::is_trivially_copyable_v<T> && std::is_trivially_default_constructible_v<T>);

 public:
  // This constructor is user-provided so that value initialisation does not zero the inline
  // storage.
  InlineVector() : data_(inline_) {}
  InlineVector(const InlineVector&) = delete;
  InlineVector& operator=(const InlineVector&) = delete;
  ~InlineVector() { release(); }

  // Adds uninitialised elements and returns the first. Earlier pointers may be left dangling.
  T* extend(int count = 1) {
    if (size_ + count > capacity_) {
      reserve(2 * (size_ + count));
    }
    size_ += count;
    return data_ + size_ - count;
  }

  void push_back(T element) { *extend() = element; }

  void append(const void* elements, int count) {
    std::memcpy(extend(count), elements, to_size(count) * sizeof(T));
  }

  void truncate(int size) { size_ = size; }

  [[nodiscard]] int size() const { return size_; }
  T& operator[](int index) { return data_[index]; }
  const T& operator[](int index) const { return data_[index]; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }

 private:
  NDFUSE_COLD void reserve(int capacity) {
    auto* moved = static_cast<T*>(::operator new(to_size(capacity) * sizeof(T)));
    std::memcpy(static_cast<void*>(moved), static_cast<const void*>(data_),
                to_size(size_) * sizeof(T));
    release();
    data_ = moved;
    capacity_ = capacity;
  }

  void release() {
    if (data_ != inline_) {
      ::operator delete(data_);
    }
  }

  T* data_;
  int size_ = 0;
  int capacity_ = InlineCapacity;
  T inline_[to_size(InlineCapacity)];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
