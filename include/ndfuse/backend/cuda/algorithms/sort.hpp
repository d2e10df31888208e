// Stable sorts of rows: in tiles if they are short, and otherwise by radix.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/backend/cuda/algorithms/parts.hpp>
#include <ndfuse/backend/cuda/algorithms/radix_sort.hpp>
#include <ndfuse/backend/cuda/algorithms/tile_sort.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// Gives each element of some rows its key, and its position among them all as a label.
template <class T>
struct LabelKeys {
  const T* elements;
  math::OrderKey<T> key_of;
  Parts parts;
  math::key_t<T>* keys;
  unsigned* labels;

  __device__ void operator()(index_t block) const {
    visit_part(elements, parts[block], [&](index_t position, T element) {
      keys[position] = key_of(element);
      labels[position] = static_cast<unsigned>(position);
    });
  }
};

// Replaces each key by its row. It keeps the key's type, so that one sort is compiled and not two.
template <class Key>
struct RowKeys {
  const unsigned* labels;
  Divider by_length;
  Parts parts;
  Key* keys;

  __device__ void operator()(index_t block) const {
    visit_part(labels, parts[block], [&](index_t slot, unsigned label) {
      keys[slot] = static_cast<Key>(by_length.divide(label));
    });
  }
};

template <class T>
struct WriteSorted {
  SortTask<T> task;
  index_t first_row;
  Parts parts;  // Of what each row keeps.
  const unsigned* labels;
  const math::key_t<T>* keys;  // Null if they are gone.

  __device__ void operator()(index_t block) const {
    const Part part = parts[block];
    const index_t start = part.row * task.rows.length;
    const index_t row = first_row + part.row;
    visit_part(labels + start, part, [&](index_t rank, unsigned label) {
      const index_t from = label - start;
      math::key_t<T> key = 0;
      if (task.values != nullptr) {
        key = keys != nullptr ? keys[start + rank] : task.key_of(task.rows.row(row)[from]);
      }
      task.write(row, rank, from, key);
    });
  }
};

// How many rows to sort as one array. Up to 256 are told apart in one pass of the radix sort.
inline index_t rows_per_batch(index_t length) {
  if (length >= index_t{1} << 21) {
    return 1;
  }
  return length >= 1 << 14 ? smaller<index_t>(256, (1 << 26) / length) : (1 << 24) / length;
}

// Sorts a batch of rows as one array, and then again by row. CUB's segmented sorts give each row
// one block, which leaves most of a device idle when the rows are few.
template <class T>
void sort_with_labels(const SortTask<T>& task, const Cuda& place) {
  using Key = math::key_t<T>;
  const index_t length = task.rows.length;
  const index_t batch = smaller(rows_per_batch(length), task.rows.count);
  const index_t room = round_up(batch * length, 64);
  const Scratch<Key> key_memory(2 * room, place);
  const Scratch<unsigned> label_memory(2 * room, place);
  for (index_t first_row = 0; first_row < task.rows.count; first_row += batch) {
    const index_t rows = smaller(batch, task.rows.count - first_row);
    const index_t count = rows * length;
    Alternating<Key> keys{key_memory.data(), key_memory.data() + room};
    Alternating<unsigned> labels{label_memory.data(), label_memory.data() + room};
    const Parts tiles = Parts::of(count, count, stream_tile);
    launch_blocks(
        tiles.per_row,
        LabelKeys<T>{task.rows.row(first_row), task.key_of, tiles, keys.current, labels.current},
        place);
    radix_sort(keys, labels, count, math::OrderKey<T>::bits, place);
    if (rows > 1) {
      launch_blocks(tiles.per_row,
                    RowKeys<Key>{labels.current, Divider(length), tiles, keys.current}, place);
      radix_sort(keys, labels, count, bits_below(rows), place);
    }
    const Parts kept = Parts::of(task.keep, task.keep, stream_tile);
    launch_blocks(
        rows * kept.per_row,
        WriteSorted<T>{task, first_row, kept, labels.current, rows > 1 ? nullptr : keys.current},
        place);
  }
}

template <class T>
void sort_rows(const SortTask<T>& task, const Cuda& place) {
  require_countable(task.rows.length);
  if (task.rows.length <= sort_tile) {
    sort_in_tiles(task, place);
  } else {
    sort_with_labels(task, place);
  }
}

// Keys alone sort faster than keys with labels, and give back every element but the zeros and the
// NaNs, which share theirs. Those are counted on the way in, and copied afterwards in their order.
struct SharedKeys {
  Tally zeros_and_nans;
  unsigned before_zeros;
  unsigned altered;  // The elements that their keys do not give back.

