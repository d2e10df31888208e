// Tells PyTorch's autograd when ndfuse writes to a tensor. A backward pass that needs the old
// values then fails, where it would otherwise give a wrong gradient.
#pragma once

#include <utility>

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/expr/make_node.hpp>
#include <ndfuse/interop/python/peers.hpp>

namespace ndfuse::detail {

// Watches a tensor that may or may not be written, in the way that a formula watches its operands.
class WriteWatch {
 public:
  // `node` is an array node of the tensor's elements, which a write to them marks as stale.
  void start(PythonObject tensor, NodeRef node) {
    tensor_ = tensor.release();
    node_ = std::move(node);
  }

  // Ends the watch if there has been a write, which autograd is told of. Needs the GIL.
  void report() noexcept {
    if (tensor_ == nullptr || !node_->is_stale.load()) {
      return;
    }
    try {
      Torch::load().increment_version(PythonObject::take(std::exchange(tensor_, nullptr)));
    } catch (...) {
      PyErr_WriteUnraisable(nullptr);
    }
  }

  // It must be called once, with the GIL, unless the interpreter has gone.
  void finish() noexcept {
    report();
    Py_XDECREF(tensor_);
  }

 private:
  PyObject* tensor_ = nullptr;
  NodeRef node_;
};

}  // namespace ndfuse::detail
