// The two ways in which the rows that a reducer scans can lie in a tile. Either way, a statistic is
// a batch with one lane per row, so the arithmetic between folds is done for many rows at once.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include <ndfuse/cpu/simd.hpp>
#include <ndfuse/math/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class V, int N>
math::Values<V, N> splat_values(typename V::value_type value) {
  math::Values<V, N> values;
  NDFUSE_UNROLL
  for (int index = 0; index < N; ++index) {
    values[index] = V(value);
  }
  return values;
}

template <class Combine, class V, int N>
math::Values<V, N> combine_values(Combine combine, math::Values<V, N> a,
                                  const math::Values<V, N>& b) {
  NDFUSE_UNROLL
  for (int index = 0; index < N; ++index) {
    a[index] = combine(a[index], b[index]);
  }
  return a;
}

// Calls step(values, i) for each batch i, and joins the results lane by lane. Four sums in flight
// hide the latency of a step. They are short, and blocks of them are joined pairwise, so that the
// rounding error grows with the logarithm of the count.
template <class V, int N, class Combine, class Step>
math::Values<V, N> fold_batches(index_t count, Combine combine, typename V::value_type identity,
                                Step step) {
  constexpr index_t chains = N == 1 ? 4 : 2;
  constexpr index_t block_size = 64;
  math::Values<V, N> pending[16];  // Tiles have far fewer than 2^16 blocks.
  int depth = 0;
  for (index_t done = 0, block = 0;; ++block) {
    math::Values<V, N> chain[to_size(chains)];
    NDFUSE_UNROLL
    for (auto& values : chain) {
      values = splat_values<V, N>(identity);
    }
    const index_t end = smaller(done + block_size, count);
    for (; done + chains <= end; done += chains) {
      NDFUSE_UNROLL
      for (index_t index = 0; index < chains; ++index) {
        step(chain[index], done + index);
      }
    }
    for (; done < end; ++done) {
      step(chain[0], done);
    }
    auto total = combine_values(combine, chain[0], chain[1]);
    if constexpr (chains == 4) {
      total = combine_values(combine, total, combine_values(combine, chain[2], chain[3]));
    }
    for (index_t carry = block; depth > 0 && (carry % 2 == 1 || done == count); carry /= 2) {
      total = combine_values(combine, pending[--depth], total);
    }
    if (done == count) {
      return total;
    }
    pending[depth++] = total;
  }
}

template <class T>
inline constexpr auto lane_numbers = [] {
  std::array<T, Batch<T>::size> numbers{};
  for (std::size_t lane = 0; lane < numbers.size(); ++lane) {
    numbers[lane] = static_cast<T>(lane);
  }
  return numbers;
}();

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

// A source of rows has start_row(row), and read(offset), which gives the batch at a byte offset.
// This one reads them from memory.
template <class T>
struct StoredRows {
  const std::byte* data;
  index_t row_stride;
  const std::byte* row_data = nullptr;

  void start_row(index_t row) { row_data = data + row * row_stride; }
  [[nodiscard]] Batch<T> read(index_t offset) const {
    return load_batch<Batch<T>>(row_data + offset);
  }
  [[nodiscard]] StoredRows stored(index_t, index_t, index_t) const { return *this; }
};

// This one computes them as they are folded, so that the fold's arithmetic hides behind the wait
// for the operands. It also stores them, for whatever else uses the row.
template <class T, class Evaluator>
struct ComputedRows {
  Evaluator evaluator;
  std::byte* data;
  index_t row_stride;
  std::byte* row_data = nullptr;

  void start_row(index_t row) {
    evaluator.start_row(row);
    row_data = data + row * row_stride;
  }

  [[nodiscard]] Batch<T> read(index_t offset) const {
    const Batch<T> batch = evaluator.template at<true>(offset);
    store_batch(row_data + offset, batch);
    return batch;
  }

  StoredRows<T> stored(index_t first_row, index_t rows, index_t bytes) {
    for (index_t row = first_row; row < first_row + rows; ++row) {
      start_row(row);
      for (index_t offset = 0; offset < bytes; offset += batch_bytes) {
        static_cast<void>(read(smaller(offset, bytes - batch_bytes)));
      }
    }
    return {data, row_stride};
  }
};

// Up to a batch of rows, each of which lies along the lanes. Spare lanes repeat the last row.
template <class T, class Source>
struct AlongLanes : LanePerRow<T> {
  using V = Batch<T>;

  Source source;
  index_t first_row;
  index_t rows;
  index_t count;

  [[nodiscard]] NDFUSE_HOST_CALLEE index_t size() const { return count; }

  [[nodiscard]] NDFUSE_HOST_CALLEE AlongLanes<T, StoredRows<T>> plain() const {
    return {{}, Source(source).stored(first_row, rows, count * size_of<T>), first_row, rows, count};
  }

