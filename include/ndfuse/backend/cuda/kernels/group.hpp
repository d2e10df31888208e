// A thread's place among the threads that share its chunk of a row, and what they do together.
#pragma once

#include <ndfuse/backend/cuda/kernels/arguments.hpp>
#include <ndfuse/functors/primitives.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// Returns the values from function(0) to function(Count - 1).
template <int Count, class Function>
__device__ __forceinline__ auto generate(Function function) {
  math::Values<decltype(function(0)), Count> values;
  NDFUSE_DEVICE_UNROLL
  for (int index = 0; index < Count; ++index) {
    values[index] = function(index);
  }
  return values;
}

// Returns the value of the lane whose number differs from this lane's in `bit`. The whole warp must
// call it.
template <class T>
__device__ T exchange(T value, int bit) {
  if constexpr (math::Number<T>) {
    return static_cast<T>(__shfl_xor_sync(whole_warp, +value, bit));
  } else {
    return {exchange(value.re, bit), exchange(value.im, bit)};
  }
}

// What a kernel adds to the geometry, to say which elements its threads take.
struct Assignment {
  int turns = 1;  // Each block does the work of this many, one after another.
  int turn = 0;   // It is now at this one of them.
  int rows = 1;   // Each thread takes this many neighbouring rows.
};

// The chunk of a row that a thread works on. Its row may be past the last.
template <class Index>
struct Task {
  Index row;
  Index chunk;

  __device__ __forceinline__ Task(const Geometry& geometry, Assignment assignment) {
    const Index launched = static_cast<Index>(geometry.first_block) + blockIdx.x;
    const Index block =
        launched * static_cast<Index>(assignment.turns) + static_cast<Index>(assignment.turn);
    Index slow;
    if constexpr (sizeof(Index) == 4) {
      slow = geometry.narrow_block_divider.divide(block);
    } else {
      slow = geometry.fast_block_divider.divide(block);
    }
    const Index fast = block - slow * static_cast<Index>(geometry.fast_blocks);
    const unsigned row_in_block = (threadIdx.x >> geometry.row_shift) % (1U << geometry.row_bits);
    row = ((geometry.across != 0 ? fast : slow) << geometry.row_bits) + row_in_block;
    row *= static_cast<Index>(assignment.rows);
    chunk = geometry.across != 0 ? slow : fast;
  }
};

// Every thread of a block must make the same calls to join() and any(). So a thread past the last
// row does not leave: it gets a chunk with no elements.
//
// A thread has only a few dozen elements, so to compute its offsets in 64 bits would cost as much
// as its work. It uses 32 bits, and calls the wide_ functions only where the geometry needs them.
class Group {
 public:
  // The shared memory for joins has two halves, which consecutive joins use in turn. A thread can
  // then write for the next join while others still read for the last, so each join needs only one
  // barrier.
  static constexpr int bytes_per_thread = 16;

  NDFUSE_FN static constexpr int shared_bytes(int threads) {
    return 2 * threads * bytes_per_thread;
  }

  __device__ __forceinline__ explicit Group(const Geometry& geometry, Assignment assignment = {})
      : geometry_(geometry),
        assignment_(assignment),
        task_(geometry, assignment),
        outer_row_(geometry.narrow_row_divider.divide(task_.row)),
        lane_(static_cast<int>(threadIdx.x >> geometry.lane_shift) & (geometry.group_size - 1)),
        size_(signed_size(geometry, task_)) {
    if (geometry.is_narrow == 0) [[unlikely]] {
      size_ = wide_size(geometry, assignment);
      task_.chunk = static_cast<std::uint32_t>(wide_task(geometry, assignment).chunk);
    }
  }

  [[nodiscard]] const __device__ Geometry& geometry() const { return geometry_; }
  [[nodiscard]] __device__ int lane() const { return lane_; }
  [[nodiscard]] __device__ bool leads() const { return lane_ == 0 && size_ >= 0; }

  // size() is the number of columns in the block's chunk. valid() is the same, but is 0 for a
  // thread that is past the last row.
  [[nodiscard]] __device__ int size() const { return size_ < 0 ? ~size_ : size_; }
  [[nodiscard]] __device__ int valid() const { return larger(size_, 0); }

  // These two are right only for rows of fewer than 2^31 columns.
  [[nodiscard]] __device__ std::uint32_t chunk() const { return task_.chunk; }
  [[nodiscard]] __device__ std::uint32_t first_column() const {
    return task_.chunk * static_cast<std::uint32_t>(geometry_.chunk_size);
  }

  // The number of the group's chunk among those of all rows.
  [[nodiscard]] __device__ __forceinline__ index_t task_number() const {
    if (geometry_.is_narrow == 0) [[unlikely]] {
      const Task<index_t> task = wide_task(geometry_, assignment_);
      return task.row * geometry_.chunks + task.chunk;
    }
    return task_.row * static_cast<std::uint32_t>(geometry_.chunks) + task_.chunk;
  }

