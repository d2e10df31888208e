// The ways in which a thread walks over a chunk of a row. A kernel is an evaluator and a walk.
//
// A walk takes up to `steps` steps of `width` elements each. Both are constants, so every element
// has a register. Loading is apart from using, so that a thread can issue many loads before it
// waits for the first. A walk offers:
//
//   holds_row                         whether it is for long rows: it may join a cluster
//   start(entry)                      the offset that the thread counts from
//   offset(entry, step, index)        of an element, from the start
//   takes(step)                       whether the thread has any elements in that step
//   has(step, index)                  whether that element of such a step exists
//   Raw<T>, registers<T>              a step's elements as they are loaded, and what they take
//   fetch<Count>(cursor, first, raw)  loads the steps from `first` into raw[0] to raw[Count - 1];
//                                     missing elements are zeros
//   unpack<T>(raw)                    the elements of a step
//   store(cursor, step, values)
//
// With 4 lanes and a width of 2, the lanes take these elements:
//
//                   step 0             step 1
//   PackedWalk      0 0 1 1 2 2 3 3    0 0 1 1 2 2 3 3
//   ElementWalk     0 1 2 3 0 1 2 3    0 1 2 3 0 1 2 3
#pragma once

#include <ndfuse/backend/cuda/kernels/long_rows.hpp>
#include <ndfuse/backend/cuda/kernels/raw_steps.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// A thread's position in one array.
template <class T>
struct Cursor {
  const Entry& entry;
  T* elements;  // It points at the thread's first element.

  template <class Walk>
  __device__ __forceinline__ Cursor(const Walk& walk, const Entry& array)
      : entry(array), elements(reinterpret_cast<T*>(array.data) + walk.start(array)) {}
};

// Returns elements + spacing * count, where the count is a constant. The compiler would otherwise
// take up to four instructions for each such address, where one will do.
template <class T>
__device__ __forceinline__ T* advance(T* elements, int spacing, int count) {
#if defined(__CUDA_ARCH__)
  index_t bytes = 0;
  if (count != 0) {
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(bytes) : "r"(spacing), "r"(count * int{sizeof(T)}));
  }
  return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(elements) + bytes);
#else
  return elements + index_t{spacing} * count;
#endif
}

// The base of PackedWalk and ElementWalk. Each lane takes runs of `Run` neighbouring elements.
template <int Width, int Steps, int Run>
class RowWalk : public Group {
 public:
  static constexpr int width = Width;
  static constexpr int steps = Steps;

  __device__ __forceinline__ explicit RowWalk(const Geometry& geometry, Assignment assignment = {},
                                              Progress progress = {})
      : Group(geometry, assignment),
        progress_(progress),
        runs_(((valid() + Run - 1) / Run - lane() + geometry.group_size - 1) >>
              geometry.lane_bits) {}

  [[nodiscard]] __device__ __forceinline__ index_t start(const Entry& entry) const {
    return offset_of(entry, lane() * Run);
  }

  [[nodiscard]] __device__ __forceinline__ index_t offset(const Entry& entry, int step,
                                                          int index) const {
    return distance(step, index) * entry.stride +
           (entry.has_jumps != 0 ? jumps(entry, step, index) : 0);
  }

  // The position of an element within its chunk.
  [[nodiscard]] __device__ __forceinline__ int position(int step, int index) const {
    return lane() * Run + distance(step, index);
  }

  [[nodiscard]] __device__ __forceinline__ bool takes(int step) const { return reaches(step, 0); }

  [[nodiscard]] __device__ __forceinline__ Progress& progress() const { return progress_; }

  // From here on, the thread takes no step.
  __device__ __forceinline__ void drop_elements() const { runs_ = 0; }

  // Calls the function with each of `Count` steps that the thread takes.
  template <int Count, class Function>
  __device__ __forceinline__ void for_steps(int first, Function function) const {
    NDFUSE_DEVICE_UNROLL
    for (int taken = 0; taken < Count; ++taken) {
      if (!takes(first + taken)) {
        return;
      }
      function(first + taken);
    }
  }

 protected:
  // Loads the steps that the thread takes, and sets the others to zero. The compiler would reserve
  // a register from the start of the kernel if some path left it unset.
  template <int Count, class Raw, class Load>
  __device__ __forceinline__ void load_steps(int first, Raw* raw, Load load) const {
    NDFUSE_DEVICE_UNROLL
    for (int taken = 0; taken < Count; ++taken) {
      raw[taken] = takes(first + taken) ? load(first + taken) : Raw{};
    }
  }

  // The number of columns from the thread's first element to this one. It is the same in every
  // thread, and so takes no register.
  [[nodiscard]] __device__ __forceinline__ int distance(int step, int index) const {
    const int slot = step * Width + index;
    return slot / Run * Run * geometry().group_size + slot % Run;
  }

  // Whether the run that holds this element starts within the row.
  [[nodiscard]] __device__ __forceinline__ bool reaches(int step, int index) const {
    return (step * Width + index) / Run < runs_;
  }

