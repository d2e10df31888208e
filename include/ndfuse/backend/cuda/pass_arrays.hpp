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
    const int first_destination = pass.add_operands(plan_, operands);
    if (pass.targets().size() > 1) {
      add_results(lowered, operands);
      return;
    }
    destination_.cross_stride = pass.destination().size();
    add_destination(destination_, pass.targets().front(), first_destination);
    int first = 0;
    int end = 0;
    if (pass.reduces()) {
      while (lowered.sources[first].id != pass.target()) {
        ++first;
      }
      end = first + lowered.sources[first].span;
    }
    for (const RootSource& root : lowered.roots) {
      first = root.values.copy == pass.target() ? root.first_entry : first;
      end = root.values.copy == pass.target() ? root.end_entry : end;
    }
    entries_ = &lowered.entries[first];
    assign_roles(lowered, operands, {first, end, pass.reduces()}, nested);
  }

  const Pass& pass_;
  LoopPlan plan_;
  // The destinations of the reductions come first, then those of the maps, and then what is read.
  InlineVector<Array, 16> arrays_;
  int reduction_targets_ = 0;
  Entry destination_{};
  const Entry* entries_ = nullptr;
  index_t depth_ = 0;  // The length of the axis of a nested reduction.

 private:
  // The entries of one tree.
  struct Entries {
    int first;
    int end;
    bool is_chunked;  // The first is a reduction that the kernel may take in chunks.
  };

  void add_destination(Entry& entry, const Target& target, int number) {
    arrays_.push_back({&entry, &target.destination, number, false, false});
    reduction_targets_ += int{pass_.graph()[target.id].is_reduction()};
  }

  // For the joint kernels, which compute the reductions before the maps.
  NDFUSE_COMPACT void add_results(Lowered& lowered, const InlineVector<int, 32>& operands) {
    entries_ = lowered.entries.begin();
    for (const RootSource& root : lowered.roots) {
      lowered.destination_of(root) = {};
    }
    for (const Target& target : pass_.targets()) {
      for (const RootSource& root : lowered.roots) {
        if (root.joint_id() == target.id) {
          add_destination(lowered.destination_of(root), target, operands[target.id]);
        }
      }
    }
    for (const bool reductions : {true, false}) {
      for (const RootSource& root : lowered.roots) {
        if (root.is_reduction == reductions && root.joint_id() >= 0 &&
            pass_.writes(root.joint_id())) {
          const bool is_chunked = reductions && pass_.first_fused() < 0;
          assign_roles(lowered, operands, {root.first_entry, root.end_entry, is_chunked}, -1);
        }
      }
    }
  }

  // Goes through the entries of a tree, tells each reduction where its result comes from,
  // and lists the entries that are arrays in memory.
  NDFUSE_COMPACT void assign_roles(Lowered& lowered, const InlineVector<int, 32>& operands,
                                   Entries tree, int nested) {
    const Graph& graph = pass_.graph();
    int held_end = tree.is_chunked ? tree.end : 0;  // Entries before this are input to a reduction.
    for (int number = tree.first + int{tree.is_chunked}; number < tree.end;) {
      const auto [id, span, maps_row] = lowered.sources[number];
      Entry& entry = lowered.entries[number];
      entry.role = Entry::Role::in_memory;
      bool descend = maps_row;
      if (id == nested) {
        entry.role = Entry::Role::nested;
        add_nested_arrays(lowered, number);
      } else if ((pass_.uses(id) || pass_.writes(id)) && graph[id].is_reduction()) {
        // A reduction that an earlier entry computes is not computed again. A row node is the
        // exception, since it must evaluate its input in any case.
        const int* const twin =
            maps_row ? computed_.end() : std::find(computed_.begin(), computed_.end(), id);
        entry.identity = static_cast<int>(twin - computed_.begin());
        descend = twin == computed_.end();
        entry.role = descend ? Entry::Role::fused : Entry::Role::repeated;
        if (descend) {
          held_end = larger(held_end, number + span);
          // A row node does not keep its result for others, so no later entry may match it.
          computed_.push_back(maps_row ? -1 : id);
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

  InlineVector<int, most_fused_reductions> computed_;  // The fused reductions, in order.
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
