// Turns a formula's nodes into the entries that its kernels read, and the graph that schedules it.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include <ndfuse/backend/cuda/lower.hpp>
#include <ndfuse/core/memory/array_keeper.hpp>
#include <ndfuse/plan/scheduler.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// What the host knows of an entry's node.
struct EntrySource {
  int id;         // In the graph.
  int span;       // How many entries this node and those below it have.
  bool maps_row;  // A row node, which uses its child even when its reduction is stored.
};

// The entries of one formula, and the values that can write it.
struct RootSource {
  Root values;
  int first_entry;
  int end_entry;
  bool is_reduction;  // As in RootLowering.

  // The value that the joint kernels compute for it, or -1.
  [[nodiscard]] int joint_id() const { return is_reduction ? values.direct : values.copy; }
};

class Lowered {
 public:
  explicit Lowered(const Cuda& result_place) : place(result_place) {}

  NDFUSE_COMPACT Root add_root(const Node& formula, const RootLowering& root,
                               const Operand& destination) {
    const bool has_function = root.is_reduction && formula.kind == Node::Kind::map;
    const Node& node = has_function ? formula.input(0) : formula;
    const int first_entry = entries.size();
    const int first_value = graph.size();
    const int own = add(node, *root.lowering);
    const bool reduces = root.is_reduction && reduces_into(node, destination);
    const int id =
        reduces && !has_function && own >= first_value ? graph.prefer_kept_twin(own) : own;
    for (int entry = first_entry; entry < entries.size(); ++entry) {
      sources[entry].id = sources[entry].id == own ? id : sources[entry].id;
    }
    const int copy = graph.add_copy(root.map, destination.item_size, id, roots.size());
    // If two results are the same reduction, only the first computes it.
    const bool is_taken = std::any_of(roots.begin(), roots.end(), [&](const RootSource& earlier) {
      return earlier.values.direct == id;
    });
    const Root values{reduces && !is_taken ? id : -1, copy, root.is_reduction, id != own};
    roots.push_back({values, first_entry, entries.size(), root.is_reduction});
    return values;
  }

  // Work is ordered with that of this place too.
  void add_place(const Cuda& other) {
    if (other != place &&
        std::find(other_places.begin(), other_places.end(), other) == other_places.end()) {
      other_places.push_back(other);
    }
  }

  // After the last root, adds the entries that the joint kernels have for the destinations.
  void add_destinations(const JointKernels& kernels) {
    joint = &kernels;
    entries.extend(roots.size());
  }

  [[nodiscard]] Entry& destination_of(const RootSource& root) {
    return *(entries.end() - (roots.end() - &root));
  }

  // Null if no kernel computes the targets of the pass together.
  [[nodiscard]] const KernelTable* kernels_for(const Pass& pass) const {
    if (pass.targets().size() == 1) {
      return static_cast<const KernelTable*>(graph[pass.target()].kernels);
    }
    std::size_t found = 0;
    bool has_map = false;
    bool lacks_map = false;
    for (const RootSource& root : roots) {
      const bool takes_part = root.joint_id() >= 0 && pass.writes(root.joint_id());
      found += std::size_t{takes_part};
      has_map = has_map || (!root.is_reduction && takes_part);
      lacks_map = lacks_map || (!root.is_reduction && !takes_part);
    }
    const KernelTable& kernels = pass.reduces() ? joint->with_reductions : joint->of_maps;
    const bool fits = found == pass.targets().size() && !(has_map && lacks_map);
    return fits && kernels.plain.packed ? &kernels : nullptr;
  }

  Graph graph;
  InlineVector<Entry, 16> entries;
  InlineVector<EntrySource, 16> sources;  // One for each entry.
  InlineVector<RootSource, 4> roots;
  const JointKernels* joint = nullptr;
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
      if (node.operand.data != nullptr) {
        add_place(node.place);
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
