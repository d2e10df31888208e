// Joining arrays. It runs at once, and gives a new array.
#pragma once

#include <cstddef>
#include <initializer_list>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/common/lists.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Each part is evaluated straight into its place in the result.
template <bool Stacks, class List>
auto join(const char* operation, const List& list, Extent given_axis) {
  using Parts = PartsOf<List>;
  using First = typename Parts::First;
  place_of<First> place;
  DDim first;
  DDim shape;
  int axis = -1;
  Parts::each(list, [&](const auto& part) {
    if (axis < 0) {
      first = part.shape();
      place = part.place();
      axis =
          checked_axis(operation, given_axis, checked_rank(operation, first.rank() + int{Stacks}));
      shape = Stacks ? unsqueezed({first, first}, axis).shape : first;
      shape[axis] = 0;
    }
    DDim expected = first;
    if (!Stacks && part.rank() == first.rank()) {
      expected[axis] = part.shape(axis);
    }
    if (part.shape() != expected) {
      fail<ShapeError>(operation, ": shapes ", first, " and ", part.shape(),
                       " do not join on axis ", axis);
    }
    shape[axis] += Stacks ? 1 : expected[axis];
    check_shape(operation, shape);
  });
  if (axis < 0) {
    fail<ValueError>(operation, ": the list is empty");
  }
  const auto result = allocate_array<typename Parts::Element>(operation, shape, place);
  index_t start = 0;
  Parts::each(list, [&](const auto& part) {
    const auto slot = narrow_view(result, axis, start, Stacks ? 1 : part.shape(axis));
    assign_to(operation, Stacks ? slot.squeeze(axis) : slot, part);
    start += slot.shape(axis);
  });
  return array_for<First, typename Parts::Element, resized_dim_t<dim_of<First>, int{Stacks}>>(
      result);
}

}  // namespace detail::inline NDFUSE_BUILD

// A function of a list of arrays: braces, a range, or a std::tuple if their types differ.
#define NDFUSE_JOINING(name, stacks)                                                 \
  template <class List>                                                              \
    requires(!Expression<List>)                                                      \
  [[nodiscard]] auto name(const List& parts, detail::Extent axis = 0) {              \
    return detail::join<stacks>(#name, parts, axis);                                 \
  }                                                                                  \
  template <Expression X>                                                            \
  [[nodiscard]] auto name(std::initializer_list<X> parts, detail::Extent axis = 0) { \
    return detail::join<stacks>(#name, parts, axis);                                 \
  }

inline namespace NDFUSE_BUILD {

/// Joins arrays along an axis that they have: `nd::concatenate({a, b}, 1)`.
NDFUSE_JOINING(concatenate, false)
NDFUSE_JOINING(concat, false)

/// Joins arrays of one shape along a new axis.
NDFUSE_JOINING(stack, true)
#undef NDFUSE_JOINING

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
