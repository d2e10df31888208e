// Turns einsum's labelled tensors back into arrays, whose axes have an order and may be merged.
#pragma once

#include <ndfuse/ops/einsum/labels.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::einstein {

// A tensor as an array with an axis for each of some labels. Those that it lacks have extent 1.
class View {
 public:
  View(const Tensor& tensor, const LabelList& order, const LabelExtents& extents)
      : tensor_(tensor) {
    for (const Label label : order) {
      add_axis(has(tensor.labels, label) ? extents.of[label] : 1, tensor.stride(label));
    }
  }

  void add_axis(index_t extent, index_t stride) {
    shape_[rank_] = extent;
    strides_[rank_++] = stride;
  }

  [[nodiscard]] ArrayRef array() const {
    return {tensor_.data, {shape_, to_size(rank_)}, strides_, tensor_.place};
  }

 private:
  const Tensor& tensor_;
  int rank_ = 0;
  index_t shape_[max_rank];
  index_t strides_[max_rank];
};

// The labels that make up the rows, the columns or the depth of a product. The last few of them
// merge into one axis of the matrices, and the others are left for the stack.
struct Group {
  // A matrix with fewer rows or columns than this is worth a copy that makes it larger.
  static constexpr index_t enough_lines = 32;

  LabelList labels;
  int merged = 0;
  index_t extent = 1;

  Group() = default;

  // Merges as many of the last labels as the strides of both tensors allow.
  Group(const LabelList& order, const Tensor& a, const Tensor& b, const LabelExtents& extents)
      : labels(order) {
    for (; merged < labels.count; ++merged) {
      const Label label = labels.from_end(merged);
      if (merged > 0 &&
          (a.stride(label) != stride_in(a) * extent || b.stride(label) != stride_in(b) * extent)) {
        break;
      }
      extent *= extents.of[label];
    }
  }

  [[nodiscard]] bool is_whole() const { return merged == labels.count; }
  [[nodiscard]] bool is_long() const { return is_whole() || extent >= enough_lines; }

  [[nodiscard]] index_t stride_in(const Tensor& tensor) const {
    return merged == 0 ? 0 : tensor.stride(labels.from_end(0));
  }

  [[nodiscard]] LabelSet merged_labels() const {
    LabelSet set = 0;
    for (int back = 0; back < merged; ++back) {
      set |= set_of(labels.from_end(back));
    }
    return set;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::einstein
