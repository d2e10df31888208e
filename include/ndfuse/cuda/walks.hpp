// The three ways in which a thread walks over elements. A kernel is an evaluator and one of these.
//
// A walk takes steps, and each step has `width` elements. It offers:
//
//   start(entry)                 the offset that the thread counts from
//   has(step, index)             whether that element exists
//   position(step, index)        in the chunk; the tiled walk has no chunks
//   offset(entry, step, index)   from the start
//   load(cursor, step)           missing elements are the cursor's filler
//   store(cursor, step, values)
//   for_each_step(function)
//   resident_steps               how many steps there are, if a thread can hold them all
#pragma once

#include <ndfuse/cuda/group.hpp>
#include <ndfuse/cuda/packs.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// function(0) to function(Count - 1).
template <int Count, class Function>
__device__ auto generate(Function function) {
  math::Values<decltype(function(0)), Count> values;
  NDFUSE_UNROLL
  for (int index = 0; index < Count; ++index) {
    values[index] = function(index);
  }
  return values;
}

// A thread's way into one array.
template <class T>
struct Cursor {
  const Entry& entry;
  T* elements;  // At the walk's start.
  T filler{};

  template <class Walk>
  __device__ Cursor(const Walk& walk, const Entry& array)
      : entry(array), elements(reinterpret_cast<T*>(array.data) + walk.start(array)) {}

  // The packed walk takes an array that is constant along the row as all filler. Each step is then
  // a single load, and a thread can issue them all before it waits for any.
  template <class Walk>
  __device__ void prepare_to_load() {
    if (Walk::resident_steps > 0 && entry.strides[0] == 0) {
      filler = *elements;
    }
  }
};

template <class T, class Walk>
__device__ auto load_each(const Walk& walk, const Cursor<T>& from, int step) {
  return generate<Walk::width>([&](int index) {
    return walk.has(step, index) ? from.elements[walk.offset(from.entry, step, index)]
                                 : from.filler;
  });
}

template <class T, class Walk>
__device__ void store_each(const Walk& walk, const Cursor<T>& to, int step,
                           const math::Values<T, Walk::width>& values) {
  NDFUSE_UNROLL
  for (int index = 0; index < Walk::width; ++index) {
    if (walk.has(step, index)) {
      to.elements[walk.offset(to.entry, step, index)] = values[index];
    }
  }
}

// Steps are packs of neighbouring elements, which the widest type reads 16 bytes at a time. Every
// array is aligned and contiguous along the row, or constant along it. The chunk is short enough
// for the group to hold it in registers. Unless Ragged, it is a whole number of packs.
template <int Width, int Steps, bool Ragged>
class PackedWalk : public Group {
 public:
  static constexpr int width = Width;
  static constexpr int resident_steps = Steps;

  __device__ explicit PackedWalk(const Geometry& geometry)
      : Group(geometry), remaining_(valid() - lane() * Width) {}

  [[nodiscard]] __device__ index_t start(const Entry& entry) const {
    return row_offset(entry) + (first_column() + index_t{lane()} * Width) * entry.strides[0];
  }

  [[nodiscard]] __device__ bool has(int step, int index) const {
    return column(step) + (Ragged ? index : 0) < remaining_;
  }

  [[nodiscard]] __device__ int position(int step, int index) const {
    return column(step) + lane() * Width + index;
  }

  [[nodiscard]] __device__ index_t offset(const Entry& entry, int step, int index) const {
    return (column(step) + index) * entry.strides[0];
  }

  template <class T>
  [[nodiscard]] __device__ math::Values<T, Width> load(const Cursor<T>& from, int step) const {
    using Pack = math::Values<T, Width>;
    if (sizeof(Pack) < 4 || is_partial(step)) {
      return load_each(*this, from, step);
    }
    Pack pack = generate<Width>([&](int) { return from.filler; });
    if (has(step, 0) && from.entry.strides[0] != 0) {
      pack = load_pack<Pack>(from.elements + column(step));
    }
    return pack;
  }

  template <class T>
  __device__ void store(const Cursor<T>& to, int step, const math::Values<T, Width>& pack) const {
    if (sizeof pack < 4 || is_partial(step)) {
      store_each(*this, to, step, pack);
    } else if (has(step, 0)) {
      store_pack(to.elements + column(step), pack);
    }
  }

  template <class Function>
  __device__ void for_each_step(Function function) const {
    NDFUSE_UNROLL
    for (int step = 0; step < Steps; ++step) {
      function(step);
    }
  }

 private:
  // Counted from the thread's first, so that it is the same in every thread and takes no register.
  [[nodiscard]] __device__ int column(int step) const {
    return (step * Width) << geometry().lane_bits;
  }

  [[nodiscard]] __device__ bool is_partial(int step) const {
    return Ragged && has(step, 0) && !has(step, Width - 1);
  }

  int remaining_;
};

