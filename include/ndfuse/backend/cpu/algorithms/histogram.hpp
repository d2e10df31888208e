// The least and the greatest of some integers, and their counts in bins.
#pragma once

#include <cstdint>

#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/plan/algorithms.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Of the integers at(0) to at(count - 1).
template <class T, class At>
NDFUSE_FLATTEN Extremes<T> extremes_among(index_t count, const At& at) {
  constexpr index_t lanes = larger(lanes_of<T>, lanes_of<float>);
  Extremes<T> found{largest<T>, lowest<T>};
  if (count < lanes) {
    vector_loop<1>(count, [&](index_t index) {
      found = {smaller<T>(found.least, at(index)), larger<T>(found.greatest, at(index))};
    });
    return found;
  }
  // Each lane has extremes of its own. They start with the last integers, so none is left over.
  T least[to_size(lanes)];
  T greatest[to_size(lanes)];
  vector_loop<lanes>(lanes, [&](index_t lane) {
    least[lane] = at(count - lanes + lane);
    greatest[lane] = least[lane];
  });
  for (index_t first = 0; first + lanes < count; first += lanes) {
    vector_loop<lanes>(lanes, [&](index_t lane) {
      least[lane] = smaller<T>(least[lane], at(first + lane));
      greatest[lane] = larger<T>(greatest[lane], at(first + lane));
    });
  }
  vector_loop<lanes>(lanes, [&](index_t lane) {
    found.least = smaller(found.least, least[lane]);
    found.greatest = larger(found.greatest, greatest[lane]);
  });
  return found;
}

// How many of the keys are equal to one.
template <class Key>
index_t count_equal(const Key* keys, index_t count, Key wanted) {
  index_t found = 0;
  vector_loop<flags_in_word>(count,
                             [&](index_t index) { found += index_t{keys[index] == wanted}; });
  return found;
}

template <class T>
NDFUSE_NOINLINE Extremes<T> find_extremes_on_host(const T* elements, index_t size) {
  return extremes_among<T>(size, [=](index_t index) { return math::load_lane(elements + index); });
}

// Adds 1 to counts[bin_of(x)] for each element x.
template <class T, class BinOf>
NDFUSE_NOINLINE void add_to_bins(const T* elements, index_t size, const BinOf bin_of,
                                 index_t* counts, index_t bins) {
  // With few bins, neighbours are often equal, and each increment would wait for the one before. So
  // they take turns among several tables.
  constexpr index_t few_bins = 256;
  constexpr index_t tables = 4;
  index_t done = 0;
  if (bins <= few_bins && size >= 16 * few_bins) {
    index_t partial[tables][few_bins + 8] = {};
    for (; done + tables <= size; done += tables) {
      NDFUSE_UNROLL
      for (index_t table = 0; table < tables; ++table) {
        ++partial[table][bin_of(math::load_lane(elements + done + table))];
      }
    }
    for (const auto& table : partial) {
      vector_loop(bins, [&](index_t bin) { counts[bin] += table[bin]; });
    }
  }
  for (; done < size; ++done) {
    ++counts[bin_of(math::load_lane(elements + done))];
  }
}

template <class T>
void count_bins_on_host(const T* elements, index_t size, T first_bin, index_t* counts,
                        index_t bins) {
  const auto bin_of = [first_bin](T element) {
    return static_cast<std::uint64_t>(element) - static_cast<std::uint64_t>(first_bin);
  };
  add_to_bins(elements, size, bin_of, counts, bins);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
