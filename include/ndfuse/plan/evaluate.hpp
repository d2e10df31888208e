// Evaluates a formula into memory on any place. What back ends never see, groups and deferred
// results, is rewritten first.
#pragma once

#include <ndfuse/expr/groups.hpp>
#include <ndfuse/expr/tree.hpp>
#include <ndfuse/plan/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Where a result goes. With a report, nothing is allocated or computed, and the data may be null.
struct Destination {
  const Region& elements;
  const Cuda& place;
  Report* report = nullptr;
};

// Computes a tree that has no deferred nodes. It returns false, having written nothing, if the
// destination overlaps an operand in a way that takes a temporary.
using Evaluate = bool (*)(const Node&, const Destination&);

// The only function that is compiled for each type of formula, apart from its kernels.
template <class Tree, class P>
bool evaluate_tree(const Node& node, const Destination& destination) {
  const P place = restored_place<P>(destination.place);
  if constexpr (Tree::traits.groupings == 0) {
    return Backend<P>::template evaluate<Tree>(node, destination.elements, place,
                                               destination.report);
  } else {
    const GroupSplit groups(node);
    return Backend<P>::template evaluate<Tree>(
        *groups.split(node), groups.split(destination.elements), place, destination.report);
  }
}

// What a temporary node points to.
struct TemporaryRoutines {
  Evaluate evaluate;  // It takes the temporary node.
  // Returns the whole temporary as an array, or null if it went straight into the destination.
  NodeRef (*store)(const Node& deferred, const Destination&, bool is_root);
};

inline const TemporaryRoutines& routines_of(const Node& temporary) {
  return *static_cast<const TemporaryRoutines*>(temporary.routines);
}

// Computes the deferred nodes of trees. A temporary that several of them show is computed once.
class DeferredStore {
 public:
  // The tree with each deferred node replaced by its array. It is null if the tree is one such
  // node, and is the root, which went straight into the destination.
  NDFUSE_COLD NodeRef stored(const Node& node, const Destination& destination, bool is_root) {
    if (node.kind != Node::Kind::deferred) {
      return with_inputs(node, [&](const NodeRef& input, int /*index*/) {
        const bool has_deferred = (input->flags & Node::has_deferred) != 0;
        return has_deferred ? stored(*input, destination, false) : input;
      });
    }
    const NodeRef whole = array_of_temporary(node, destination, is_root);
    if (!whole) {
      return {};
    }
    Layout view = to_layout(node.operand);
    view.offset = whole->operand.data == nullptr ? 0 : node.offset;
    return with_layout(*whole, view);
  }

 private:
  static constexpr int most_kept = 16;

  struct Computed {
    NodeRef temporary;
    NodeRef array;
  };

  NodeRef array_of_temporary(const Node& deferred, const Destination& destination, bool is_root) {
    const NodeRef& temporary = deferred.inputs().front();
    for (const Computed& earlier : computed_) {
      if (earlier.temporary == temporary) {
        return earlier.array;
      }
    }
    NodeRef array = routines_of(*temporary).store(deferred, destination, is_root);
    computed_[count_++ % most_kept] = {temporary, array};
    return array;
  }

  Computed computed_[most_kept];
  int count_ = 0;
};

NDFUSE_COLD inline bool evaluate_with_deferred(const Node& node, Evaluate evaluate,
                                               const Destination& destination) {
  const NodeRef stored = DeferredStore().stored(node, destination, true);
  return !stored || evaluate(*stored, destination);
}

// Calls `evaluate`, after computing any deferred nodes of the tree.
inline bool evaluate_node(const Node& node, Evaluate evaluate, const Destination& destination) {
  return (node.flags & Node::has_deferred) == 0
             ? evaluate(node, destination)
             : evaluate_with_deferred(node, evaluate, destination);
}

// A new row-major array with the shape and the item size of `model`, as a node.
template <class P>
NDFUSE_COLD NodeRef allocate_temporary(const Operand& model, const Destination& destination) {
  const index_t bytes = model.size() * model.item_size;
  Buffer buffer;
  if (destination.report != nullptr) {
    destination.report->add_temporary(bytes);
  } else if (bytes != 0) {
    buffer = Backend<P>::allocate(bytes, restored_place<P>(destination.place));
  }
  const DDim shape = model.shape();
  NodeRef array =
      make_array_node(buffer.data, model.item_size, shape, contiguous_strides(shape).data());
  hold_elements(*array, buffer.owner, restored_place<P>(destination.place));
  return array;
}

// A deferred node that shows all of its temporary, in order, needs none if the destination can take
// the temporary's shape.
NDFUSE_COLD inline bool write_deferred_directly(const Node& deferred, const Node& temporary,
                                                const Destination& destination) {
  const Region& shown = deferred.operand;
  Layout layout{temporary.operand.shape(), {}};
  if (!shown.is_dense() || shown.count != temporary.operand.count ||
      shown.count != destination.elements.count ||
      !find_reshape_strides(to_layout(destination.elements), layout)) {
    return false;
  }
  Region elements;
  elements.describe(destination.elements.data, deferred.operand.item_size, layout.shape,
                    layout.strides.data());
  return routines_of(temporary).evaluate(temporary,
                                         {elements, destination.place, destination.report});
}

template <class P>
NDFUSE_COLD NodeRef store_deferred(const Node& deferred, const Destination& destination,
                                   bool is_root) {
  const NodeRef temporary = DeferredStore().stored(deferred.input(0), destination, false);
  if (is_root && write_deferred_directly(deferred, *temporary, destination)) {
    return {};
  }
  NodeRef whole = allocate_temporary<P>(temporary->operand, destination);
  routines_of(*temporary)
      .evaluate(*temporary, {whole->operand, destination.place, destination.report});
  return whole;
}

template <class Tree, class P>
bool evaluate_input(const Node& temporary, const Destination& destination) {
  return evaluate_tree<Tree, P>(temporary.input(0), destination);
}

template <class P, Evaluate Compute>
inline constexpr TemporaryRoutines temporary_routines{Compute, store_deferred<P>};

// The tree as a leaf, which is computed into a temporary when the formula around it is evaluated.
template <class P, class Tree>
Leaf<typename Tree::value_type> defer(Tree tree, const DDim& shape) {
  return {make_deferred_node(make_node(Node::Kind::temporary, NoParameters{}, tree.node),
                             &temporary_routines<P, evaluate_input<Tree, P>>, shape,
                             size_of<typename Tree::value_type>)};
}

template <class P>
NDFUSE_COLD NodeRef store_now(const Node& deferred, const P& place) {
  require_fresh("eval", deferred);
  return DeferredStore().stored(deferred, {deferred.operand, stored_place(place)}, false);
}

// The same, for a leaf that a loop can feed back into its own formula, as in
// `p = (p / sum(p, 1, keepdims)).transpose()`. Every few turns it is computed at once, or the
// formula would grow without limit.
template <class P, class Tree>
Leaf<typename Tree::value_type> defer(Tree tree, const DDim& shape, const P& place) {
  auto leaf = defer<P>(std::move(tree), shape);
  if ((leaf.node->flags & Node::is_deeply_deferred) != 0) {
    leaf.node = store_now(*leaf.node, place);
  }
  return leaf;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
