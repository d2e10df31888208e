// Counter-based random numbers: each is a function of the seed, the call and its position.
//
// Every step is an integer operation or one that IEEE 754 rounds exactly, with each fused
// multiply-add spelled out, so all places and instruction sets give the same bits. A change to any
// of it changes the numbers that users get from a seed.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/math/exponential.hpp>
#include <ndfuse/functors/wide_product.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// 128 random bits.
struct RandomBlock {
  std::uint32_t words[4];

  // The index-th of its 32- or 64-bit parts.
  template <class Bits>
  [[nodiscard]] NDFUSE_FN Bits part(int index) const {
    if constexpr (sizeof(Bits) == 4) {
      return words[index];
    } else {
      const int low = 2 * index;
      return words[low] | Bits{words[low + 1]} << 32U;
    }
  }

  // A uniform number in [0, 1), which is a multiple of 2^-24 for float and of 2^-53 for double.
  template <std::floating_point T>
  [[nodiscard]] NDFUSE_FN T fraction(int index) const {
    constexpr int digits = std::numeric_limits<T>::digits;
    constexpr T unit = power_of_two<T>(-digits);
    const auto bits = part<unsigned_t<sizeof(T)>>(index) >> (8 * sizeof(T) - digits);
    return static_cast<T>(static_cast<signed_t<sizeof(T)>>(bits)) * unit;
  }
};

