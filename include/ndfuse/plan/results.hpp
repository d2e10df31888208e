// A statement with several results, as eval(a, b) and tie(u, v).assign(a, b) hand it to a back end.
#pragma once

#include <span>

#include <ndfuse/plan/evaluate.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct ResultTask {
  NodeRef root;
  Evaluate evaluate;  // Computes the formula on its own.
  Evaluate copy;      // Copies an array of its type of numbers.
  const Region* destination;
  Cuda place;
  // A back end sets this if it wrote the result here, because the destination had to keep its old
  // values for longer. The caller then copies it.
  NodeRef temporary;
};

// No two destinations share an element, and no formula has deferred or grouped nodes.
struct ResultList {
  std::span<ResultTask> list;
  bool are_new;  // The destinations were made for the statement, so nothing else can read them.
  Report* report;
  NodeRef (*allocate)(const Operand& model, const Destination&);

  // Whether a user's function may read the destinations through its captures.
  [[nodiscard]] bool may_read_any_array() const {
    bool may = false;
    for (const ResultTask& result : list) {
      may = may || (result.root->flags & Node::reads_any_array) != 0;
    }
    return may;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
