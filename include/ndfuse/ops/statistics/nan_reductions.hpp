// The reductions and running totals that skip NaN. They take the arguments of those that do not.
#pragma once

#include <utility>

#include <ndfuse/functors/reducers/nan_skipping.hpp>
#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/reduce/cumulative.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The operand with an op applied that replaces NaN. Integers have none, and pass as they are.
template <template <class> class Replace, class X>
decltype(auto) with_nan_replaced([[maybe_unused]] const char* operation, X&& x) {
  if constexpr (Inexact<value_of<X>>) {
    return apply_op<Replace>(operation, std::forward<X>(x));
  } else {
    return std::forward<X>(x);
  }
}

template <template <class> class Reducer, template <class> class Replace>
struct NanTotal {
  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    return PlainReduction<Reducer, total_t>{}(
        with_nan_replaced<Replace>(request.operation, std::forward<X>(x)), request);
  }
};

template <template <class> class Skipping, template <class> class OfIntegers>
struct NanExtremeReduction {
  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    if constexpr (Floating<value_of<X>>) {
      return PlainReduction<Skipping, std::type_identity_t>{}(std::forward<X>(x), request);
    } else {
      return PlainReduction<OfIntegers, std::type_identity_t>{}(std::forward<X>(x), request);
    }
  }
};

// Applies a reduction to the real or the imaginary parts of those complex numbers that have no NaN.
template <bool Imaginary, class Reduction, class X, class Request>
auto reduce_part(Reduction reduction, const X& z, const Request& request) {
  const math::PartOrNan<part_t<value_of<X>>, Imaginary> part;
  return reduction(apply_call<value_of<X>>(request.operation, part, z), request);
}

struct NanMeanReduction {
  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    if constexpr (ComplexNumber<value_of<X>>) {
      return ndfuse::make_complex(reduce_part<false>(*this, x, request),
                                  reduce_part<true>(*this, x, request));
    } else if constexpr (Floating<value_of<X>>) {
      return PlainReduction<math::NanMean, real_t>{}(std::forward<X>(x), request);
    } else {
      return PlainReduction<math::Mean, real_t>{}(std::forward<X>(x), request);
    }
  }
};

template <bool Root>
struct NanVarianceReduction {
  static constexpr bool takes_ddof = true;

  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    using T = value_of<X>;
    if constexpr (Floating<T>) {
      const math::NanVariance<compute_t<T>, Root> reducer{static_cast<compute_t<T>>(request.ddof)};
      return apply_reducer<T>(reducer, std::forward<X>(x), request);
    } else if constexpr (!ComplexNumber<T>) {
      return VarianceReduction<Root>{}(std::forward<X>(x), request);
    } else if constexpr (Root) {
      return ndfuse::hypot(reduce_part<false>(*this, x, request),
                           reduce_part<true>(*this, x, request));
    } else {
      return reduce_part<false>(*this, x, request) + reduce_part<true>(*this, x, request);
    }
  }
};

// nanargmax or nanargmin. A slice with no number is an error, which a formula could not report, so
// the positions are computed at once.
template <bool Largest>
struct NanArgReduction {
  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    if constexpr (Floating<value_of<X>>) {
      request.require_elements(x);
      require_positions_fit<math::key_t<compute_t<value_of<X>>>>(x, request);
      if constexpr (Request::names_one_axis) {
        return find_along_axis(std::forward<X>(x), request);
      } else {
        return positions_over_axes(*this, x, request);
      }
    } else if constexpr (Largest) {
      return ndfuse::eval(ArgReduction<math::Largest>{}(std::forward<X>(x), request));
    } else {
      return ndfuse::eval(ArgReduction<math::Smallest>{}(std::forward<X>(x), request));
    }
  }

 private:
  template <class X, class Request>
  static auto find_along_axis(X&& x, const Request& request) {
    using T = compute_t<value_of<X>>;
    using Key = math::key_t<T>;
    using Reducer = math::FirstNumber<Key>;
    auto keys = apply_call<T>(request.operation, math::SignedKey<T>{Largest ? T{-1} : T{1}},
                              std::forward<X>(x));
    auto positions =
        ndfuse::eval(apply_call<Key>(request.operation, typename Reducer::ToIndex{},
                                     apply_reducer<Key>(Reducer{}, std::move(keys), request)));
    if (positions.size() != 0 &&
        Backend<place_of<X>>::extremes(positions.data(), positions.size(), positions.place())
                .least < 0) {
      fail<ValueError>(request.operation, ": a slice along the reduced axes is all NaN");
    }
    return positions;
  }
};

}  // namespace detail::inline NDFUSE_BUILD

// Defines the overloads of a running total that skips NaN. With no axis it runs over all the
// elements, as NumPy's does.
#define NDFUSE_NAN_RUNNING_TOTAL(name, Op, Replace, initial)                                  \
  template <Expression X>                                                                     \
  [[nodiscard]] auto name(const X& x, const CumulativeOptions& options) {                     \
    return detail::cumulative<detail::math::Op>(                                              \
        #name, detail::with_nan_replaced<detail::math::Replace>(#name, x), options, initial); \
  }                                                                                           \
  template <Expression X, detail::Integer Axis>                                               \
  [[nodiscard]] auto name(const X& x, Axis axis) {                                            \
    return ndfuse::name(x, CumulativeOptions{.axis = axis});                                  \
  }                                                                                           \
  template <Expression X>                                                                     \
  [[nodiscard]] auto name(const X& x) {                                                       \
    return ndfuse::name(ndfuse::ravel(x), 0);                                                 \
  }

inline namespace NDFUSE_BUILD {

/// A NaN counts as 0 in a sum, and as 1 in a product.
NDFUSE_REDUCTION(nansum, detail::NanTotal<detail::math::Sum, detail::math::ZeroForNan>)
NDFUSE_REDUCTION(nanprod, detail::NanTotal<detail::math::Product, detail::math::OneForNan>)
NDFUSE_NAN_RUNNING_TOTAL(nancumsum, Add, ZeroForNan, 0)
NDFUSE_NAN_RUNNING_TOTAL(nancumprod, Multiply, OneForNan, 1)

/// A slice that is all NaN gives NaN. So does a variance of no more than `ddof` numbers.
NDFUSE_REDUCTION(nanmean, detail::NanMeanReduction)
NDFUSE_REDUCTION(nanvar, detail::NanVarianceReduction<false>)
NDFUSE_REDUCTION(nanstd, detail::NanVarianceReduction<true>)

/// A slice that is all NaN gives NaN. An empty axis is a ShapeError.
NDFUSE_REDUCTION(nanmax,
                 detail::NanExtremeReduction<detail::math::NanLargest, detail::math::Largest>)
NDFUSE_REDUCTION(nanmin,
                 detail::NanExtremeReduction<detail::math::NanSmallest, detail::math::Smallest>)

/// The position of the first extreme number. They run at once, and a slice that is all NaN is a
/// ValueError.
NDFUSE_REDUCTION(nanargmax, detail::NanArgReduction<true>)
NDFUSE_REDUCTION(nanargmin, detail::NanArgReduction<false>)

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_NAN_RUNNING_TOTAL
