// The multiply-add of bytes, four to a 32-bit lane. xsimd has no such operation.
#pragma once

#include <cstdint>
#include <type_traits>

#include <ndfuse/backend/cpu/simd/simd.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Takes batches a, b and sum, and adds to each lane of the sum the four products of that lane's
// bytes, which have types A and B. The sum wraps around.
//
// If `has_offset`, it also adds a number that depends on a alone. The caller subtracts that later,
// and finds it by multiplying a by zeros.
template <class A, class B>
struct MultiplyAddBytes;

// These are the instruction sets that multiply 16-bit integers in a whole batch.
#if !defined(__CUDACC__) &&                                                   \
    (defined(__AVX512BW__) || (defined(__AVX2__) && !defined(__AVX512F__)) || \
     (defined(__SSE2__) && !defined(__AVX__)))

inline constexpr bool has_byte_products = true;

// The intrinsics cast between vector types. Without this barrier, g++ keeps a running sum once in
// each type, and runs out of registers.
inline Batch<std::uint32_t> in_one_register(Batch<std::uint32_t> sum) {
#if defined(__GNUC__) && !defined(__clang__)
  asm("" : "+v"(sum.data));
#endif
  return sum;
}

template <class A, class B>
struct MultiplyAddBytes {
  using Words = Batch<std::uint32_t>;

#if defined(__AVX512VNNI__)
  // The instruction takes one unsigned and one signed operand. Flipping the top bit of b gives it
  // the other type, and moves its value by 128.
  static constexpr bool has_offset = std::is_signed_v<A> == std::is_signed_v<B>;

  Words operator()(const Words& a, const Words& b, const Words& sum) const {
    const Words other = has_offset ? b ^ Words(0x8080'8080U) : b;
    return in_one_register(std::is_signed_v<A> ? _mm512_dpbusd_epi32(sum, other, a)
                                               : _mm512_dpbusd_epi32(sum, a, other));
  }
#else
  static constexpr bool has_offset = false;

  Words operator()(const Words& a, const Words& b, const Words& sum) const {
    const Words even = sums_of_pairs(upper_bytes<A>(shifted_up(a)), upper_bytes<B>(shifted_up(b)));
    const Words odd = sums_of_pairs(upper_bytes<A>(a), upper_bytes<B>(b));
    return in_one_register(sum + even + odd);
  }

 private:
  // Moves the lower byte of each 16-bit half to the upper one.
  static Words shifted_up(const Words& words) { return words << 8; }

  // Widens the upper byte of each 16-bit half.
  template <class Byte>
  static Words upper_bytes(const Words& words) {
    using Wide = std::conditional_t<std::is_signed_v<Byte>, std::int16_t, std::uint16_t>;
    return xsimd::bitwise_cast<std::uint32_t>(xsimd::bitwise_cast<Wide>(words) >> 8);
  }

  // Multiplies the 16-bit halves, and adds the two products of each lane.
  static Words sums_of_pairs(const Words& a, const Words& b) {
#if defined(__AVX512BW__)
    return _mm512_madd_epi16(a, b);
#elif defined(__AVX2__)
    return _mm256_madd_epi16(a, b);
#else
    return _mm_madd_epi16(a, b);
#endif
  }
#endif
};

#else

inline constexpr bool has_byte_products = false;

#endif

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
