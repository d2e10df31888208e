// Comparisons, tests and logic, which give bools; and where(), which takes them.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <ndfuse/functors/bitwise.hpp>
#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Whether there are two operands, and at least one has integer or bool elements or components.
// Those are compared by exact value, without promotion.
template <class... Xs>
concept ComparedByValue = sizeof...(Xs) == 2 && (std::integral<component_t<element_of<Xs>>> || ...);

// A type that kernels can compute in, and that holds a T without promoting it further.
template <class T>
using unrounded_t = std::conditional_t<std::same_as<T, long double>, double, compute_t<T>>;

template <class X>
auto unrounded_node(const char* operation, X&& x) {
  return to_node<unrounded_t<element_of<X>>>(operation, std::forward<X>(x));
}

// Replaces a scalar with a T that gives the same answer when it is compared with any other T, so
// that the comparison can stay in lanes of T. No float lies between 16777216 and 16777218, so
// `x < 16777217` is `x < 16777218.f`, and `x == 16777217` is `x == NaN`.
template <class T, class Relation, bool IsFirst, class S>
T equivalent_bound(S scalar) {
  const auto value = static_cast<lane_t<unrounded_t<S>>>(scalar);
  const auto nearest = static_cast<T>(value);
  const double excess = math::true_difference(nearest, value);
  const bool holds = IsFirst ? Relation{}(0.0, excess) : Relation{}(excess, 0.0);
  if (holds == Relation{}(0.0, 0.0) || math::is_nan(excess)) {
    return nearest;
  }
  if constexpr (Relation::orders) {
    return std::nextafter(nearest, excess > 0 ? lowest<T> : largest<T>);
  } else {
    return math::not_a_number<T>;
  }
}

// Whether `equivalent_bound` applies to an array of T and a scalar of type S. One must be floating
// and the other an integer.
template <class T, class S>
concept HasEquivalentBound =
    (Floating<T> && std::integral<S>) || (std::integral<T> && sizeof(T) < 8 && Floating<S>);

// Whether an integer scalar of type S has more than twice the bits of an array's integers. Clamped
// to twice their bits, it compares with each of them as before, and in more lanes.
template <class T, class S>
concept HasNarrowerBound = std::integral<T> && Integer<S> && sizeof(S) > 2 * sizeof(T);

// Builds the node of the operand `x`, for an exact comparison with an operand of type Other.
template <class Relation, bool IsFirst, class Other, class X>
auto compared_node([[maybe_unused]] const char* operation, X&& x) {
  using Own = element_of<X>;
  using Others = element_of<Other>;
  if constexpr (Scalar<X> && HasEquivalentBound<Others, Own>) {
    using T = compute_t<promote_scalar_t<Others, float>>;
    return make_constant<T>(equivalent_bound<T, Relation, IsFirst>(x));
  } else if constexpr (Scalar<X> && HasNarrowerBound<Others, Own>) {
    using T = signed_t<2 * sizeof(Others)>;
    const auto bound = std::clamp<index_t>(saturated_index(x), lowest<T>, largest<T>);
    return make_constant<T>(static_cast<T>(bound));
  } else if constexpr (Scalar<Other> && HasEquivalentBound<Own, Others>) {
    return to_node<compute_t<promote_scalar_t<Own, float>>>(operation, std::forward<X>(x));
  } else {
    return unrounded_node(operation, std::forward<X>(x));
  }
}

template <class Relation, class... Xs>
constexpr auto require_order() {
  static_assert(
      !(ComplexNumber<element_of<Xs>> || ...) || !requires { requires Relation::orders; },
      "ndfuse: complex numbers have no order; compare their real() or abs()");
}

// An integer is compared with anything by its exact value, so `u8 < 300` is true.
template <class Relation, class A, class B>
  requires(!HasComponents<A, B> && ComparedByValue<A, B>)
auto apply_test(const char* operation, A&& a, B&& b) {
  require_order<Relation, A, B>();
  return broadcast_lazy(operation,
                        make_call(math::Test<Relation>{},
                                  compared_node<Relation, true, B>(operation, std::forward<A>(a)),
                                  compared_node<Relation, false, A>(operation, std::forward<B>(b))),
                        a, b);
}

