// The short cut for small contiguous arrays, where planning would cost more than the arithmetic.
// Each array has the shape of the result, or is one row that is repeated down it.
#pragma once

#include <cstring>

#include <ndfuse/backend/cpu/lower.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/plan/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Node, class T, class D>
class FlatSegment {
 public:
  explicit FlatSegment(const Destination<T, D, Cpu>& destination)
      : shape_(destination.shape),
        out_(reinterpret_cast<std::byte*>(destination.data)),
        size_(dense_tail(shape_, destination.strides)),
        columns_(size_),
        usable_(size_ > 0 && size_ < 2 * work_per_thread) {}

  template <class LeafD>
  void add_input(const Leaf<T, LeafD, Cpu>& leaf) {
    const auto* data = reinterpret_cast<const std::byte*>(leaf.data);
    const index_t size = dense_tail(leaf.shape, leaf.strides);
    const bool whole = size == size_;
    if (!whole) {
      usable_ = usable_ && size >= lanes_of<T> && (columns_ == size_ || columns_ == size);
      columns_ = size;
    }
    usable_ = usable_ && ((whole && data == out_) ||
                          !address_range(data, size * size_of<T>)
                               .intersects(address_range(out_, size_ * size_of<T>)));
    slots_[count_] = {data, index_t{whole}, ~index_t{0}};
    inputs_[count_] = count_;
    ++count_;
  }

  void add_constant(T value) { constants_[constant_count_++] = value; }

  // False if the arrays need the general engine.
  NDFUSE_FLATTEN bool run(const Node& node) {
    Lower<Node>::collect(node, *this);
    if (usable_ && size_ >= lanes_of<T>) {
      call(out_, columns_ == size_ ? 1 : size_ / columns_, columns_);
    } else if (usable_) {
      run_padded();
    }
    return usable_;
  }

 private:
  static constexpr std::size_t capacity = sizeof(typename Lower<Node>::Evaluator) / batch_bytes;

  // The size of an array that is contiguous and spans the last axes of the result; otherwise 0.
  template <class ArrayD>
  [[nodiscard]] index_t dense_tail(const ArrayD& shape, const ArrayD& strides) const {
    index_t size = 1;
    index_t spanned = 1;
    for (int back = 0; back < shape.rank(); ++back) {
      const index_t extent = extent_from_end(shape, back);
      if (extent != 1 && (extent_from_end(strides, back) != size || size != spanned)) {
        return 0;
      }
      size *= extent;
      spanned *= extent_from_end(shape_, back);
    }
    return size;
  }

  void call(std::byte* out, index_t rows, index_t columns) {
    const index_t row_bytes = columns * size_of<T>;
    for (int input = 0; input < count_; ++input) {
      slots_[input].row_stride *= row_bytes;  // Until now, in rows.
    }
    const auto* parameters = reinterpret_cast<const std::byte*>(constants_);
    run_map<typename Lower<Node>::Evaluator>(
        {slots_, inputs_, parameters, out, row_bytes, rows, columns, {}, false});
  }

  NDFUSE_NOINLINE void run_padded() {
    const index_t bytes = size_ * size_of<T>;
    std::byte padded[capacity + 1][batch_bytes];
    for (int input = 0; input < count_; ++input) {
      for (index_t offset = 0; offset < batch_bytes; offset += size_of<T>) {
        const index_t from = offset < bytes ? offset : 0;
        std::memcpy(padded[input] + offset, slots_[input].data + from, sizeof(T));
      }
      slots_[input].data = padded[input];
    }
    call(padded[capacity], 1, lanes_of<T>);
    std::memcpy(out_, padded[capacity], to_size(bytes));
  }

  const D& shape_;
  std::byte* out_;
  index_t size_;
  index_t columns_;
  bool usable_;
  int count_ = 0;
  int constant_count_ = 0;
  // Every array and constant takes at least a batch in the evaluator, which bounds their number.
  Slot slots_[capacity];
  int inputs_[capacity];
  T constants_[capacity];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