  // The offset in an array of one column of the chunk, leaving out the array's jumps within the
  // row.
  [[nodiscard]] __device__ __forceinline__ index_t offset_of(const Entry& entry, int column) const {
    const auto low = [](index_t value) { return static_cast<std::uint32_t>(value); };
    index_t offset = static_cast<int>(task_.row * low(entry.row_steps[0]) +
                                      outer_row_ * low(entry.row_steps[1]) +
                                      (first_column() + low(column)) * low(entry.stride));
    if (geometry_.is_narrow == 0) [[unlikely]] {
      offset = wide_offset(geometry_, assignment_, entry, column);
    }
    return offset;
  }

  // Whether the condition holds in any group that shares a warp or a barrier with this one. It must
  // be the same throughout a group, so a block of one group need not vote across its warps.
  [[nodiscard]] __device__ bool any(bool condition) const {
    if (geometry_.spans_warps != 0 && geometry_.row_bits > 0) {
      return __syncthreads_or(int{condition}) != 0;
    }
    return __any_sync(whole_warp, int{condition}) != 0;
  }

  // Combines each value over the group, and gives every thread the totals.
  template <class T, int N, class Combine>
  [[nodiscard]] __device__ __forceinline__ math::Values<T, N> join(math::Values<T, N> values,
                                                                   Combine combine) const {
    static_assert(sizeof values <= bytes_per_thread);
    const auto add = [&](const math::Values<T, N>& others) {
      values = generate<N>([&](int index) { return combine(values[index], others[index]); });
    };
    const auto add_lane = [&](int bit) {
      add(generate<N>([&](int index) { return exchange(values[index], bit); }));
    };
    const auto at = [](unsigned offset) {
      return shared_memory<math::Values<T, N>>(static_cast<int>(offset));
    };
    constexpr unsigned half_bytes = warp_size * bytes_per_thread;
    half_ ^= half_bytes;

    // These bits of a thread's number tell it from the others of its group.
    const auto lanes = static_cast<unsigned>(geometry_.group_size - 1) << geometry_.lane_shift;
    unsigned to_shuffle = lanes % warp_size;
    const bool has_whole_warps = to_shuffle == warp_size - 1;
    if (has_whole_warps) {
      NDFUSE_DEVICE_UNROLL
      for (int bit = 1; bit < warp_size; bit *= 2) {
        add_lane(bit);
      }
      if (geometry_.spans_warps == 0) {
        return values;
      }
      // The group is the whole block. Each lane fetches one warp's total, and they are shuffled.
      if (threadIdx.x % warp_size == 0) {
        at(half_)[threadIdx.x / warp_size] = values;
      }
      __syncthreads();
      to_shuffle = lanes / warp_size;
      values = at(half_)[threadIdx.x & to_shuffle];
    }
    NDFUSE_NO_UNROLL
    for (unsigned bit = 1U << geometry_.lane_shift; (bit & to_shuffle) != 0; bit *= 2) {
      add_lane(static_cast<int>(bit));
    }
    if (!has_whole_warps && geometry_.spans_warps != 0) {
      const auto slot = [&](unsigned thread) {
        return half_ + thread / warp_size * 2 * half_bytes +
               thread % warp_size * unsigned{sizeof values};
      };
      *at(slot(threadIdx.x)) = values;
      __syncthreads();
      // From the group's first warp to its last, so that every thread gets the same bits.
      const unsigned warps = lanes / warp_size * warp_size;
      const unsigned step = (warps & -warps) * 2 * bytes_per_thread;
      unsigned next = slot(threadIdx.x & ~warps);
      const unsigned last = next + warps * 2 * bytes_per_thread;
      values = *at(next);
      NDFUSE_NO_UNROLL
      do {
        next += step;
        add(*at(next));
      } while (next != last);
    }
    return values;
  }

 private:
  // Returns the size of the chunk, or its bitwise complement for a thread that is past the last
  // row.
  template <class Index>
  __device__ __forceinline__ static int signed_size(const Geometry& geometry, Task<Index> task) {
    const int size = geometry.columns_in(task.chunk);
    return task.row < static_cast<Index>(geometry.rows) ? size : ~size;
  }

  __device__ NDFUSE_NOINLINE static Task<index_t> wide_task(const Geometry& geometry,
                                                            Assignment assignment) {
    return Task<index_t>(geometry, assignment);
  }

  __device__ NDFUSE_NOINLINE static int wide_size(const Geometry& geometry, Assignment assignment) {
    return signed_size(geometry, Task<index_t>(geometry, assignment));
  }

  __device__ NDFUSE_NOINLINE static index_t wide_offset(const Geometry& geometry,
                                                        Assignment assignment, const Entry& entry,
                                                        int column) {
    const Task<index_t> task(geometry, assignment);
    return geometry.row_offset(entry, task.row < geometry.rows ? task.row : 0) +
           (task.chunk * geometry.chunk_size + column) * entry.stride;
  }

  const Geometry& geometry_;
  Assignment assignment_;
  Task<std::uint32_t> task_;
  std::uint32_t outer_row_;  // The position in the second row loop.
  int lane_;
  int size_;
  mutable unsigned half_ = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
