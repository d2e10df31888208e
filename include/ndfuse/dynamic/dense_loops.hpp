// The host's small loops for DArray: its conversions, and its sums of types other than float and
// double.
//
// A file that calls a function of a DArray needs code for every dtype, and a formula's kernel for
// each would take long to compile. So these loops know only contiguous elements, and one untyped
// kernel gives them rows and broadcast values. The engine runs that kernel as it does any map.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/simd/narrow_storage.hpp>
#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Computes `count` elements. A loop of one input ignores `b`. The output may be an input.
using DenseLoop = void (*)(std::byte* out, const std::byte* a, const std::byte* b, index_t count);

template <class To, class From>
NDFUSE_FLATTEN void convert_loop(std::byte* out, const std::byte* a, const std::byte* /*b*/,
                                 index_t count) {
  auto* const to = reinterpret_cast<lane_t<To>*>(out);
  const auto* const from = reinterpret_cast<const From*>(a);
  // At -O2, g++ vectorises only a loop that plainly leaves no remainder.
  index_t whole = count & ~(larger(lanes_of<lane_t<To>>, lanes_of<From>) - 1);
  if constexpr (LoadsAs<From, To> || StoresAs<From, To>) {
    whole = count & ~(lanes_of<float> - 1);
    for (index_t index = 0; index < whole; index += lanes_of<float>) {
      Storage<float, To>::store(out + index * size_of<To>,
                                Storage<float, From>::load(a + index * size_of<From>));
    }
  } else {
    NDFUSE_INDEPENDENT
    for (index_t index = 0; index < whole; ++index) {
      math::store_lane(to + index, math::convert<To>(math::load_lane(from + index)));
    }
  }
  for (index_t index = whole; index < count; ++index) {
    NDFUSE_KEEP_BRANCH;  // Vectorising the remainder would only add code.
    math::store_lane(to + index, math::convert<To>(math::load_lane(from + index)));
  }
}

// Complex numbers are added part by part, and 16-bit floats as floats.
template <class T>
NDFUSE_FLATTEN void add_loop(std::byte* out, const std::byte* a, const std::byte* b,
                             index_t count) {
  using Part = part_t<T>;
  using Lane = lane_t<Part>;
  using Wide = compute_t<Part>;
  const auto add_at = [=](index_t index) {
    const lane_t<Wide> left = math::load_lane(reinterpret_cast<const Lane*>(a) + index);
    const lane_t<Wide> right = math::load_lane(reinterpret_cast<const Lane*>(b) + index);
    math::store_lane(reinterpret_cast<Lane*>(out) + index, math::Add<Wide>{}(left, right));
  };
  const index_t parts = count * (size_of<T> / size_of<Part>);
  const index_t whole = parts & ~(lanes_of<Lane> - 1);
  if constexpr (StoresAs<Wide, Part>) {
    using Stored = Storage<Wide, Part>;
    for (index_t offset = 0; offset < whole * size_of<T>; offset += lanes_of<Wide> * size_of<T>) {
      Stored::store(out + offset, Stored::load(a + offset) + Stored::load(b + offset));
    }
  } else {
    NDFUSE_INDEPENDENT
    for (index_t index = 0; index < whole; ++index) {
      add_at(index);
    }
  }
  for (index_t index = whole; index < parts; ++index) {
    NDFUSE_KEEP_BRANCH;
    add_at(index);
  }
}

// The parameters of a map node that runs a loop. They have no padding, since the planner compares
// their bytes.
struct LoopParameters {
  DenseLoop loop;
  std::int16_t output_size;
  std::int16_t input_size;
  std::int32_t inputs;
};

// An input that is constant along a row comes as one batch, which is repeated in a buffer.
inline void run_dense_loop(const MapCall& call) {
  constexpr index_t buffer_bytes = 1024;
  const auto parameters = read_parameters<LoopParameters>(call.parameters);
  const index_t input_size = parameters.input_size;
  const Slot slots[] = {call.slot_table[call.inputs[0]],
                        call.slot_table[call.inputs[parameters.inputs - 1]]};
  const bool repeats = slots[0].mask == 0 || slots[1].mask == 0;
  const index_t run = repeats ? smaller(buffer_bytes / input_size, call.columns) : call.columns;
  alignas(cache_line) std::byte buffers[2][buffer_bytes];
  for (index_t row = 0; row < call.rows; ++row) {
    const auto row_of = [&](int input) -> const std::byte* {
      const std::byte* const start = slots[input].data + row * slots[input].row_stride;
      if (slots[input].mask != 0) {
        return start;
      }
      for (index_t offset = 0; offset < run * input_size; offset += batch_bytes) {
        std::memcpy(buffers[input] + offset, start, batch_bytes);
      }
      return buffers[input];
    };
    const std::byte* const a = row_of(0);
    const std::byte* const b = row_of(1);
    std::byte* const out = call.out + row * call.out_row_stride;
    for (index_t column = 0; column < call.columns; column += run) {
      const index_t offset = column * input_size;
      parameters.loop(out + column * parameters.output_size, a + (offset & slots[0].mask),
                      b + (offset & slots[1].mask), smaller(run, call.columns - column));
    }
  }
}

template <index_t Size>
inline constexpr KernelTable loop_kernels{.copy = copy_items<Size>, .map = run_dense_loop};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
