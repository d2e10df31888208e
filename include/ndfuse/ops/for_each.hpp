// Users' own kernels, on threads or on a device. They run at once, in any order, so a call must not
// read what another writes. For both places, write the kernel as `[=] NDFUSE_FN(...) { ... }`.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/layout/element_loop.hpp>
#include <ndfuse/ops/operands.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class Function>
constexpr auto require_function_object() {
  static_assert(!std::is_member_pointer_v<Function>,
                "ndfuse: a kernel is not a pointer to a member; use the member in a lambda");
}

// An expression's elements are read-only.
template <class X>
inline constexpr bool is_writable = false;

template <class T, class D, class P>
inline constexpr bool is_writable<NDArray<T, D, P>> = !std::is_const_v<T>;

template <class X>
using element_reference_t = std::conditional_t<is_writable<X>, value_of<X>, const value_of<X>>&;

// A parameter that does not accept a temporary is a reference to write through.
template <class Function, std::size_t Probed, class... Xs, std::size_t... Index>
constexpr bool writes_operand(std::index_sequence<Index...> /*operands*/) {
  return !std::is_invocable_v<const Function&,
                              std::conditional_t<Index == Probed && is_writable<Xs>, value_of<Xs>,
                                                 element_reference_t<Xs>>...>;
}

template <class T, class P>
LoopOperand loop_operand(const NDArray<T, DDim, P>& array) {
  LoopOperand entry;
  entry.operand.describe(array.data(), array.shape(), array.strides());
  entry.written = !std::is_const_v<T>;
  return entry;
}

// Copies what a call only reads, since the call may write that same element as another operand.
template <class Function, class... Ts>
struct ReadFirst {
  Function function;

  NDFUSE_FN void operator()(std::conditional_t<std::is_const_v<Ts>, Ts, Ts&>... elements) const {
    function(elements...);
  }
};

template <class Function, class P, class... Ts>
void run_over_elements(const Function& function, const DDim& shape, const P& place,
                       const NDArray<Ts, DDim, P>&... arrays) {
  const LoopOperand operands[] = {loop_operand(arrays)...};
  const ElementLoop loop(shape, operands);
  [&]<std::size_t... Index>(std::index_sequence<Index...> /*operands*/) {
    Backend<P>::for_each_element(
        loop.shape(), ReadFirst<Function, Ts...>{function}, place,
        LoopArray<Ts, P>{arrays.data(), loop.strides(Index), arrays.place()}...);
  }(std::index_sequence_for<Ts...>{});
}

struct CopyElement {
  template <class T>
  NDFUSE_FN void operator()(T& to, const T& from) const {
    memcpy(static_cast<void*>(&to), &from, sizeof(T));
  }
};

// The array, or a copy if the loop would write over elements that it has yet to read.
template <class T, class P>
NDArray<T, DDim, P> safe_to_read(const NDArray<T, DDim, P>& array,
                                 [[maybe_unused]] std::span<const LoopOperand> operands) {
  if constexpr (std::is_const_v<T>) {
    if (is_clobbered(loop_operand(array), operands)) {
      const auto copy =
          allocate_array<std::remove_const_t<T>>("for_each", array.shape(), array.place());
      run_over_elements(CopyElement{}, array.shape(), array.place(), copy, array);
      return copy;
    }
  }
  return array;
}

// The arrays that are not const are written.
template <class Function, class P, class... Ts>
void for_each_element(const char* operation, const Function& function, const DDim& shape,
                      const P& place, const NDArray<Ts, DDim, P>&... arrays) {
  if (product(shape) != 0) {
    const LoopOperand operands[] = {loop_operand(arrays)...};
    check_written(operation, shape, operands);
    run_over_elements(function, shape, place, safe_to_read(arrays, operands)...);
  }
}

template <bool Written, class X>
using loop_element_t = std::conditional_t<Written, value_of<X>, const value_of<X>>;

// Row-major arrays of one shape that lie apart need no plan, which would take as long as a few
// thousand elements do. Returns whether they are such arrays.
template <bool... Written, class Function, class P, class... As>
bool run_if_flat(const Function& function, const DDim& shape, const P& place, const As&... arrays) {
  if constexpr ((Array<As> && ...)) {
    const index_t size = product(shape);
    if (size != 0 && ((arrays.size() == size && arrays.is_contiguous()) && ...) &&
        written_lie_apart(
            {{address_range(arrays.data(), size * size_of<value_of<As>>), Written}...})) {
      Backend<P>::for_each_element(
          DDim(size), ReadFirst<Function, loop_element_t<Written, As>...>{function}, place,
          LoopArray<loop_element_t<Written, As>, P>{arrays.data(), DDim(1), arrays.place()}...);
      return true;
    }
  }
  return false;
}

template <bool Written, class X>
auto to_loop_array(const char* operation, const X& x) {
  const auto array = ndfuse::eval(x);
  require_elements(operation, array);
  return NDArray<loop_element_t<Written, X>, DDim, place_of<X>>(array);
}

