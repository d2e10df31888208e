// The walks of a reduction inside a reduction, as in argmin(sum(square(points - centres), -1), 1).
// A thread computes the inner one for each of its elements, so no array of those is ever stored.
#pragma once

#include <ndfuse/backend/cuda/kernels/walks.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The outer walk. Its row is a single loop, and every array spans less than 2^31 elements.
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

  [[nodiscard]] __device__ __forceinline__ int offset(const Entry& entry, int step,
                                                      int index) const {
    return column(step) * static_cast<int>(entry.stride) +
           (depth_ + index) * static_cast<int>(entry.cross_stride);
  }

  [[nodiscard]] __device__ static bool takes(int /*step*/) { return true; }

  [[nodiscard]] __device__ __forceinline__ bool has(int /*step*/, int index) const {
    return index == 0 || depth_ + index < static_cast<int>(outer_.geometry().depth);
  }

  template <int Count, class T, class Raw>
  __device__ __forceinline__ void fetch(const Cursor<T>& from, int first, Raw* raw) const {
    const auto set_steps = [&](auto load) {
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < Count; ++step) {
        raw[step] = load(first + step);
      }
    };
    const auto load_pack_at = [&](int step) {
      return this->load_aligned(advance(from.elements, offset(from.entry, step, 0), 1));
    };
    if (from.entry.layout != Entry::Layout::packs) {
      set_steps([&](int step) {
        return this->to_raw(generate<Width>([&](int index) {
          return has(step, index) ? from.elements[offset(from.entry, step, index)] : T{};
        }));
      });
    } else if (from.entry.stride == 0) {
      set_steps([pack = load_pack_at(first)](int /*step*/) { return pack; });
    } else {
      set_steps(load_pack_at);
    }
  }

 private:
  // The number of columns from the thread's first element to that of this step. A step past the end
  // of the row reads the first element again, which keeps branches out of the inner loop.
  [[nodiscard]] __device__ __forceinline__ int column(int step) const {
    return outer_.has(outer_step_, step)
               ? (outer_step_ * steps + step) * outer_.geometry().group_size
               : 0;
  }

  const Outer& outer_;
  int outer_step_;
  int depth_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
