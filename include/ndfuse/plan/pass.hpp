// What one pass over memory computes: its target, and every reduction that follows its rows.
#pragma once

#include <ndfuse/plan/graph.hpp>
#include <ndfuse/plan/loop_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// One sweep that computes one value: the root of the graph, or a reduction to be stored.
//
// The domain is the shape swept. A row is the part of the domain along the pass's axes. A reduction
// is fused if it reduces exactly those rows and keeps their axes: its results are then used while
// the row is at hand.
class Pass {
 public:
  // For a reduction, `destination` has the shape of its result.
  NDFUSE_COMPACT Pass(const Graph& graph, int target, const Operand& destination)
      : graph_(graph),
        target_(target),
        domain_(reduces() ? graph[target].operand : destination),
        destination_(reduces() ? in_domain(destination) : destination) {
    if (reduces()) {
      axes_ = moving_axes(graph[target]);
    } else {
      choose_axes();
    }
    collect();
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] int target() const { return target_; }
  [[nodiscard]] bool reduces() const { return graph_[target_].type == Value::Type::reduction; }
  [[nodiscard]] const Operand& domain() const { return domain_; }
  [[nodiscard]] const Operand& destination() const { return destination_; }
  [[nodiscard]] AxisSet axes() const { return axes_; }

  // Whether the pass reads or computes this value on the way to its target.
  [[nodiscard]] bool uses(int id) const { return id < target_ && used_[id]; }

  // The first fused reduction, and the first that must be stored beforehand; or -1.
  [[nodiscard]] int first_fused() const { return first_fused_; }
  [[nodiscard]] int first_unfused() const { return first_unfused_; }

  // Adds the operands to `plan` and sorts it. Returns the destination's number, and gives each
  // array's in `numbers`, by value.
  int add_operands(LoopPlan& plan, InlineVector<int, 32>& numbers) const {
    // A map follows its destination through memory, and a reduction its much larger input.
    const int first = reduces() ? -1 : plan.add(destination_);
    for (int id = 0; id < target_; ++id) {
      const Value::Type type = graph_[id].type;
      const bool strided = type == Value::Type::array || type == Value::Type::position;
      numbers.push_back(uses(id) && strided ? plan.add(graph_[id].operand) : -1);
    }
    const int number = reduces() ? plan.add(destination_) : first;
    plan.sort();
    return number;
  }

 private:
  // The result of the target, with its reduced axes put back so that it lines up with the domain.
  [[nodiscard]] Operand in_domain(const Operand& result) const {
    const Value& target = graph_[target_];
    Operand aligned = result;
    aligned.rank = domain_.rank;
    for (int back = 0, from = 0; back < domain_.rank; ++back) {
      const bool reduced = has_axis_from_end(target.axes, back);
      aligned.extents[back] = reduced ? 1 : domain_.extents[back];
      aligned.strides[back] = reduced ? 0 : result.stride(from);
      from += int{!reduced || target.keepdims};
    }
    return aligned;
  }

  static AxisSet moving_axes(const Value& reduction) {
    AxisSet axes = reduction.axes;
    for (int back = 0; back < reduction.operand.rank; ++back) {
      axes &= reduction.operand.extents[back] == 1 ? ~(AxisSet{1} << back) : axes;
    }
    return axes;
  }

  [[nodiscard]] bool spans_domain(const Value& reduction) const {
    return reduction.keepdims && same_shape(reduction.operand, domain_);
  }

  // Visits the reductions that the target reaches, last first, and goes on through those for which
  // `enter` is true.
  template <class Enter>
  void walk(Enter enter) {
    used_.truncate(0);
    for (int id = 0; id <= target_; ++id) {
      used_.push_back(id == target_);
    }
    // With nothing to sweep, no input is read.
    for (int id = domain_.size() == 0 ? -1 : target_; id >= 0; --id) {
      const bool is_reduction = id != target_ && graph_[id].type == Value::Type::reduction;
      if (used_[id] && (!is_reduction || enter(id))) {
        for (const int input : graph_.inputs(graph_[id])) {
          used_[input] = true;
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
      const bool fused = spans_domain(graph_[id]) && moving_axes(graph_[id]) == axes_;
      (fused ? first_fused_ : first_unfused_) = id;
      return fused;
    });
  }

  const Graph& graph_;
  int target_;
  const Operand& domain_;
  Operand destination_;
  AxisSet axes_ = 0;
  int first_fused_ = -1;
  int first_unfused_ = -1;
  InlineVector<bool, 64> used_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
