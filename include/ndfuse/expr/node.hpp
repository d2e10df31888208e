// The data of a formula: a tree of untyped nodes. A node never changes once it is built, so
// formulas share their parts by counting references, and building one costs the same for each term.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include <ndfuse/core/memory/owner.hpp>
#include <ndfuse/core/memory/place.hpp>
#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail {

struct Node;
using NodeRef = Ref<Node>;

// A node's inputs, and then its parameters, follow it in memory. The members that its kind does not
// use are left uninitialised.
struct Node : Counted {
  enum class Kind : std::uint8_t {
    // `operand` is the elements. On the host they are on loan from `lender`, and on a device
    // `owner` keeps them alive. Both are null for memory that the user looks after.
    array,
    constant,   // The parameters are its value.
    position,   // `operand` is a layout, and `offset` is where that starts.
    map,        // An op or a call. The parameters are the constants that its function holds.
    reduction,  // Of its input over `axes`, where `operand` has the input's shape.
    row_map,    // Its input is its reduction. With `groups` above 0, it is Grouped.
    // A view of its input, which is a temporary: `operand` and `offset` lay the view over that.
    deferred,
    // An array that `routines` compute from the inputs, when the formula around it is evaluated.
    // `operand` is its row-major layout. For a user's loop, `owner` holds the function, and the
    // parameters give the number of component axes in the result and then in each input.
    temporary,
  };

  // Each holds for a node if it holds for one of its inputs.
  enum Flag : std::uint8_t {
    reads_any_array = 1,  // A user's function may reach memory through its captures.
    has_deferred = 2,
    // How deeply deferred nodes nest, in unary from has_deferred up, so that `|` takes the maximum.
    deferred_depth = 0b11110,
    is_deeply_deferred = 0b10000,
  };

  // How an array is listed among the operands of a thread's live formulas; see watch_list.hpp.
  struct Watch {
    std::atomic<const void*> list = nullptr;
    Node* next;
    Node** link;  // The pointer to this node in its list.
  };

  Node(Destroy function, Kind node_kind, int inputs, int parameter_bytes)
      : Counted(function), kind(node_kind), input_count(inputs), parameter_size(parameter_bytes) {}

  [[nodiscard]] std::span<const NodeRef> inputs() const {
    return {reinterpret_cast<const NodeRef*>(this + 1), to_size(input_count)};
  }

  [[nodiscard]] const Node& input(int index) const { return *inputs()[to_size(index)]; }

  [[nodiscard]] const std::byte* parameters() const {
    return reinterpret_cast<const std::byte*>(inputs().data() + input_count);
  }

  // Whether `operand` has strides, and so whether a view of the node is a change of layout.
  [[nodiscard]] bool is_strided() const {
    return kind == Kind::array || kind == Kind::position || kind == Kind::deferred;
  }

  Kind kind;
  std::uint8_t flags = 0;
  bool keepdims;
  std::atomic<bool> is_stale = false;  // The array has been written since the node was built.
  int input_count;
  int parameter_size;
  AxisSet axes;
  Owner owner;
  union {
    Allocation* lender;
    index_t offset;
    index_t groups;
    const void* routines;
  };
  Watch watch;
  Cuda place;
  Region operand;
};

// A node holds either place as a Cuda, which is ignored on the host.
constexpr Cuda stored_place(Cpu /*place*/) { return {}; }
constexpr Cuda stored_place(const Cuda& place) { return place; }

template <Place P>
constexpr P restored_place([[maybe_unused]] const Cuda& place) {
  if constexpr (std::same_as<P, Cuda>) {
    return place;
  } else {
    return {};
  }
}

}  // namespace ndfuse::detail
