// Slides a vector of taps along a signal, for convolve and correlate.
#pragma once

#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Result i is the sum of taps[k] * signal[i + k - lead], over the taps that meet the signal. Those
// that hang over an end are left out, since an infinite tap times a padding of zeros would be NaN.
// With a lead of 2:
//
//   signal            s0 s1 s2 s3
//   result 0    t0 t1 t2
//   result 1       t0 t1 t2
//   result 2          t0 t1 t2
template <class T>
struct Correlation {
  // The most terms that are added in sequence before they join a total, which limits the growth of
  // rounding errors.
  static constexpr index_t chain = 256;

  const T* signal;
  index_t length;
  const T* taps;
  index_t tap_count;
  index_t lead;
  T* results;
  index_t result_count;

  [[nodiscard]] NDFUSE_FN index_t first_tap(index_t result) const {
    return larger(lead - result, index_t{0});
  }

  [[nodiscard]] NDFUSE_FN index_t end_tap(index_t result) const {
    return smaller(length + lead - result, tap_count);
  }

  // The part of a result that comes from a range of its taps.
  [[nodiscard]] NDFUSE_FN T sum(index_t result, index_t begin, index_t end) const {
    T total = 0;
    for (index_t tap = begin; tap < end;) {
      T part = 0;
      for (const index_t stop = smaller(tap + chain, end); tap < stop; ++tap) {
        part = MultiplyAdd<T>{}(load_lane(taps + tap), load_lane(signal + (result + tap - lead)),
                                part);
      }
      total = Add<T>{}(total, part);
    }
    return total;
  }
};

// For a device. The taps are cut into parts, and each item sums one part of one result. The sums of
// each part follow those of the part before.
template <class T>
struct CorrelationParts {
  Correlation<T> task;
  index_t part_size;

  NDFUSE_FN void operator()(index_t item) const {
    const index_t result = item % task.result_count;
    const index_t begin = item / task.result_count * part_size;
    store_lane(task.results + item, task.sum(result, larger(begin, task.first_tap(result)),
                                             smaller(begin + part_size, task.end_tap(result))));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
