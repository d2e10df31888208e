// What counts as an array or an expression.
#pragma once

#include <type_traits>

#include <ndfuse/core/memory/place.hpp>
#include <ndfuse/core/vec.hpp>
#include <ndfuse/shape/dim.hpp>

namespace ndfuse {

template <class T, class D = DDim, class P = Cpu>
class NDArray;

namespace detail {
namespace sealed {

// Argument-dependent lookup searches the namespaces of a type's template arguments, but not those
// of its enclosing class's.
template <class Node>
struct Hide {
  struct Tree {
    using Root = Node;
  };
};

template <class Tree, class D, class P>
class Lazy;

}  // namespace sealed

using sealed::Lazy;

template <class T>
inline constexpr bool is_array = false;

template <class T, class D, class P>
inline constexpr bool is_array<NDArray<T, D, P>> = true;

template <class T>
inline constexpr bool is_lazy = false;

template <class Tree, class D, class P>
inline constexpr bool is_lazy<Lazy<Tree, D, P>> = true;

template <class E>
using value_of = typename std::remove_cvref_t<E>::value_type;

template <class E>
using dim_of = typename std::remove_cvref_t<E>::dim_type;

template <class E>
using place_of = typename std::remove_cvref_t<E>::place_type;

// The library's way into the private parts of arrays and expressions.
struct Access {
  template <class A, class... Arguments>
  static A make(Arguments&&... arguments) {
    return A(Access{}, static_cast<Arguments&&>(arguments)...);
  }

  template <class A>
  static auto&& owner(A&& array) {
    return static_cast<A&&>(array).owner_;
  }

  template <class E>
  static auto&& node(E&& expression) {
    return static_cast<E&&>(expression).node_;
  }

  // A view of an array or an expression, with the layout that `rule` makes from its own.
  template <class ViewDim, bool ReadOnly = false, class E, class Rule>
  static auto view(const E& expression, Rule rule) {
    return expression.template view<ViewDim, ReadOnly>(rule);
  }
};

}  // namespace detail

/// An `NDArray` of any element type, rank and place, or a reference to one.
template <class T>
concept Array = detail::is_array<std::remove_cvref_t<T>>;

/// An array or a lazy expression, or a reference to one. It has `shape()`, `rank()`, `size()`,
/// `place()` and the view methods, and names its `value_type`, `dim_type` and `place_type`.
template <class T>
concept Expression = Array<T> || detail::is_lazy<std::remove_cvref_t<T>>;

namespace detail {

// Beside an array, a Vec or a Mat is a scalar too.
template <class T>
concept ExpressionOrScalar = Expression<T> || Scalar<T> || VecOrMat<T>;

// The return type is deduced so that this is the first error that the user sees.
template <class T>
constexpr auto require_numbers() {
  static_assert(!Compound<T>,
                "ndfuse: this does not work on Vec, Mat or struct elements; use nd::as_scalars");
}

// Rank 0 is the one case in which no shape can say that a handle is empty.
template <Array A>
void require_elements(const char* operation, const A& array) {
  if (A::static_rank == 0 && array.data() == nullptr) {
    fail<ShapeError>(operation, ": the array of rank 0 is default-constructed or moved from");
  }
}

// Writing to a handle that was never bound would lose the values: `totals[key] += 1` in a std::map.
// An array that was made with no elements has a stride along its first axis, and such a handle
// none.
template <Array A>
void require_bound(const char* operation, const A& array) {
  require_elements(operation, array);
  if (array.rank() != 0 && array.strides()[0] == 0 && array.shape()[0] == 0 &&
      array.data() == nullptr && Access::owner(array) == nullptr) {
    fail<ShapeError>(operation, ": the array is default-constructed or moved from, and has no ",
                     "elements to write; bind it first with =");
  }
}

}  // namespace detail
}  // namespace ndfuse
