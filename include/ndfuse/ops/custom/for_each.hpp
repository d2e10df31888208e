// A user's kernel on the elements of some arrays. On the host its calls run in row-major order,
// unless nd::parallel frees them. A lambda that is marked NDFUSE_FN runs on both places.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/functors/user_function.hpp>
#include <ndfuse/ops/common/operands.hpp>
#include <ndfuse/plan/element_loop.hpp>

namespace ndfuse {

struct Parallel {
  explicit Parallel() = default;
};

/// As the first argument of `for_each` or `for_each_index`, lets the calls run in any order and at
/// the same time.
inline constexpr Parallel parallel{};

namespace detail::inline NDFUSE_BUILD {

template <class Function>
constexpr auto require_function_object() {
  static_assert(!std::is_member_pointer_v<Function>,
                "ndfuse: a kernel is not a pointer to a member; use the member in a lambda");
}

// Lets the loops, which hold a function as const, call one that is mutable.
template <class Function>
struct Stateful {
  mutable Function function;

  template <class... Arguments>
    requires std::is_invocable_v<Function&, Arguments...>
  void operator()(Arguments&&... arguments) const {
    function(std::forward<Arguments>(arguments)...);
  }
};

// What a loop holds a kernel as. Only calls that run in order may change its state.
template <class Order, class Function>
using kernel_t = std::conditional_t<std::same_as<Order, InOrder>, Stateful<Function>, Function>;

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

template <class Function, class... Xs, std::size_t... Index>
constexpr auto written_operands(std::index_sequence<Index...> /*operands*/) {
  using Operands = std::index_sequence<Index...>;
  return std::integer_sequence<bool, writes_operand<Function, Index, Xs...>(Operands{})...>{};
}

template <class T, class P>
LoopOperand loop_operand(const NDArray<T, DDim, P>& array) {
  const Operand& elements = operand_of(array);
  return {elements, !std::is_const_v<T>};
}

// Copies what a call only reads, since the call may write that same element as another operand.
template <class P, class Function, class... Ts>
struct ReadFirst {
  math::function_on_t<P, Function> function;

