// The short cut for small contiguous arrays of one shape, where planning would cost more than the
// arithmetic.
#pragma once

#include <cstring>

#include <ndfuse/cpu/lower.hpp>
#include <ndfuse/cpu/threads.hpp>
#include <ndfuse/expr/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Node, class T, class D>
class FlatSegment {
 public:
  explicit FlatSegment(const Destination<T, D, Cpu>& destination)
      : shape_(destination.shape),
        out_(reinterpret_cast<std::byte*>(destination.data)),
        bytes_(product(shape_) * size_of<T>),
        usable_(bytes_ > 0 && bytes_ < 2 * work_per_thread * size_of<T> &&
                is_row_major(shape_, destination.strides)) {}

  template <class LeafD>
  void add_input(const Leaf<T, LeafD, Cpu>& leaf) {
    const auto* data = reinterpret_cast<const std::byte*>(leaf.data);
    usable_ =
        usable_ && leaf.shape == shape_ && is_row_major(leaf.shape, leaf.strides) &&
        (data == out_ || !address_range(data, bytes_).intersects(address_range(out_, bytes_)));
    slots_[count_] = {data, 0, ~index_t{0}};
    inputs_[count_] = count_;
    ++count_;
  }

  void add_constant(T value) { constants_[constant_count_++] = value; }

  // False if the arrays need the general engine.
  bool run(const Node& node) {
    Lower<Node>::collect(node, *this);
    if (usable_ && bytes_ >= batch_bytes) {
      call(out_, bytes_);
    } else if (usable_) {
      run_padded();
    }
    return usable_;
  }

 private:
  static constexpr std::size_t capacity = sizeof(typename Lower<Node>::Evaluator) / batch_bytes;

  void call(std::byte* out, index_t bytes) const {
    map_code<typename Lower<Node>::Evaluator>.map({slots_,
                                                   inputs_,
                                                   reinterpret_cast<const std::byte*>(constants_),
                                                   out,
                                                   0,
                                                   1,
                                                   bytes / size_of<T>,
                                                   {},
                                                   false});
  }

  void run_padded() {
    std::byte padded[capacity + 1][batch_bytes];
    for (int input = 0; input < count_; ++input) {
      for (index_t offset = 0; offset < batch_bytes; offset += size_of<T>) {
        const index_t from = offset < bytes_ ? offset : 0;
        std::memcpy(padded[input] + offset, slots_[input].data + from, sizeof(T));
      }
      slots_[input].data = padded[input];
    }
    call(padded[capacity], batch_bytes);
    std::memcpy(out_, padded[capacity], to_size(bytes_));
  }

  const D& shape_;
  std::byte* out_;
  index_t bytes_;
  bool usable_;
  int count_ = 0;
  int constant_count_ = 0;
  // Every array and constant takes at least a batch in the evaluator, which bounds their number.
  Slot slots_[capacity];
  int inputs_[capacity];
  T constants_[capacity];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
