// Turns a formula's nodes into the graph of its segments, for the planner.
#pragma once

#include <ndfuse/backend/cpu/passes/segment.hpp>
#include <ndfuse/plan/graph.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// One of these collects the arguments of one value.
class GraphBuilder {
 public:
  // Adds the node as a value of its own, and returns its number.
  NDFUSE_COMPACT static int add(const Node& node, const Lowering& lowering, Graph& graph) {
    if (node.is_strided()) {
      return graph.add_strided(lowering.kernels, node);
    }
    GraphBuilder builder(graph);
    collect_segment(node, lowering, builder);
    return node.kind == Node::Kind::reduction
               ? graph.add_reduction(node, lowering, builder.arguments_)
               : graph.add_map(lowering.kernels, lowering.item_size, builder.arguments_);
  }

  void add_parameters(const Node& node) { arguments_.add_parameters(node); }

  void add_input(const Node& node, const Lowering& lowering) {
    arguments_.inputs.push_back(add(node, lowering, graph_));
  }

  void add_row(const Node& reduction, const Lowering& lowering) {
    graph_.add_row_inputs(add(reduction, lowering, graph_), arguments_);
  }

 private:
  explicit GraphBuilder(Graph& graph) : graph_(graph) {}

  Graph& graph_;
  Arguments arguments_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
