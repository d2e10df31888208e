// Arrays whose axes go by labels, which is how einsum sees its operands and its partial results.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/heavy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::einstein {

// The axes under an ellipsis are labels 0 to 11, of which 11 is the last axis. Then come A to Z,
// and a to z. That is the order of the axes of a result whose subscripts are left out.
using Label = int;
inline constexpr int label_count = max_rank + 52;

// A bit for each label.
using LabelSet = std::uint64_t;
static_assert(label_count <= 64);

inline constexpr LabelSet ellipsis_labels = (LabelSet{1} << max_rank) - 1;

constexpr LabelSet set_of(Label label) { return LabelSet{1} << label; }
constexpr bool has(LabelSet labels, Label label) { return (labels & set_of(label)) != 0; }

// Removes the lowest label from a set that is not empty, and returns it.
constexpr Label take_lowest(LabelSet& labels) {
  const Label lowest = std::countr_zero(labels);
  labels &= labels - 1;
  return lowest;
}

// Which labels have appeared at least once, twice and three times in some sets.
struct LabelCounts {
  LabelSet once = 0;
  LabelSet twice = 0;
  LabelSet thrice = 0;

  void add(LabelSet labels) {
    thrice |= twice & labels;
    twice |= once & labels;
    once |= labels;
  }
};

// The labels of up to max_rank axes, outermost first.
struct LabelList {
  std::uint8_t labels[max_rank] = {};
  int count = 0;

  void push_back(Label label) { labels[count++] = static_cast<std::uint8_t>(label); }

  void append(const LabelList& other) {
    for (const Label label : other) {
      push_back(label);
    }
  }

  [[nodiscard]] Label from_end(int back) const { return labels[count - 1 - back]; }
  [[nodiscard]] const std::uint8_t* begin() const { return labels; }
  [[nodiscard]] const std::uint8_t* end() const { return labels + count; }
};

struct LabelExtents {
  index_t of[label_count];  // Those of labels that are not in use are not initialised.

  // The number of elements with these labels. That of a bad plan may be beyond any integer.
  [[nodiscard]] double size(LabelSet labels) const {
    double elements = 1;
    while (labels != 0) {
      elements *= static_cast<double>(of[take_lowest(labels)]);
    }
    return elements;
  }

  [[nodiscard]] DDim shape(const LabelList& axes) const {
    DDim extents;
    for (const Label label : axes) {
      extents.push_back(of[label]);
    }
    return extents;
  }
};

// An array with at most one axis for each label, and none of extent 1. An operand that broadcasts
// along a label therefore lacks that label.
struct Tensor {
  void* data;
  Cuda place;
  Owner owner;  // Of a partial result.
  LabelSet labels = 0;
  index_t strides[label_count];  // Those of other labels are not initialised.

  Tensor(void* elements, const Cuda& where) : data(elements), place(where) {}

  // A label that comes twice is a diagonal, whose stride is the sum of the two.
  Tensor(const ArrayRef& array, const LabelList& axes) : Tensor(array.data, array.place) {
    for (int axis = 0; axis < axes.count; ++axis) {
      if (array.shape[to_size(axis)] != 1) {
        add_axis(axes.labels[axis], array.strides[axis]);
      }
    }
  }

  void add_axis(Label label, index_t step) {
    strides[label] = stride(label) + step;
    labels |= set_of(label);
  }

  [[nodiscard]] index_t stride(Label label) const {
    return has(labels, label) ? strides[label] : 0;
  }

  // Up to max_rank labels, in the order of this tensor's memory. Those that it does not move along
  // come first.
  [[nodiscard]] LabelList in_memory_order(LabelSet wanted) const {
    const auto reach = [&](Label label) { return to_size(magnitude(stride(label)) - 1); };
    LabelList list;
    while (wanted != 0) {
      const Label label = take_lowest(wanted);
      int at = list.count++;
      for (; at > 0 && reach(list.labels[at - 1]) < reach(label); --at) {
        list.labels[at] = list.labels[at - 1];
      }
      list.labels[at] = static_cast<std::uint8_t>(label);
    }
    return list;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::einstein