  [[nodiscard]] NDFUSE_HOST_CALLEE V sample_mean() const {
    constexpr index_t most = larger<index_t>(LanePerRow<T>::sample_size / lanes_of<T>, 1);
    const index_t batches = count < most * lanes_of<T> ? 1 : most;
    Source elements = source;
    V sums(T{0});
    for (index_t row = 0; row < rows; ++row) {
      elements.start_row(first_row + row);
      V sum(T{0});
      for (index_t batch = 0; batch < batches; ++batch) {
        sum = sum + elements.read(batch * batch_bytes);
      }
      sums = with_row(sums, row, math::Add<T>{}, sum);
    }
    return sums * V(1 / static_cast<T>(batches * lanes_of<T>));
  }

  [[nodiscard]] NDFUSE_HOST_CALLEE V find(V wanted) const {
    const StoredRows<T> stored = plain().source;
    T found[V::size];
    wanted.store_unaligned(found);
    for (index_t row = 0; row < rows; ++row) {
      const auto* elements =
          reinterpret_cast<const T*>(stored.data + (first_row + row) * stored.row_stride);
      const V target(found[row]);
      const auto hits = [&](index_t at) {
        return math::is_sought(V::load_unaligned(elements + at), target);
      };
      constexpr index_t lanes = lanes_of<T>;
      index_t column = 0;
      while (column + 2 * lanes <= count && !this->any(hits(column) || hits(column + lanes))) {
        column += 2 * lanes;
      }
      // It is in the next two batches, which may overlap. A branch on where would be mispredicted.
      const index_t last = larger<index_t>(count - lanes, 0);
      const index_t first = smaller(column, last);
      const index_t second = smaller(column + lanes, last);
      static_assert(lanes <= 32);
      const std::uint64_t bits = lane_bits(hits(first)) | lane_bits(hits(second))
                                                              << (second - first);
      found[row] = static_cast<T>(first + std::countr_zero(bits));
    }
    return V::load_unaligned(found);
  }

  // Joins the lanes of one row's batch, and puts that in the row's lane and those after it.
  template <class Combine>
  static V with_row(V totals, index_t row, Combine combine, V lanes) {
    const auto earlier =
        V::load_unaligned(lane_numbers<T>.data()) < V(lane_numbers<T>[to_size(row)]);
    return select(earlier, totals, V(combine_lanes<Combine, T>(combine, lanes)));
  }

  template <int N, class Combine, class Step>
  [[nodiscard]] NDFUSE_HOST_CALLEE math::Values<V, N> fold(Combine combine, T identity, Step step,
                                                           V given) const {
    const V numbers = V::load_unaligned(lane_numbers<T>.data());
    const index_t whole = count / lanes_of<T>;
    const index_t rest = count % lanes_of<T>;
    // The last batch ends with the row or, in a row shorter than a batch, with padding.
    const index_t last = larger<index_t>(count * size_of<T> - batch_bytes, 0);
    const auto repeated = whole == 0 ? numbers > V(static_cast<T>(rest - 1))
                                     : numbers < V(static_cast<T>(lanes_of<T> - rest));

    T givens[V::size];
    given.store_unaligned(givens);

    Source elements = source;
    auto totals = splat_values<V, N>(identity);
    for (index_t row = 0; row < rows; ++row) {
      elements.start_row(first_row + row);

      const V splat(givens[row]);
      auto lanes = fold_batches<V, N>(whole, combine, identity, [&](auto& values, index_t batch) {
        step(values, elements.read(batch * batch_bytes), splat);
      });
      if (rest != 0) {
        auto stepped = lanes;
        step(stepped, elements.read(last), splat);
        NDFUSE_UNROLL
        for (int index = 0; index < N; ++index) {
          lanes[index] = select(repeated, lanes[index], stepped[index]);
        }
      }

      NDFUSE_UNROLL
      for (int index = 0; index < N; ++index) {
        totals[index] = with_row(totals[index], row, combine, lanes[index]);
      }
    }
    return totals;
  }
};

// A batch of rows, each running down one lane.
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
    for (index_t row = count - 1; row >= 0; --row) {
      const auto hit = math::is_sought(load_batch<V>(data + row * stride), wanted);
      found = select(hit, V(static_cast<T>(row)), found);
    }
    return found;
  }

  template <int N, class Combine, class Step>
  [[nodiscard]] NDFUSE_HOST_CALLEE math::Values<V, N> fold(Combine combine, T identity, Step step,
                                                           V given) const {
    return fold_batches<V, N>(count, combine, identity, [&](auto& values, index_t row) {
      step(values, load_batch<V>(data + row * stride), given);
    });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
