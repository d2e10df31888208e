// Two ways in which a map does without a buffer of its own, which leaves more room in the cache:
//
//   sum(x * y, 1)    the products go straight into the sums, and are never stored
//   softmax(x)       the exponentials are kept in the destination, and then divided in place
#pragma once

#include <ndfuse/backend/cpu/passes/instruction.hpp>
#include <ndfuse/backend/cpu/passes/tiling.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class SparedBuffers {
 public:
  SparedBuffers(const Pass& pass, const Tiling& tiling, Instructions& instructions)
      : pass_(pass), graph_(pass.graph()), tiling_(tiling), instructions_(instructions) {}

  // For a map that is computed in the reduction's kernel. It is stored only if something needs it.
  NDFUSE_COMPACT void leave_unstored(Instruction& map, const Value& reduction) const {
    const index_t least = kernels_of(reduction).least_unstored;
    if (least != 0 && tiling_.row_length() >= least && map.destination == nullptr &&
        !reads_splat(map) && count_readers(map) == 1) {
      map.unstored = true;
      map.buffered = false;
    }
  }

  // For the only target of a pass, which is written directly, to a destination that no kernel
  // reads.
  //
  // Borrowing pays if the tile is too large for the L1 cache. It also pays for a map that reads a
  // statistic, which is not waiting for its input, and so fetches the destination for free.
  NDFUSE_COMPACT void lend_destination(const Instruction& target) const {
    constexpr index_t long_row = 2048;
    const bool spills =
        pass_.first_fused() >= 0 && (tiling_.direction() == Tiling::Direction::down_columns ||
                                     tiling_.row_length() >= long_row);
    for (int index = instructions_.size() - 2; index >= 0; --index) {
      Instruction& map = instructions_[index];
      const Value& value = graph_[map.id];
      if (value.type == Value::Type::map && map.buffered && map.one_row == target.one_row &&
          !map.splat && value.operand.item_size == target.destination->item_size &&
          (spills || reads_splat(map))) {
        map.borrows = true;
        map.buffered = false;
        map.destination = target.destination;
        map.operand = target.operand;
        map.row_stride = target.row_stride;
        return;
      }
    }
  }

 private:
  [[nodiscard]] int count_readers(const Instruction& map) const {
    int readers = 0;
    for (const Instruction& other : instructions_) {
      for (const int input : graph_.inputs(graph_[other.id])) {
        readers += int{input == map.id};
      }
    }
    return readers;
  }

  [[nodiscard]] bool reads_splat(const Instruction& map) const {
    bool found = false;
    for (const int input : graph_.inputs(graph_[map.id])) {
      for (const Instruction& other : instructions_) {
        found = found || (other.id == input && other.splat);
      }
    }
    return found;
  }

  const Pass& pass_;
  const Graph& graph_;
  const Tiling& tiling_;
  Instructions& instructions_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