// Other operands are first rounded to their promoted type, so a 16-bit expression equals its own
// evaluation. In a test of one operand, such as isnan, integers are widened as little as possible.
template <class Relation, class... Xs>
  requires(!HasComponents<Xs...> && !ComparedByValue<Xs...>)
auto apply_test(const char* operation, Xs&&... operands) {
  require_order<Relation, Xs...>();
  using T = common_t<Xs..., float>;
  const auto input = [&]<class X>(X&& x) {
    if constexpr (std::same_as<Relation, math::HasSignBit>) {
      return to_node<T>(operation, std::forward<X>(x));  // Widening might lose the sign of a NaN.
    } else if constexpr (Scalar<X>) {
      return to_node<compute_t<T>>(operation, convert_scalar<T>(operation, x));
    } else {
      return convert_node<compute_t<T>>(to_node<T>(operation, std::forward<X>(x)));
    }
  };
  return broadcast_lazy(operation,
                        make_call(math::Test<Relation>{}, input(std::forward<Xs>(operands))...),
                        operands...);
}

template <class Relation, class... Xs>
  requires HasComponents<Xs...>
auto apply_test(const char* operation, Xs&&... operands) {
  return componentwise(
      operation,
      [=]<class... Ys>(Ys&&... parts) {
        return apply_test<Relation>(operation, std::forward<Ys>(parts)...);
      },
      std::forward<Xs>(operands)...);
}

// Applies a comparison or a test to Vec and Mat values, by the same rules.
template <class Relation, class... Xs>
NDFUSE_FN auto test_components([[maybe_unused]] const char* operation, const Xs&... operands) {
  using T = real_t<common_component_t<Xs...>>;
  return from_each_index<bool, Xs...>([&](int index) {
    if constexpr (ComparedByValue<Xs...>) {
      return math::Test<Relation>{}(
          component_as<unrounded_t<component_t<Xs>>>(operation, operands, index)...);
    } else if constexpr (std::same_as<Relation, math::HasSignBit>) {
      return math::Test<Relation>{}(component_as<T>(operation, operands, index)...);
    } else {
      return math::Test<Relation>{}(
          math::convert<compute_t<T>>(component_as<T>(operation, operands, index))...);
    }
  });
}

template <class X>
NDFUSE_FN auto truth_of_components(const X& x) {
  if constexpr (Scalar<X>) {
    return x != X{};
  } else {
    return ndfuse::cast<bool>(x);
  }
}

// Whether each element, or a scalar, is nonzero.
template <class X>
auto truth(X&& x) {
  if constexpr (Scalar<X>) {
    return x != element_of<X>{};
  } else {
    return ndfuse::cast<bool>(std::forward<X>(x));
  }
}

}  // namespace detail::inline NDFUSE_BUILD

