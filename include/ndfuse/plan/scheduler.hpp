// Sorts the results of one statement into as few passes as it can, and runs those.
//
// Results share a pass if they have the same domain and agree on its rows. For a matrix x:
//
//   x * 2, x + 1                     one pass
//   min(x, 0), max(x, 0)             one pass
//   sum(x, 1), softmax(x, 1)         one pass
//   sum(x, 0), sum(x, 1)             two passes, because their rows differ
//   argmin(x, 1), sqrt(sum(x, 1))    one pass over x that stores both reductions, and a small one
//
// No destination is written until every reduction that needs storing has been stored and every
// temporary has been allocated.
#pragma once

#include <ndfuse/plan/executor.hpp>
#include <ndfuse/plan/results.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The values of a graph that can write one result.
struct Root {
  int direct;  // The formula's own value, or -1 if that cannot be a target.
  int copy;    // A map that writes the result when `direct` cannot. No other result has it.
  bool copy_runs_alone;  // The back end has no kernel for the copy with other targets.
  // The formula is a reduction that drops its axes, and `direct` is its twin that keeps them.
  bool is_kept_twin;
};

// Add every result, and then call run().
class Scheduler {
 public:
  Scheduler(Executor& executor, const ResultList& results)
      : executor_(executor), graph_(executor.graph()), results_(results) {}

  void add(ResultTask& result, Root root) {
    for (const Item& earlier : items_) {
      root.direct = earlier.root.direct == root.direct ? -1 : root.direct;
    }
    if (result.destination->count != 0) {
      items_.push_back({&result, root, Company::any, 0, 0, {}});
    }
  }

  NDFUSE_COMPACT void run() {
    while (store_common_reductions() || revise_plan()) {}
    for (int group = 0; group < groups_; ++group) {
      executor_.attempt(Pass(graph_, targets_of(group)), Run::real);
    }
  }

 private:
  // The results that one may share a pass with. It narrows each time the back end refuses a pass.
  enum class Company : std::uint8_t { any, same_kind, none };

  struct Item {
    ResultTask* result;
    Root root;
    Company company;
    int group;
    AxisSet axes;  // Those of the pass that would compute it alone.
    Target target;
  };

  [[nodiscard]] bool reduces(const Item& item) const {
    return graph_[item.target.id].is_reduction();
  }

  [[nodiscard]] const Operand& domain(const Item& item) const {
    return reduces(item) ? graph_[item.target.id].operand : item.target.destination;
  }

  // A reduction that has been stored is an array, and its result is then a copy of that.
  void choose_target(Item& item) const {
    const ResultTask& result = *item.result;
    const bool is_direct = item.root.direct >= 0 && !graph_[item.root.direct].is_strided();
    const Operand& written = result.temporary ? result.temporary->operand : *result.destination;
    Operand destination = written;
    if (item.root.is_kept_twin) {
      destination = with_kept_axes(destination, result.root->operand, result.root->axes, false);
    }
    item.target =
        make_target(graph_, is_direct ? item.root.direct : item.root.copy, destination, true);
    item.company = !is_direct && item.root.copy_runs_alone ? Company::none : item.company;
    item.axes = Pass(graph_, {&item.target, 1}).axes();
  }

  [[nodiscard]] bool may_join(const Item& item, const Item& leader) const {
    const Company company = larger(item.company, leader.company);
    const bool has_rows = reduces(item) || item.axes != 0;
    return (company == Company::any ||
            (company == Company::same_kind && reduces(item) == reduces(leader))) &&
           same_shape(domain(item), domain(leader)) && domain(item).size() != 0 &&
           (!has_rows || item.axes == leader.axes);
  }

  // Reductions are placed first, then maps that have rows, and then the maps that fit any pass over
  // their domain. The first result of a group is its leader.
  NDFUSE_COMPACT void form_groups() {
    InlineVector<const Item*, 8> leaders;
    for (int turn = 0; turn < 3; ++turn) {
      for (Item& item : items_) {
        if (turn != (reduces(item) ? 0 : 1 + int{item.axes == 0})) {
          continue;
        }
        item.group = 0;
        while (item.group < leaders.size() && !may_join(item, *leaders[item.group])) {
          ++item.group;
        }
        if (item.group == leaders.size()) {
          leaders.push_back(&item);
        }
      }
    }
    groups_ = leaders.size();
  }

  // The list lasts until the next call.
  NDFUSE_COMPACT std::span<const Target> targets_of(int group) {
    targets_.truncate(0);
    for (const bool reductions : {true, false}) {
      for (const Item& item : items_) {
        if (item.group == group && reduces(item) == reductions) {
          targets_.push_back(item.target);
        }
      }
    }
    return {targets_.begin(), targets_.end()};
  }