template <bool... Written, class Function, class... Xs>
void for_each_of(const Function& function, const Xs&... arrays) {
  const DDim shape = common_shape("for_each", arrays...);
  const auto place = place_among("for_each", arrays...);
  if (!run_if_flat<Written...>(function, shape, place, arrays...)) {
    for_each_element("for_each", function, shape, place,
                     to_loop_array<Written>("for_each", arrays)...);
  }
}

// Gives a function of several integers the form of a function of one index.
template <class Function>
struct WithCoordinates {
  Function function;

  template <int N>
  NDFUSE_FN void operator()(const Dim<N>& index) const {
    call(index, std::make_index_sequence<to_size(N)>{});
  }

  template <class D, std::size_t... Axis>
  NDFUSE_FN void call([[maybe_unused]] const D& index,
                      std::index_sequence<Axis...> /*axes*/) const {
    function(index[Axis]...);
  }
};

// How many integers the function takes, or -1.
template <class Function, class... Integers>
constexpr int count_coordinates() {
  if constexpr (std::is_invocable_v<const Function&, Integers...>) {
    return sizeof...(Integers);
  } else if constexpr (sizeof...(Integers) < max_rank) {
    return count_coordinates<Function, index_t, Integers...>();
  } else {
    return -1;
  }
}

// The one index of rank 0, as that of a shape with an axis.
template <class D, class Function>
struct AtRankZero {
  Function function;

  NDFUSE_FN void operator()(const Dim<1>& /*index*/) const { function(D{}); }
};

template <class D, class Function, class P>
void for_each_index_of(const D& shape, const Function& function, const P& place) {
  if constexpr (!std::is_invocable_v<const Function&, const D&>) {
    constexpr int rank = count_coordinates<Function>();
    static_assert(rank >= 0 && (D::static_rank == rank || D::static_rank == dynamic_rank),
                  "ndfuse: the kernel of for_each_index takes an nd::index_t for each axis, or one "
                  "index of the shape's type, and is not mutable");
    if (shape.rank() != rank) {
      fail<ShapeError>("for_each_index: the kernel takes ", rank, " indices, and shape ", shape,
                       " has ", shape.rank(), " axes");
    }
    for_each_index_of(Dim<rank>(shape), WithCoordinates<Function>{function}, place);
  } else {
    if constexpr (D::static_rank <= 0) {
      if (shape.rank() == 0) {
        Backend<P>::for_each_index(Dim<1>(1), AtRankZero<D, Function>{function}, place);
      }
    }
    if constexpr (D::static_rank != 0) {
      if (shape.rank() != 0 && product(shape) != 0) {
        Backend<P>::for_each_index(shape, function, place);
      }
    }
  }
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Calls the function with the elements at each index of the arrays, broadcast together.
///
///     nd::for_each([=] NDFUSE_FN(float& y, float x) { y += a * x; }, y, x);
///
/// It writes through parameters of the form `T&` or `auto&`. What it only reads may be an
/// expression, and is read as it was before the call, under any overlap. Throws ShapeError if a
/// written array would have to be broadcast, and ValueError if two of them share elements.
template <class Function, Expression... Xs>
  requires(sizeof...(Xs) > 0)
void for_each(Function function, const Xs&... arrays) {
  detail::require_function_object<Function>();
  static_assert(std::is_invocable_v<const Function&, detail::element_reference_t<Xs>...>,
                "ndfuse: the kernel of for_each takes an element of each array, and is not "
                "mutable; a T& parameter needs a writable array of just that type");
  [&]<std::size_t... Index>(std::index_sequence<Index...> /*operands*/) {
    detail::for_each_of<detail::writes_operand<Function, Index, Xs...>(
        std::index_sequence_for<Xs...>{})...>(function, arrays...);
  }(std::index_sequence_for<Xs...>{});
}

/// Calls the function with each index of a shape, as an `nd::index_t` for each axis or as one
/// `Dim`. It reaches arrays through the accessors that it captures, which must be of the place's
/// stream.
///
///     nd::for_each_index(a.shape(), a.place(), [=] NDFUSE_FN(nd::index_t i, nd::index_t j) {
///       out(i, j) = in.clamped(i - 1, j) + in.clamped(i + 1, j);
///     });
template <detail::ShapeLike Shape = Dim<0>, detail::Place P, class Function>
void for_each_index(const Shape& shape, const P& place, Function function) {
  const auto extents = detail::to_shape(shape);
  detail::check_shape("for_each_index", extents);
  detail::for_each_index_of(extents, function, place);
}

template <std::size_t N, detail::Place P, class Function>
void for_each_index(const detail::Extent (&shape)[N], const P& place, Function function) {
  ndfuse::for_each_index(detail::to_dim(shape), place, std::move(function));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
