// The frequency of each bin of a spectrum, and the shifts that put frequency 0 in the middle.
#pragma once

#include <ndfuse/ops/fft/options.hpp>
#include <ndfuse/ops/shape/repeating.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Stores the frequency of one bin, which is computed as a double and rounded once.
template <class T>
struct StoreFrequency {
  T* frequencies;
  index_t points;
  index_t first_negative;
  double spacing;

  NDFUSE_FN void operator()(index_t bin) const {
    const index_t turns = bin < first_negative ? bin : bin - points;
    frequencies[bin] = static_cast<T>(static_cast<double>(turns) * spacing);
  }
};

template <class T, class P>
NDArray<T, Dim<1>, P> bin_frequencies(const char* operation, index_t points, double step,
                                      bool is_half, const P& place) {
  if (points < 1) {
    fail<ValueError>(operation, ": the number of points is ", points, ", and must be 1 or more");
  }
  if (step == 0) {
    fail<ValueError>(operation, ": the time between samples is 0");
  }
  const index_t bins = is_half ? points / 2 + 1 : points;
  auto result = allocate_array<T>(operation, Dim<1>(bins), place);
  const StoreFrequency<T> store{result.data(), points, is_half ? bins : (points + 1) / 2,
                                1 / (static_cast<double>(points) * step)};
  Backend<P>::for_each(bins, 1, store, place);
  return result;
}

// Rolls each of the axes by half its extent, rounded down, forward or back.
template <class X>
array_for<X> roll_by_half(const char* operation, const X& x, const AxesOption& listed,
                          index_t direction) {
  DDim axes = listed.values;
  for (int axis = 0; !listed.given && axis < x.rank(); ++axis) {
    axes.push_back(axis);
  }
  listed_axes(operation, axes, x.rank());
  DDim shifts;
  for (const index_t axis : axes) {
    shifts.push_back(x.shape(axis) / 2 * direction);
  }
  return ndfuse::roll(x, shifts, axes);
}

}  // namespace detail::inline NDFUSE_BUILD

namespace fft::inline NDFUSE_BUILD {

/// The frequency of each bin of `fft` for `n` samples that are `d` apart, in cycles per unit of
/// `d`: first 0 and the positive ones, and then the negative ones.
template <detail::Floating T = double, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<1>, P> fftfreq(detail::Extent n, detail::RealOption d = 1,
                                            const P& place = {}) {
  return detail::bin_frequencies<T>("fftfreq", n.value, d.value, false, place);
}

/// The same for the `n / 2 + 1` bins of `rfft`.
template <detail::Floating T = double, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<1>, P> rfftfreq(detail::Extent n, detail::RealOption d = 1,
                                             const P& place = {}) {
  return detail::bin_frequencies<T>("rfftfreq", n.value, d.value, true, place);
}

/// Moves frequency 0 to the middle of each of the axes, by default of all.
template <Expression X>
[[nodiscard]] detail::array_for<X> fftshift(const X& x, const detail::AxesOption& axes = none) {
  return detail::roll_by_half("fftshift", x, axes, 1);
}

/// Undoes `fftshift`. The two differ along an axis of odd extent.
template <Expression X>
[[nodiscard]] detail::array_for<X> ifftshift(const X& x, const detail::AxesOption& axes = none) {
  return detail::roll_by_half("ifftshift", x, axes, -1);
}

}  // namespace fft::inline NDFUSE_BUILD
}  // namespace ndfuse
