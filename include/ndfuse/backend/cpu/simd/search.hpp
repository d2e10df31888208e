// Finds the first element of a row that has a given value, a few batches at a time.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/backend/cpu/simd/simd.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The position of the first of `count` elements that passes a test of batches, or `count` if none
// does. A row that is shorter than a batch must be padded to one, and must have a match.
template <class V, class Test>
index_t first_where(const std::byte* row, index_t count, Test test) {
  constexpr index_t lanes = V::size;
  constexpr index_t group = 4;
  const auto hits = [=](index_t column) {
    return test(load_batch<V>(row + column * size_of<typename V::value_type>));
  };
  index_t column = 0;
  while (column + group * lanes < count &&
         lane_bits((hits(column) || hits(column + lanes)) ||
                   (hits(column + 2 * lanes) || hits(column + 3 * lanes))) == 0) {
    column += group * lanes;
  }
  // Any match is in the next group, whose batches overlap at the end of the row. All of them are
  // tested, since a branch on which one has the match would be mispredicted.
  const index_t last = larger<index_t>(count - lanes, 0);
  if constexpr (group * lanes <= 64) {
    const index_t first = smaller(column, last);
    std::uint64_t bits = 0;
    NDFUSE_UNROLL
    for (index_t batch = 0; batch < group; ++batch) {
      const index_t start = smaller(column + batch * lanes, last);
      bits |= lane_bits(hits(start)) << (start - first);
    }
    return smaller(first + std::countr_zero(bits), count);
  } else {
    index_t position = count;
    NDFUSE_UNROLL
    for (index_t batch = 0; batch < group; ++batch) {
      const index_t start = smaller(column + batch * lanes, last);
      const std::uint64_t bits = lane_bits(hits(start));
      position = smaller(position, start + std::countr_zero(bits) + index_t{bits == 0} * count);
    }
    return position;
  }
}

// The first element that equals `wanted`. If that is NaN, any NaN matches it.
template <class T>
index_t position_in_row(const std::byte* row, index_t count, T wanted) {
  const Batch<T> target(wanted);
  return first_where<Batch<T>>(row, count, [=](Batch<T> x) { return math::is_sought(x, target); });
}

// The row has at least 16 bools. Often the very first of them have a match, so those are tested
// before more of the row is fetched.
template <bool Wanted>
index_t position_of_bool(const std::byte* row, index_t count) {
  using T = lane_t<bool>;
  const auto test = []<class V>(V x) { return Wanted ? x != V(T{0}) : x == V(T{0}); };
  if (const std::uint64_t bits = lane_bits(test(load_batch<ShortBatch<T>>(row))); bits != 0) {
    return std::countr_zero(bits);
  }
  return count < lanes_of<T> ? first_where<ShortBatch<T>>(row, count, test)
                             : first_where<Batch<T>>(row, count, test);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
