// The functions of vec_algebra.hpp and mat_inverse.hpp on arrays of Vec or Mat. They are lazy, with
// a result for each element.
#pragma once

#include <utility>

#include <ndfuse/ops/custom/map.hpp>
#include <ndfuse/ops/linalg/mat_inverse.hpp>
#include <ndfuse/ops/linalg/vec_algebra.hpp>
#include <ndfuse/ops/nn/normalization.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Arrays of Vec or Mat, and such values, with at least one array.
template <class... Xs>
concept ElementOperands = ExpressionArguments<Xs...> && (VecOrMat<element_of<Xs>> && ...);

template <class Function, class A, class B>
auto map_pairs(const char* operation, Function function, A&& a, B&& b) {
  static_cast<void>(common_shape(operation, a, b));
  const auto place = place_among(operation, a, b);
  const auto as_expression = [&]<class X>(X&& x) {
    if constexpr (Expression<X>) {
      return std::forward<X>(x);
    } else {
      return array_of_value(x, place);
    }
  };
  return ndfuse::map(function, as_expression(std::forward<A>(a)),
                     as_expression(std::forward<B>(b)));
}

// A function of values, as one that map takes.
#define NDFUSE_ON_VALUES(Name, name)                                                            \
  struct Name {                                                                                 \
    template <class... Xs>                                                                      \
    NDFUSE_FN auto operator()(const Xs&... values) const -> decltype(ndfuse::name(values...)) { \
      return ndfuse::name(values...);                                                           \
    }                                                                                           \
  };

NDFUSE_ON_VALUES(CrossOfValues, cross)
NDFUSE_ON_VALUES(MatmulOfValues, matmul)
NDFUSE_ON_VALUES(OuterOfValues, outer)
NDFUSE_ON_VALUES(TraceOfValue, trace)
NDFUSE_ON_VALUES(DeterminantOfValue, determinant)
NDFUSE_ON_VALUES(InverseOfValue, inverse)
#undef NDFUSE_ON_VALUES

template <class Function, class... Xs>
concept TakesElementsOf = ElementOperands<Xs...> && std::invocable<Function, element_of<Xs>...>;

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

template <class A, class B>
  requires detail::ElementOperands<A, B> && detail::is_vec<detail::element_of<A>>
auto dot(A&& a, B&& b) {
  using T = detail::common_component_t<A, B>;
  auto products = detail::to_components(
      detail::apply_op<detail::math::Multiply>("dot", std::forward<A>(a), std::forward<B>(b)));
  return ndfuse::cast<T>(ndfuse::sum(std::move(products), -1));
}

template <Expression X>
  requires detail::is_vec<detail::value_of<X>>
auto length(X&& x) {
  return detail::norm_of<detail::dim_of<X>>(detail::to_components(std::forward<X>(x)), {.axis = -1},
                                            false);
}

template <class A, class B>
  requires detail::TakesElementsOf<detail::CrossOfValues, A, B>
auto cross(A&& a, B&& b) {
  return detail::map_pairs("cross", detail::CrossOfValues{}, std::forward<A>(a),
                           std::forward<B>(b));
}

template <class A, class B>
  requires detail::TakesElementsOf<detail::MatmulOfValues, A, B>
auto matmul(A&& a, B&& b) {
  return detail::map_pairs("matmul", detail::MatmulOfValues{}, std::forward<A>(a),
                           std::forward<B>(b));
}

template <class A, class B>
  requires detail::TakesElementsOf<detail::OuterOfValues, A, B>
auto outer(A&& a, B&& b) {
  return detail::map_pairs("outer", detail::OuterOfValues{}, std::forward<A>(a),
                           std::forward<B>(b));
}

template <class X>
  requires detail::TakesElementsOf<detail::TraceOfValue, X>
auto trace(X&& x) {
  return ndfuse::map(detail::TraceOfValue{}, std::forward<X>(x));
}

template <class X>
  requires detail::TakesElementsOf<detail::DeterminantOfValue, X>
auto determinant(X&& x) {
  return ndfuse::map(detail::DeterminantOfValue{}, std::forward<X>(x));
}

template <class X>
  requires detail::TakesElementsOf<detail::InverseOfValue, X>
auto inverse(X&& x) {
  return ndfuse::map(detail::InverseOfValue{}, std::forward<X>(x));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
