// What counts as an array or an expression.
#pragma once

#include <type_traits>

#include <ndfuse/array/handle.hpp>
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
template <class Type>
struct HiddenFromAdl {
  struct Tree {
    using Root = Type;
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
  static const auto& handle(const A& array) {
    return array.handle_;
  }

  template <class A>
  static const Owner& owner(const A& array) {
    return array.handle_.owner();
  }

  // The root node of a formula. Throws if the formula has been moved from.
  template <class E>
  static const auto& root(const E& formula) {
    if (!formula.node_) {
      fail<Error>("eval: the formula has been moved from");
    }
    return *formula.node_;
  }

  // The same as a typed tree, which takes the node from a temporary.
  template <class E>
  static auto tree(E&& formula) {
    root(formula);
    return typename std::remove_cvref_t<E>::Root{static_cast<E&&>(formula).node_};
  }

  // A view of an array or a DArray, whose first element is `offset` elements further on.
  template <bool ReadOnly = false, class A, class ViewDim>
  static auto view_at(const A& array, index_t offset, const ViewDim& shape,
                      const ViewDim& strides) {
    return array.template view_at<ReadOnly>(offset, shape, strides);
  }

  // A view of an array or a formula, with the layout that `rule` makes from its own. That of a
  // temporary copy is one too.
  template <class ViewDim, bool ReadOnly = false, class E, class Rule>
  static auto view(E&& expression, Rule rule) {
    return as_view_of(static_cast<E&&>(expression),
                      [&] { return expression.template view<ViewDim, ReadOnly>(rule); });
  }

  template <class E, class MakeView>
  static auto as_view_of([[maybe_unused]] E&& expression, MakeView make_view) {
    if constexpr (std::is_lvalue_reference_v<E> || is_lazy<std::remove_cvref_t<E>>) {
      return make_view();
    } else {
      const bool is_temporary_copy = owner(expression).is_temporary_copy();
      auto view = make_view();
      if (is_temporary_copy) {
        owner(view).set_temporary_copy(true);
      }
      return view;
    }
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

// An array or a formula whose elements are numbers, and not Vec, Mat or structs.
template <class X>
concept OfNumbers = Expression<X> && Scalar<value_of<X>>;

// Refuses compound elements. The return type is deduced so that this is the user's first error.
template <class T>
constexpr auto require_numbers() {
  static_assert(!Compound<T>,
                "ndfuse: this does not work on Vec, Mat or struct elements; use nd::as_scalars");
}

// Refuses an unbound handle of static rank 0. At any other rank, its shape says that it is empty.
template <class A>
void require_elements([[maybe_unused]] const char* operation, [[maybe_unused]] const A& array) {
  if constexpr (std::same_as<decltype(array.shape()), const Dim<0>&>) {
    if (Access::handle(array).data() == nullptr) {
      fail<ShapeError>(operation, ": the array of rank 0 is default-constructed or moved from");
    }
  }
}

// Refuses a write to a handle that was never bound, which would lose the values, as in
// `totals[key] += 1` on a std::map. Such a handle has a stride of 0 along its first axis, and an
// array that was made with no elements does not.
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
