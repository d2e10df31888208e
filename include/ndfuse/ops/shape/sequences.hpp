// Evenly spaced values.
#pragma once

#include <cmath>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/functors/interpolation.hpp>
#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse {

struct LinspaceOptions {
  detail::NamedFieldsOnly guard = {};
  bool endpoint = true;  ///< If false, the values end one step before `stop`.
};

namespace detail::inline NDFUSE_BUILD {

// The array of function(positions), for the positions from 0 up to `count`.
template <class T, class P, class Function>
NDArray<T, Dim<1>, P> sequence(const char* operation, index_t count, const P& place,
                               Function function) {
  const Dim<1> shape(count);
  auto array = allocate_array<T>(operation, shape, place);
  array.assign(function(positions(shape, Dim<1>(1), place)));
  return array;
}

// How many steps there are before `stop`, or -1 if that is no number that an array can have.
inline index_t count_steps(index_t start, index_t stop, index_t step) {
  if (step > 0 ? stop <= start : stop >= start) {
    return 0;
  }
  const auto difference = [](index_t a, index_t b) {
    return static_cast<std::uint64_t>(larger(a, b)) - static_cast<std::uint64_t>(smaller(a, b));
  };
  const std::uint64_t further = (difference(start, stop) - 1) / difference(0, step);
  return further < max_elements ? static_cast<index_t>(further) + 1 : -1;
}

inline index_t count_steps(double start, double stop, double step) {
  const double count = std::ceil((stop - start) / step);
  if (count == 0 && (step > 0 ? start < stop : start > stop)) {
    return 1;  // The quotient underflowed.
  }
  return count <= static_cast<double>(max_elements) ? static_cast<index_t>(larger(count, 0.0)) : -1;
}

inline void require_steps(index_t count, auto start, auto stop, auto step) {
  if (count < 0) {
    fail<ValueError>("arange: no array runs from ", start, " to ", stop, " in steps of ", step);
  }
}

template <class T, class P>
auto integer_range(index_t start, index_t stop, index_t step, const P& place) {
  const index_t count = step == 0 ? -1 : count_steps(start, stop, step);
  require_steps(count, start, stop, step);
  if (count > 0) {
    using math::wrapping;
    const auto last = wrapping(start) + wrapping(count - 1) * wrapping(step);
    convert_scalar<T>("arange", start);
    convert_scalar<T>("arange", static_cast<index_t>(last));
  }
  return sequence<T>("arange", count, place,
                     [=](const auto& i) { return ndfuse::cast<T>(i * step + start); });
}

// The values are computed as doubles and rounded once. `Stop` is the type that `stop` was given in.
template <class T, class Stop, class P>
auto real_range(double start, double stop, double step, const P& place) {
  convert_scalar<T>("arange", start);
  // Where the distance between the ends overflows, everything is halved.
  const double unit = std::abs(stop - start) > largest<double> ? 2 : 1;
  index_t count = step == 0 ? -1 : count_steps(start / unit, stop / unit, step / unit);
  require_steps(count, start, stop, step);
  const double first = start / unit;
  const double stride = count > 1 ? step / unit : 0;
  if (count > 1) {
    // (2.6 - 2) / 0.1 is 6.000000000000001, which counts a value that rounds to the stop. A value
    // that is a step away can do so too, if its type is coarse, and it stays.
    const double last = (math::rounded(static_cast<double>(count - 1) * stride) + first) * unit;
    const auto reaches = [&]<class Real>(Real /*type*/) {
      const auto value = static_cast<Real>(last);
      return step > 0 ? value >= static_cast<Real>(stop) : value <= static_cast<Real>(stop);
    };
    using Given = std::conditional_t<Floating<Stop>, Stop, double>;
    if ((stop - last) / step < 0.5 && (reaches(part_t<T>{}) || reaches(Given{}))) {
      --count;
    }
  }
  return sequence<T>("arange", count, place, [=](const auto& i) {
    return ndfuse::cast<T>((ndfuse::cast<double>(i) * stride + first) * unit);
  });
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `start`, `start + step` and so on, up to and without `stop`. Without `T`, integer arguments give
/// `std::int64_t` and any others `double`.
template <class T = void, detail::Scalar Start, detail::Scalar Stop, detail::Scalar Step,
          detail::Place P = Cpu>
[[nodiscard]] auto arange(Start start, Stop stop, Step step, const P& place = {}) {
  using detail::convert_scalar;
  if constexpr (std::integral<decltype(start + stop + step)>) {
    return detail::integer_range<detail::given_or_t<T, index_t>>(
        convert_scalar<index_t>("arange", start), convert_scalar<index_t>("arange", stop),
        convert_scalar<index_t>("arange", step), place);
  } else {
    return detail::real_range<detail::given_or_t<T, double>, Stop>(
        convert_scalar<double>("arange", start), convert_scalar<double>("arange", stop),
        convert_scalar<double>("arange", step), place);
  }
}

template <class T = void, detail::Scalar Start, detail::Scalar Stop, detail::Place P = Cpu>
[[nodiscard]] auto arange(Start start, Stop stop, const P& place = {}) {
  return ndfuse::arange<T>(start, stop, 1, place);
}

template <class T = void, detail::Scalar Stop, detail::Place P = Cpu>
[[nodiscard]] auto arange(Stop stop, const P& place = {}) {
  return ndfuse::arange<T>(0, stop, 1, place);
}

/// `count` values from `start` to `stop`, which is included unless `endpoint` is false.
template <detail::Inexact T = double, detail::Scalar Start, detail::Scalar Stop,
          detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<1>, P> linspace(Start start, Stop stop, detail::Extent count,
                                             const LinspaceOptions& options = {},
                                             const P& place = {}) {
  using Wide = detail::promote_t<T, double>;
  const auto first = detail::convert_scalar<Wide>("linspace", start);
  const auto last = detail::convert_scalar<Wide>("linspace", stop);
  const index_t steps = options.endpoint ? detail::larger<index_t>(count.value, 2) - 1
                                         : detail::larger<index_t>(count.value, 1);
  detail::math::EvenlySpaced<T> spacing;
  spacing.real = {std::real(first), std::real(last), steps};
  if constexpr (detail::ComplexNumber<T>) {
    spacing.imaginary = {first.imag(), last.imag(), steps};
  }
  return detail::sequence<T>("linspace", count.value, place, [&](const auto& i) {
    return detail::apply_call<index_t>("linspace", spacing, i);
  });
}

template <detail::Inexact T = double, detail::Scalar Start, detail::Scalar Stop, detail::Place P>
[[nodiscard]] NDArray<T, Dim<1>, P> linspace(Start start, Stop stop, detail::Extent count,
                                             const P& place) {
  return ndfuse::linspace<T>(start, stop, count, {}, place);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
