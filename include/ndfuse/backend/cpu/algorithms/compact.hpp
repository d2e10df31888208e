// Lists an element for each true flag, and counts integers in bins.
#pragma once

#include <cstdint>
#include <numeric>

#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/algorithms.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Source, class Allocate>
void compact_on_host(const std::uint8_t* flags, index_t size, const Source& source,
                     Allocate allocate) {
  constexpr index_t chunk_size = 4096;
  const index_t chunks = divide_up(size, chunk_size);
  const Buffer memory = allocate_host(chunks * size_of<index_t>);
  auto* const ends = reinterpret_cast<index_t*>(memory.data);
  run_items(chunks, chunk_size / 4, [=](index_t chunk) {
    const index_t end = smaller((chunk + 1) * chunk_size, size);
    ends[chunk] = std::accumulate(flags + chunk * chunk_size, flags + end, 0);
  });
  std::partial_sum(ends, ends + chunks, ends);
  auto* const list = allocate(ends[chunks - 1]);
  run_items(chunks, chunk_size, [=](index_t chunk) {
    // Every element is written and only a flagged one is kept, so there is no branch to mispredict.
    const index_t end = ends[chunk];
    index_t slot = chunk == 0 ? 0 : ends[chunk - 1];
    for (index_t position = chunk * chunk_size; slot < end; ++position) {
      math::store_lane(list + slot, source(position));
      slot += flags[position];
    }
  });
}

template <class T>
Extremes<T> find_extremes_on_host(const T* elements, index_t size) {
  Extremes<T> found{};
  run_items(1, size, [&found, elements, size](index_t /*item*/) {
    T least = math::load_lane(elements);
    T greatest = least;
    for (index_t position = 0; position < size; ++position) {
      least = smaller(least, math::load_lane(elements + position));
      greatest = larger(greatest, math::load_lane(elements + position));
    }
    found = {least, greatest};
  });
  return found;
}

template <class T>
void count_bins_on_host(const T* elements, index_t size, T first_bin, index_t* counts) {
  run_items(1, size, [=](index_t /*item*/) {
    for (const T* element = elements; element != elements + size; ++element) {
      ++counts[static_cast<std::uint64_t>(math::load_lane(element)) -
               static_cast<std::uint64_t>(first_bin)];
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
