// Loops over single elements, in the forms that compilers vectorise even at -O2.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/backend/cpu/simd/simd.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Calls step(0) to step(count - 1). No step may read memory that another writes. At -O2, g++
// vectorises only a loop that plainly leaves no remainder, so the inner one has a constant length.
template <index_t Lanes = lanes_of<float>, class Step>
NDFUSE_FLATTEN void vector_loop(index_t count, const Step step) {
  index_t first = 0;
  for (; first + Lanes <= count; first += Lanes) {
    NDFUSE_INDEPENDENT
    for (index_t lane = 0; lane < Lanes; ++lane) {
      step(first + lane);
    }
  }
  for (; first < count; ++first) {
    NDFUSE_KEEP_BRANCH;
    step(first);
  }
}

inline constexpr index_t flags_in_word = 64;

// Bit i tells whether flags[i] is not zero, for 64 flags.
template <class V = Batch<std::uint8_t>>
std::uint64_t word_of_flags(const std::uint8_t* flags) {
  std::uint64_t word = 0;
  NDFUSE_UNROLL
  for (std::size_t first = 0; first < flags_in_word; first += V::size) {
    word |= lane_bits(V::load_unaligned(flags + first) != V(std::uint8_t{0})) << first;
  }
  return word;
}

// Calls visit(first + i) for each bit i that is set, from the lowest.
template <class Visit>
void for_each_bit(std::uint64_t word, index_t first, const Visit& visit) {
  for (; word != 0; word &= word - 1) {
    visit(first + std::countr_zero(word));
  }
}

// Calls visit(index) in order, for each index in a range that passes a test. The test runs on 64
// indices at a time, before any of them is visited.
template <class Test, class Visit>
void for_each_passing(index_t begin, index_t end, const Test& passes, const Visit& visit) {
  for (; begin + flags_in_word <= end; begin += flags_in_word) {
    std::uint8_t flags[flags_in_word];
    NDFUSE_INDEPENDENT
    for (index_t index = 0; index < flags_in_word; ++index) {
      flags[index] = passes(begin + index) ? 1 : 0;
    }
    for_each_bit(word_of_flags(flags), begin, visit);
  }
  for (; begin < end; ++begin) {
    if (passes(begin)) {
      visit(begin);
    }
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
