// How the values of a pass are held while a tile is computed.
#pragma once

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/core/inline_vector.hpp>
#include <ndfuse/plan/graph.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct Instruction {
  int id;       // Its number in the graph.
  int operand;  // Its number in the loop plan, or -1.
  // Where it is written, if it is a target or borrows one's destination; otherwise null.
  const Operand* destination;
  bool buffered;       // In scratch memory; otherwise an array used where it lies.
  bool one_row;        // Every row is the same, so only one is held.
  bool splat;          // Every column is the same, so a row is one batch.
  bool keeps_states;   // A reduction that is a target and no input, so it may be taken in chunks.
  bool streams;        // A map that is stored around the cache.
  bool borrows;        // A map that is held in the destination, until the target overwrites it.
  bool unstored;       // A map that goes straight into the reduction that follows it.
  bool nested;         // An array that is never stored. The pass computes each tile of it.
  index_t offset;      // Of its buffer in the scratch memory, or of its states in a level.
  index_t row_stride;  // In bytes.
  index_t plane;       // The size of its buffer; for a reduction, of each result's.
};

using Instructions = InlineVector<Instruction, 32>;  // Inputs come before what reads them.

inline const KernelTable& kernels_of(const Value& value) {
  return *static_cast<const KernelTable*>(value.kernels);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
