// Copies between an indexed array and values, either way, in the widest words that the layout
// allows. A row of 768 floats is 192 words of 16 bytes. No offset is ever stored.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ndfuse/backend/cuda/algorithms/block.hpp>
#include <ndfuse/backend/cuda/kernels/packs.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// A step along one loop, or the sum of such steps. An entry is one use of one index.
struct Offsets {
  index_t array;
  index_t index;
  index_t value;
  index_t entry;

  [[nodiscard]] NDFUSE_FN Offsets after(index_t steps, const Offsets& stride) const {
    return {array + steps * stride.array, index + steps * stride.index,
            value + steps * stride.value, entry + steps * stride.entry};
  }

  bool operator==(const Offsets&) const = default;
};

// Nested loops, from the innermost.
struct IndexLoops {
  struct Loop {
    index_t extent;
    Offsets stride;
    Divider by_extent;
  };

  int rank = 0;
  index_t size = 1;
  Loop loops[max_rank + 1];

  IndexLoops() { std::ranges::fill(loops, Loop{1, {}, Divider(1)}); }

  // Adds a loop outside the others, or lengthens the outermost if it goes on at the same pace.
  void enclose(index_t extent, const Offsets& stride) {
    size *= extent;
    if (extent == 1) {
      return;
    }
    if (rank > 0 && Offsets{}.after(loops[rank - 1].extent, loops[rank - 1].stride) == stride) {
      loops[rank - 1].extent *= extent;
    } else {
      loops[rank].extent = extent;
      loops[rank++].stride = stride;
    }
    loops[rank - 1].by_extent = Divider(loops[rank - 1].extent);
  }

  [[nodiscard]] __device__ Offsets operator[](index_t item) const {
    Offsets offsets{};
    int loop = 0;
    NDFUSE_NO_UNROLL
    for (; loop < rank - 1; ++loop) {
      const index_t outer = loops[loop].by_extent.divide(item);
      offsets = offsets.after(item - outer * loops[loop].extent, loops[loop].stride);
      item = outer;
    }
    return offsets.after(item, loops[loop].stride);
  }
};

// Offsets into the array and the values are in bytes here.
struct Move {
  std::byte* array;
  std::byte* values;
  const index_t* indices;
  math::IndexOffset scale;
  IndexLoops loops;
  const bool* skipped;  // For each entry of a scatter, or null.
};

// The threads of a group share one run of the innermost loop, and each takes a few of its steps. So
// a thread divides its way through the other loops only once.
template <std::size_t Bytes, bool Scatters>
struct MoveWords {
  static constexpr int steps = Bytes <= 4 ? 8 : 4;

  struct Word {
    unsigned_t<smaller<std::size_t>(Bytes, 4)> parts[(Bytes + 3) / 4];
  };

  Move move;  // Its innermost loop is over the threads of a group.
  index_t run_length;
  index_t group_size;
  Divider by_group_size;
  Offsets step_stride;

  __device__ void operator()(index_t block) const {
    const index_t item = block * block_threads + thread_number();
    if (item >= move.loops.size) {
      return;
    }
    const index_t member = item - by_group_size.divide(item) * group_size;
    const auto own = static_cast<int>(by_group_size.divide(run_length - 1 - member)) + 1;
    const Offsets first = move.loops[item];
    std::byte* elements[to_size(steps)];
    find_elements(first, own, elements);
    unsigned moves = (1U << own) - 1;
    if (Scatters && move.skipped != nullptr) {
      const bool* skipped = move.skipped + first.entry;
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < steps; ++step) {
        moves &= ~(*skipped ? 1U << step : 0U);
        skipped += step + 1 < own ? step_stride.entry : 0;
      }
    }
    std::byte* const values = move.values + first.value;
    Word held[to_size(steps)] = {};
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < steps; ++step) {
      if ((moves >> step & 1U) != 0) {
        held[step] = load(Scatters ? values + step * step_stride.value : elements[step]);
      }
    }
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < steps; ++step) {
      if ((moves >> step & 1U) != 0) {
        store(Scatters ? elements[step] : values + step * step_stride.value, held[step]);
      }
    }
  }

 private:
  // Those from step `own` on are not to be used.
  __device__ void find_elements(const Offsets& first, int own,
                                std::byte* (&elements)[to_size(steps)]) const {
    const index_t* index = move.indices + first.index;
    index_t offset = first.array;
    if (step_stride.index == 0) {
      offset += move.scale(*index);
      NDFUSE_DEVICE_UNROLL
      for (std::byte*& element : elements) {
        element = move.array + offset;
        offset += step_stride.array;
      }
      return;
    }
    index_t indices[to_size(steps)];
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < steps; ++step) {
      indices[step] = *index;
      index += step + 1 < own ? step_stride.index : 0;
    }
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < steps; ++step) {
      elements[step] = move.array + (offset + move.scale(indices[step]));
      offset += step_stride.array;
    }
  }

  __device__ static Word load(const std::byte* from) {
    if constexpr (Bytes < 4) {
      return *reinterpret_cast<const Word*>(from);
    } else {
      return cuda_engine::load_pack<Word>(from);
    }
  }

  __device__ static void store(std::byte* to, const Word& word) {
    if constexpr (Bytes < 4) {
      *reinterpret_cast<Word*>(to) = word;
    } else {
      cuda_engine::store_pack(to, word);
    }
  }
};