  NDFUSE_FN void operator()(std::conditional_t<std::is_const_v<Ts>, Ts, Ts&>... elements) const {
    function(elements...);
  }
};

template <bool Written, class A>
void begin_loop_over([[maybe_unused]] const A& array) {
  if constexpr (Written) {
    hand_to_kernel("for_each", array);
  }
}

template <class Order, class Function, class P, class... Ts>
void run_over_elements(Order order, const Function& function, const DDim& shape, const P& place,
                       const NDArray<Ts, DDim, P>&... arrays) {
  const LoopOperand operands[] = {loop_operand(arrays)...};
  const ElementLoop loop(shape, operands, std::same_as<Order, AnyOrder>);
  (begin_loop_over<!std::is_const_v<Ts>>(arrays), ...);
  [&]<std::size_t... Index>(std::index_sequence<Index...> /*operands*/) {
    Backend<P>::for_each_element(
        order, loop.shape(), ReadFirst<P, Function, Ts...>{function}, place,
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
      run_over_elements(AnyOrder{}, CopyElement{}, array.shape(), array.place(), copy, array);
      return copy;
    }
  }
  return array;
}

// The arrays that are not const are written.
template <class Order, class Function, class P, class... Ts>
void for_each_element(const char* operation, Order order, const Function& function,
                      const DDim& shape, const P& place, const NDArray<Ts, DDim, P>&... arrays) {
  if (product(shape) != 0) {
    const LoopOperand operands[] = {loop_operand(arrays)...};
    check_written(operation, shape, operands);
    run_over_elements(order, function, shape, place, safe_to_read(arrays, operands)...);
  }
}

template <bool Written, class X>
using loop_element_t = std::conditional_t<Written, value_of<X>, const value_of<X>>;

// Row-major arrays of one shape that lie apart need no plan, which would take as long as a few
// thousand elements do. Returns whether they are such arrays.
template <bool... Written, class Order, class Function, class P, class... As>
bool run_if_flat(Order order, const Function& function, const DDim& shape, const P& place,
                 const As&... arrays) {
  if constexpr ((Array<As> && ...)) {
    const index_t size = product(shape);
    if (size != 0 && ((arrays.size() == size && arrays.is_contiguous()) && ...) &&
        written_lie_apart(
            {{address_range(arrays.data(), size * size_of<value_of<As>>), Written}...})) {
      (begin_loop_over<Written>(arrays), ...);
      Backend<P>::for_each_element(
          order, DDim(size), ReadFirst<P, Function, loop_element_t<Written, As>...>{function},
          place,
          LoopArray<loop_element_t<Written, As>, P>{arrays.data(), DDim(1), arrays.place()}...);
      return true;
    }
  }
  return false;
}

template <bool Written, class X>
auto to_loop_array(const char* operation, const X& x) {
  const auto array = ndfuse::eval(x);
  if constexpr (Written) {
    require_bound(operation, array);
  } else {
    require_elements(operation, array);
  }
  return NDArray<loop_element_t<Written, X>, DDim, place_of<X>>(array);
}

template <bool... Written, class Order, class Function, class... Xs>
void for_each_writing(Order order, const Function& function, const Xs&... arrays) {
  const DDim shape = common_shape("for_each", arrays...);
  const auto place = place_among("for_each", arrays...);
  if (!run_if_flat<Written...>(order, function, shape, place, arrays...)) {
    for_each_element("for_each", order, function, shape, place,
                     to_loop_array<Written>("for_each", arrays)...);
  }
}

// `X` is what a forwarding reference deduces.
template <bool Written, class X>
void require_lasting_if([[maybe_unused]] const X& x) {
  if constexpr (Written) {
    require_lasting<X>("for_each", x);
  }
}

template <class Wanted, class Function, class... Xs>
void for_each_of(Function function, Xs&&... arrays) {
  require_function_object<Function>();
  using Order = order_on_t<decltype(place_among("for_each", arrays...)), Wanted>;
  using Kernel = kernel_t<Order, Function>;
  static_assert(std::is_invocable_v<const Kernel&, element_reference_t<std::remove_cvref_t<Xs>>...>,
                "ndfuse: the kernel of for_each takes an element of each array, and is not mutable "
                "if it runs in parallel; a T& parameter needs a writable array of just that type");
  const Kernel kernel{std::move(function)};
  const auto run = [&]<bool... Written>(std::integer_sequence<bool, Written...> /*written*/) {
    (require_lasting_if<Written, Xs>(arrays), ...);
    for_each_writing<Written...>(Order{}, kernel, arrays...);
  };
  run(written_operands<Kernel, std::remove_cvref_t<Xs>...>(std::index_sequence_for<Xs...>{}));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Calls the function with the elements at each index of the arrays, broadcast together. On Cpu the
/// calls run one after another, in row-major order. On Cuda they are always parallel.
///
///     nd::for_each([&](int label) { ++counts[label]; }, labels);
///
/// It writes through parameters of the form `T&` or `auto&`. What it only reads may be an
/// expression, and is read as it was before the call, under any overlap. Throws ShapeError if a
/// written array would have to be broadcast, and ValueError if two of them share elements.
template <class Function, Expression... Xs>
  requires(sizeof...(Xs) > 0)
void for_each(Function function, Xs&&... arrays) {
  detail::for_each_of<detail::InOrder>(std::move(function), std::forward<Xs>(arrays)...);
}

/// The same on SIMD lanes and threads, for calls of which none reads or writes what another writes.
///
///     nd::for_each(nd::parallel, [=] NDFUSE_FN(float& y, float x) { y += a * x; }, y, x);
template <class Function, Expression... Xs>
  requires(sizeof...(Xs) > 0)
void for_each(Parallel /*parallel*/, Function function, Xs&&... arrays) {
  detail::for_each_of<detail::AnyOrder>(std::move(function), std::forward<Xs>(arrays)...);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
