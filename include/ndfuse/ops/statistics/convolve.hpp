// The convolution and the cross-correlation of two vectors, by direct sums. They run at once.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include <ndfuse/backend/cpu/algorithms/correlate.hpp>
#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {

/// Which results to give, for vectors of lengths n >= m.
enum class ConvolveMode : std::uint8_t {
  full,   ///< n + m - 1 results: wherever the vectors overlap.
  same,   ///< The n results in the middle of those.
  valid,  ///< n - m + 1 results: where they overlap completely.
};

struct ConvolveOptions {
  detail::NamedFieldsOnly guard = {};
  ConvolveMode mode = ConvolveMode::full;
};

struct CorrelateOptions {
  detail::NamedFieldsOnly guard = {};
  ConvolveMode mode = ConvolveMode::valid;
};

namespace detail::inline NDFUSE_BUILD {

// Where the taps start before the signal, and how many results there are.
struct TapPositions {
  index_t lead;
  index_t count;
};

// Slides the taps along the signal, and sums their products at each position. Both are contiguous
// vectors of real numbers on one place.
template <class T, class P>
NDArray<T, DDim, P> slide_taps(const char* operation, const ConstArray<T, P>& signal,
                               const ConstArray<T, P>& taps, TapPositions positions) {
  const auto task_for = [&](const NDArray<T, DDim, P>& results) {
    return math::Correlation<lane_t<T>>{lanes_in(signal), signal.size(),  lanes_in(taps),
                                        taps.size(),      positions.lead, lanes_in(results),
                                        positions.count};
  };
  if constexpr (std::same_as<P, Cpu>) {
    auto results = allocate_array<T>(operation, DDim(positions.count), Cpu{});
    correlate_on_host(task_for(results));
    return results;
  } else {
    // Few results would leave a device idle, so several threads then share each.
    const index_t parts =
        smaller(divide_up(taps.size(), 256), divide_up(index_t{1} << 17, positions.count));
    const auto sums = allocate_array<T>(operation, DDim(parts, positions.count), signal.place());
    const math::CorrelationParts<lane_t<T>> item{task_for(sums), divide_up(taps.size(), parts)};
    Backend<P>::for_each(sums.size(), item.part_size, item, signal.place());
    return parts == 1 ? sums.slice(0) : copy_as<T>(ndfuse::sum(sums, 0));
  }
}

// Narrow integers and bools are summed in 32 bits, which wrap around to the same values.
template <class T>
using tap_t = std::conditional_t<std::integral<T> && (sizeof(T) < 4), std::int32_t, compute_t<T>>;

// The convolution of two vectors, the first of which is no shorter. NumPy's correlate reverses its
// result if it swaps its operands, which moves the middle of an even length: that is `leans_right`.
template <class T, class P>
NDArray<T, DDim, P> convolution(const char* operation, const ConstArray<T, P>& longer,
                                const ConstArray<T, P>& shorter, ConvolveMode mode,
                                bool leans_right) {
  const index_t overhang = shorter.size() - 1;
  TapPositions positions{0, longer.size() - overhang};
  if (mode == ConvolveMode::full) {
    positions = {overhang, longer.size() + overhang};
  } else if (mode == ConvolveMode::same) {
    positions = {(overhang + (leans_right ? 0 : 1)) / 2, longer.size()};
  }
  using Real = part_t<T>;
  const auto dense = [&](const auto& vector) { return dense_as<Real>(vector, longer.place()); };
  const auto slide = [&](const ConstArray<Real, P>& signal, const ConstArray<Real, P>& taps) {
    return slide_taps(operation, signal, taps, positions);
  };
  const auto reversed = ndfuse::flip(shorter);
  if constexpr (ComplexNumber<T>) {
    const auto a = dense(ndfuse::real(longer));
    const auto b = dense(ndfuse::imag(longer));
    const auto c = dense(ndfuse::real(reversed));
    const auto d = dense(ndfuse::imag(reversed));
    return ndfuse::make_complex(slide(a, c) - slide(b, d), slide(a, d) + slide(b, c));
  } else {
    return slide(dense(longer), dense(reversed));
  }
}

// A correlation is the convolution with the reversed conjugate of `v`.
template <bool Correlates, class A, class V>
auto convolve_vectors(const char* operation, const A& a, const V& v, ConvolveMode mode) {
  using T = common_t<A, V>;
  require_numbers<T>();
  const auto place = place_among(operation, a, v);
  if (a.rank() != 1 || v.rank() != 1 || a.size() == 0 || v.size() == 0) {
    fail<ShapeError>(operation, ": shapes ", a.shape(), " and ", v.shape(),
                     " must be those of vectors with 1 or more elements");
  }
  auto first = shared_or_converted<tap_t<T>>(a).to(place);
  auto second = shared_or_converted<tap_t<T>>(v).to(place);
  if constexpr (Correlates && ComplexNumber<T>) {
    second = evaluate_for_reading(ndfuse::conj(second));
  }
  if constexpr (Correlates) {
    second = ndfuse::flip(second);
  }
  const bool swaps = first.size() < second.size();
  if (swaps) {
    std::swap(first, second);
  }
  return array_for<A, T, Dim<1>>(
      converted_result<T>(convolution(operation, first, second, mode, Correlates && swaps)));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Result k is the sum of `a[n] * v[k - n]`.
template <Expression A, Expression V>
[[nodiscard]] auto convolve(const A& a, const V& v, const ConvolveOptions& options = {}) {
  return detail::convolve_vectors<false>("convolve", a, v, options.mode);
}

/// Result k is the sum of `a[n + k] * conj(v[n])`.
template <Expression A, Expression V>
[[nodiscard]] auto correlate(const A& a, const V& v, const CorrelateOptions& options = {}) {
  return detail::convolve_vectors<true>("correlate", a, v, options.mode);
}

// Taps in braces have their own type, or are doubles if their types differ, as in {-0.5, 0, 0.5}.
#define NDFUSE_LISTED_TAPS(name, Options)                                                        \
  template <Expression A, detail::Element T>                                                     \
  [[nodiscard]] auto name(const A& a, std::initializer_list<T> v, const Options& options = {}) { \
    return ndfuse::name(a, ndfuse::asarray(v).to(a.place()), options);                           \
  }                                                                                              \
  template <Expression A>                                                                        \
  [[nodiscard]] auto name(const A& a, std::initializer_list<double> v,                           \
                          const Options& options = {}) {                                         \
    return ndfuse::name<A, double>(a, v, options);                                               \
  }

NDFUSE_LISTED_TAPS(convolve, ConvolveOptions)
NDFUSE_LISTED_TAPS(correlate, CorrelateOptions)

#undef NDFUSE_LISTED_TAPS

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
