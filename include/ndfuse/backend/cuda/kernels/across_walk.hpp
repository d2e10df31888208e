// Reduces across memory in 16-byte packs, as in the sums down the columns of a matrix.
//
// The engine calls what is reduced a row, so here it is neighbouring rows that are contiguous. A
// thread loads one element from each of several rows as a pack, and keeps a total for each. With
// packs of 2 and groups of 2 lanes, the threads a to d of a block take these elements:
//
//                 memory -->
//   step 0      a a b b
//               c c d d          a and c form a group, and join their totals at the end
//   step 1      a a b b
//               c c d d
#pragma once

#include <ndfuse/backend/cuda/kernels/evaluators.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// One batch of a thread's steps. walks.hpp says what a walk offers. The row is a single loop, the
// rows come in whole packs, and every array has a stride of 1 or 0 from one row to the next.
template <int Width>
class AcrossWalk : public RawPacks<Width> {
 public:
  static constexpr int width = Width;
  static constexpr int steps = 4;
  static constexpr int most_batches = 8;

  __device__ __forceinline__ AcrossWalk(const Group& group, int batch)
      : group_(group), batch_(batch) {}

  [[nodiscard]] __device__ __forceinline__ index_t start(const Entry& entry) const {
    return group_.offset_of(entry, group_.lane());
  }

  [[nodiscard]] __device__ __forceinline__ index_t offset(const Entry& entry, int step,
                                                          int index) const {
    return distance(step) * entry.stride + index * entry.row_steps[0];
  }

  [[nodiscard]] __device__ __forceinline__ bool takes(int step) const {
    return group_.lane() + distance(step) < group_.valid();
  }

  [[nodiscard]] __device__ static bool has(int /*step*/, int /*index*/) { return true; }

  template <int Count, class T, class Raw>
  __device__ __forceinline__ void fetch(const Cursor<T>& from, int first, Raw* raw) const {
    const auto set_steps = [&](auto load) {
      NDFUSE_DEVICE_UNROLL
      for (int taken = 0; taken < Count; ++taken) {
        const int step = first + taken;
        raw[taken] = takes(step) ? load(from.elements + distance(step) * from.entry.stride) : Raw{};
      }
    };
    if (from.entry.layout == Entry::Layout::packs) [[likely]] {
      set_steps([&](const T* pack) { return this->load_aligned(pack); });
    } else {
      set_steps([&](const T* pack) {
        return this->to_raw(
            generate<Width>([&](int index) { return pack[index * from.entry.row_steps[0]]; }));
      });
    }
  }

 private:
  // The number of columns from the thread's first to the one of this step.
  [[nodiscard]] __device__ __forceinline__ int distance(int step) const {
    return (batch_ * steps + step) * group_.geometry().group_size;
  }

  const Group& group_;
  int batch_;
};

// The totals of the group's chunk, for each of its rows. `entries` are those of the input.
template <class Reducer, class Input, class Walk>
__device__ __forceinline__ auto fold_across(const Group& group, const Entry* entries) {
  using T = lane_t<typename Reducer::Input>;
  const typename Reducer::Combine combine{};
  const Walk first(group, 0);
  Context<Walk> context{first, entries};
  typename Input::template On<Walk, false> input(context);

  auto totals = generate<Walk::width>([](int) { return Reducer::identity(); });
  NDFUSE_NO_UNROLL
  for (int batch = 0; Walk(group, batch).takes(0); ++batch) {
    const Walk walk(group, batch);
    fetch_steps<fetch_registers, true>(input, walk, nullptr, [&](int step) {
      if (walk.takes(step)) {
        const auto pack = input.template at<false>(walk, step);
        totals = generate<Walk::width>([&](int row) { return T(combine(totals[row], pack[row])); });
      }
    });
  }

  // A join takes only so many bytes from each thread.
  constexpr int together = smaller(Walk::width, Group::bytes_per_thread / int{sizeof(T)});
  NDFUSE_DEVICE_UNROLL
  for (int done = 0; done < Walk::width; done += together) {
    const auto joined =
        group.join(generate<together>([&](int row) { return totals[done + row]; }), combine);
    NDFUSE_DEVICE_UNROLL
    for (int row = 0; row < together; ++row) {
      totals[done + row] = joined[row];
    }
  }
  return totals;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
