// Finds what each entry of a tree is in one pass: an array in memory, or a reduction to compute.
#pragma once

#include <algorithm>
#include <bit>

#include <ndfuse/backend/cuda/entries.hpp>
#include <ndfuse/plan/pass.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The arrays of a pass, as the operands of a loop plan whose loops are sorted and not yet merged.
class PassArrays {
 protected:
  struct Array {
    Entry* entry;
    const Operand* operand;
    int number;  // Its number among the operands of the loop plan.
    // It is the first result of a stored row node, and the others follow it in memory.
    bool has_siblings;
    bool is_outer_statistic;  // It is a stored reduction, outside the input of any fused one.
  };

  NDFUSE_COMPACT PassArrays(const Pass& pass, Lowered& lowered, int nested)
      : pass_(pass), plan_(pass.domain(), pass.axes()) {
    InlineVector<int, 32> operands;
    arrays_.push_back(
        {&destination_, &pass.destination(), pass.add_operands(plan_, operands), false, false});
    assign_roles(lowered, operands, nested);
  }

  const Pass& pass_;
  LoopPlan plan_;
  InlineVector<Array, 16> arrays_;  // The first is the destination.
  Entry destination_{};
  const Entry* entries_ = nullptr;
  index_t depth_ = 0;

 private:
  // Goes through the entries of the pass's tree, tells each reduction where its result comes from,
  // and lists the entries that are arrays in memory.
  void assign_roles(Lowered& lowered, const InlineVector<int, 32>& operands, int nested) {
    const Graph& graph = pass_.graph();
    int number = 0;
    int end = lowered.entries.size();
    if (pass_.reduces()) {
      while (lowered.sources[number].id != pass_.target()) {
        ++number;
      }
      end = number + lowered.sources[number].span;
    }
    entries_ = &lowered.entries[number];
    destination_.cross_stride = pass_.destination().size();

    InlineVector<int, most_fused_reductions> computed;
    int held_end = pass_.reduces() ? end : 0;  // Entries before this are input to a reduction.
    for (number += int{pass_.reduces()}; number < end;) {
      const auto [id, span, maps_row] = lowered.sources[number];
      Entry& entry = lowered.entries[number];
      entry.role = Entry::Role::in_memory;
      bool descend = maps_row;
      if (id == nested) {
        entry.role = Entry::Role::nested;
        add_nested_arrays(lowered, number);
      } else if (pass_.uses(id) && graph[id].type == Value::Type::reduction) {
        // A reduction that an earlier entry computes is not computed again. A row node is the
        // exception, since it must evaluate its input in any case.
        const int* const twin =
            maps_row ? computed.end() : std::find(computed.begin(), computed.end(), id);
        entry.identity = static_cast<int>(twin - computed.begin());
        descend = twin == computed.end();
        entry.role = descend ? Entry::Role::fused : Entry::Role::repeated;
        if (descend) {
          held_end = larger(held_end, number + span);
          // A row node does not keep its result for others, so no later entry may match it.
          computed.push_back(maps_row ? -1 : id);
        }
      } else if (pass_.uses(id) && operands[id] >= 0) {
        entry.cross_stride = graph[id].operand.size();
        entry.identity = id;
        arrays_.push_back(
            {&entry, &graph[id].operand, operands[id], maps_row, span > 1 && number >= held_end});
      }
      number += descend ? 1 : span;
    }
  }

  // The arrays below a nested reduction join the loops without the axis that it reduces.
  void add_nested_arrays(Lowered& lowered, int number) {
    const Value& reduction = pass_.graph()[lowered.sources[number].id];
    const int axis = std::countr_zero(reduction.axes);
    depth_ = reduction.operand.extent(axis);
    for (int below = number + 1; below < number + lowered.sources[number].span; ++below) {
      const Value& value = pass_.graph()[lowered.sources[below].id];
      if (value.type == Value::Type::map) {
        continue;
      }
      Operand outer = value.operand;
      for (int back = 0; back < outer.rank; ++back) {
        const int from = back + int{!reduction.keepdims && back >= axis};
        outer.strides[back] = from == axis ? 0 : value.operand.stride(from);
      }
      Entry& entry = lowered.entries[below];
      entry.role = Entry::Role::nested;
      entry.cross_stride = value.operand.stride(axis);
      arrays_.push_back({&entry, &value.operand, plan_.add(outer), false, false});
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
