// The rows that the CPU hands to a reducer (see functors/reducers/reducers.hpp), and their folds.
// The rows a, b, c and d of a tile can lie in SIMD batches in two ways:
//
//   AlongLanes                            DownLanes
//   [a0 a1 a2 a3] [a4 a5 a6 a7] ...       [a0 b0 c0 d0]
//   [b0 b1 b2 b3] [b4 b5 b6 b7] ...       [a1 b1 c1 d1]
//   ...                                   ...
//
// Either way, a fold gives a batch with one lane per row, such as [sum(a) sum(b) sum(c) sum(d)], so
// the arithmetic between folds is done for many rows at once.
#pragma once

#include <ndfuse/backend/cpu/kernels/folds.hpp>
#include <ndfuse/backend/cpu/kernels/map_kernel.hpp>
#include <ndfuse/backend/cpu/simd/search.hpp>
#include <ndfuse/backend/cpu/simd/shuffles.hpp>
#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T>
struct LanePerRow {
  using Stat = Batch<T>;

  static constexpr index_t sample_size = 16;

  template <class Mask>
  NDFUSE_HOST_CALLEE static bool any(const Mask& condition) {
    using math::any;
    return any(condition);
  }
};

// A source of rows has start_row(row), and read(column), which gives the batch that starts at that
// column. This source reads rows that are already in memory.
template <class T>
struct StoredRows {
  const std::byte* data;
  index_t row_stride;
  const std::byte* row_data = nullptr;

  void start_row(index_t row) { row_data = data + row * row_stride; }
  [[nodiscard]] Batch<T> read(index_t column) const {
    return load_batch<Batch<T>>(row_data + column * size_of<T>);
  }
  [[nodiscard]] StoredRows stored(index_t, index_t, index_t) const { return *this; }
};

// A source that evaluates an expression as its rows are folded, so that the fold's arithmetic
// overlaps the wait for the operands. It also stores the rows for whatever else uses them, unless
// `data` is null.
template <class T, class Evaluator, bool AlwaysStores>
struct ComputedRows {
  Evaluator evaluator;
  Prefetcher prefetcher;
  std::byte* data;
  index_t row_stride;
  std::byte* row_data = nullptr;

  void start_row(index_t row) {
    evaluator.start_row(row);
    // An expression that reads a statistic follows an earlier fold, so its input is already in the
    // L1 cache. Prefetch the next rows meanwhile, or the memory bus would stand idle.
    if constexpr (Evaluator::reads_statistic) {
      prefetcher.start_row(row);
    }
    row_data = data + row * row_stride;
  }

  [[nodiscard]] Batch<T> read(index_t column) const {
    const index_t offset = column * size_of<T>;
    if constexpr (Evaluator::reads_statistic) {
      prefetcher.fetch<true>(offset);
    }
    const Batch<T> batch = evaluator.template at<true>(column);
    if (AlwaysStores || row_data != nullptr) {
      store_batch(row_data + offset, batch);
    }
    return batch;
  }

  StoredRows<T> stored(index_t first_row, index_t rows, index_t columns) {
    for (index_t row = first_row; row < first_row + rows; ++row) {
      start_row(row);
      for (index_t column = 0; column < columns; column += lanes_of<T>) {
        static_cast<void>(read(smaller(column, columns - lanes_of<T>)));
      }
    }
    return {data, row_stride};
  }
};

// Up to one row per lane, with the elements of each row lying across the lanes of its batches. If
// there are fewer rows than lanes, the spare lanes of a result repeat other rows.
template <class T, class Source>
struct AlongLanes : LanePerRow<T> {
  using V = Batch<T>;

  Source source;
  index_t first_row;
  index_t rows;
  index_t count;

  // GCC would first clear an aggregate with `rep stos`, which is slow after streaming stores.
  NDFUSE_HOST_CALLEE AlongLanes(const Source& from, index_t first, index_t height, index_t width)
      : source(from), first_row(first), rows(height), count(width) {}

  [[nodiscard]] NDFUSE_HOST_CALLEE index_t size() const { return count; }

  [[nodiscard]] NDFUSE_HOST_CALLEE AlongLanes<T, StoredRows<T>> plain() const {
    return {Source(source).stored(first_row, rows, count), first_row, rows, count};
  }

  [[nodiscard]] NDFUSE_HOST_CALLEE V sample_mean() const { return mean_of_first_batches(); }

  [[nodiscard]] NDFUSE_HOST_CALLEE V find(V wanted) const {
    const StoredRows<T> stored = plain().source;
    T found[V::size];
    wanted.store_unaligned(found);
    for (index_t row = 0; row < rows; ++row) {
      const std::byte* const elements = stored.data + (first_row + row) * stored.row_stride;
      found[row] = static_cast<T>(position_in_row(elements, count, found[row]));
    }
    return V::load_unaligned(found);
  }

  template <int N, class Combine, class Step>
  [[nodiscard]] NDFUSE_HOST_CALLEE math::Values<V, N> fold(Combine combine, T identity, Step step,
                                                           V given) const {
    T givens[V::size];
    given.store_unaligned(givens);
    V unjoined[to_size(N)][V::size];
    fold_rows<N>(combine, identity, step, givens, unjoined);
    math::Values<V, N> totals;
    NDFUSE_UNROLL
    for (int index = 0; index < N; ++index) {
      totals[index] = join_rows(combine, unjoined[index], rows);
    }
    return totals;
  }