// Makes the innermost loop, which is over bytes, one over words. Returns their size.
inline index_t widen_words(Move& move) {
  IndexLoops::Loop& inner = move.loops.loops[0];
  if (move.loops.rank == 0 || inner.stride != Offsets{1, 0, 1, 0}) {
    return 1;
  }
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(move.array) | reinterpret_cast<std::uintptr_t>(move.values);
  index_t multiples = 16 | inner.extent | move.scale.stride | static_cast<index_t>(addresses % 16);
  for (int loop = 1; loop < move.loops.rank; ++loop) {
    multiples |= move.loops.loops[loop].stride.array | move.loops.loops[loop].stride.value;
  }
  const index_t bytes = multiples & -multiples;
  IndexLoops words;
  words.enclose(inner.extent / bytes, {bytes, 0, bytes, 0});
  for (int loop = 1; loop < move.loops.rank; ++loop) {
    words.enclose(move.loops.loops[loop].extent, move.loops.loops[loop].stride);
  }
  move.loops = words;
  return bytes;
}

template <std::size_t Bytes, bool Scatters>
void launch_move(Move move, index_t word_bytes, const Cuda& place) {
  if constexpr (Bytes < 16) {
    if (to_size(word_bytes) > Bytes) {
      launch_move<2 * Bytes, Scatters>(move, word_bytes, place);
      return;
    }
  }
  using Kernel = MoveWords<Bytes, Scatters>;
  IndexLoops::Loop& inner = move.loops.loops[0];
  const index_t length = inner.extent;
  // Groups cover whole sectors of 32 bytes, unless a run is shorter than one.
  constexpr index_t sector = 32 / Bytes;
  const index_t least_group = divide_up(length, Kernel::steps);
  const index_t group =
      length < sector ? least_group : smaller(round_up(least_group, sector), length);
  move.loops.size = move.loops.size / length * group;
  inner.extent = group;
  inner.by_extent = Divider(group);
  launch_blocks(divide_up(move.loops.size, block_threads),
                Kernel{move, length, group, inner.by_extent, Offsets{}.after(group, inner.stride)},
                place);
}

// Which entries a scatter leaves out, and the step in entries along each axis.
struct Skipped {
  const bool* entries = nullptr;
  index_t strides[max_rank] = {};
};

template <bool Scatters, class T>
void move_elements(const T* array, const T* values, const Indexing& indexing,
                   const Skipped& skipped, const Cuda& place) {
  const auto bytes_of = [](const T* data) {
    return reinterpret_cast<std::byte*>(const_cast<T*>(data));
  };
  Move move{bytes_of(array), bytes_of(values), indexing.indices, indexing.scale, {},
            skipped.entries};
  move.scale.stride *= size_of<T>;
  move.loops.enclose(size_of<T>, {1, 0, 1, 0});
  for (int axis = indexing.shape.rank() - 1; axis >= 0; --axis) {
    move.loops.enclose(indexing.shape[axis],
                       {indexing.array_strides[axis] * size_of<T>, indexing.index_strides[axis],
                        indexing.value_strides[axis] * size_of<T>, skipped.strides[axis]});
  }
  const index_t word_bytes = widen_words(move);
  launch_move<alignof(T), Scatters>(move, word_bytes, place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
