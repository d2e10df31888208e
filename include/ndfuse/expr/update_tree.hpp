// The tree of a compound assignment, such as `x + y` in `x += y`.
#pragma once

#include <ndfuse/expr/node.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The nodes of the op and of the written array last for one statement, so they lie on the stack,
// and they only borrow the array and the operand. Nothing can make the array's node stale, so it is
// not watched.
class UpdateTree {
 public:
  // describe(region) says where the array's elements are.
  template <class Describe>
  UpdateTree(Describe describe, const Node& operand)
      : array_(nullptr, Node::Kind::array, 0, 0),
        op_(nullptr, Node::Kind::map, 2, 0),
        inputs_{NodeRef(&array_), NodeRef(const_cast<Node*>(&operand))} {
    array_.lender = nullptr;
    describe(array_.operand);
    op_.flags = operand.flags;
  }

  UpdateTree(const UpdateTree&) = delete;
  UpdateTree& operator=(const UpdateTree&) = delete;

  ~UpdateTree() {
    inputs_[0].release();
    inputs_[1].release();
  }

  [[nodiscard]] const Node& root() const { return op_; }

 private:
  Node array_;
  Node op_;
  NodeRef inputs_[2];  // They follow their node in memory.
};

static_assert(sizeof(UpdateTree) == 2 * sizeof(Node) + 2 * sizeof(NodeRef));

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
