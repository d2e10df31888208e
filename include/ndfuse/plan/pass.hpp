// What one pass over memory computes: its targets, and every reduction that follows its rows.
#pragma once

#include <span>

#include <ndfuse/plan/graph.hpp>
#include <ndfuse/plan/loop_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A value that a pass writes to memory.
struct Target {
  int id;
  bool is_result;  // The caller asked for it. Otherwise it is a reduction that a later pass reads.
  // It has an axis for each axis of the pass's domain. Those that are reduced have extent 1.
  Operand destination;
};

// The result of a reduction, with the reduced axes at extent 1 so that it lines up with the input.
// `has_axes` says whether it has those axes already.
NDFUSE_COMPACT inline Operand with_kept_axes(const Operand& result, const Operand& input,
                                             AxisSet axes, bool has_axes) {
  Operand aligned = result;
  aligned.rank = input.rank;
  for (int back = 0, from = 0; back < aligned.rank; ++back) {
    const bool reduced = has_axis_from_end(axes, back);
    aligned.extents[back] = reduced ? 1 : input.extents[back];
    aligned.strides[back] = reduced ? 0 : result.stride(from);
    from += int{!reduced || has_axes};
  }
  return aligned;
}

// For a reduction, `destination` has the shape of its result.
inline Target make_target(const Graph& graph, int id, const Operand& destination, bool is_result) {
  const Value& value = graph[id];
  return {id, is_result,
          value.is_reduction()
              ? with_kept_axes(destination, value.operand, value.axes, value.keepdims)
              : destination};
}

// The axes of a reduction, without those of extent 1.
inline AxisSet moving_axes(const Value& reduction) {
  AxisSet axes = reduction.axes;
  for (int back = 0; back < reduction.operand.rank; ++back) {
    axes &= reduction.operand.extents[back] == 1 ? ~(AxisSet{1} << back) : axes;
  }
  return axes;
}

// One sweep over a shape, the domain, which computes one or more targets. A map that is a target
// has the domain's shape. The reductions that are targets all reduce the domain along the same
// axes, and they come first in the list.
//
// A row is the part of the domain along the pass's axes. A reduction is fused if it reduces exactly
// those rows and keeps their axes: its results are then used while the row is at hand.
class Pass {
 public:
  NDFUSE_COMPACT Pass(const Graph& graph, std::span<const Target> targets)
      : graph_(graph),
        targets_(targets),
        domain_(reduces() ? graph[target()].operand : destination()) {
    for (const Target& each : targets) {
      end_ = larger(end_, each.id + 1);
    }
    if (reduces()) {
      axes_ = moving_axes(graph[target()]);
    } else {
      choose_axes();
    }
    collect();
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] std::span<const Target> targets() const { return targets_; }
  [[nodiscard]] const Operand& domain() const { return domain_; }
  [[nodiscard]] AxisSet axes() const { return axes_; }

  // These three describe the first target.
  [[nodiscard]] int target() const { return targets_.front().id; }
  [[nodiscard]] const Operand& destination() const { return targets_.front().destination; }
  [[nodiscard]] bool reduces() const { return graph_[target()].is_reduction(); }

  // Every value that the pass touches has a number below this.
  [[nodiscard]] int end() const { return end_; }

  // Whether the pass reads or computes this value on the way to a target.
  [[nodiscard]] bool uses(int id) const { return id < end_ && (roles_[id] & used) != 0; }
  [[nodiscard]] bool writes(int id) const { return id < end_ && (roles_[id] & written) != 0; }

  // Whether a reduction that the pass uses follows its rows.
  [[nodiscard]] bool fuses(int id) const {
    return spans_domain(graph_[id]) && moving_axes(graph_[id]) == axes_;
  }

  // The first fused reduction, and the first that is not fused; or -1.
  [[nodiscard]] int first_fused() const { return first_fused_; }
  [[nodiscard]] int first_unfused() const { return first_unfused_; }

  // Adds the arrays and the destinations to `plan`, and sorts it. `numbers` gets the operand number
  // of each value, or -1; for a target, that is its destination's. Returns the first target's.
  NDFUSE_COMPACT int add_operands(LoopPlan& plan, InlineVector<int, 32>& numbers) const {
    for (int id = 0; id < end_; ++id) {
      numbers.push_back(-1);
    }
    // A map follows its destination through memory, and a reduction its much larger input.
    for (const bool arrays : {reduces(), !reduces()}) {
      for (int id = 0; arrays && id < end_; ++id) {
        if (uses(id) && graph_[id].is_strided()) {
          numbers[id] = plan.add(graph_[id].operand);
        }
      }
      for (std::size_t index = 0; !arrays && index < targets_.size(); ++index) {
        numbers[targets_[index].id] = plan.add(targets_[index].destination);
      }
    }
    plan.sort();
    return numbers[target()];
  }

 private:
  enum Role : std::uint8_t { used = 1, written = 2 };

  [[nodiscard]] bool spans_domain(const Value& reduction) const {
    return reduction.keepdims && same_shape(reduction.operand, domain_);
  }

  // Marks the values that the targets use, from the last to the first. At a reduction, it goes on
  // to the input only if enter(id) is true or the reduction is a target.
  template <class Enter>
  void walk(Enter enter) {
    roles_.truncate(0);
    std::memset(roles_.extend(end_), 0, to_size(end_));
    for (const Target& each : targets_) {
      roles_[each.id] = written;
    }
    // With nothing to sweep, no input is read.
    for (int id = domain_.size() == 0 ? -1 : end_ - 1; id >= 0; --id) {
      if ((uses(id) && (!graph_[id].is_reduction() || enter(id))) || writes(id)) {
        for (const int input : graph_.inputs(graph_[id])) {
          roles_[input] |= used;
        }
      }
    }
  }

  // Of the reductions that could set the row, prefers the one whose axes come last.
  void choose_axes() {
    walk([&](int id) {
      const AxisSet axes = spans_domain(graph_[id]) ? moving_axes(graph_[id]) : 0;
      axes_ = axes_ == 0 || (axes != 0 && axes < axes_) ? axes : axes_;
      return false;
    });
  }

  void collect() {
    walk([&](int id) {
      const bool fused = fuses(id);
      (fused ? first_fused_ : first_unfused_) = id;
      return fused;
    });
  }

  const Graph& graph_;
  std::span<const Target> targets_;
  const Operand& domain_;
  int end_ = 0;
  AxisSet axes_ = 0;
  int first_fused_ = -1;
  int first_unfused_ = -1;
  InlineVector<std::uint8_t, 128> roles_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
