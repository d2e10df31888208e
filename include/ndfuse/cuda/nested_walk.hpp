// The walks of a reduction inside a reduction, as in argmin(sum(square(points - centres), -1), 1).
// A thread computes the inner one for each of its elements, so no array of those is ever stored.
#pragma once

#include <ndfuse/cuda/walks.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The outer walk. Its row is a single loop.
template <int Width, int Steps>
struct NestingWalk : ElementWalk<Width, Steps> {
  using ElementWalk<Width, Steps>::ElementWalk;
};

template <class Walk>
inline constexpr bool is_nesting = false;

template <int Width, int Steps>
inline constexpr bool is_nesting<NestingWalk<Width, Steps>> = true;

// The inner walk, at one pack of the inner axis. Its steps are the elements of one outer step, and
// an array that is the same for all of them is loaded once.
template <class Outer, int Width>
class NestedWalk : public RawPacks<Width> {
 public:
  static constexpr int width = Width;
  static constexpr int steps = Outer::width;

  __device__ NestedWalk(const Outer& outer, int outer_step, int depth)
      : outer_(outer), outer_step_(outer_step), depth_(depth) {}

  [[nodiscard]] __device__ __forceinline__ index_t start(const Entry& entry) const {
    return outer_.start(entry);
  }

  [[nodiscard]] __device__ __forceinline__ index_t offset(const Entry& entry, int step,
                                                          int index) const {
    // A missing element stands in for the first, which keeps branches out of the inner loop.
    const int element = outer_.has(outer_step_, step) ? outer_step_ * steps + step : 0;
    return (element << outer_.geometry().lane_bits) * entry.stride +
           (depth_ + index) * entry.cross_stride;
  }

  [[nodiscard]] __device__ static bool takes(int /*step*/) { return true; }

  [[nodiscard]] __device__ __forceinline__ bool has(int /*step*/, int index) const {
    return index == 0 || depth_ + index < outer_.geometry().depth;
  }

  template <int Count, class T, class Raw>
  __device__ __forceinline__ void fetch(const Cursor<T>& from, int first, Raw* raw) const {
    const auto load_steps = [&](auto load) {
      raw[0] = load(from.elements + offset(from.entry, first, 0));
      const bool repeats = from.entry.stride == 0;
      NDFUSE_UNROLL
      for (int step = 1; step < Count; ++step) {
        raw[step] = repeats ? raw[0] : load(from.elements + offset(from.entry, first + step, 0));
      }
    };
    if (from.entry.layout == Entry::Layout::packs) {
      load_steps([&](const T* pack) { return this->load_aligned(pack); });
    } else {
      load_steps([&](const T* pack) {
        return this->to_raw(generate<Width>([&](int index) {
          return has(0, index) ? pack[index * from.entry.cross_stride] : T{};
        }));
      });
    }
  }

 private:
  const Outer& outer_;
  int outer_step_;
  int depth_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
