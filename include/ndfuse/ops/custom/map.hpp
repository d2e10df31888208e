// A user's function as a node of an expression.
//
// The function may be called more than once for an element, in any order and on any thread, so its
// result must follow from its arguments and its captures alone. Its captures may reach the
// array that the expression is assigned to, so such an assignment goes through a temporary.
#pragma once

#include <type_traits>
#include <utility>

#include <ndfuse/backend/cpu/simd/integer_batches.hpp>
#include <ndfuse/functors/user_function.hpp>
#include <ndfuse/ops/common/apply.hpp>
#include <ndfuse/ops/custom/for_each.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Whether a copy of the function's bytes will do. They are all that a device ever gets.
template <class Function, class P>
concept CopiesAsBytes = std::same_as<P, Cuda> || std::is_trivially_copyable_v<Function>;

template <class P, class Result, class Function, class... Elements>
struct StoreResult {
  math::function_on_t<P, Function> function;

  NDFUSE_FN void operator()(Result& result, const Elements&... elements) const {
    result = function(elements...);
  }
};

// The loop of a map that the engines cannot fuse, since their lanes hold only numbers.
template <class Function, class... Xs>
struct MapLoop {
  Function function;
  Children<Xs...> operands;

  template <class T, class P>
  void operator()(const Destination<T, DDim, P>& destination, Report* report) const {
    operands.apply_on_host([&](const Xs&... xs) {
      if (report != nullptr) {
        (describe_operand(xs, *report), ...);
        report->add_loop(destination.shape, sizeof...(Xs));
      } else {
        for_each_element(
            "map", AnyOrder{}, StoreResult<P, T, Function, value_of<Xs>...>{function},
            destination.shape, destination.place,
            Access::make<NDArray<T, DDim, P>>(destination.data, Owner{}, destination.shape,
                                              destination.strides, destination.place),
            to_loop_array<false>("map", xs)...);
      }
    });
  }

  template <class X>
  static void describe_operand([[maybe_unused]] const X& x, [[maybe_unused]] Report& report) {
    if constexpr (!Array<X>) {
      report.add_temporary(x.size() * size_of<value_of<X>>);
      describe_evaluation(x, report);
    }
  }
};

// Its operands are evaluated or checked for overlap before the loop starts.
template <class Function, class... Xs>
inline constexpr bool math::may_read_any_array<MapLoop<Function, Xs...>> =
    math::may_hold_address<Function>;

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The function of the operands' elements, broadcast together. Its result is the element type.
///
///     auto leaky = nd::map([=] NDFUSE_FN(float x) { return x < 0 ? slope * x : x; }, a + b);
///
/// A trivially copyable function of numbers fuses with the expression around it. Any other is a
/// loop of its own, with a temporary for each expression that it reads or that reads it.
template <class Function, Expression... Xs>
  requires(sizeof...(Xs) > 0)
auto map(Function function, Xs&&... operands) {
  detail::require_function_object<Function>();
  static_assert(std::is_invocable_v<const Function&, const detail::value_of<Xs>&...>,
                "ndfuse: the function of map takes an element of each operand, by value or by "
                "const reference, and is not mutable");
  using T =
      std::remove_cvref_t<std::invoke_result_t<const Function&, const detail::value_of<Xs>&...>>;
  static_assert(detail::Storable<T>,
                "ndfuse: the function of map returns an element; to write, use nd::for_each");
  const auto shape = detail::common_shape("map", operands...);
  const auto place = detail::place_among("map", operands...);
  if constexpr (detail::Element<T> && (detail::Element<detail::value_of<Xs>> && ...) &&
                detail::CopiesAsBytes<Function, std::remove_const_t<decltype(place)>>) {
    using Held = detail::math::function_on_t<decltype(place), Function>;
    using Adapted = detail::math::UserFunction<T, Held, detail::value_of<Xs>...>;
    return detail::make_lazy(detail::make_call(Adapted{detail::math::BytesOf(Held{function})},
                                               detail::to_node<detail::value_of<Xs>>(
                                                   "map", std::forward<Xs>(operands))...),
                             shape, place);
  } else {
    using Loop = detail::MapLoop<Function, std::remove_cvref_t<Xs>...>;
    detail::UserLoop<T, Loop> node{{std::move(function), {{std::forward<Xs>(operands)}...}}, shape};
    return detail::from_components<T>(
        "map", detail::make_lazy(std::move(node), detail::shape_of_components<T>(shape), place));
  }
}

/// The same with a function of `xsimd::batch<T>`, which joins the vector loop around it. The
/// operands are promoted to one real type `T`, which is also the result's; 16-bit floats are
/// computed as `float`.
///
///     auto y = nd::map_simd([](auto a, auto b) { return xsimd::fma(a, a, b); }, x, 1);
///
/// On Cuda, and anywhere in a file that nvcc compiles, the function is called with plain numbers.
template <class Function, class... Xs>
  requires detail::ExpressionArguments<Xs...>
auto map_simd(Function function, Xs&&... operands) {
  if constexpr (detail::HasComponents<Xs...>) {
    return detail::componentwise(
        "map_simd",
        [&]<class... Ys>(Ys&&... parts) {
          return ndfuse::map_simd(function, std::forward<Ys>(parts)...);
        },
        std::forward<Xs>(operands)...);
  } else {
    using Result = detail::common_t<Xs...>;
    using T = detail::compute_t<Result>;
    static_assert(std::is_arithmetic_v<T> && !std::same_as<T, bool>,
                  "ndfuse: there are no batches of bools or complex numbers; use nd::map");
    using P = decltype(detail::place_among("map_simd", operands...));
    static_assert(
        detail::CopiesAsBytes<Function, P>,
        "ndfuse: the function of map_simd is trivially copyable; use nd::map for any other");
    using Held = detail::math::function_on_t<P, Function>;
    const detail::math::UserOp<T, Held> op{detail::math::BytesOf(Held{function})};
    return detail::lazy_over(
        "map_simd",
        detail::to_result<Result>(
            detail::make_call(op, detail::to_input<T>("map_simd", std::forward<Xs>(operands))...)),
        operands...);
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
