// A thread's place among the threads that share its row, and what they do together.
#pragma once

#include <ndfuse/cuda/arguments.hpp>
#include <ndfuse/math/primitives.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The most that a thread puts in shared memory during a fold.
inline constexpr std::size_t fold_bytes = 16;

// Every thread of a block must make the same calls to join() and any(). So a thread past the last
// row does not leave: it gets a chunk with no elements.
class Group {
 public:
  __device__ explicit Group(const Geometry& geometry) : geometry_(geometry) {
    const auto thread = static_cast<int>(threadIdx.x);
    const index_t block = geometry.first_block + blockIdx.x;
    const index_t row_block = geometry.chunk_divider.divide(block);
    const int row_in_block = geometry.lane_shift == 0 ? thread >> geometry.lane_bits
                                                      : thread & (geometry.rows_per_block() - 1);
    lane_ = (thread >> geometry.lane_shift) & (geometry.group_size() - 1);
    chunk_ = block - row_block * geometry.chunks;
    row_ = row_block * geometry.rows_per_block() + row_in_block;
    size_ = static_cast<int>(smaller(geometry.chunk_size, geometry.columns - first_column()));
    valid_ = row_ < geometry.rows ? size_ : 0;
  }

  [[nodiscard]] const __device__ Geometry& geometry() const { return geometry_; }
  [[nodiscard]] __device__ index_t row() const { return row_; }
  [[nodiscard]] __device__ index_t chunk() const { return chunk_; }
  [[nodiscard]] __device__ index_t first_column() const { return chunk_ * geometry_.chunk_size; }
  [[nodiscard]] __device__ int lane() const { return lane_; }
  [[nodiscard]] __device__ bool leads() const { return lane_ == 0 && row_ < geometry_.rows; }

  // The columns in the block's chunk, and those of them that this thread's row has.
  [[nodiscard]] __device__ int size() const { return size_; }
  [[nodiscard]] __device__ int valid() const { return valid_; }

  [[nodiscard]] __device__ index_t row_offset(const Entry& entry) const {
    return geometry_.offset(entry, geometry_.column_loops, geometry_.rank, valid_ > 0 ? row_ : 0);
  }

  [[nodiscard]] __device__ bool any(bool condition) const {
    if (geometry_.group_spans_warps()) {
      return __syncthreads_or(int{condition}) != 0;
    }
    return __any_sync(whole_warp, int{condition}) != 0;
  }

  // Combines each value over the group, and gives every thread the totals.
  template <class T, int N, class Combine>
  [[nodiscard]] __device__ math::Values<T, N> join(math::Values<T, N> values,
                                                   Combine combine) const {
    static_assert(sizeof(values) <= fold_bytes);
    const int lowest = 1 << geometry_.lane_shift;
    const int end = geometry_.group_size() << geometry_.lane_shift;
    for (int bit = lowest; bit < smaller(end, int{warp_size}); bit *= 2) {
      NDFUSE_UNROLL
      for (int index = 0; index < N; ++index) {
        values[index] = combine(values[index], exchange(values[index], bit));
      }
    }
    if (geometry_.group_spans_warps()) {
      auto* const shared = shared_memory<math::Values<T, N>>();
      const auto thread = static_cast<int>(threadIdx.x);
      const int step = larger(lowest, int{warp_size});
      const int first = thread & ~(end - step);
      shared[thread] = values;
      __syncthreads();
      values = shared[first];
      for (int other = step; other < end; other += step) {
        NDFUSE_UNROLL
        for (int index = 0; index < N; ++index) {
          values[index] = combine(values[index], shared[first + other][index]);
        }
      }
      __syncthreads();
    }
    return values;
  }

 private:
  template <class T>
  __device__ static T exchange(T value, int bit) {
    if constexpr (math::Number<T>) {
      return static_cast<T>(__shfl_xor_sync(whole_warp, +value, bit));
    } else {
      return {exchange(value.re, bit), exchange(value.im, bit)};
    }
  }

  const Geometry& geometry_;
  index_t row_;
  index_t chunk_;
  int lane_;
  int size_;
  int valid_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