 private:
  // This is separate from `sample_mean`, since nvcc rejects this body in an NDFUSE_HOST_CALLEE.
  [[nodiscard]] V mean_of_first_batches() const {
    constexpr index_t most = larger<index_t>(LanePerRow<T>::sample_size / lanes_of<T>, 1);
    const index_t batches = count < 2 * most * lanes_of<T> ? 1 : most;
    Source elements = source;
    V sums[V::size];
    NDFUSE_ROLLED
    for (index_t row = 0; row < rows; ++row) {
      elements.start_row(first_row + row);
      V sum = elements.read(0);
      for (index_t batch = 1; batch < batches; ++batch) {
        sum = sum + elements.read(batch * lanes_of<T>);
      }
      sums[row] = sum;
    }
    return join_rows(math::Add<T>{}, sums, rows) * V(1 / static_cast<T>(batches * lanes_of<T>));
  }

  // Folds each row to a batch. It is not inlined, so that it has all the registers: an address that
  // is spilled delays the next row's loads. For the same reason, short rows have a loop of their
  // own.
  template <int N, class Combine, class Step>
  NDFUSE_FLATTEN NDFUSE_NOINLINE void fold_rows(Combine combine, T identity, Step step,
                                                const T* givens, V (*unjoined)[V::size]) const {
    constexpr index_t lanes = lanes_of<T>;
    constexpr index_t short_batches = 8;
    const auto batches = static_cast<index_t>(to_size(count) / V::size);
    if (batches <= short_batches) {
      fold_each_row<N>(step, givens, unjoined, [=](auto take) {
        return fold_in_sequence<lanes>(splat_values<V, N>(identity), 0, batches, take);
      });
    } else {
      fold_each_row<N>(step, givens, unjoined, [=](auto take) {
        return fold_batches<V, N, lanes>(batches, combine, identity, take);
      });
    }
  }

  // `fold_whole` folds the whole batches of a row. The tail is one more batch, which ends where the
  // row does. Its `repeated` lanes, which were folded already, are ignored. In a row shorter than a
  // batch, those lanes are padding.
  template <int N, class Step, class FoldWhole>
  void fold_each_row(Step step, const T* givens, V (*unjoined)[V::size],
                     FoldWhole fold_whole) const {
    constexpr index_t lanes = lanes_of<T>;
    const index_t rest = count & (lanes - 1);
    const index_t last = rest > 0 ? larger<index_t>(count - lanes, 0) : -1;
    const V numbers = numbered_lanes<V>();
    const auto repeated = count < lanes ? numbers > V(static_cast<T>(rest - 1))
                                        : numbers < V(static_cast<T>(lanes - rest));
    Source elements = source;
    const index_t start = first_row;
    const index_t height = rows;
    NDFUSE_ROLLED
    for (index_t row = 0; row < height; ++row) {
      elements.start_row(start + row);
      const auto take = [&, given = V(givens[row])](auto& values, index_t column) {
        step(values, elements.read(column), given);
      };
      auto values = fold_whole(take);
      if (last >= 0) {
        auto stepped = values;
        take(stepped, last);
        values = combine_values([&](V old, V anew) { return select(repeated, old, anew); }, values,
                                stepped);
      }
      NDFUSE_UNROLL
      for (int index = 0; index < N; ++index) {
        unjoined[index][row] = values[index];
      }
    }
  }
};

// One row per lane: element i of all the rows is one batch, so a fold needs no shuffles.
template <class T>
struct DownLanes : LanePerRow<T> {
  using V = Batch<T>;

  const std::byte* data;
  index_t stride;
  index_t count;

  [[nodiscard]] NDFUSE_HOST_CALLEE index_t size() const { return count; }
  [[nodiscard]] NDFUSE_HOST_CALLEE DownLanes plain() const { return *this; }

  [[nodiscard]] NDFUSE_HOST_CALLEE V sample_mean() const {
    const index_t taken = smaller(count, this->sample_size);
    V sum(T{0});
    for (index_t row = 0; row < taken; ++row) {
      sum = sum + load_batch<V>(data + row * stride);
    }
    return sum * V(1 / static_cast<T>(taken));
  }

  [[nodiscard]] NDFUSE_HOST_CALLEE V find(V wanted) const {
    V found(T{0});
    V position(static_cast<T>(count));
    for (index_t row = count - 1; row >= 0; --row) {
      position = position - V(T{1});
      found = select(math::is_sought(load_batch<V>(data + row * stride), wanted), position, found);
    }
    return found;
  }

  template <int N, class Combine, class Step>
  [[nodiscard]] NDFUSE_HOST_CALLEE math::Values<V, N> fold(Combine combine, T identity, Step step,
                                                           V given) const {
    return fold_batches<V, N, 1>(count, combine, identity, [&](auto& values, index_t row) {
      step(values, load_batch<V>(data + row * stride), given);
    });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