// Any strides, any alignment and any length. Neighbouring threads take neighbouring elements, and
// each has several loads in flight. Nothing is kept, so each fold reads the row again, from the
// cache.
template <int Width>
class StridedWalk : public Group {
 public:
  using Group::Group;

  static constexpr int width = Width;
  static constexpr int resident_steps = 0;

  [[nodiscard]] __device__ index_t start(const Entry& entry) const { return row_offset(entry); }
  [[nodiscard]] __device__ bool has(int step, int index) const {
    return position(step, index) < valid();
  }

  [[nodiscard]] __device__ int position(int step, int index) const {
    const int lane_bits = geometry().lane_bits;
    return geometry().in_packs ? ((step << lane_bits) + lane()) * width + index
                               : ((step * width + index) << lane_bits) + lane();
  }

  [[nodiscard]] __device__ index_t offset(const Entry& entry, int step, int index) const {
    const index_t column = first_column() + position(step, index);
    return geometry().column_loops <= 1 ? column * entry.strides[0]
                                        : scattered_offset(geometry(), entry, column);
  }

  template <class T>
  [[nodiscard]] __device__ math::Values<T, width> load(const Cursor<T>& from, int step) const {
    return load_each(*this, from, step);
  }

  template <class T>
  __device__ void store(const Cursor<T>& to, int step, const math::Values<T, width>& values) const {
    store_each(*this, to, step, values);
  }

  template <class Function>
  __device__ void for_each_step(Function function) const {
    NDFUSE_NO_UNROLL
    for (int step = 0; position(step, 0) < valid(); ++step) {
      function(step);
    }
  }

 private:
  __device__ NDFUSE_NOINLINE static index_t scattered_offset(const Geometry& geometry,
                                                             const Entry& entry, index_t position) {
    return geometry.offset(entry, 0, geometry.column_loops, position);
  }
};

// A block takes one square of the first two loops, in a single step. An array that is contiguous
// along the second loop is read along it, and turned in shared memory. The geometry's chunks are
// the squares of one matrix, and its rows are the matrices.
class TiledWalk {
 public:
  static constexpr int side = 32;
  static constexpr int width = 4;
  static constexpr int resident_steps = 0;
  static constexpr int threads = side * side / width;
  static constexpr int widest = sizeof(double);
  // The spare column keeps the threads of a warp on different banks.
  static constexpr std::size_t shared_bytes = sizeof(double[side][side + 1]);

  __device__ explicit TiledWalk(const Geometry& geometry) : geometry_(geometry) {
    const index_t block = geometry.first_block + blockIdx.x;
    matrix_ = geometry.chunk_divider.divide(block);
    const index_t square = block - matrix_ * geometry.chunks;
    const index_t down = geometry.dividers[0].divide(square);
    corner_[0] = (square - down * divide_up(geometry.extents[0], side)) * side;
    corner_[1] = down * side;
  }

  [[nodiscard]] __device__ index_t start(const Entry& entry) const {
    return geometry_.offset(entry, 2, geometry_.rank, matrix_) + corner_[0] * entry.strides[0] +
           corner_[1] * entry.strides[1];
  }

  [[nodiscard]] __device__ bool has(int /*step*/, int index) const {
    return inside(fast(), slow(index));
  }

  [[nodiscard]] __device__ static index_t offset(const Entry& entry, int /*step*/, int index) {
    return fast() * entry.strides[0] + slow(index) * entry.strides[1];
  }

  template <class T>
  [[nodiscard]] __device__ math::Values<T, width> load(const Cursor<T>& from, int step) const {
    if (from.entry.role != Entry::Role::transposed) {
      return load_each(*this, from, step);
    }
    auto* const square = shared_memory<T[side + 1]>();
    NDFUSE_UNROLL
    for (int index = 0; index < width; ++index) {
      square[slow(index)][fast()] =
          inside(slow(index), fast()) ? from.elements[slow(index) * from.entry.strides[0] + fast()]
                                      : from.filler;
    }
    __syncthreads();
    const auto values = generate<width>([&](int index) { return square[fast()][slow(index)]; });
    __syncthreads();
    return values;
  }

  template <class T>
  __device__ void store(const Cursor<T>& to, int step, const math::Values<T, width>& values) const {
    store_each(*this, to, step, values);
  }

  template <class Function>
  __device__ void for_each_step(Function function) const {
    function(0);
  }

 private:
  __device__ static int fast() { return static_cast<int>(threadIdx.x) % side; }
  __device__ static int slow(int index) {
    return static_cast<int>(threadIdx.x) / side + index * (side / width);
  }

  [[nodiscard]] __device__ bool inside(int along_first, int along_second) const {
    return corner_[0] + along_first < geometry_.extents[0] &&
           corner_[1] + along_second < geometry_.extents[1];
  }

  const Geometry& geometry_;
  index_t matrix_;
  index_t corner_[2];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