// The rounds of Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), which turn a counter into
// random words. A Word is 32 bits, or a batch with one in the lower half of each 64-bit lane.
template <class Word>
NDFUSE_FN void philox_rounds(std::uint64_t seed, Word (&words)[4]) {
  const auto low_key = static_cast<std::uint32_t>(seed);
  const auto high_key = static_cast<std::uint32_t>(seed >> 32U);
  NDFUSE_UNROLL
  for (std::uint32_t round = 0; round < 10; ++round) {
    const auto first = wide_product(Word(0xD251'1F53U), words[0]);
    const auto second = wide_product(Word(0xCD9E'8D57U), words[2]);
    words[0] = static_cast<Word>(second >> 32) ^ words[1] ^ Word(low_key + round * 0x9E37'79B9U);
    words[1] = static_cast<Word>(second);
    words[2] = static_cast<Word>(first >> 32) ^ words[3] ^ Word(high_key + round * 0xBB67'AE85U);
    words[3] = static_cast<Word>(first);
  }
}

// The counter is `block`, then `draw`.
NDFUSE_FN inline RandomBlock philox(std::uint64_t seed, std::uint64_t draw, std::uint64_t block) {
  const auto low = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); };
  RandomBlock state{{low(block), low(block >> 32U), low(draw), low(draw >> 32U)}};
  philox_rounds(seed, state.words);
  return state;
}

// A distribution turns a block into `per_block` elements of type `Output`, one at a time or
// all at once with `fill`.
template <class T>
struct Uniform {
  using Output = T;
  using Wide = compute_t<T>;
  static constexpr int per_block = 16 / sizeof(Wide);

  Wide low;
  Wide span;
  Wide last;  // The largest T below the upper limit, which rounding could otherwise reach.

  NDFUSE_FN T operator()(const RandomBlock& block, int index) const {
    return convert<T>(smaller(std::fma(block.fraction<Wide>(index), span, low), last));
  }
};

// A number split into 2^exponent * fraction. The number must be positive and normal.
struct NearOne {
  int exponent;
  double fraction;  // From the square root of 1/2 up to that of 2.
};

NDFUSE_FN inline NearOne split_near_one(double x) {
  const auto bits = std::bit_cast<std::int64_t>(x);
  const std::int64_t n = (bits - std::bit_cast<std::int64_t>(std::numbers::sqrt2 / 2)) >> 52;
  return {static_cast<int>(n), std::bit_cast<double>(bits - n * (std::int64_t{1} << 52))};
}

// Coefficient(First) + Coefficient(First + 2) x + Coefficient(First + 4) x^2 and so on. Unlike
// `series`, it fuses every step on every instruction set.
template <double Coefficient(int), int First, int Last>
NDFUSE_FN double alternate_series(double x) {
  constexpr auto coefficient = static_cast<double>(Coefficient(First));
  if constexpr (First == Last) {
    return coefficient;
  } else {
    return std::fma(alternate_series<Coefficient, First + 2, Last>(x), x, coefficient);
  }
}

// x = 2^n m, with m near 1, and log(m) = 2 atanh((m - 1) / (m + 1)).
template <std::same_as<double> Real>
NDFUSE_FN Real portable_log(Real x) {
  const auto [n, m] = split_near_one(x);
  const double ratio = (m - 1) / (m + 1);
  return std::fma(static_cast<double>(n), double{std::numbers::ln2},
                  2 * ratio * alternate_series<inverse, 1, 21>(ratio * ratio));
}

// The x or y coordinate of a random point on the unit circle, given the sine and cosine of an angle
// within a quarter turn. Three spare bits of the block swap the two and flip their signs, which
// spreads the angle over the whole circle.
NDFUSE_FN inline double mirrored(const RandomBlock& block, int index, double sine, double cosine) {
  const std::uint32_t mirrors = block.words[2];
  const double size = (mirrors & 1U) == static_cast<unsigned>(index) ? sine : cosine;
  const std::uint64_t sign = std::uint64_t{mirrors >> (1 + index)} << 63U;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) ^ sign);
}

// Box and Muller's transform. The radius takes 53 bits for every type, so the tails reach 8.5
// standard deviations.
template <class T>
struct Normal {
  using Output = T;
  static constexpr int per_block = 2;

  double mean;
  double deviation;

  NDFUSE_FN T operator()(const RandomBlock& block, int index) const {
    // The absolute value tells a compiler that the root cannot fail, which lets it vectorise.
    const double radius = std::sqrt(std::abs(2 * portable_log(1 - block.fraction<double>(0))));
    const double angle = (block.fraction<double>(1) - 0.5) * (std::numbers::pi / 2);
    const double square = -angle * angle;
    const double sine = angle * alternate_series<inverse_factorial, 1, 17>(square);
    const double cosine = alternate_series<inverse_factorial, 0, 16>(square);
    return convert<T>(std::fma(radius * mirrored(block, index, sine, cosine), deviation, mean));
  }
};

// Uniform integers: `low` plus the whole part of `count` times a 128-bit fraction. The bias is
// below 2^-64.
template <class T>
struct Integers {
  using Output = T;
  static constexpr int per_block = 1;

  std::uint64_t low;
  std::uint64_t count;

  NDFUSE_FN lane_t<T> operator()(const RandomBlock& block, int /*index*/) const {
    std::uint64_t carry = 0;
    NDFUSE_UNROLL
    for (int part = 0; part < 4; ++part) {  // NOLINT(modernize-loop-convert)
      const std::uint64_t word = block.words[part];
      const std::uint64_t lower = word * (count & 0xFFFF'FFFFU) + (carry & 0xFFFF'FFFFU);
      carry = word * (count >> 32U) + (carry >> 32U) + (lower >> 32U);
    }
    return static_cast<lane_t<T>>(low + carry);
  }
};

// Fills an array from a distribution. One work item fills the elements of one block. If the
// distribution has `fill`, an item takes enough blocks for 16 bytes, and they share the work of
// computing Philox's round keys.
template <class Distribution>
struct Draw {
  using Lane = lane_t<typename Distribution::Output>;

  static constexpr int per_block = Distribution::per_block;
  static constexpr bool fills_blocks = requires { &Distribution::fill; };
  static constexpr int blocks = fills_blocks ? 16 / (per_block * sizeof(Lane)) : 1;
  static constexpr int per_item = blocks * per_block;

  Distribution distribution;
  Lane* elements;
  index_t size;
  std::uint64_t seed;
  std::uint64_t draw;
  const std::uint64_t* draw_offset = nullptr;  // In a CUDA graph, it differs for each launch.

  NDFUSE_FLATTEN NDFUSE_FN void operator()(index_t item) const {
    const std::uint64_t number = draw_offset == nullptr ? draw : draw + *draw_offset;
    // A device stores all of these in one instruction. A new array is aligned for that.
    struct alignas(sizeof(Lane) * per_item) Values {
      Lane lanes[to_size(per_item)];
    } values;
    NDFUSE_UNROLL
    for (int step = 0; step < blocks; ++step) {
      const RandomBlock block =
          philox(seed, number, static_cast<std::uint64_t>(item * blocks + step));
      if constexpr (fills_blocks) {
        distribution.fill(block, &values.lanes[step * per_block]);
      } else {
        NDFUSE_UNROLL
        for (int index = 0; index < per_block; ++index) {
          values.lanes[step * per_block + index] = distribution(block, index);
        }
      }
    }
    const index_t first = item * per_item;
#if defined(__CUDA_ARCH__)
    if (first + per_item <= size) {
      *reinterpret_cast<Values*>(elements + first) = values;
      return;
    }
#endif
    NDFUSE_UNROLL
    for (int index = 0; index < per_item; ++index) {
      if (first + index < size) {
        store_lane(elements + first + index, values.lanes[index]);
      }
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
