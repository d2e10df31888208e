// Walks one segment of a formula: the part of its tree that one kernel computes.
#pragma once

#include <array>
#include <cstring>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/plan/lowering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline const KernelTable& kernels_of(const Lowering& lowering) {
  return *static_cast<const KernelTable*>(lowering.kernels);
}

// MapCall::inputs, for slots that are already in the kernel's order.
template <int Count>
inline constexpr auto inputs_in_order = [] {
  std::array<int, to_size(Count)> numbers{};
  for (int slot = 0; slot < Count; ++slot) {
    numbers[to_size(slot)] = slot;
  }
  return numbers;
}();

// Most are one float or one double, for which a call of memcpy would be most of the work.
inline void copy_parameters(std::byte* to, const Node& node) {
  if (node.parameter_size == sizeof(float)) {
    std::memcpy(to, node.parameters(), sizeof(float));
  } else if (node.parameter_size == sizeof(double)) {
    std::memcpy(to, node.parameters(), sizeof(double));
  } else {
    std::memcpy(to, node.parameters(), to_size(node.parameter_size));
  }
}

// Hands over the segment's constants and inputs, in the order in which its kernel reads them:
//
//   add_parameters(node)
//   add_input(node, lowering)
//   add_row(reduction, lowering)    the input of the reduction, and then each of its results
template <class Collector>
NDFUSE_COMPACT void collect_segment(const Node& node, const Lowering& lowering,
                                    Collector& collector) {
  if (node.parameter_size != 0) {
    collector.add_parameters(node);
  }
  for (int index = 0; index < node.input_count; ++index) {
    const Lowering& below = lowering.input(index);
    if (below.kernels == nullptr && node.input(index).input_count == 0) {
      collector.add_parameters(node.input(index));  // A constant.
    } else if (below.kernels == nullptr) {
      collect_segment(node.input(index), below, collector);
    } else if (node.kind == Node::Kind::row_map) {
      collector.add_row(node.input(index), below);
    } else {
      collector.add_input(node.input(index), below);
    }
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
