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

// The loop of a map that the engines cannot fuse, since their lanes hold only numbers. It is a
// temporary node, whose inputs are arrays of components by the time that it runs.
template <class P, class T, class Function, class... Elements>
class MapLoop {
 public:
  template <class... Xs>
  static Leaf<component_t<T>> make(Function function, const DDim& shape, Xs&&... operands) {
    return [&](auto... inputs) {
      static constexpr std::uint8_t ranks[] = {component_rank<T>, component_rank<Elements>...};
      NodeRef loop = make_node(Node::Kind::temporary, ranks, inputs.node...);
      loop->owner = std::make_shared<const Function>(std::move(function));
      if (math::may_hold_address<Function>) {
        loop->flags |= Node::reads_any_array;
      }
      return Leaf<component_t<T>>{make_deferred_node(std::move(loop), &temporary_routines<P, run>,
                                                     shape_of_components<T>(shape),
                                                     size_of<component_t<T>>)};
    }(stored_input(std::forward<Xs>(operands))...);
  }

 private:
  template <class X>
  static auto stored_input(X&& x) {
    auto numbers = unpack(to_node<value_of<X>>("map", std::forward<X>(x)));
    if constexpr (Array<X>) {
      return numbers;
    } else {
      return defer(std::move(numbers), shape_of_components<value_of<X>>(x.shape()), x.place());
    }
  }

  // Views numbers as an array of elements. Returns false if they do not lie as whole elements.
  template <class Element>
  static bool find_elements(const Operand& numbers, const Cuda& place,
                            NDArray<Element, DDim, P>& array) {
    constexpr DDim components = component_shape<std::remove_const_t<Element>>();
    const Layout layout = to_layout(numbers);
    Layout elements{shape_of_elements("map", layout.shape, components), {}};
    const bool are_whole = find_element_strides(layout, elements);
    array = Access::make<NDArray<Element, DDim, P>>(reinterpret_cast<Element*>(numbers.data),
                                                    Owner{}, elements.shape, elements.strides,
                                                    restored_place<P>(place));
    return are_whole;
  }

  template <class Element>
  static NDArray<const Element, DDim, P> input_array(const Node& input) {
    keep_if_recording<P>(input.owner);
    NDArray<const Element, DDim, P> array;
    find_elements(input.operand, input.place, array);
    return array;
  }

  static bool run(const Node& loop, const Destination& destination) {
    NDArray<T, DDim, P> result;
    if (!find_elements(destination.elements, destination.place, result) ||
        (result.size() != 0 && may_overlap_itself(destination.elements))) {
      return false;
    }
    if (destination.report != nullptr) {
      destination.report->add_loop(result.shape(), sizeof...(Elements));
      return true;
    }
    const auto& function = *static_cast<const Function*>(loop.owner.pointer().get());
    [&]<int... Index>(std::integer_sequence<int, Index...> /*inputs*/) {
      for_each_element("map", AnyOrder{}, StoreResult<P, T, Function, Elements...>{function},
                       result.shape(), result.place(), result,
                       input_array<Elements>(loop.input(Index))...);
    }(std::make_integer_sequence<int, sizeof...(Elements)>{});
    return true;
  }
};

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
    return detail::make_lazy(detail::make_call(Adapted{detail::math::FunctionBytes(Held{function})},
                                               detail::to_node<detail::value_of<Xs>>(
                                                   "map", std::forward<Xs>(operands))...),
                             shape, place);
  } else {
    using Loop =
        detail::MapLoop<std::remove_const_t<decltype(place)>, T, Function, detail::value_of<Xs>...>;
    return detail::make_lazy_of<T>(
        Loop::make(std::move(function), shape, std::forward<Xs>(operands)...), shape, place);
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
    const detail::math::UserOp<T, Held> op{detail::math::FunctionBytes(Held{function})};
    return detail::broadcast_lazy(
        "map_simd",
        detail::to_result<Result>(
            detail::make_call(op, detail::to_input<T>("map_simd", std::forward<Xs>(operands))...)),
        operands...);
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
