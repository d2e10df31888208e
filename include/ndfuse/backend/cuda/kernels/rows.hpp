// The input row of a reducer, held in the registers of a group of threads.
#pragma once

#include <ndfuse/backend/cuda/kernels/fetch.hpp>
#include <ndfuse/backend/cuda/kernels/walks.hpp>
#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// A thread's elements of a row, evaluated once.
template <class T, class Walk>
struct Held {
  using Step = math::Values<T, Walk::width>;

  Step steps[to_size(Walk::steps)];

  // Steps with no elements are skipped only if the source has reductions. For any other, the test
  // would cost more than a little arithmetic on their zeros.
  template <class Source, bool HasReductions>
  __device__ __forceinline__ Held(Source source, const Walk& walk, LastRow* last,
                                  std::bool_constant<HasReductions> /*has_reductions*/) {
    fetch_steps<fetch_registers, true>(source, walk, last, [&](int step) {
      steps[step] =
          !HasReductions || walk.takes(step) ? source.template at<false>(walk, step) : Step{};
    });
    // A kernel with one reduction is given too few registers to keep one of several arrays beside
    // the values that it computes from them.
    if (last != nullptr) {
      keep_first_array<Source::arrays == 1 || HasReductions>(source, *last);
    }
  }
};

// Gives a reducer the row interface that functors/reducers/reducers.hpp describes. A Rolled row is
// for rare paths: it loops over the steps at run time, which takes less code but must select each
// step out of the registers.
template <class T, class Walk, bool Rolled = false>
struct GroupRow {
  using Stat = T;

  const Held<T, Walk>& held;
  const Walk& walk;

  [[nodiscard]] __device__ index_t size() const { return walk.size(); }
  [[nodiscard]] __device__ bool any(bool condition) const { return walk.any(condition); }
  [[nodiscard]] __device__ GroupRow<T, Walk, true> plain() const { return {held, walk}; }

  // The mean of the group's elements in the first step.
  [[nodiscard]] __device__ __forceinline__ T sample_mean() const {
    math::Values<T, 1> sum{};
    if (walk.takes(0)) {
      for_elements(0, [&](int /*index*/, T x) { sum[0] += x; });
    }
    const int count = smaller(walk.size(), walk.geometry().group_size * Walk::width);
    return walk.join(sum, math::Add<T>{})[0] / static_cast<T>(count);
  }

  [[nodiscard]] __device__ __forceinline__ T find(T wanted) const {
    math::Values<int, 1> first{largest<int>};
    for_steps([&](int step) {
      for_elements(step, [&](int index, T x) {
        if (math::is_sought(x, wanted)) {
          first[0] = smaller(first[0], walk.position(step, index));
        }
      });
    });
    return static_cast<T>(walk.join(first, math::Minimum<int>{})[0]);
  }

  // Even and odd elements have running values of their own, which halves the chain of roundings.
  template <int N, class Combine, class Step>
  [[nodiscard]] __device__ __forceinline__ math::Values<T, N> fold(Combine combine, T identity,
                                                                   Step take, T given) const {
    auto even = generate<N>([=](int) { return identity; });
    auto odd = even;
    for_steps([&](int step) {
      for_elements(step, [&](int index, T x) { take(index % 2 == 0 ? even : odd, x, given); });
    });
    return walk.join(generate<N>([&](int index) { return combine(even[index], odd[index]); }),
                     combine);
  }

 private:
  template <class Function>
  __device__ __forceinline__ void for_steps(Function function) const {
    if constexpr (Rolled) {
      NDFUSE_NO_UNROLL
      for (int step = 0; walk.takes(step); ++step) {
        function(step);
      }
    } else {
      walk.template for_steps<Walk::steps>(0, function);
    }
  }

  template <class Function>
  __device__ __forceinline__ void for_elements(int step, Function function) const {
    auto elements = held.steps[Rolled ? 0 : step];
    NDFUSE_DEVICE_UNROLL
    for (int other = 1; other < (Rolled ? Walk::steps : 0); ++other) {
      elements = generate<Walk::width>([&](int index) {
        const T candidate = held.steps[other][index];
        return other == step ? candidate : T(elements[index]);
      });
    }
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < Walk::width; ++index) {
      if (walk.has(step, index)) {
        function(index, elements[index]);
      }
    }
  }
};

// Returns the reducer's state for the group's chunk.
template <class Reducer, class T, class Walk>
__device__ __forceinline__ auto accumulate_chunk(const Reducer& reducer, const Held<T, Walk>& held,
                                                 const Walk& walk) {
  return reducer.accumulate(GroupRow<T, Walk>{held, walk});
}

template <class Reducer, class T, class Walk>
__device__ __forceinline__ auto accumulate_row(const Reducer& reducer, const Held<T, Walk>& held,
                                               const Walk& walk) {
  return whole_row(reducer, accumulate_chunk(reducer, held, walk), walk);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
