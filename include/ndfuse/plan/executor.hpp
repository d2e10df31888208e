// Runs a graph as a sequence of passes. Back ends derive from this to run each pass.
#pragma once

#include <vector>

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/pass.hpp>
#include <ndfuse/plan/report.hpp>
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class Executor {
 public:
  // With a report, nothing is allocated or computed.
  Executor(Graph& graph, Report* report) : graph_(graph), report_(report) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // False, with nothing written, if the destination overlaps an array in an unsafe way.
  NDFUSE_COMPACT bool evaluate(int root, const Operand& destination) {
    if (destination.size() == 0) {
      return true;
    }
    // Dropping an axis shifts the others, so that an element is read for results at other indices:
    // x in sum(matrix * x, 1).
    const bool lined_up = graph_[root].type != Value::Type::reduction || graph_[root].keepdims;
    for (int id = 0; report_ == nullptr && id < graph_.size(); ++id) {
      const Value& value = graph_[id];
      if (value.type == Value::Type::array && value.operand.size() != 0 &&
          write_may_clobber(destination, value.operand, lined_up)) {
        return false;
      }
    }
    compute(root, destination);
    return true;
  }

 protected:
  ~Executor() = default;

  [[nodiscard]] Report* report() const { return report_; }

  // Memory that lasts as long as the executor.
  std::byte* temporary(index_t bytes) {
    if (report_ != nullptr) {
      report_->add_temporary(bytes);
      return nullptr;
    }
    return temporaries_.emplace_back(allocate(bytes)).data;
  }

 private:
  virtual Buffer allocate(index_t bytes) = 0;

  // Runs the pass, or returns false if its rows are too long to fuse. The results of a reduction
  // follow one another in the destination, each as large as the first.
  virtual bool run(const Pass& pass) = 0;

  // Runs the pass with its unfused reduction computed inside it, if the back end can and that pays.
  virtual bool run_nested(const Pass& /*pass*/) { return false; }

  // First stores each reduction that cannot be fused with the target.
  NDFUSE_COMPACT void compute(int target, const Operand& destination) {
    while (destination.size() != 0) {
      const Pass pass(graph_, target, destination);
      const bool has_unfused = pass.first_unfused() >= 0;
      if (has_unfused ? run_nested(pass) : run(pass)) {
        return;
      }
      store(has_unfused ? pass.first_unfused() : pass.first_fused());
    }
  }

  // Computes a reduction into a temporary. From then on its results are arrays like any other.
  NDFUSE_COMPACT void store(int id) {
    const Value& reduction = graph_[id];
    Operand result = reduction.operand;
    result.rank = 0;
    for (int back = 0; back < reduction.operand.rank; ++back) {
      const bool reduced = has_axis_from_end(reduction.axes, back);
      if (!reduced || reduction.keepdims) {
        result.extents[result.rank++] = reduced ? 1 : reduction.operand.extents[back];
      }
    }
    result.make_row_major();
    const index_t bytes = result.size() * result.item_size;
    std::byte* const data = temporary(reduction.results * bytes);
    result.data = data;
    compute(id, result);

    for (int index = 0; index < reduction.results; ++index) {
      Value& stored = graph_[id + index];
      stored.type = Value::Type::array;
      stored.kernels = reduction.kernels;
      stored.input_count = 0;
      stored.operand = result;
      stored.operand.data = data == nullptr ? data : data + index * bytes;
    }
  }

  Graph& graph_;
  Report* report_;
  std::vector<Buffer> temporaries_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
