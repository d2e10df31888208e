// isclose, allclose and array_equal, which test whether two arrays agree.
#pragma once

#include <ndfuse/ops/reduce/reductions.hpp>

namespace ndfuse {

struct CloseOptions {
  detail::NamedFieldsOnly guard = {};
  detail::RealOption rtol = 1e-5;
  detail::RealOption atol = 1e-8;
  bool equal_nan = false;
};

inline namespace NDFUSE_BUILD {

/// `|a - b| <= atol + rtol |b|`. An infinity is close only to itself.
template <class A, class B>
  requires detail::ExpressionArguments<A, B> && (!detail::HasComponents<A, B>)
auto isclose(const A& a, const B& b, const CloseOptions& options = {}) {
  constexpr bool by_value = detail::ComparedByValue<A, B>;
  using Stored = detail::common_t<A, B>;
  using Real = std::conditional_t<by_value, double, detail::part_t<detail::compute_t<Stored>>>;
  const auto input = [](const auto& x) {
    if constexpr (by_value) {
      return detail::unrounded_node("isclose", x);
    } else {
      return detail::convert_node<detail::compute_t<Stored>>(detail::to_node<Stored>("isclose", x));
    }
  };
  const detail::math::IsClose<Real> test{static_cast<Real>(options.rtol.value),
                                         static_cast<Real>(options.atol.value)};
  return detail::broadcast_lazy(
      "isclose",
      detail::make_call(test, input(a), input(b), detail::make_constant(options.equal_nan)), a, b);
}

template <class A, class B>
  requires detail::ExpressionArguments<A, B> && detail::HasComponents<A, B>
auto isclose(const A& a, const B& b, const CloseOptions& options = {}) {
  return detail::componentwise(
      "isclose", [&](const auto&... parts) { return ndfuse::isclose(parts..., options); }, a, b);
}

/// Whether all the elements are close, with `a` and `b` broadcast together.
template <class A, class B>
  requires detail::ExpressionArguments<A, B>
[[nodiscard]] bool allclose(const A& a, const B& b, const CloseOptions& options = {}) {
  return ndfuse::all(ndfuse::as_scalars(ndfuse::isclose(a, b, options)));
}

/// Whether the shapes and all the elements are equal. NaN equals nothing.
template <Expression A, Expression B>
[[nodiscard]] bool array_equal(const A& a, const B& b) {
  static_assert(detail::SameForm<detail::value_of<A>, detail::value_of<B>>,
                "ndfuse: these elements differ in shape; use nd::as_scalars");
  return a.shape() == b.shape() && ndfuse::all(ndfuse::as_scalars(a == b));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