  [[nodiscard]] __device__ __forceinline__ int jumps(const Entry& entry, int step,
                                                     int index) const {
    return geometry().jumps_before(
        entry, first_column() + static_cast<std::uint32_t>(position(step, index)));
  }

 private:
  mutable Progress progress_;
  mutable int runs_;
};

// A step is a pack, which the widest array moves in one 16-byte access. Every array has a stride of
// 1 or 0 within a pack. One that is misaligned is moved an element at a time, by the same threads,
// so alignment never changes how a sum is grouped. Unless Ragged, a row is a whole number of packs.
// If it is Ragged, a pack may also run on into the next turn of an outer loop. An array that jumps
// there, such as an offset that is added to rows of 3, is gathered an element at a time.
template <int Width, int Steps, bool Ragged>
class PackedWalk : public RowWalk<Width, Steps, Width>, public RawPacks<Width> {
 public:
  static constexpr bool holds_row = !Ragged;

  using RowWalk<Width, Steps, Width>::RowWalk;

  [[nodiscard]] __device__ __forceinline__ bool has(int step, int index) const {
    return !Ragged || this->position(step, index) < this->valid();
  }

  template <int Count, class T, class Raw>
  __device__ __forceinline__ void fetch(const Cursor<T>& from, int first, Raw* raw) const {
    if (is_dense(from.entry)) [[likely]] {
      this->template load_steps<Count>(
          first, raw, [&](int step) { return this->load_aligned(dense_pack_at(from, step)); });
    } else {
      this->template load_steps<Count>(first, raw, [&](int step) {
        const T* const pack = pack_at(from, step);
        return this->load(pack, from.entry.layout, has(step, Width - 1), [&](int index) {
          const T* const element = Ragged ? element_at(from, step, index) : pack + index;
          return has(step, index) ? *element : T{};
        });
      });
    }
  }

  template <class T>
  __device__ __forceinline__ void store(const Cursor<T>& to, int step,
                                        const math::Values<T, Width>& pack) const {
    if (is_dense(to.entry)) [[likely]] {
      store_pack(dense_pack_at(to, step), pack);
      return;
    }
    T* const elements = pack_at(to, step);
    if (to.entry.layout != Entry::Layout::strided && has(step, Width - 1)) {
      store_pack(elements, pack);
      return;
    }
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < Width; ++index) {
      if (has(step, index)) {
        elements[index] = pack[index];
      }
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ bool is_dense(const Entry& entry) const {
    return entry.layout == Entry::Layout::dense_packs && (!Ragged || this->size() % Width == 0);
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* dense_pack_at(const Cursor<T>& cursor,
                                                            int step) const {
    return advance(cursor.elements, this->geometry().group_size, step * Width);
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* pack_at(const Cursor<T>& cursor, int step) const {
    return element_at(cursor, step, 0);
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* element_at(const Cursor<T>& cursor, int step,
                                                         int index) const {
    const auto stride = static_cast<int>(cursor.entry.stride);
    return cursor.elements +
           (this->distance(step, index) * stride + this->jumps(cursor.entry, step, index));
  }
};

// The walk for any strides, alignment and length. It loads single elements, and neighbouring lanes
// take neighbouring ones.
template <int Width, int Steps>
class ElementWalk : public RowWalk<Width, Steps, 1>, public RawElements<Width> {
 public:
  static constexpr bool holds_row = Steps > 2;

  using RowWalk<Width, Steps, 1>::RowWalk;

  [[nodiscard]] __device__ __forceinline__ bool has(int step, int index) const {
    return index == 0 || this->reaches(step, index);
  }

  template <int Count, class T, class Raw>
  __device__ __forceinline__ void fetch(const Cursor<T>& from, int first, Raw* raw) const {
    with_addresses(from, [&](auto address) {
      this->template load_steps<Count>(first, raw, [&](int step) {
        return generate<Width>([&](int index) {
          return has(step, index) ? this->to_slot(*address(step, index)) : this->to_slot(T{});
        });
      });
    });
  }

  template <class T>
  __device__ __forceinline__ void store(const Cursor<T>& to, int step,
                                        const math::Values<T, Width>& values) const {
    with_addresses(to, [&](auto address) {
      NDFUSE_DEVICE_UNROLL
      for (int index = 0; index < Width; ++index) {
        if (has(step, index)) {
          *address(step, index) = values[index];
        }
      }
    });
  }

 private:
  // Calls use(address), where address(step, index) is the quickest way to an array's elements.
  template <class T, class Use>
  __device__ __forceinline__ void with_addresses(const Cursor<T>& cursor, Use use) const {
    if (cursor.entry.layout == Entry::Layout::even) [[likely]] {
      const int spacing = static_cast<int>(cursor.entry.stride) * this->geometry().group_size;
      use([&](int step, int index) {
        return advance(cursor.elements, spacing, step * Width + index);
      });
    } else {
      use([&](int step, int index) {
        return cursor.elements + this->distance(step, index) * cursor.entry.stride +
               this->jumps(cursor.entry, step, index);
      });
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
