// The walk of a map in which some array is transposed. walks.hpp says what a walk offers.
#pragma once

#include <ndfuse/backend/cuda/kernels/walks.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// A block takes one tile of the first two loops, in a single step. An array that is contiguous
// along the second loop is read along that loop, and then transposed in shared memory.
//
// The geometry's chunks are the tiles of one matrix of `columns` by `depth`, and its rows are the
// matrices. A tile's sides are 2^lane_bits and 2^row_bits, neither above the number of threads.
struct Tile {
  static constexpr int threads = 256;
  static constexpr int least_side = 16;
  // Keeps the distance from one of a thread's elements to the next within an int.
  static constexpr index_t longest_stride = largest<int> / (threads / least_side);
  static constexpr int widest = sizeof(double);

  // A line of a tile in shared memory ends in a spare word, which keeps the threads of a warp on
  // different banks.
  NDFUSE_FN static constexpr int pitch(int side, int element_bytes) {
    return side + larger(4 / element_bytes, 1);
  }
};

template <int Width>
class TiledWalk : public RawElements<Width> {
 public:
  static constexpr int width = Width;
  static constexpr int steps = 1;
  static constexpr bool holds_row = false;

  __device__ explicit TiledWalk(const Geometry& geometry) : geometry_(geometry) {
    const index_t block = geometry.first_block + blockIdx.x;
    matrix_ = geometry.fast_block_divider.divide(block);
    const auto tile = static_cast<std::uint32_t>(block - matrix_ * geometry.chunks);
    const index_t down = geometry.column_dividers[0].divide(tile);
    const index_t tiles_across = ((geometry.columns - 1) >> geometry.lane_bits) + 1;
    corner_[0] = (tile - down * tiles_across) << geometry.lane_bits;
    corner_[1] = down << geometry.row_bits;
    const auto within = [](index_t left, int bits) {
      return static_cast<int>(smaller(left, index_t{1} << bits));
    };
    const int first_side = within(geometry.columns - corner_[0], geometry.lane_bits);
    const int second_side = within(geometry.depth - corner_[1], geometry.row_bits);
    straight_ = Share(geometry.lane_bits, first_side, second_side);
    turned_ = Share(geometry.row_bits, second_side, first_side);
  }

  [[nodiscard]] __device__ __forceinline__ index_t start(const Entry& entry) const {
    const bool turns = entry.layout == Entry::Layout::transposed;
    return geometry_.row_offset(entry, matrix_) +
           (corner_[0] + (turns ? turned_.line : straight_.place)) * entry.stride +
           (corner_[1] + (turns ? turned_.place : straight_.line)) * entry.cross_stride;
  }

  [[nodiscard]] __device__ __forceinline__ index_t offset(const Entry& entry, int /*step*/,
                                                          int index) const {
    return index * straight_.line_step * entry.cross_stride;
  }

  [[nodiscard]] __device__ __forceinline__ bool has(int /*step*/, int index) const {
    return index < straight_.count;
  }

  // Every thread of the block must call it.
  template <int Count, class T, class Raw>
  __device__ __forceinline__ void fetch(const Cursor<T>& from, int /*first*/, Raw* raw) const {
    const bool turns = from.entry.layout == Entry::Layout::transposed;
    const int count = turns ? turned_.count : straight_.count;
    const int spacing = turns ? turned_.line_step * static_cast<int>(from.entry.stride)
                              : straight_.line_step * static_cast<int>(from.entry.cross_stride);
    *raw = generate<Width>([&](int index) {
      return index < count ? this->to_slot(*advance(from.elements, spacing, index))
                           : this->to_slot(T{});
    });
    if (turns) {
      turn<T>(*raw);
    }
  }

  template <class T>
  __device__ __forceinline__ void store(const Cursor<T>& to, int step,
                                        const math::Values<T, Width>& values) const {
    const int spacing = straight_.line_step * static_cast<int>(to.entry.cross_stride);
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < Width; ++index) {
      if (has(step, index)) {
        *advance(to.elements, spacing, index) = values[index];
      }
    }
  }

  // Every thread takes the one step, since a load may meet the others at a barrier.
  [[nodiscard]] __device__ static bool takes(int /*step*/) { return true; }

 private:
  // Says which elements a thread takes when the block reads the tile in lines that are parallel to
  // one of its sides. The thread takes the same place in each of `count` lines.
  struct Share {
    int place;
    int line;
    int line_step;
    int count;

    Share() = default;

    __device__ Share(int line_bits, int length, int lines)
        : place(static_cast<int>(threadIdx.x) & ((1 << line_bits) - 1)),
          line(static_cast<int>(threadIdx.x) >> line_bits),
          line_step(Tile::threads >> line_bits),
          count(place < length ? (((lines - line) << line_bits) + Tile::threads - 1) / Tile::threads
                               : 0) {}
  };

  template <class T, class Raw>
  __device__ __forceinline__ void turn(Raw& slots) const {
    const int pitch = Tile::pitch(1 << geometry_.row_bits, sizeof(T));
    T* const tile = shared_memory<T>();
    if (has_turned_) {
      __syncthreads();
    }
    has_turned_ = true;
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < Width; ++index) {
      tile[(turned_.line + index * turned_.line_step) * pitch + turned_.place] =
          this->template from_slot<T>(slots[index]);
    }
    __syncthreads();
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < Width; ++index) {
      slots[index] = this->to_slot(
          tile[straight_.place * pitch + straight_.line + index * straight_.line_step]);
    }
  }

  const Geometry& geometry_;
  index_t matrix_;
  index_t corner_[2];
  Share straight_;
  Share turned_;
  mutable bool has_turned_ = false;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
