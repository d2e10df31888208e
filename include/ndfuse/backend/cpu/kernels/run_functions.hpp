// The functions of call nodes that take a run of elements at once, because a loop over single
// elements would be slow. Each has an overload
//
//   void call_on_run(function, Output* out, index_t count, const Inputs*... inputs)
#pragma once

#include <algorithm>
#include <bit>

#include <ndfuse/backend/cpu/simd/shuffles.hpp>
#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/functors/ordering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Function, class... Inputs>
inline constexpr bool takes_runs = false;

template <class Lane, class Precedes, class V>
inline constexpr bool takes_runs<math::Search<Lane, Precedes>, V> = true;

template <class T, class Input>
inline constexpr bool takes_runs<math::Modulus<T>, Input> = math::Simd<Batch<T>> && math::has_fma;

template <std::integral To>
inline constexpr bool takes_runs<math::Convert<To>, double> =
    sizeof(To) == 4 && math::Simd<Batch<double>> && std::endian::native == std::endian::little;

// Saturates as math::convert does, but with a minimum and a maximum, where a compiler's loop takes
// three comparisons. Adding 1.5 * 2^52 to a whole number then leaves it in the lower 32 bits.
template <std::integral To, std::floating_point From>
void call_on_run(math::Convert<To> convert, lane_t<To>* out, index_t count, const From* numbers) {
  using V = Batch<From>;
  const auto words_at = [numbers](index_t first) {
    // Without the barrier, g++ loads the batch twice, and then waits longer for memory.
    const V x = math::rounded(V::load_unaligned(numbers + first));
    const V inside = min(max(x, V(From{lowest<To>})), V(From{largest<To>}));
    return bitwise_cast<lane_t<To>>(select(isnan(x), V(0), trunc(inside)) + V(0x1.8p52));
  };
  index_t done = 0;
  for (; done + lanes_of<To> <= count; done += lanes_of<To>) {
    const auto first = words_at(done);
    const auto second = words_at(done + lanes_of<From>);
    shuffle_lanes<OneChannel<2, 0>>(first, second).store_unaligned(out + done);
  }
  for (; done < count; ++done) {
    math::store_lane(out + done, convert(numbers[done]));
  }
}

// Each step of a binary search waits for memory, so many searches take their steps together. They
// are the steps of math::count_leading.
template <class Lane, class Precedes, class V>
void call_on_run(const math::Search<Lane, Precedes> search, index_t* out, index_t count,
                 const V* sought) {
  constexpr index_t group = 256;
  for (index_t first = 0; first < count; first += group) {
    const index_t size = smaller(group, count - first);
    index_t leading[group];
    Lane probes[group];
    std::fill_n(leading, size, 0);
    for (index_t left = search.count; left > 0; left /= 2) {
      const Lane* const middle = search.sorted + left / 2 * search.stride;
      const index_t step = left - left / 2;
      vector_loop(size, [&](index_t index) {
        probes[index] = math::load_lane(middle + leading[index] * search.stride);
      });
      vector_loop(size, [&](index_t index) {
        const V value = math::load_lane(sought + first + index);
        leading[index] += Precedes{}(probes[index], value, search.or_equal) ? step : 0;
      });
    }
    std::copy_n(leading, size, out + first);
  }
}

// The moduli of as many complex numbers as a batch has lanes. One step of Newton's method removes
// the rounding errors of the squares and of the root (Borges, 2020).
template <class T>
Batch<T> moduli_of(const math::Complex<T>* numbers) {
  using V = Batch<T>;
  const V first = V::load_unaligned(reinterpret_cast<const T*>(numbers));
  const V second = V::load_unaligned(reinterpret_cast<const T*>(numbers) + V::size);
  const V re = abs(shuffle_lanes<OneChannel<2, 0>>(first, second));
  const V im = abs(shuffle_lanes<OneChannel<2, 1>>(first, second));
  const V a = select(re < im, im, re);
  const V b = select(re < im, re, im);
  const V squares = fma(a, a, b * b);
  const V root = sqrt(squares);
  const V root_squared = math::rounded(root * root);
  const V a_squared = math::rounded(a * a);
  const V shortfall =
      fma(b, b, a_squared - root_squared) + (fms(a, a, a_squared) - fms(root, root, root_squared));
  const auto vanishes = a + b == V(0);
  const auto usual = squares >= V(math::range_step<T, -5>) && squares <= V(math::range_step<T, 7>);
  const V modulus = root + shortfall / select(vanishes, V(1), root + root);
  const auto careful = [](T x, T y) { return std::hypot(x, y); };
  return math::with_fallback(modulus, !(usual || vanishes), careful, re, im);
}

template <class T>
void call_on_run(math::Modulus<T> /*function*/, T* out, index_t count,
                 const math::Complex<T>* numbers) {
  constexpr index_t lanes = lanes_of<T>;
  index_t done = 0;
  for (; done + lanes <= count; done += lanes) {
    moduli_of(numbers + done).store_unaligned(out + done);
  }
  if (done < count) {
    T parts[2 * Batch<T>::size] = {};
    std::copy_n(reinterpret_cast<const T*>(numbers + done), 2 * (count - done), parts);
    moduli_of(reinterpret_cast<const math::Complex<T>*>(parts)).store_unaligned(parts);
    std::copy_n(parts, count - done, out + done);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
