// Windows that taper a signal. Each is computed in double precision and rounded once.
#pragma once

#include <cmath>

#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/functors/statistics/window_shapes.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse {

struct WindowOptions {
  detail::NamedFieldsOnly guard = {};
  bool sym = true;  ///< Symmetric, to design a filter. If false it is periodic, for a spectrum.
};

namespace detail::inline NDFUSE_BUILD {

// A periodic window is the symmetric one of one more sample, without its last.
template <class T, class P>
NDArray<T, Dim<1>, P> make_window(const char* operation, math::WindowShape shape, index_t count,
                                  const WindowOptions& options, const P& place) {
  auto window = allocate_array<T>(operation, Dim<1>(count), place);
  if (count != 0) {
    const index_t width = options.sym || count == 1 ? count - 1 : count;
    Backend<P>::for_each(width / 2 + 1, 64,
                         math::WindowSamples<T>{shape, window.data(), count, width}, place);
  }
  return window;
}

}  // namespace detail::inline NDFUSE_BUILD

#define NDFUSE_WINDOW(name, kind)                                                                \
  template <detail::Floating T = double, detail::Place P = Cpu>                                  \
  [[nodiscard]] NDArray<T, Dim<1>, P> name(                                                      \
      detail::Extent count, const WindowOptions& options = {}, const P& place = {}) {            \
    return detail::make_window<T>(#name, {detail::math::WindowKind::kind}, count.value, options, \
                                  place);                                                        \
  }                                                                                              \
  template <detail::Floating T = double, detail::Place P>                                        \
  [[nodiscard]] NDArray<T, Dim<1>, P> name(detail::Extent count, const P& place) {               \
    return ndfuse::name<T>(count, {}, place);                                                    \
  }

inline namespace NDFUSE_BUILD {

/// `nd::hanning<float>(512, {.sym = false})`. `hann` is SciPy's name for the same window.
NDFUSE_WINDOW(hanning, hann)
NDFUSE_WINDOW(hann, hann)
NDFUSE_WINDOW(hamming, hamming)
NDFUSE_WINDOW(blackman, blackman)
NDFUSE_WINDOW(bartlett, bartlett)

/// A larger `beta` gives a narrower window, whose spectrum has lower side lobes.
template <detail::Floating T = double, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<1>, P> kaiser(detail::Extent count, detail::RealOption beta,
                                           const WindowOptions& options = {}, const P& place = {}) {
  const double size = std::abs(beta.value);
  if (!detail::math::is_finite(size)) {
    detail::fail<ValueError>("kaiser: beta is ", beta.value, ", and must be finite");
  }
  const detail::math::WindowShape shape{detail::math::WindowKind::kaiser, size,
                                        detail::math::scaled_bessel_i0(size)};
  return detail::make_window<T>("kaiser", shape, count.value, options, place);
}

template <detail::Floating T = double, detail::Place P>
[[nodiscard]] NDArray<T, Dim<1>, P> kaiser(detail::Extent count, detail::RealOption beta,
                                           const P& place) {
  return ndfuse::kaiser<T>(count, beta, {}, place);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_WINDOW
