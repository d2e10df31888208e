// The host's loops for convolve and correlate.
//
// A block of neighbouring results lies across the lanes of several batches, and each tap is
// broadcast to all of them. Near an end of the signal, some taps reach only a part of a block.
// Those are added to each result as a dot product, with the taps across the lanes.
#pragma once

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/statistics/correlation.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T>
class CorrelationKernel {
 public:
  static constexpr index_t block_batches = 8;
  static constexpr index_t block_size = block_batches * lanes_of<T>;

  explicit CorrelationKernel(const math::Correlation<T>& task) : task_(task) {}

  // Computes the results from `first` up to `end`, in blocks of decreasing size.
  void run(index_t first, index_t end) const {
    for (; first + block_size <= end; first += block_size) {
      run_block<block_batches>(first);
    }
    // One batch has one chain of additions, so for many taps the dot products are quicker.
    for (; first + lanes <= end && task_.tap_count <= 4 * lanes; first += lanes) {
      run_block<1>(first);
    }
    for (; first < end; ++first) {
      math::store_lane(task_.results + first,
                       dot(first, task_.first_tap(first), task_.end_tap(first)));
    }
  }

 private:
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t chain = math::Correlation<T>::chain;

  static V multiply_add(V a, V b, V sum) {
    return apply_to_lanes(math::MultiplyAdd<T>{}, a, b, sum);
  }

  template <index_t Batches>
  void run_block(index_t first) const {
    const index_t last = first + Batches * lanes - 1;
    // The taps that every result of the block has.
    const index_t begin = task_.first_tap(first);
    const index_t end = task_.end_tap(last);
    T* const results = task_.results + first;
    for (index_t start = begin; start < end; start += chain) {
      V sums[to_size(Batches)];
      NDFUSE_UNROLL
      for (V& sum : sums) {
        sum = V(T{0});
      }
      for (index_t tap = start; tap < smaller(start + chain, end); ++tap) {
        const V weight(math::load_lane(task_.taps + tap));
        const T* const samples = task_.signal + (first + tap - task_.lead);
        NDFUSE_UNROLL
        for (index_t batch = 0; batch < Batches; ++batch) {
          sums[batch] =
              multiply_add(weight, V::load_unaligned(samples + batch * lanes), sums[batch]);
        }
      }
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < Batches; ++batch) {
        T* const to = results + batch * lanes;
        (start == begin ? sums[batch] : V::load_unaligned(to) + sums[batch]).store_unaligned(to);
      }
    }
    if (begin != 0 || end != task_.tap_count) {
      add_other_taps(first, last, begin, end);
    }
  }

  // Completes the results from `first` to `last`, which hold the taps from `begin` up to `end`.
  NDFUSE_NOINLINE void add_other_taps(index_t first, index_t last, index_t begin,
                                      index_t end) const {
    const math::Add<T> add;
    for (index_t result = first; result <= last; ++result) {
      T* const to = task_.results + result;
      const index_t own_begin = task_.first_tap(result);
      const index_t own_end = task_.end_tap(result);
      if (begin < end) {
        const T others = add(dot(result, own_begin, begin), dot(result, end, own_end));
        math::store_lane(to, add(math::load_lane(to), others));
      } else {
        math::store_lane(to, dot(result, own_begin, own_end));
      }
    }
  }

  [[nodiscard]] T dot(index_t result, index_t begin, index_t end) const {
    return end - begin < lanes ? task_.sum(result, begin, end) : long_dot(result, begin, end);
  }

  [[nodiscard]] NDFUSE_FLATTEN NDFUSE_NOINLINE T long_dot(index_t result, index_t begin,
                                                          index_t end) const {
    const auto step = [&](V sum, index_t tap) {
      return multiply_add(V::load_unaligned(task_.taps + tap),
                          V::load_unaligned(task_.signal + (result + tap - task_.lead)), sum);
    };
    V total(T{0});
    index_t tap = begin;
    while (end - tap >= 4 * lanes) {
      V sums[4] = {V(T{0}), V(T{0}), V(T{0}), V(T{0})};
      for (const index_t stop = smaller(tap + chain * lanes, end); stop - tap >= 4 * lanes;) {
        NDFUSE_UNROLL
        for (V& sum : sums) {
          sum = step(sum, tap);
          tap += lanes;
        }
      }
      total = total + ((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
    for (; end - tap >= lanes; tap += lanes) {
      total = step(total, tap);
    }
    return math::Add<T>{}(add_lanes(total), task_.sum(result, tap, end));
  }

  static T add_lanes(V batch) {
    if constexpr (std::floating_point<T>) {
      return sum_of_lanes(batch);
    } else {
      T parts[V::size];
      batch.store_unaligned(parts);
      T total = 0;
      for (const T part : parts) {
        total = math::Add<T>{}(total, part);  // It wraps around, where xsimd's sum would overflow.
      }
      return total;
    }
  }

  math::Correlation<T> task_;
};

// Threads share whole blocks, so no result depends on their number.
template <class T>
NDFUSE_NOINLINE void correlate_on_host(const math::Correlation<T>& task) {
  constexpr index_t block = CorrelationKernel<T>::block_size;
  run_item_ranges(divide_up(task.result_count, block), block * divide_up(task.tap_count, 4),
                  [&](index_t begin, index_t end) {
                    CorrelationKernel<T>(task).run(begin * block,
                                                   smaller(end * block, task.result_count));
                  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
