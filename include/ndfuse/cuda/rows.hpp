// The row that a reducer scans, spread over a group of threads.
#pragma once

#include <ndfuse/cuda/walks.hpp>
#include <ndfuse/math/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The elements of a source, evaluated once into registers if the walk is resident, and otherwise
// each time that they are asked for.
template <class Source, class Walk>
class Held {
 public:
  using T = typename Source::T;
  using Pack = math::Values<T, Walk::width>;

  __device__ Held(const Source& source, const Walk& walk) : source_(source) {
    if constexpr (Walk::resident_steps > 0) {
      walk.for_each_step([&](int step) { packs_[step] = source.at(walk, step); });
    }
  }

  [[nodiscard]] __device__ Pack at(const Walk& walk, int step) const {
    if constexpr (Walk::resident_steps > 0) {
      return packs_[step];
    } else {
      return source_.at(walk, step);
    }
  }

 private:
  Source source_;
  Pack packs_[to_size(larger(Walk::resident_steps, 1))] = {};
};

template <class Source, class Walk>
struct GroupRow {
  using T = typename Source::T;
  using Stat = T;

  const Source& source;
  const Walk& walk;

  [[nodiscard]] __device__ index_t size() const { return walk.size(); }
  [[nodiscard]] __device__ bool any(bool condition) const { return walk.any(condition); }
  [[nodiscard]] __device__ GroupRow plain() const { return *this; }

  // Of the first step.
  [[nodiscard]] __device__ T sample_mean() const {
    const auto pack = source.at(walk, 0);
    math::Values<T, 1> sum{};
    NDFUSE_UNROLL
    for (int index = 0; index < Walk::width; ++index) {
      sum[0] += walk.has(0, index) ? pack[index] : T{0};
    }
    const int count = smaller(walk.size(), walk.geometry().group_size() * Walk::width);
    return walk.join(sum, math::Add<T>{})[0] / static_cast<T>(count);
  }

  [[nodiscard]] __device__ T find(T wanted) const {
    math::Values<int, 1> first{largest<int>};
    walk.for_each_step([&](int step) {
      const auto pack = source.at(walk, step);
      NDFUSE_UNROLL
      for (int index = 0; index < Walk::width; ++index) {
        if (walk.has(step, index) && math::is_sought(pack[index], wanted)) {
          first[0] = smaller(first[0], walk.position(step, index));
        }
      }
    });
    return static_cast<T>(walk.join(first, math::Minimum<int>{})[0]);
  }

  // Each step is folded by itself and then joined to the total, which keeps every chain of
  // roundings short.
  template <int N, class Combine, class Step>
  [[nodiscard]] __device__ math::Values<T, N> fold(Combine combine, T identity, Step take,
                                                   T given) const {
    const auto empty = generate<N>([=](int) { return identity; });
    auto total = empty;
    walk.for_each_step([&](int step) {
      const auto pack = source.at(walk, step);
      auto part = empty;
      NDFUSE_UNROLL
      for (int index = 0; index < Walk::width; ++index) {
        if (walk.has(step, index)) {
          take(part, pack[index], given);
        }
      }
      NDFUSE_UNROLL
      for (int index = 0; index < N; ++index) {
        total[index] = combine(total[index], part[index]);
      }
    });
    return walk.join(total, combine);
  }
};

template <class Reducer, class Source, class Walk>
__device__ auto scan_row(const Reducer& reducer, const Source& source, const Walk& walk) {
  return reducer.scan(GroupRow<Source, Walk>{source, walk});
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
