// The lazy reductions. reduce.hpp describes their arguments.
#pragma once

#include <utility>

#include <ndfuse/functors/reducers/moments.hpp>
#include <ndfuse/functors/reducers/product.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>
#include <ndfuse/functors/reducers/softmax.hpp>
#include <ndfuse/ops/elementwise/comparison.hpp>
#include <ndfuse/ops/elementwise/complex.hpp>
#include <ndfuse/ops/reduce/reduce.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The variance or, with `Root`, the standard deviation. The variance of complex numbers is the sum
// of those of their real and imaginary parts.
template <bool Root>
struct VarianceReduction {
  static constexpr bool takes_ddof = true;

  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    using T = real_t<value_of<X>>;
    if constexpr (!ComplexNumber<T>) {
      const math::Variance<compute_t<T>, Root> reducer{{}, static_cast<compute_t<T>>(request.ddof)};
      return apply_reducer<T>(reducer, std::forward<X>(x), request);
    } else if constexpr (Root) {
      return ndfuse::hypot((*this)(ndfuse::real(x), request), (*this)(ndfuse::imag(x), request));
    } else {
      return (*this)(ndfuse::real(x), request) + (*this)(ndfuse::imag(x), request);
    }
  }
};

// Reduces whether each element is nonzero, for any, all and count_nonzero.
template <template <class> class Reducer, template <class> class Result>
struct NonzeroReduction {
  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    return PlainReduction<Reducer, Result>{}(truth(std::forward<X>(x)), request);
  }
};

using CountNonzero = NonzeroReduction<math::Sum, total_t>;

// The position of the largest or the smallest element: argmax or argmin.
template <template <class> class Extreme>
struct ArgReduction {
  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    using Element = compute_t<value_of<X>>;
    using T = std::conditional_t<(sizeof(Element) < 4), std::int32_t, lane_t<Element>>;
    using Reducer = math::FirstExtreme<T, Extreme>;
    request.require_elements(x);
    require_positions_fit<typename Reducer::Count>(x, request);
    if constexpr (Request::names_one_axis) {
      // The cast rounds a 16-bit expression, so that it has the same ties as its evaluated array.
      return apply_call<T>(
          request.operation, typename Reducer::ToIndex{},
          apply_reducer<T>(Reducer{}, ndfuse::cast<T>(std::forward<X>(x)), request));
    } else {
      return with_shape(positions_over_axes(*this, x, request), request.shape);
    }
  }
};

template <Expression X, class... Options>
auto all_true(Build /*tag*/, X&& x, const Options&... options) {
  return reduce("all", NonzeroReduction<math::AllTrue, std::type_identity_t>{}, std::forward<X>(x),
                options...);
}

template <Expression X, class... Options>
auto all_true(Build tag, X&& x, const AxisOptions& one, const Options&... options) {
  return all_true(tag, std::forward<X>(x), one.axis.value, options...);
}

template <Expression X, class... Options>
auto all_true(Build tag, X&& x, const ReduceOptions& named, const Options&... options) {
  return all_true(tag, std::forward<X>(x), ByName{named}, options...);
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Integers and bools are summed and multiplied in 64 bits.
NDFUSE_REDUCTION(sum, detail::PlainReduction<detail::math::Sum, detail::total_t>)
NDFUSE_REDUCTION(prod, detail::PlainReduction<detail::math::Product, detail::total_t>)

/// A NaN gives NaN. An empty axis is a ShapeError.
NDFUSE_REDUCTION(max, detail::PlainReduction<detail::math::Largest, std::type_identity_t>)
NDFUSE_REDUCTION(min, detail::PlainReduction<detail::math::Smallest, std::type_identity_t>)

/// The position of the first NaN, or else of the first extreme element. Over several axes it counts
/// in row-major order, and is computed at once.
NDFUSE_REDUCTION(argmax, detail::ArgReduction<detail::math::Largest>)
NDFUSE_REDUCTION(argmin, detail::ArgReduction<detail::math::Smallest>)

/// An empty axis gives NaN.
NDFUSE_REDUCTION(mean, detail::PlainReduction<detail::math::Mean, detail::real_t>)
NDFUSE_REDUCTION(var, detail::VarianceReduction<false>)
NDFUSE_REDUCTION(stddev, detail::VarianceReduction<true>)

/// `log(sum(exp(x)))`, free of overflow.
NDFUSE_REDUCTION(logsumexp, detail::PlainReduction<detail::math::LogSumExp, detail::real_t>)

/// `nd::all` is called in the same way.
NDFUSE_REDUCTION(any, detail::NonzeroReduction<detail::math::AnyTrue, std::type_identity_t>)
NDFUSE_REDUCTION(count_nonzero, detail::CountNonzero)

// A sum would widen each flag to 64 bits, so those of a whole mask on the host are counted as bits.
template <Array A>
  requires std::same_as<detail::value_of<A>, bool> && std::same_as<detail::place_of<A>, Cpu>
[[nodiscard]] index_t count_nonzero(A&& mask) {
  if (mask.size() == 0 || !mask.is_contiguous()) {
    return detail::reduce("count_nonzero", detail::CountNonzero{}, mask);
  }
  return detail::PackedFlags(detail::lanes_in(mask), mask.size()).count();
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