#define NDFUSE_COMPARISON(name, op, Relation)                                    \
  template <class A, class B>                                                    \
    requires detail::ExpressionArguments<A, B>                                   \
  auto name(A&& a, B&& b) {                                                      \
    return detail::apply_test<detail::math::Relation>(#name, std::forward<A>(a), \
                                                      std::forward<B>(b));       \
  }                                                                              \
  template <class A, class B>                                                    \
    requires detail::ComponentValues<A, B>                                       \
  NDFUSE_FN auto name(const A& a, const B& b) {                                  \
    return detail::test_components<detail::math::Relation>(#name, a, b);         \
  }                                                                              \
  NDFUSE_OPERATOR(name, op)

// On Vec and Mat values, == and != give one bool. The operators that this macro defines give a bool
// for each component.
#define NDFUSE_ORDERING(name, op, Relation)            \
  NDFUSE_COMPARISON(name, op, Relation)                \
  template <class A, class B>                          \
    requires detail::ComponentValues<A, B>             \
  NDFUSE_FN auto operator op(const A& a, const B& b) { \
    return ndfuse::name(a, b);                         \
  }

#define NDFUSE_TEST_FUNCTION(name, Relation)                                      \
  template <Expression X>                                                         \
  auto name(X&& x) {                                                              \
    return detail::apply_test<detail::math::Relation>(#name, std::forward<X>(x)); \
  }                                                                               \
  template <detail::VecOrMat X>                                                   \
  NDFUSE_FN auto name(const X& x) {                                               \
    return detail::test_components<detail::math::Relation>(#name, x);             \
  }

#define NDFUSE_LOGICAL_FUNCTION(name, Op)                                                  \
  template <class A, class B>                                                              \
    requires detail::ExpressionArguments<A, B>                                             \
  auto name(A&& a, B&& b) {                                                                \
    return detail::apply_op<detail::math::Op>(#name, detail::truth(std::forward<A>(a)),    \
                                              detail::truth(std::forward<B>(b)));          \
  }                                                                                        \
  template <class A, class B>                                                              \
    requires detail::ComponentValues<A, B>                                                 \
  NDFUSE_FN auto name(const A& a, const B& b) {                                            \
    return detail::each_component<detail::math::Op>(#name, detail::truth_of_components(a), \
                                                    detail::truth_of_components(b));       \
  }

inline namespace NDFUSE_BUILD {

NDFUSE_COMPARISON(equal, ==, Equal)
NDFUSE_COMPARISON(not_equal, !=, NotEqual)
NDFUSE_ORDERING(less, <, Less)
NDFUSE_ORDERING(less_equal, <=, LessEqual)
NDFUSE_ORDERING(greater, >, Greater)
NDFUSE_ORDERING(greater_equal, >=, GreaterEqual)

NDFUSE_TEST_FUNCTION(isnan, IsNan)
NDFUSE_TEST_FUNCTION(isinf, IsInfinite)
NDFUSE_TEST_FUNCTION(isfinite, IsFinite)
NDFUSE_TEST_FUNCTION(signbit, HasSignBit)

/// Any element but zero counts as true.
NDFUSE_LOGICAL_FUNCTION(logical_and, BitwiseAnd)
NDFUSE_LOGICAL_FUNCTION(logical_or, BitwiseOr)
NDFUSE_LOGICAL_FUNCTION(logical_xor, BitwiseXor)

template <Expression X>
auto logical_not(X&& x) {
  return ndfuse::bitwise_invert(detail::truth(std::forward<X>(x)));
}

template <detail::VecOrMat X>
NDFUSE_FN auto logical_not(const X& x) {
  return ndfuse::equal(x, 0);
}

NDFUSE_UNARY_OPERATOR(logical_not, !)

/// `a` where the condition is nonzero, and `b` elsewhere. Any two of the three may be scalars.
template <class Condition, class A, class B>
  requires detail::ExpressionArguments<Condition, A, B>
auto where(Condition&& condition, A&& a, B&& b) {
  if constexpr (detail::HasComponents<Condition, A, B>) {
    return detail::componentwise<true>(
        "where",
        []<class... Ys>(Ys&&... parts) { return ndfuse::where(std::forward<Ys>(parts)...); },
        std::forward<Condition>(condition), std::forward<A>(a), std::forward<B>(b));
  } else {
    return detail::apply_op_as<detail::math::Where, detail::common_t<A, B>>(
        "where", detail::truth(std::forward<Condition>(condition)), std::forward<A>(a),
        std::forward<B>(b));
  }
}

template <class Condition, class A, class B>
  requires detail::ComponentValues<Condition, A, B>
NDFUSE_FN auto where(const Condition& condition, const A& a, const B& b) {
  using T = detail::common_component_t<A, B>;
  const auto chosen = detail::truth_of_components(condition);
  return detail::from_each_index<T, Condition, A, B>([&](int index) {
    return detail::component(chosen, index) ? detail::component_as<T>("where", a, index)
                                            : detail::component_as<T>("where", b, index);
  });
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_COMPARISON
#undef NDFUSE_ORDERING
#undef NDFUSE_TEST_FUNCTION
#undef NDFUSE_LOGICAL_FUNCTION
