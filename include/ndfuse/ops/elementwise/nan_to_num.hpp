// nan_to_num, which replaces the elements that are not finite. It is lazy.
#pragma once

#include <utility>

#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse {

struct NanToNumOptions {
  detail::NamedFieldsOnly guard = {};
  detail::RealOption nan = 0;
  detail::OptionalReal posinf = {};  ///< By default the largest finite element.
  detail::OptionalReal neginf = {};  ///< By default the lowest.
};

namespace detail::inline NDFUSE_BUILD::math {

template <Inexact T>
struct ReplaceNonFinite {
  using Output = T;
  using Real = compute_t<part_t<T>>;

  Real for_nan;
  Real for_positive;
  Real for_negative;

  NDFUSE_FN lane_t<T> operator()(lane_t<T> x) const {
    if constexpr (ComplexNumber<T>) {
      return {replaced(x.re), replaced(x.im)};
    } else {
      return convert<T>(replaced(convert<Real>(x)));
    }
  }

 private:
  [[nodiscard]] NDFUSE_FN Real replaced(Real x) const {
    const Real other = select(is_nan(x), for_nan, select(x > 0, for_positive, for_negative));
    return select(is_finite(x), x, other);
  }
};

}  // namespace detail::inline NDFUSE_BUILD::math

inline namespace NDFUSE_BUILD {

/// Replaces NaN and the infinities, in each part of a complex number. Integers stay as they are.
template <Expression X>
auto nan_to_num(X&& x, [[maybe_unused]] const NanToNumOptions& options = {}) {
  using T = detail::value_of<X>;
  detail::require_numbers<T>();
  if constexpr (detail::Inexact<T>) {
    using Replace = detail::math::ReplaceNonFinite<T>;
    using Real = typename Replace::Real;
    const auto most = static_cast<double>(detail::largest<detail::part_t<T>>);
    const Replace replace{static_cast<Real>(options.nan.value),
                          static_cast<Real>(options.posinf.value_or(most)),
                          static_cast<Real>(options.neginf.value_or(-most))};
    return detail::apply_call<T>("nan_to_num", replace, std::forward<X>(x));
  } else {
    return ndfuse::cast<T>(std::forward<X>(x));
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
