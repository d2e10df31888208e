// Copies and fills of borrowed arrays on any place, for kernels that need their operands dense.
#pragma once

#include <cstring>

#include <ndfuse/plan/evaluate.hpp>
#include <ndfuse/plan/heavy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// What an element is copied as. The types of one size and alignment share a kernel.
template <class T>
using bits_t = std::conditional_t<ComplexNumber<T>, T, unsigned_t<sizeof(T)>>;

// A node that reads the array, and does not keep it alive.
inline NodeRef borrowed_node(const ArrayRef& array, index_t item_size) {
  NodeRef node = make_array_node(array.data, item_size, array.shape, array.strides);
  node->place = array.place;
  return node;
}

// For a tree that reads nothing of the result.
template <class P, class Tree>
void evaluate_into(const ArrayRef& result, const Tree& tree) {
  Region elements;
  elements.describe(result.data, size_of<typename Tree::value_type>, result.shape, result.strides);
  evaluate_tree<Tree, P>(*tree.node, {elements, result.place});
}

// The two arrays do not overlap.
template <class Bits, class P>
NDFUSE_NOINLINE void copy_array(const ArrayRef& to, const ArrayRef& from) {
  evaluate_into<P>(to, Leaf<Bits>{borrowed_node(from, size_of<Bits>)});
}

template <class Bits, class P>
NDFUSE_NOINLINE void fill_array(const ArrayRef& to, const void* value) {
  evaluate_into<P>(to, Constant<Bits>{make_sized_node<sizeof(Bits)>(Node::Kind::constant, value)});
}

// A row-major stand-in for some elements. It is empty until `allocate` is called.
template <class Bits, class P>
class DenseCopy {
 public:
  // The copy is on `place`, which may be another stream than the original's.
  NDFUSE_COMPACT void allocate(const void* original, const Cuda& original_place,
                               const Layout& layout, const Cuda& place) {
    original_ = const_cast<void*>(original);
    original_place_ = original_place;
    layout_ = layout;
    place_ = place;
    strides_ = contiguous_strides(layout.shape);
    buffer_ = Backend<P>::allocate(product(layout.shape) * size_of<Bits>, restored_place<P>(place));
  }

  // These two do nothing to an empty copy.
  void read_original() const {
    if (data() != nullptr) {
      copy_array<Bits, P>(copy(), original());
    }
  }

  void write_original() const {
    if (data() != nullptr) {
      copy_array<Bits, P>(original(), copy());
    }
  }

  [[nodiscard]] void* data() const { return buffer_.data; }
  [[nodiscard]] const DDim& strides() const { return strides_; }

 private:
  [[nodiscard]] ArrayRef copy() const { return {data(), layout_.shape, strides_.data(), place_}; }

  [[nodiscard]] ArrayRef original() const {
    return {original_, layout_.shape, layout_.strides.data(), original_place_};
  }

  void* original_ = nullptr;
  Cuda original_place_;
  Layout layout_;
  Cuda place_;
  DDim strides_;
  Buffer buffer_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
