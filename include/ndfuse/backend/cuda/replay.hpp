// The steps of an operation that differ when a CUDA graph repeats it: checking indices, and
// numbering random draws.
#pragma once

#include <cstdint>

#include <ndfuse/backend/cuda/algorithms/parts.hpp>
#include <ndfuse/backend/cuda/kernels/grid.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// Any one of the indices that are out of range is left in `fault`. In a graph, whose later kernels
// run regardless, they also become 0 in `safe`, and set the flag `failed`.
template <bool InGraph>
struct CheckIndex {
  const index_t* indices;
  index_t extent;
  index_t* fault;
  cuda_algorithms::Parts parts;
  index_t* safe;
  bool* failed;

  __device__ void operator()(index_t block) const {
    cuda_algorithms::visit_part(indices, parts[block], [&](index_t position, index_t index) {
      const bool is_bad = index < -extent || index >= extent;
      if (is_bad) {
        *fault = index;
      }
      if constexpr (InGraph) {
        safe[position] = is_bad ? 0 : index;
        if (is_bad) {
          *failed = true;
        }
      }
    });
  }
};

// Each launch moves a draw's number on by 2^64 over the golden ratio. Its multiples stay far from
// each other and from the small numbers that a generator counts through, so no draw is repeated.
struct NextDraw {
  static constexpr std::uint64_t step = 0x9E37'79B9'7F4A'7C15;

  std::uint64_t* offset;

  __device__ void operator()(index_t /*item*/) const { *offset += step; }
};

// A template, so that only the files that use these kernels compile them.
template <class P>
struct Replay {
  static bool is_recording(const P& place) { return cuda_runtime::recording_of(place) != nullptr; }

  // Whether all lie within an extent above 0. It takes one launch and one wait, and no copy.
  static bool are_in_range(const index_t* indices, index_t count, index_t extent, const P& place) {
    const cuda_runtime::DeviceScope scope(place.device);
    const cuda_runtime::HostWord fault;
    check<false>(indices, count, extent, fault.address(), nullptr, nullptr, place);
    cuda_runtime::synchronize_stream(place);
    return fault.take() == 0;
  }

  // Records the same check, for the next synchronisation after a launch to report.
  static void record_check(const char* operation, const index_t* indices, index_t* safe,
                           index_t count, const DDim& shape, int axis, const P& place) {
    const cuda_runtime::DeviceScope scope(place.device);
    cuda_runtime::Recording& recording = *cuda_runtime::recording_of(place);
    if (recording.failed == nullptr) {
      bool* const failed = recording.add_variable(false);
      cuda_algorithms::clear(failed, 1, place);
      recording.failed = failed;
    }
    index_t* const fault = recording.watch_indices(operation, shape, axis);
    check<true>(indices, count, shape[axis], fault, safe, recording.failed, place);
  }

  // The flag that tells the next kernel whether its launch has met a bad index so far. Null unless
  // the place has recorded a check.
  static const bool* failure_flag(const P& place) {
    const cuda_runtime::Recording* const recording = cuda_runtime::recording_of(place);
    return recording == nullptr ? nullptr : recording->failed;
  }

  // What the next kernel is to add to the number of its draw: 0 in a graph's first launch. Null
  // unless the place is recording.
  static const std::uint64_t* draw_offset(const P& place) {
    cuda_runtime::Recording* const recording = cuda_runtime::recording_of(place);
    if (recording == nullptr) {
      return nullptr;
    }
    std::uint64_t* const offset = recording->add_variable(0 - NextDraw::step);
    launch_for_each(1, NextDraw{offset}, place);
    return offset;
  }

 private:
  template <bool InGraph>
  static void check(const index_t* indices, index_t count, index_t extent, index_t* fault,
                    index_t* safe, bool* failed, const P& place) {
    const auto parts = cuda_algorithms::Parts::of(count, count, cuda_algorithms::stream_tile);
    cuda_algorithms::launch_blocks(
        parts.per_row, CheckIndex<InGraph>{indices, extent, fault, parts, safe, failed}, place);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
