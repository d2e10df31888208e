// Makes and frees nodes. All formulas share these few functions.
#pragma once

#include <cstring>
#include <new>

#include <ndfuse/expr/watch_list.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct Parameters {
  const void* data;
  int size;
};

struct NoParameters {};

inline std::size_t node_bytes(int inputs, int parameter_size) {
  return sizeof(Node) + to_size(inputs) * sizeof(NodeRef) + to_size(parameter_size);
}

static_assert(sizeof(Node) + 3 * sizeof(NodeRef) <= SmallBlocks::bytes);

inline NodeRef* inputs_to_fill(Node& node) { return reinterpret_cast<NodeRef*>(&node + 1); }

inline void destroy_array(Node& node, ThreadState& thread) noexcept {
  node.owner.~Owner();
  if (node.lender != nullptr) {
    node.lender->return_loan(thread);
  }
  if (unwatch(node, thread.watch_list)) {
    thread.small_blocks.give(&node);
  }
}

NDFUSE_COMPACT inline void destroy_array_node(Counted* counted) noexcept {
  destroy_array(*static_cast<Node*>(counted), this_thread_state());
}

inline void free_node(Node& node, ThreadState& thread) noexcept {
  const bool is_small = node_bytes(node.input_count, node.parameter_size) <= SmallBlocks::bytes;
  node.~Node();
  if (is_small) {
    thread.small_blocks.give(&node);
  } else {
    ::operator delete(&node);
  }
}

inline void destroy_node(Counted* counted) noexcept;

NDFUSE_COMPACT inline void destroy_tree(Node& node, ThreadState& thread) noexcept {
  for (const NodeRef& input : node.inputs()) {
    if (!input || !input->drop_reference()) {
      continue;
    }
    // A node must be freed by the library that made it, which may have a pool of its own.
    if (input->destroy == destroy_array_node) {
      destroy_array(*input, thread);
    } else if (input->destroy != destroy_node) {
      input->destroy(input.get());
    } else if (input->input_count == 0) {
      free_node(*input, thread);
    } else {
      destroy_tree(*input, thread);
    }
  }
  free_node(node, thread);
}

inline void destroy_node(Counted* counted) noexcept {
  destroy_tree(*static_cast<Node*>(counted), this_thread_state());
}

// Allocates a node and copies its parameters. The caller must construct the inputs at once.
inline Node& allocate_node(Node::Kind kind, int inputs, Parameters parameters) {
  const std::size_t bytes = node_bytes(inputs, parameters.size);
  void* const memory =
      bytes <= SmallBlocks::bytes ? this_thread_state().small_blocks.take() : ::operator new(bytes);
  Node& node = *::new (memory) Node(destroy_node, kind, inputs, parameters.size);
  if (parameters.size != 0) {
    std::memcpy(static_cast<void*>(inputs_to_fill(node) + inputs), parameters.data,
                to_size(parameters.size));
  }
  return node;
}

// Makes a node that takes over its inputs, which are left null, and copies its parameters.
template <int ParameterSize, std::same_as<NodeRef>... Inputs>
NDFUSE_COMPACT NodeRef make_sized_node(Node::Kind kind, const void* parameters, Inputs&... inputs) {
  Node& node = allocate_node(kind, sizeof...(Inputs), {parameters, ParameterSize});
  node.flags = (0 | ... | inputs->flags);
  [[maybe_unused]] NodeRef* next = inputs_to_fill(node);
  (::new (next++) NodeRef(std::move(inputs)), ...);
  return NodeRef(&node);
}

// The parameters are the bytes of a constant, a function or a reducer. One that is empty has none.
template <class T, class... Inputs>
NodeRef make_node(Node::Kind kind, const T& parameters, Inputs&... inputs) {
  return make_sized_node<std::is_empty_v<T> ? 0 : int{sizeof(T)}>(kind, &parameters, inputs...);
}

// Makes the node of an array, whose elements describe(operand) locates. The node does not keep them
// alive until `hold_elements` is called.
template <class Describe>
NodeRef make_array_node(ThreadState& thread, Describe describe) {
  Node& node =
      *::new (thread.small_blocks.take()) Node(destroy_array_node, Node::Kind::array, 0, 0);
  node.lender = nullptr;
  describe(node.operand);
  if (node.operand.count != 0) [[likely]] {
    watch(node, thread.watch_list);
  }
  return NodeRef(&node);
}

NDFUSE_COMPACT inline NodeRef make_array_node(const void* data, index_t item_size,
                                              std::span<const index_t> shape,
                                              const index_t* strides) {
  return make_array_node(this_thread_state(), [&](Region& operand) {
    operand.describe(data, item_size, shape, strides);
  });
}

// Makes an array node keep its elements alive.
inline void hold_elements(Node& array, const Owner& owner, Cpu /*place*/,
                          const ThreadState& thread = thread_state) {
  if (Allocation* const lender = owner.allocation()) [[likely]] {
    lender->lend(thread);
    array.lender = lender;
  }
}

inline void hold_elements(Node& array, const Owner& owner, const Cuda& place,
                          const ThreadState& /*thread*/ = thread_state) {
  array.owner = owner;
  array.place = place;
}

NDFUSE_COMPACT inline NodeRef make_position_node(std::span<const index_t> shape,
                                                 const index_t* strides) {
  NodeRef node = make_node(Node::Kind::position, NoParameters{});
  node->operand.describe(nullptr, size_of<index_t>, shape, strides);
  node->offset = 0;
  return node;
}

template <class Reducer>
NDFUSE_COMPACT NodeRef make_reduction_node(NodeRef& input, const Reducer& reducer,
                                           std::span<const index_t> input_shape, AxisSet axes,
                                           bool keepdims) {
  NodeRef node = make_node(Node::Kind::reduction, reducer, input);
  node->operand.describe_dense(nullptr, 0, input_shape);
  node->axes = axes;
  node->keepdims = keepdims;
  return node;
}

inline NodeRef make_row_map_node(NodeRef& reduction) {
  NodeRef node = make_node(Node::Kind::row_map, NoParameters{}, reduction);
  node->groups = 0;
  return node;
}

// Completes a temporary node, which `routines` compute, and returns the view that shows all of it.
NDFUSE_COMPACT inline NodeRef make_deferred_node(NodeRef temporary, const void* routines,
                                                 std::span<const index_t> shape,
                                                 index_t item_size) {
  temporary->operand.describe_dense(nullptr, item_size, shape);
  temporary->routines = routines;
  NodeRef node = make_node(Node::Kind::deferred, NoParameters{}, temporary);
  node->operand = node->input(0).operand;
  node->offset = 0;
  node->flags |=
      static_cast<std::uint8_t>((node->flags << 1 | Node::has_deferred) & Node::deferred_depth);
  return node;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
