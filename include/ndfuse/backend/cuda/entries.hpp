// Turns a formula's nodes into the entries that its kernels read, and the graph that schedules it.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include <ndfuse/backend/cuda/lower.hpp>
#include <ndfuse/core/memory/array_keeper.hpp>
#include <ndfuse/plan/graph.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// What the host knows of an entry's node.
struct EntrySource {
  int id;         // In the graph.
  int span;       // How many entries this node and those below it have.
  bool maps_row;  // A row node, which uses its child even when its reduction is stored.
};

class Lowered {
 public:
  explicit Lowered(const Cuda& result_place) : place(result_place) {}

  // Returns the value that writes the formula to the destination.
  NDFUSE_COMPACT int add_root(const Node& formula, const RootLowering& root,
                              const Operand& destination) {
    const bool has_function = root.is_reduction && formula.kind == Node::Kind::map;
    const Node& node = has_function ? formula.input(0) : formula;
    const int id = add(node, *root.lowering);
    if (root.is_reduction && reduces_into(node, destination)) {
      converted = id;
      return id;
    }
    Arguments arguments;
    arguments.inputs.push_back(id);
    return graph.add_map(root.map, destination.item_size, arguments);
  }

  Graph graph;
  InlineVector<Entry, 16> entries;
  InlineVector<EntrySource, 16> sources;  // One for each entry.
  int converted = -1;              // The reduction whose kernels also apply the root's function.
  std::vector<Cuda> other_places;  // Of the operands that are not on the stream of the result.
  Cuda place;

 private:
  // Entries are in the order of a walk from the root. Returns the node's number in the graph.
  NDFUSE_COMPACT int add(const Node& node, const Lowering& lowering) {
    if (node.kind == Node::Kind::row_map) {
      return add_row_map(node, lowering);
    }
    const int first = entries.size();
    if (node.kind == Node::Kind::position) {
      add_entries(&node.offset, sizeof node.offset);
    } else if (node.kind != Node::Kind::map || node.parameter_size != 0) {
      add_entries(node.parameters(), node.parameter_size);
    }
    const int own_end = entries.size();
    const int id = add_value(node, lowering);
    for (int entry = first; entry < own_end; ++entry) {
      sources[entry].id = id;
    }
    if (node.kind == Node::Kind::reduction) {
      sources[first].span = entries.size() - first;
    }
    return id;
  }

  int add_value(const Node& node, const Lowering& lowering) {
    if (node.kind == Node::Kind::array) {
      keep_if_recording<Cuda>(node.owner);
      if (node.place != place && node.operand.data != nullptr &&
          std::find(other_places.begin(), other_places.end(), node.place) == other_places.end()) {
        other_places.push_back(node.place);
      }
    }
    if (node.is_strided()) {
      return graph.add_strided(nullptr, node);
    }
    Arguments arguments;
    arguments.add_parameters(node);
    for (int index = 0; index < node.input_count; ++index) {
      arguments.inputs.push_back(add(node.input(index), lowering.input(index)));
    }
    return node.kind == Node::Kind::reduction
               ? graph.add_reduction(node, lowering, arguments)
               : graph.add_map(lowering.kernels, lowering.item_size, arguments);
  }

  int add_row_map(const Node& node, const Lowering& lowering) {
    if (lowering.kernels == nullptr) {
      return add(node.input(0).input(0), lowering.input(0));
    }
    const int first = entries.size();
    Arguments arguments;
    graph.add_row_inputs(add(node.input(0), lowering.input(0)), arguments);
    sources[first].maps_row = true;
    return graph.add_map(lowering.kernels, lowering.item_size, arguments);
  }

  // One entry, and as many more as the parameters take.
  void add_entries(const void* parameters, index_t size) {
    constexpr index_t capacity = sizeof(Entry::parameters);
    for (index_t done = 0; done < larger<index_t>(size, 1); done += capacity) {
      Entry& entry = *entries.extend();
      entry = {};
      sources.push_back({0, 1, false});
      std::memcpy(entry.parameters, static_cast<const std::byte*>(parameters) + done,
                  to_size(smaller(size - done, capacity)));
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
