// Walks the arrays of an Archive, and reads each only when it is looked at.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

#include <ndfuse/dynamic/darray.hpp>

namespace ndfuse::detail {

using NamedArray = std::pair<std::string, DArray>;

/// Reads the array at a position of an archive. It keeps the file open.
using ReadNamedArray = std::function<NamedArray(std::size_t)>;

namespace sealed {

/// It holds the array that it has read until it moves on, and it may outlive its Archive.
class ArchiveIterator {
 public:
  using value_type = NamedArray;
  using difference_type = std::ptrdiff_t;
  using pointer = const NamedArray*;
  // A copy cannot dangle, and a const one binds to `auto& [name, array]` too.
  using reference = const NamedArray;
  using iterator_category = std::input_iterator_tag;
  using iterator_concept = std::forward_iterator_tag;

  ArchiveIterator() = default;
  ArchiveIterator(ReadNamedArray read, std::size_t position)
      : read_(std::move(read)), position_(position) {}

  // NOLINTNEXTLINE(readability-const-return-type)
  reference operator*() const { return *operator->(); }

  pointer operator->() const {
    if (!current_) {
      current_ = read_(position_);
    }
    return &*current_;
  }

  ArchiveIterator& operator++() {
    current_.reset();
    ++position_;
    return *this;
  }

  ArchiveIterator operator++(int) {
    ArchiveIterator before = *this;
    ++*this;
    return before;
  }

  bool operator==(const ArchiveIterator& other) const { return position_ == other.position_; }

 private:
  ReadNamedArray read_;
  std::size_t position_ = 0;
  mutable std::optional<NamedArray> current_;
};

}  // namespace sealed
}  // namespace ndfuse::detail
