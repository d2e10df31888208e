// Lists an element for each true flag.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>

#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The flags are read once, into a bit each. The bits are counted in chunks, which tells each chunk
// where its part of the list starts.
class PackedFlags {
 public:
  template <class V = Batch<std::uint8_t>>
  NDFUSE_NOINLINE PackedFlags(const std::uint8_t* flags, index_t size)
      : word_count_(divide_up(size, flags_in_word)),
        memory_(allocate_host((word_count_ + chunks()) * size_of<index_t>)),
        words_(reinterpret_cast<std::uint64_t*>(memory_.data)),
        ends_(reinterpret_cast<index_t*>(words_ + word_count_)) {
    const index_t whole = size / flags_in_word;
    if (whole < word_count_) {
      std::uint8_t last[flags_in_word] = {};
      std::memcpy(last, flags + whole * flags_in_word, to_size(size % flags_in_word));
      words_[whole] = word_of_flags<V>(last);
    }
    run_items(chunks(), chunk_words * flags_in_word / 16, [=, this](index_t chunk) {
      index_t count = 0;
      for (index_t word = chunk * chunk_words, end = end_of(chunk); word < end; ++word) {
        if (word < whole) {
          words_[word] = word_of_flags<V>(flags + word * flags_in_word);
        }
        count += std::popcount(words_[word]);
      }
      ends_[chunk] = count;
    });
    std::partial_sum(ends_, ends_ + chunks(), ends_);
  }

  [[nodiscard]] index_t count() const { return ends_[chunks() - 1]; }

  // Writes source(position) for each true flag.
  template <class T, class Source>
  void list(T* elements, const Source& source) const {
    run_items(chunks(), chunk_words + count() / chunks(), [=, this](index_t chunk) {
      list_chunk(chunk, elements + (chunk == 0 ? 0 : ends_[chunk - 1]), source);
    });
  }

 private:
  static constexpr index_t chunk_words = 256;

  [[nodiscard]] index_t chunks() const { return divide_up(word_count_, chunk_words); }

  [[nodiscard]] index_t end_of(index_t chunk) const {
    return smaller((chunk + 1) * chunk_words, word_count_);
  }

  template <class T, class Source>
  NDFUSE_FLATTEN void list_chunk(index_t chunk, T* next, const Source source) const {
    const std::uint64_t* const words = words_;
    for (index_t word = chunk * chunk_words, end = end_of(chunk); word < end; ++word) {
      const index_t first = word * flags_in_word;
      if (words[word] == largest<std::uint64_t>) {
        vector_loop(flags_in_word,
                    [=](index_t index) { math::store_lane(next + index, source(first + index)); });
        next += flags_in_word;
      } else {
        for_each_bit(words[word], first,
                     [&](index_t position) { math::store_lane(next++, source(position)); });
      }
    }
  }

  index_t word_count_;
  Buffer memory_;
  std::uint64_t* words_;
  index_t* ends_;
};

template <class Source, class Allocate>
void compact_on_host(const std::uint8_t* flags, index_t size, const Source& source,
                     Allocate allocate) {
  const PackedFlags packed(flags, size);
  packed.list(allocate(packed.count()), source);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