  friend __device__ SharedKeys operator+(SharedKeys a, SharedKeys b) {
    return {a.zeros_and_nans + b.zeros_and_nans, a.before_zeros + b.before_zeros,
            a.altered + b.altered};
  }
};

template <class T>
struct BareSort {
  using Key = math::key_t<T>;

  const T* elements;
  T* sorted;
  math::OrderKey<T> key_of;
  Parts parts;
  Key* keys;
  SharedKeys* found;  // For each part.

  struct Shared {
    SharedKeys found[block_warps];
    Tally tallies[block_warps];
  };

  __device__ Tally kind_of(Key key) const {
    return {key == key_of.zero_key(), key == key_of.nan_key()};
  }
};

template <class T>
struct EncodeKeys : BareSort<T> {
  __device__ void operator()(index_t block, typename BareSort<T>::Shared& shared) const {
    SharedKeys own{};
    visit_part(this->elements, this->parts[block], [&](index_t position, T element) {
      const auto key = this->key_of(element);
      this->keys[position] = key;
      using Bits = unsigned_t<sizeof(T)>;
      const bool is_altered =
          std::bit_cast<Bits>(this->key_of.element(key)) != std::bit_cast<Bits>(element);
      own = own + SharedKeys{this->kind_of(key), key < this->key_of.zero_key(), is_altered};
    });
    if constexpr (Floating<T>) {
      const SharedKeys total = block_sum(own, shared.found).total;
      if (thread_number() == 0) {
        this->found[block] = total;
      }
    }
  }
};

// The keys may lie where the elements go.
template <class T>
struct DecodeKeys : BareSort<T> {
  __device__ void operator()(index_t block, typename BareSort<T>::Shared& /*shared*/) const {
    visit_part(this->keys, this->parts[block], [&](index_t rank, math::key_t<T> key) {
      this->sorted[rank] = this->key_of.element(key);
    });
  }
};

template <class T>
struct RestoreShared : BareSort<T> {
  __device__ void operator()(index_t block, typename BareSort<T>::Shared& shared) const {
    if (this->found[block].altered == 0) {
      return;
    }
    const SharedKeys earlier = sum_of_parts(this->found, block, shared.found);
    const SharedKeys all = sum_of_parts(this->found, this->parts.per_row, shared.found);
    const index_t first_zero = all.before_zeros;
    const index_t first_nan =
        this->key_of.nan_key() == 0 ? 0 : this->parts.row_length - all.zeros_and_nans.second;
    const auto classify = [&](T element) { return this->kind_of(this->key_of(element)); };
    const auto place = [&](bool is_zero, unsigned rank, index_t /*column*/, T element) {
      this->sorted[(is_zero ? first_zero : first_nan) + rank] = element;
    };
    place_in_order(this->elements, this->parts[block], earlier.zeros_and_nans, classify, place,
                   shared.tallies);
  }
};

// For a task that keeps every value, and no position.
template <class T>
void sort_values(const SortTask<T>& task, const Cuda& place) {
  using Key = math::key_t<T>;
  const index_t length = task.rows.length;
  if (length <= sort_tile || smaller(rows_per_batch(length), task.rows.count) > 1) {
    sort_rows(task, place);
    return;
  }
  require_countable(length);
  // The result serves as one side of the sort, if the keys fit in it.
  constexpr bool keys_fit = sizeof(Key) == sizeof(T);
  const index_t room = round_up(length, 64);
  const Scratch<Key> memory(keys_fit ? room : 2 * room, place);
  const Parts parts = Parts::to_fill(place, 1, length);
  const Scratch<SharedKeys> found(Floating<T> ? parts.per_row : 0, place);
  for (index_t row = 0; row < task.rows.count; ++row) {
    T* const sorted = task.values + row * length;
    Alternating<Key> keys{keys_fit ? reinterpret_cast<Key*>(sorted) : memory.data() + room,
                          memory.data()};
    BareSort<T> sort{task.rows.row(row), sorted, task.key_of, parts, keys.current, found.data()};
    launch_blocks(parts.per_row, EncodeKeys<T>{sort}, place);
    radix_sort(keys, length, math::OrderKey<T>::bits, place);
    sort.keys = keys.current;
    launch_blocks(parts.per_row, DecodeKeys<T>{sort}, place);
    if constexpr (Floating<T>) {
      launch_blocks(parts.per_row, RestoreShared<T>{sort}, place);
    }
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
