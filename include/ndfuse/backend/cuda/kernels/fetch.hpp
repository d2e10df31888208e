// Starts the loads of an evaluator's arrays, and reads an array that a formula repeats only once.
//
// The type of a tree does not say that the operands of x * x are the same array. Their entries do,
// so that is decided at run time: the second operand skips its loads, and copies the registers of
// the first.
#pragma once

#include <bit>
#include <cstring>
#include <type_traits>

#include <ndfuse/backend/cuda/kernels/arguments.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The most registers that a thread fills with loads before it uses any.
inline constexpr int fetch_registers = 64;

// Each pair of arrays takes code of its own, so repeats are looked for among at most this many.
inline constexpr int most_compared_arrays = 4;

// A thread's elements of the array that the last fused reduction read. In x - mean(x), the
// subtraction finds x here. The words are registers that the reduction had filled in any case.
struct LastRow {
  static constexpr int no_array = -1;

  int identity = no_array;
  unsigned words[32] = {};
};

// Calls visit(array, number) for each array that is loaded ahead, with numbers from 0.
template <class Source, class Visit>
__device__ __forceinline__ void for_numbered_arrays(Source& source, Visit visit) {
  int number = 0;
  source.for_arrays([&](auto& array) { visit(array, number++); });
}

// Calls visit(earlier) for each array before the one with this number that has the same elements.
template <class Source, class Array, class Visit>
__device__ __forceinline__ void for_twins(Source& source, const Array& array, int number,
                                          Visit visit) {
  for_numbered_arrays(source, [&]<class Other>(const Other& other, int other_number) {
    if constexpr (std::is_same_v<Other, Array>) {
      if (other_number < number && other.identity() == array.identity()) {
        visit(other);
      }
    }
  });
}

// Loads `Count` steps of each array, but of the first if `has_first` says that it has them.
template <int Count, bool Compares, class Source, class Walk>
__device__ __forceinline__ void fetch_arrays(Source& source, const Walk& walk, int first_step,
                                             bool has_first = false) {
  constexpr bool compares =
      Compares && Source::arrays > 1 && Source::arrays <= most_compared_arrays;
  bool any_repeats = false;
  for_numbered_arrays(source, [&](auto& array, int number) {
    bool repeats = false;
    if constexpr (compares) {
      for_twins(source, array, number, [&](const auto& /*twin*/) { repeats = true; });
    }
    if (repeats) {
      array.template clear<Count>(first_step);
    } else if (number > 0 || !has_first) {
      array.template load<Count>(walk, first_step);
    }
    any_repeats = any_repeats || repeats;
  });
  // A copy waits for its load to arrive, so the copies come after all the loads have been issued.
  if constexpr (compares) {
    if (any_repeats) [[unlikely]] {
      for_numbered_arrays(source, [&](auto& array, int number) {
        for_twins(source, array, number,
                  [&](const auto& twin) { array.template copy<Count>(twin, first_step); });
      });
    }
  }
}

// Loads an evaluator's steps, as many at a time as fit in so many registers, and calls use(step)
// for each, whether or not it has elements. `last` is null in a kernel that keeps no row.
template <int Registers, bool Compares, class Source, class Walk, class Use>
__device__ __forceinline__ void fetch_steps(Source& source, const Walk& walk, const LastRow* last,
                                            Use use) {
  constexpr auto fitting = static_cast<unsigned>(Registers / larger(Source::registers, 1));
  constexpr int batch = smaller(static_cast<int>(std::bit_floor(larger(fitting, 1U))), Walk::steps);
  bool has_first = false;
  if (last != nullptr) {
    for_numbered_arrays(source, [&](auto& array, int number) {
      if (number == 0) {
        has_first = array.restore(*last);
      }
    });
  }
  NDFUSE_DEVICE_UNROLL
  for (int step = 0; step < Walk::steps; ++step) {
    if (step % batch == 0) {
      fetch_arrays<batch, Compares>(source, walk, step, has_first);
    }
    use(step);
  }
}

// Keeps the first array of an evaluator whose steps have been fetched, or else forgets the last.
template <bool Keeps, class Source>
__device__ __forceinline__ void keep_first_array(Source& source, LastRow& last) {
  last = {};
  for_numbered_arrays(source, [&](const auto& array, int number) {
    if (Keeps && number == 0) {
      array.save(last);
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
