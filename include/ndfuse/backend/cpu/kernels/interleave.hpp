// Interleaves a few dense arrays, as RRR, GGG and BBB become RGBRGBRGB.
#pragma once

#include <cstddef>
#include <utility>

#include <ndfuse/backend/cpu/simd/shuffles.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct Channels {
  static constexpr index_t most = 4;

  const std::byte* data[most] = {};
  index_t count = 0;
};

// Each batch of pixels is stored whole. The last of a thread's range overlaps the one before.
template <class Bits, std::size_t... Channel>
void interleave(const Channels& channels, index_t length, std::byte* pixels,
                std::index_sequence<Channel...> /*numbers*/) {
  using V = Batch<Bits>;
  constexpr auto count = static_cast<index_t>(sizeof...(Channel));
  constexpr index_t lanes = lanes_of<Bits>;
  const index_t batches = length / lanes;
  run_item_ranges(batches, lanes * count, [=](index_t begin, index_t end) {
    const std::byte* const sources[] = {channels.data[Channel]...};
    std::byte* const first_pixel = pixels;
    const index_t stop = end == batches ? length : end * lanes;
    for (index_t next = begin * lanes; begin < end && next < stop; next += lanes) {
      const index_t offset = smaller(next, stop - lanes) * size_of<Bits>;
      const V parts[] = {load_batch<V>(sources[Channel] + offset)...};
      (store_batch(
           first_pixel + offset * count + index_t{Channel} * batch_bytes,
           Gather<Interleaved<V::size, sizeof...(Channel), Channel>, sizeof...(Channel), V>::from(
               parts)),
       ...);
    }
  });
}

// There must be at least two channels, and a batch of elements in each.
template <class Bits>
NDFUSE_NOINLINE void interleave(const Channels& channels, index_t length, std::byte* pixels) {
  if (channels.count == 2) {
    interleave<Bits>(channels, length, pixels, std::make_index_sequence<2>{});
  } else if (channels.count == 3) {
    interleave<Bits>(channels, length, pixels, std::make_index_sequence<3>{});
  } else {
    interleave<Bits>(channels, length, pixels, std::make_index_sequence<Channels::most>{});
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