  // Groups the results and tries each pass. True if that called for a change, and a new plan.
  NDFUSE_COMPACT bool revise_plan() {
    form_groups();
    int last_that_allocates = 0;
    for (int group = 0; group < groups_; ++group) {
      const Pass pass(graph_, targets_of(group));
      const Outcome outcome = executor_.attempt(pass, Run::dry);
      if (outcome.kind == Outcome::Kind::store_first) {
        store(with_partners(outcome.reduction, pass.fuses(outcome.reduction)));
        return true;
      }
      if (outcome.kind == Outcome::Kind::split) {
        const bool is_mixed = pass.reduces() && !graph_[pass.targets().back().id].is_reduction();
        for (Item& item : items_) {
          if (item.group == group) {
            item.company = is_mixed ? Company::same_kind : Company::none;
          }
        }
        return true;
      }
      last_that_allocates = outcome.allocates ? group : last_that_allocates;
    }
    return !results_.are_new && add_temporaries(last_that_allocates);
  }

  // A result goes to a temporary if its destination is still to be read, or if a later pass could
  // fail for want of memory. True if any did so.
  NDFUSE_COMPACT bool add_temporaries(int last_that_allocates) {
    bool added = false;
    for (const Item& item : items_) {
      ResultTask& result = *item.result;
      if (!result.temporary && (item.group < last_that_allocates || results_.may_read_any_array() ||
                                is_still_read(item))) {
        result.temporary = results_.allocate(
            *result.destination, {*result.destination, results_.list[0].place, results_.report});
        added = true;
      }
    }
    return added;
  }

  // A pass reads each element for all its maps before it writes one, so a map may overwrite an
  // array of its own pass element for element.
  [[nodiscard]] bool is_still_read(const Item& item) const {
    for (const Item& reader : items_) {
      if (reader.group < item.group) {
        continue;
      }
      const bool lined_up = reader.group == item.group && !reduces(item);
      const ValueSet reached(graph_, reader.target.id);
      for (int id = 0; id < reader.target.id; ++id) {
        const Value& value = graph_[id];
        if (reached.has(id) && value.type == Value::Type::array && value.operand.size() != 0 &&
            write_may_clobber(item.target.destination, value.operand, lined_up)) {
          return true;
        }
      }
    }
    return false;
  }

  // Stores together the first reductions that cannot be fused and that read the same rows of an
  // array. True if there were any.
  NDFUSE_COMPACT bool store_common_reductions() {
    for (Item& item : items_) {
      choose_target(item);
    }
    for (const Item& item : items_) {
      const Pass pass(graph_, {&item.target, 1});
      for (int id = 0; pass.first_unfused() >= 0 && id < pass.end(); ++id) {
        if (pass.uses(id) && graph_[id].is_reduction() && !pass.fuses(id)) {
          if (const auto ids = with_partners(id, false); ids.size() > 1) {
            store(ids);
            return true;
          }
        }
      }
    }
    return false;
  }

  // The reduction and the others that one pass could store with it, among those that are results
  // and those that results use. The list lasts until the next call.
  NDFUSE_COMPACT std::span<const int> with_partners(int reduction, bool even_if_fused) {
    partners_.truncate(0);
    partners_.push_back(reduction);
    for (const Item& item : items_) {
      const Pass pass(graph_, {&item.target, 1});
      for (int id = 0; id < pass.end(); ++id) {
        if (graph_[id].is_reduction() &&
            (pass.writes(id) || (pass.uses(id) && (even_if_fused || !pass.fuses(id)))) &&
            is_partner(id)) {
          partners_.push_back(id);
        }
      }
    }
    return {partners_.begin(), partners_.end()};
  }

  // Partners reduce the same rows and have an array in common, and none needs another's result.
  [[nodiscard]] bool is_partner(int id) const {
    const ValueSet own(graph_, id);
    bool shares_array = false;
    for (const int partner : partners_) {
      const ValueSet other(graph_, partner);
      if (own.has(partner) || other.has(id) || graph_[id].operand.size() == 0 ||
          !same_shape(graph_[id].operand, graph_[partner].operand) ||
          moving_axes(graph_[id]) != moving_axes(graph_[partner])) {
        return false;
      }
      for (int below = 0; below < id; ++below) {
        shares_array = shares_array || (own.has(below) && other.has(below) &&
                                        graph_[below].type == Value::Type::array);
      }
    }
    return shares_array;
  }

  NDFUSE_COMPACT void store(std::span<const int> reductions) {
    InlineVector<Target, 8> stored;
    for (const int id : reductions) {
      stored.push_back(executor_.temporary_for(id));
    }
    const bool together = executor_.compute({stored.begin(), stored.end()});
    for (const Target& target : stored) {
      if (!together) {
        executor_.compute({&target, 1});
      }
      graph_.replace_with_array(target.id, target.destination.data);
    }
  }

  Executor& executor_;
  Graph& graph_;
  const ResultList& results_;
  int groups_ = 0;
  InlineVector<Item, 8> items_;
  InlineVector<Target, 8> targets_;
  InlineVector<int, 8> partners_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
