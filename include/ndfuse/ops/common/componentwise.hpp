// Applies elementwise functions to Vec and Mat, both single values and arrays of them. The function
// is applied to each component, and a plain number is broadcast to all the components.
#pragma once

#include <utility>

#include <ndfuse/array/components.hpp>
#include <ndfuse/ops/common/operands.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class... Xs>
concept HasComponents = (Compound<element_of<Xs>> || ...);

// Operands that are all Vec or Mat values or plain numbers, with at least one Vec or Mat.
template <class... Xs>
concept ComponentValues = ((VecOrMat<Xs> || Scalar<Xs>) && ...) && (VecOrMat<Xs> || ...);

template <class T, class... Rest>
constexpr auto find_form() {
  if constexpr (!Compound<T>) {
    return find_form<Rest...>();
  } else {
    static_assert(!(UserStruct<T> || ... || UserStruct<Rest>),
                  "ndfuse: struct elements have no arithmetic; use nd::map or nd::for_each");
    static_assert(((Scalar<Rest> || SameForm<T, Rest>) && ...),
                  "ndfuse: these Vec or Mat elements differ in shape; their product is nd::matmul");
    return std::type_identity<T>{};
  }
}

// The Vec or Mat type of the operands, with its component type replaced by T.
template <class T, class... Xs>
using form_with_t = with_components_t<typename decltype(find_form<element_of<Xs>...>())::type, T>;

template <class... Xs>
using common_component_t =
    typename decltype((... + Promotable<Xs, component_t<element_of<Xs>>>{}).result())::type;

// Converts an operand to plain numbers that broadcast against the `Rank` trailing axes of
// components. For example, beside Vec elements, an array of numbers of shape (n) becomes (n, 1).
template <int Rank, class X, class P>
auto spread_over_components(const char* operation, X&& x, [[maybe_unused]] const P& place) {
  if constexpr (Scalar<X>) {
    return x;
  } else if constexpr (!Expression<X>) {
    return to_components(array_of_value(x, place));
  } else if constexpr (Compound<value_of<X>>) {
    return to_components(std::forward<X>(x));
  } else {
    auto numbers = to_node<value_of<X>>(operation, std::forward<X>(x));
    numbers.node = append_axes(numbers.node, Rank);
    return make_lazy(std::move(numbers),
                     resized_dim_t<dim_of<X>, Rank>(with_unit_axes(x.shape(), Rank)), x.place());
  }
}

// Rejects an array of plain numbers with a single Vec or Mat. An array of shape (2, 3) plus a Vec
// of 3 looks as if it moves two points, but would give a Vec for each of the six numbers. The
// return type is deduced so that this is the first error that the user sees.
template <bool HasCondition, class First, class... Rest>
constexpr auto refuse_numbers_beside_vec() {
  if constexpr (HasCondition) {
    refuse_numbers_beside_vec<false, Rest...>();
  } else {
    constexpr bool has_array = (Expression<First> || ... || Expression<Rest>);
    constexpr bool has_value = (VecOrMat<First> || ... || VecOrMat<Rest>);
    constexpr bool has_compound_array = ((Expression<First> && HasComponents<First>) || ... ||
                                         (Expression<Rest> && HasComponents<Rest>));
    static_assert(!has_array || !has_value || has_compound_array,
                  "ndfuse: an array of numbers does not mix with a Vec or a Mat; to take its last "
                  "axes as elements use nd::as_elements, and to pair each number with the whole "
                  "value use nd::full({}, value)");
  }
}

// Calls `build` on the operands' components, and packs the resulting expression into Vec or Mat
// elements again. With `HasCondition`, the first operand is a condition, which may be plain numbers
// that choose whole elements.
template <bool HasCondition = false, class Build, class... Xs>
auto componentwise(const char* operation, Build build, Xs&&... operands) {
  refuse_numbers_beside_vec<HasCondition, Xs...>();
  // Check the shapes now, so that an error shows them without the axes of the components.
  static_cast<void>(common_shape(operation, operands...));
  const auto place = place_among(operation, operands...);
  constexpr int rank = component_rank<form_with_t<bool, Xs...>>;
  auto components =
      build(spread_over_components<rank>(operation, std::forward<Xs>(operands), place)...);
  return from_components<form_with_t<value_of<decltype(components)>, Xs...>>(operation,
                                                                             std::move(components));
}

template <class T, class X>
NDFUSE_FN lane_t<T> component_as([[maybe_unused]] const char* operation, const X& x,
                                 [[maybe_unused]] int index) {
  if constexpr (Scalar<X>) {
    return static_cast<lane_t<T>>(convert_scalar<T>(operation, x));
  } else if constexpr (std::same_as<component_t<X>, T>) {
    return static_cast<lane_t<T>>(component(x, index));  // A device's conversions change a NaN.
  } else {
    return math::convert<T>(component(x, index));
  }
}

// Like `component_as`, but a 16-bit NaN keeps its sign on a device.
template <class T, class X>
NDFUSE_FN lane_t<T> component_with_sign(const char* operation, const X& x, int index) {
  if constexpr (Half<component_t<X>>) {
    return math::WidenWithSign{}(component(x, index));
  } else {
    return component_as<T>(operation, x, index);
  }
}

// Builds a Vec or Mat of the operands' form, in which each component is function(index).
template <class T, class... Xs, class Function>
NDFUSE_FN auto from_each_index(Function function) {
  form_with_t<T, Xs...> result;
  NDFUSE_UNROLL
  for (int index = 0; index < component_count<decltype(result)>; ++index) {
    component(result, index) = static_cast<T>(function(index));
  }
  return result;
}

// Applies an op to Vec or Mat values at once, with the same types and rounding as on arrays.
template <template <class> class Op, class... Xs>
NDFUSE_FN auto each_component(const char* operation, const Xs&... operands) {
  using T = typename Op<common_component_t<Xs...>>::Input;
  using Wide = compute_t<T>;
  return from_each_index<T, Xs...>([&](int index) {
    if constexpr (!math::SetsSignBit<Op<Wide>>) {
      return math::convert<T>(Op<Wide>{}(component_as<Wide>(operation, operands, index)...));
    } else if constexpr (Half<T>) {
      return math::NarrowWithSign<T>{}(
          Op<Wide>{}(component_with_sign<Wide>(operation, operands, index)...));
    } else {
      return Op<Wide>{}(component_with_sign<Wide>(operation, operands, index)...);
    }
  });
}

template <template <class> class Op, class A, class B>
NDFUSE_FN A& update_components(const char* operation, A& target, const B& operand) {
  static_assert(
      !std::is_const_v<A>,
      "ndfuse: this Vec or Mat is const; a kernel writes through T& or auto&, not auto&&");
  const auto result = each_component<Op>(operation, target, operand);
  static_assert(
      converts_implicitly<component_t<std::remove_const_t<decltype(result)>>, component_t<A>>,
      "ndfuse: floats do not convert to integers implicitly; use nd::cast<T>");
  return target = result;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
