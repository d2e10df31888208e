// Decides whether a whole formula is one small matrix, which needs no plan.
#pragma once

#include <bit>
#include <span>

#include <ndfuse/backend/cpu/passes/segment.hpp>
#include <ndfuse/backend/cpu/passes/tiling.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The domain is `outer` by `inner` elements if every array crosses its last axes at one stride, and
// the others at another. Reductions must all reduce the inner ones. Contiguous arrays are the case
// of one outer element, and are recognised without looking at their axes.
class SingleTileShape {
 public:
  static constexpr int most_nodes = 96;

  // In elements.
  struct Strides {
    index_t outer;
    index_t inner;
  };

  // `domain` is the destination, or the input of a root that reduces into it.
  SingleTileShape(const Region& domain, const Region& destination)
      : domain_(domain), destination_(destination) {}

  // False if the formula needs the planner.
  bool fit(const Node& root, const Lowering& lowering) {
    const bool root_reduces = &domain_ != &destination_;
    size_ = domain_.count;
    is_dense = destination_.is_dense();
    narrowest_ = lowering.item_size;
    if (size_ == 0 || size_ >= 2 * work_per_thread || !survey(root, lowering)) {
      return false;
    }
    if (kernels_ > 1 && size_ > most_revisited) {
      return false;
    }
    lanes = batch_bytes >> std::countr_zero(static_cast<unsigned>(narrowest_));
    inner = size_;
    return (is_dense && !reduces) || split_axes(root_reduces);
  }

  // For an array that broadcasts to the domain.
  [[nodiscard]] Strides strides_of(const Operand& array) const {
    if (is_dense) {
      return {inner, 1};
    }
    return {array.stride(first_outer_axis_), array.stride(first_inner_axis_)};
  }

  [[nodiscard]] std::span<const Region* const> arrays() const {
    return {arrays_, to_size(array_count_)};
  }

  // Whether their addresses do. They need not share an element.
  [[nodiscard]] bool meets_destination(const Region& array) const {
    return array.range.intersects(destination_.range);
  }

  index_t outer = 1;
  index_t inner = 1;
  index_t lanes = 1;  // The fewest columns that every kernel can take.
  bool is_dense = false;
  bool reduces = false;

 private:
  // The planner cuts longer rows into chunks, which changes how a sum rounds.
  static constexpr index_t longest_row = 1024;
  // A tile that several kernels go over must stay in the L1 cache.
  static constexpr index_t most_revisited = 4096;

  NDFUSE_COMPACT bool survey(const Node& node, const Lowering& lowering) {
    if (++nodes_ > most_nodes) {
      return false;
    }
    if (node.kind == Node::Kind::array) {
      add_array(node);
      return true;
    }
    if (node.kind == Node::Kind::position ||
        (node.kind == Node::Kind::reduction && !add_reduction(node))) {
      return false;
    }
    kernels_ += int{lowering.kernels != nullptr};
    narrowest_ = smaller(narrowest_, lowering.item_size);
    for (int index = 0; index < node.input_count; ++index) {
      const Node& input = node.input(index);
      if (input.kind == Node::Kind::array && ++nodes_ <= most_nodes) {
        add_array(input);
      } else if (!survey(input, lowering.input(index))) {
        return false;
      }
    }
    return true;
  }

  void add_array(const Node& array) {
    arrays_[array_count_++] = &array.operand;
    is_dense = is_dense && array.operand.is_dense() && array.operand.count == size_;
  }

  bool add_reduction(const Node& node) {
    const bool is_root = &node.operand == &domain_;
    const bool agrees = !reduces || node.axes == reduced_axes_;
    reduces = true;
    reduced_axes_ = node.axes;
    return agrees && (is_root || (node.keepdims && same_shape(node.operand, domain_)));
  }

  // The first axis from `back` on that has more than one element.
  [[nodiscard]] int moving_axis(int back) const {
    while (back < domain_.rank && domain_.extents[back] == 1) {
      ++back;
    }
    return back;
  }

  // The end of the run of axes from `first` that the array crosses at one stride, or else `end`.
  [[nodiscard]] NDFUSE_COMPACT int even_until(const Operand& array, int first, int end) const {
    index_t expected = array.stride(first);
    for (int back = first; back < end; ++back) {
      if (domain_.extent(back) != 1 && array.stride(back) != expected) {
        return back;
      }
      expected *= domain_.extent(back);
    }
    return end;
  }

  [[nodiscard]] bool reduces_all_before(int split) const {
    return reduced_axes_ == last_axes(split) || inner == domain_.size(reduced_axes_);
  }

  bool split_axes(bool root_reduces) {
    arrays_[array_count_] = &destination_;
    const int count = is_dense ? 0 : array_count_ + int{!root_reduces};
    const int row_end = static_cast<int>(std::bit_width(reduced_axes_));
    int split = reduces ? row_end : domain_.rank;
    first_inner_axis_ = moving_axis(0);
    for (int number = 0; number < count; ++number) {
      split = even_until(*arrays_[number], first_inner_axis_, split);
    }
    first_outer_axis_ = moving_axis(split);
    inner = 1;
    for (int back = 0; back < smaller(split, domain_.rank); ++back) {
      inner *= domain_.extents[back];
    }
    for (int back = split; back < domain_.rank; ++back) {
      outer *= domain_.extents[back];
    }
    bool fits =
        !reduces || (split == row_end && reduces_all_before(split) && inner <= longest_row &&
                     inner > 1 && (inner >= lanes || inner < Tiling::short_row) &&
                     (!root_reduces || destination_.is_dense()));
    for (int number = 0; fits && outer > 1 && number < count; ++number) {
      const Operand& array = *arrays_[number];
      // The planner would reduce rows that lie across memory in another order.
      fits = even_until(array, first_outer_axis_, domain_.rank) == domain_.rank &&
             (!reduces || magnitude(array.stride(first_inner_axis_)) <= 1);
    }
    return fits;
  }

  const Region& domain_;
  const Region& destination_;
  index_t size_ = 0;
  int narrowest_ = 0;
  int nodes_ = 0;
  int kernels_ = 0;
  int array_count_ = 0;
  int first_inner_axis_ = 0;
  int first_outer_axis_ = 0;
  AxisSet reduced_axes_ = 0;
  const Region* arrays_[most_nodes + 1];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
