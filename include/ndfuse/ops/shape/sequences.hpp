// Evenly spaced values.
#pragma once

#include <cmath>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// start + i * step, computed as a Wide and rounded once.
template <class T, class Wide, class P>
NDArray<T, Dim<1>, P> sequence(const char* operation, Wide start, Wide step, index_t count,
                               const P& place) {
  const Dim<1> shape(count);
  auto array = allocate_array<T>(operation, shape, place);
  array.assign(
      ndfuse::cast<T>(ndfuse::cast<Wide>(positions(shape, Dim<1>(1), place)) * step + start));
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
  return count <= static_cast<double>(max_elements) ? static_cast<index_t>(larger(count, 0.0)) : -1;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `start`, `start + step` and so on, up to and without `stop`. Without `T`, integer arguments give
/// `std::int64_t` and any others `double`.
template <class T = void, detail::Scalar Start, detail::Scalar Stop, detail::Scalar Step,
          detail::Place P = Cpu>
[[nodiscard]] auto arange(Start start, Stop stop, Step step, const P& place = {}) {
  using Wide = std::conditional_t<std::integral<decltype(start + stop + step)>, index_t, double>;
  using Element = detail::given_or_t<T, Wide>;
  const Wide first = detail::convert_scalar<Wide>("arange", start);
  const Wide stride = detail::convert_scalar<Wide>("arange", step);
  const index_t count =
      stride == 0
          ? -1
          : detail::count_steps(first, detail::convert_scalar<Wide>("arange", stop), stride);
  if (count < 0) {
    detail::fail<ValueError>("arange: no array runs from ", start, " to ", stop, " in steps of ",
                             step);
  }
  if (count > 0) {
    using detail::math::wrapping;
    const auto last = wrapping(first) + wrapping(static_cast<Wide>(count - 1)) * wrapping(stride);
    detail::convert_scalar<Element>("arange", first);
    detail::convert_scalar<Element>("arange", static_cast<Wide>(last));
  }
  return detail::sequence<Element>("arange", first, stride, count, place);
}

template <class T = void, detail::Scalar Start, detail::Scalar Stop, detail::Place P = Cpu>
[[nodiscard]] auto arange(Start start, Stop stop, const P& place = {}) {
  return ndfuse::arange<T>(start, stop, 1, place);
}

template <class T = void, detail::Scalar Stop, detail::Place P = Cpu>
[[nodiscard]] auto arange(Stop stop, const P& place = {}) {
  return ndfuse::arange<T>(0, stop, 1, place);
}

/// `count` values from `start` to `stop`, both included.
template <detail::Inexact T = double, detail::Scalar Start, detail::Scalar Stop,
          detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<1>, P> linspace(Start start, Stop stop, detail::Extent count,
                                             const P& place = {}) {
  using Wide = detail::promote_t<T, double>;
  const auto first = detail::convert_scalar<Wide>("linspace", start);
  const auto last = detail::convert_scalar<Wide>("linspace", stop);
  const auto steps = static_cast<double>(detail::larger<index_t>(count.value, 2) - 1);
  auto array = detail::sequence<T>("linspace", first, (last - first) / steps, count.value, place);
  if (count.value > 1) {
    array.slice(ndfuse::range(-1, none)).fill(stop);
  }
  return array;
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
