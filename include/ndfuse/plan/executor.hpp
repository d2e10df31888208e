// Runs a graph as a sequence of passes. Back ends derive from this to run each pass.
#pragma once

#include <vector>

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/pass.hpp>
#include <ndfuse/plan/report.hpp>
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// What came of trying a pass. Unless it is done, nothing has been written.
struct Outcome {
  enum class Kind : std::uint8_t {
    done,
    store_first,  // The pass cannot compute `reduction`, which has to be stored beforehand.
    split,        // The back end cannot compute these targets in one pass.
  };

  static Outcome done(bool allocates) { return {Kind::done, allocates, -1}; }
  static Outcome store_first(int id) { return {Kind::store_first, false, id}; }
  static Outcome split() { return {Kind::split, false, -1}; }

  Kind kind;
  bool allocates;  // The pass may take memory, and so may fail before it writes.
  int reduction;
};

// A dry run finds the outcome of a pass, and neither computes nor reports it.
enum class Run : std::uint8_t { real, dry };

class Executor {
 public:
  // With a report, nothing is allocated or computed.
  Executor(Graph& graph, Report* report) : graph_(graph), report_(report) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] Report* report() const { return report_; }

  // Computes one result. False, with nothing written, if the destination overlaps an array in a way
  // that takes a temporary.
  NDFUSE_COMPACT bool evaluate(int root, const Operand& destination) {
    if (destination.size() == 0) {
      return true;
    }
    // A reduction that drops an axis shifts the others. It then reads an element for results at
    // other indices, as it does those of x in x.assign(sum(matrix * x, 1)).
    const bool lined_up = !graph_[root].is_reduction() || graph_[root].keepdims;
    for (int id = 0; report_ == nullptr && id < graph_.size(); ++id) {
      Value& value = graph_[id];
      if (value.type != Value::Type::array || value.operand.size() == 0 ||
          !write_may_clobber(destination, value.operand, lined_up)) {
        continue;
      }
      // In x -= x.slice(0), a copy of the row is cheaper than a temporary for the result.
      const bool is_small = 4 * value.operand.size() <= destination.size();
      if (!is_small || !copy_aside(value)) {
        return false;
      }
    }
    const Target target = make_target(graph_, root, destination, true);
    compute({&target, 1});
    return true;
  }

  // Tries one pass. If a reduction has several results, they follow one another in the destination,
  // each as large as the first.
  virtual Outcome attempt(const Pass& pass, Run run) = 0;

  // Runs one pass for the targets, after storing each reduction that it cannot compute. False if
  // they cannot share a pass.
  NDFUSE_COMPACT bool compute(std::span<const Target> targets) {
    while (targets.front().destination.size() != 0) {
      const Outcome outcome = attempt(Pass(graph_, targets), Run::real);
      if (outcome.kind != Outcome::Kind::store_first) {
        return outcome.kind == Outcome::Kind::done;
      }
      const Target stored = temporary_for(outcome.reduction);
      compute({&stored, 1});
      graph_.replace_with_array(stored.id, stored.destination.data);
    }
    return true;
  }

  // A reduction as a target, with memory for its results.
  Target temporary_for(int id) {
    Operand result = graph_[id].dense_result();
    result.data = temporary(graph_[id].results * result.size() * result.item_size);
    return make_target(graph_, id, result, false);
  }

 protected:
  ~Executor() = default;

  // Memory that lasts as long as the executor.
  NDFUSE_COMPACT std::byte* temporary(index_t bytes) {
    if (report_ != nullptr) {
      report_->add_temporary(bytes);
      return nullptr;
    }
    return temporaries_.emplace_back(allocate(bytes)).data;
  }

 private:
  virtual Buffer allocate(index_t bytes) = 0;

  // Points an array at a temporary copy of its elements, if the back end can.
  virtual bool copy_aside(Value& /*array*/) { return false; }

  Graph& graph_;
  Report* report_;
  std::vector<Buffer> temporaries_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
