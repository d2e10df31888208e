// How a thread keeps a step's elements between loading and using them.
#pragma once

#include <bit>
#include <type_traits>

#include <ndfuse/backend/cuda/kernels/group.hpp>
#include <ndfuse/backend/cuda/kernels/packs.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The storage of a walk that loads one element at a time. A narrow element fills a whole register,
// since setting part of one takes further instructions.
template <int Width>
struct RawElements {
  static constexpr bool has_packs = false;

  template <class T>
  using Slot = std::conditional_t<(sizeof(T) < 4), unsigned, T>;

  template <class T>
  using Raw = math::Values<Slot<T>, Width>;

  template <class T>
  static constexpr int registers = sizeof(Raw<T>) / 4;

  template <class T>
  __device__ __forceinline__ static Slot<T> to_slot(T element) {
    if constexpr (sizeof(T) < 4) {
      return std::bit_cast<unsigned_t<sizeof(T)>>(element);
    } else {
      return element;
    }
  }

  template <class T>
  __device__ __forceinline__ static T from_slot(Slot<T> slot) {
    if constexpr (sizeof(T) < 4) {
      return std::bit_cast<T>(static_cast<unsigned_t<sizeof(T)>>(slot));
    } else {
      return slot;
    }
  }

  template <class T>
  __device__ __forceinline__ static math::Values<T, Width> unpack(const Raw<T>& raw) {
    return generate<Width>([&](int index) { return from_slot<T>(raw[index]); });
  }
};

// The storage of a walk that loads packs. They stay whole words until they are used: taking one
// apart next to its load would make the thread wait for it before it issues the next.
template <int Width>
struct RawPacks {
  static constexpr bool has_packs = true;

  template <class T>
  static constexpr int registers = static_cast<int>(divide_up(Width * size_of<T>, 4));

  template <class T>
  using Raw = math::Values<unsigned, registers<T>>;

  template <class T>
  __device__ __forceinline__ static math::Values<T, Width> unpack(const Raw<T>& raw) {
    if constexpr (sizeof(T) < 4) {
      constexpr int per_word = 4 / sizeof(T);
      return generate<Width>([&](int index) {
        return RawElements<1>::from_slot<T>(raw[index / per_word] >>
                                            (index % per_word * 32 / per_word));
      });
    } else {
      math::Values<T, Width> values;
      memcpy(&values, &raw, sizeof values);
      return values;
    }
  }

  template <class T>
  __device__ __forceinline__ static Raw<T> to_raw(const math::Values<T, Width>& values) {
    Raw<T> raw{};
    memcpy(&raw, &values, sizeof values);
    return raw;
  }

  template <class T>
  __device__ __forceinline__ static Raw<T> load_aligned(const T* from) {
    if constexpr (Width * sizeof(T) < 4) {
      return to_raw(load_pack<math::Values<T, Width>>(from));
    } else {
      return load_pack<Raw<T>>(from);
    }
  }

  // Loads a pack from an array of any layout. If it is misaligned or is not whole, it is put
  // together from element(0) to element(Width - 1).
  template <class T, class Element>
  __device__ __forceinline__ static Raw<T> load(const T* from, Entry::Layout layout, bool is_whole,
                                                Element element) {
    if (layout == Entry::Layout::constant_packs) {
      const T value = *from;
      return to_raw(generate<Width>([&](int) { return value; }));
    }
    if (layout != Entry::Layout::strided && is_whole) {
      return load_aligned(from);
    }
    return to_raw(generate<Width>(element));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
