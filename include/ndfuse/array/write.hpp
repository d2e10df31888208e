// The one way in which ndfuse writes the elements of an array that a user has.
#pragma once

#include <type_traits>

#include <ndfuse/array/concepts.hpp>
#include <ndfuse/core/memory/array_keeper.hpp>
#include <ndfuse/expr/watch_list.hpp>
#include <ndfuse/shape/components.hpp>

namespace ndfuse::detail {

// Says that the array was copied out of another, whose elements a write to it would not reach.
template <class A>
A as_temporary_copy(A array) {
  Access::owner(array).set_temporary_copy(true);
  return array;
}

// A write to such a copy would be lost if nothing has given it a name. `A` is what a forwarding
// reference deduces, so this passes for every named array.
template <class A>
void require_lasting([[maybe_unused]] const char* operation, [[maybe_unused]] const A& array) {
  if constexpr (!std::is_lvalue_reference_v<A> && !is_lazy<std::remove_cvref_t<A>>) {
    if (Access::owner(array).is_temporary_copy()) {
      fail<Error>(operation,
                  ": this temporary is a copy, so the array that it came from would not change. To "
                  "write there, use nd::put, nd::masked_put, nd::index_put or nd::index_add; to "
                  "change the copy, give it a name first");
    }
  }
}

inline namespace NDFUSE_BUILD {

template <class T>
constexpr auto require_writable() {
  static_assert(!std::is_const_v<T>,
                "ndfuse: this array is read-only, as broadcast views are; write to its clone()");
}

// The numbers of an array, which for Vec, Mat and struct elements lie along further axes.
template <class T, class D, class P>
void describe_components(const NDArray<T, D, P>& array, Region& numbers) {
  using Element = std::remove_const_t<T>;
  if constexpr (Compound<Element>) {
    numbers.describe(array.data(), size_of<component_t<Element>>,
                     shape_of_components<Element>(array.shape()),
                     strides_of_components<Element>(array.strides()).data());
  } else {
    keep_if_recording<P>(Access::owner(array));
    Access::handle(array).describe(numbers, size_of<T>);
  }
}

template <class T, class D, class P>
NDFUSE_COMPACT void check_destination(const char* operation, const NDArray<T, D, P>& array) {
  require_bound(operation, array);
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.strides()[axis] == 0 && array.shape()[axis] > 1 && array.size() != 0) {
      fail<ShapeError>(operation, ": cannot write to a broadcast view, of shape ", array.shape(),
                       " and strides ", array.strides());
    }
  }
}

struct AnnounceAll {
  void operator()(const Region& numbers) const { announce_write(numbers); }
};

// Checks that the array can be written, calls write(its numbers), and then tells the live formulas
// that read them. A write that leaves some of them alone tells those formulas in its own way.
template <class T, class D, class P, class Write, class Announce = AnnounceAll>
void write_array(const char* operation, const NDArray<T, D, P>& array, Write write,
                 Announce announce = {}) {
  require_writable<T>();
  Region numbers;
  describe_components(array, numbers);
  if (numbers.step == 0 || numbers.data == nullptr) {
    check_destination(operation, array);
  }
  add_write_if_recording<P>(numbers);
  write(std::as_const(numbers));
  announce(std::as_const(numbers));
}

// Announces that a user's kernel is about to write the array, once every check has passed. The
// formulas are told first, because the kernel may throw when it has written only some elements.
template <class T, class D, class P>
NDFUSE_COMPACT void hand_to_kernel(const char* operation, const NDArray<T, D, P>& array) {
  write_array(operation, array, [](const Region& /*numbers*/) {});
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
