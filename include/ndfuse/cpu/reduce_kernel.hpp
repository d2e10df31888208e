// Runs a reducer over a tile. These loops depend on the reducer alone, not on the expression.
#pragma once

#include <array>
#include <cstring>

#include <ndfuse/cpu/code.hpp>
#include <ndfuse/cpu/copy.hpp>
#include <ndfuse/cpu/simd.hpp>
#include <ndfuse/math/primitives.hpp>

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

// Folds `count` batches, `stride` bytes apart, lane by lane. Four chains hide the latency of a
// step. Each takes at most 12 steps before the blocks are joined pairwise, so that the rounding
// error grows with the logarithm of the count.
template <class V, int N, class Combine, class Step>
math::Values<V, N> fold_batches(const std::byte* data, index_t stride, index_t count,
                                Combine combine, typename V::value_type identity, Step step) {
  constexpr index_t block_size = 48;
  math::Values<V, N> pending[24];
  int depth = 0;
  for (index_t done = 0, block = 0;; ++block) {
    auto a = splat_values<V, N>(identity);
    auto b = a;
    auto c = a;
    auto d = a;
    const index_t end = smaller(done + block_size, count);
    for (; done + 4 <= end; done += 4) {
      step(a, load_batch<V>(data + done * stride));
      step(b, load_batch<V>(data + (done + 1) * stride));
      step(c, load_batch<V>(data + (done + 2) * stride));
      step(d, load_batch<V>(data + (done + 3) * stride));
    }
    for (; done < end; ++done) {
      step(a, load_batch<V>(data + done * stride));
    }
    auto total =
        combine_values(combine, combine_values(combine, a, b), combine_values(combine, c, d));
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

// One row that lies along the lanes.
template <class T>
struct AlongLanes {
  using Stat = T;

  const std::byte* data;
  index_t count;

  [[nodiscard]] index_t size() const { return count; }
  static bool any(bool condition) { return condition; }

  template <int N, class Combine, class Step>
  [[nodiscard]] math::Values<T, N> fold(Combine combine, T identity, Step step) const {
    using V = Batch<T>;
    const index_t whole = count / lanes_of<T>;
    auto lanes = fold_batches<V, N>(data, batch_bytes, whole, combine, identity, step);
    if (const index_t rest = count % lanes_of<T>; rest != 0) {
      // The last batch ends with the row or, in a row shorter than a batch, with padding.
      const index_t start = larger<index_t>(count - lanes_of<T>, 0);
      const V numbers = V::load_unaligned(lane_numbers<T>.data());
      const auto repeated = whole == 0 ? numbers > V(static_cast<T>(rest - 1))
                                       : numbers < V(static_cast<T>(lanes_of<T> - rest));
      auto stepped = lanes;
      step(stepped, load_batch<V>(data + start * size_of<T>));
      NDFUSE_UNROLL
      for (int index = 0; index < N; ++index) {
        lanes[index] = select(repeated, lanes[index], stepped[index]);
      }
    }
    math::Values<T, N> values;
    NDFUSE_UNROLL
    for (int index = 0; index < N; ++index) {
      values[index] = combine_lanes<Combine, T>(combine, lanes[index]);
    }
    return values;
  }
};

// As many rows as there are lanes, each running down one lane.
template <class T>
struct DownLanes {
  using Stat = Batch<T>;

  const std::byte* data;
  index_t stride;
  index_t count;

  [[nodiscard]] index_t size() const { return count; }

  template <class Mask>
  static bool any(const Mask& condition) {
    using math::any;
    return any(condition);
  }

  template <int N, class Combine, class Step>
  [[nodiscard]] math::Values<Stat, N> fold(Combine combine, T identity, Step step) const {
    return fold_batches<Stat, N>(data, stride, count, combine, identity, step);
  }
};

template <class Reducer>
class ReduceKernel {
 public:
  NDFUSE_FLATTEN static void scan_rows(const ScanCall& call) {
    const Reducer reducer = read_reducer(call.parameters);
    const ScanCall local = call;
    for (index_t row = 0; row < local.rows; ++row) {
      const AlongLanes<T> elements{local.input.data + row * local.input.row_stride, local.columns};
      store_outcome(reducer, reducer.scan(elements), local.columns, local.finish, local.out,
                    row * batch_bytes);
    }
  }

  NDFUSE_FLATTEN static void scan_columns(const ScanCall& call) {
    const Reducer reducer = read_reducer(call.parameters);
    const ScanCall local = call;
    const index_t bytes = local.columns * size_of<T>;
    for (index_t next = 0; next < bytes; next += batch_bytes) {
      const index_t offset = smaller(next, bytes - batch_bytes);
      const DownLanes<T> elements{local.input.data + offset, local.input.row_stride, local.rows};
      const auto state = reducer.scan(elements);
      if (offset != next && !local.finish) {
        store(local.out, next, state);  // merge() reads whole batches, so pad with valid states.
      }
      store_outcome(reducer, state, local.rows, local.finish, local.out, offset);
    }
  }

  NDFUSE_FLATTEN static void merge(const MergeCall& call) {
    const Reducer reducer = read_reducer(call.parameters);
    const MergeCall local = call;
    for (index_t offset = 0; offset < local.bytes; offset += batch_bytes) {
      const auto state = reducer.merge(load(local.earlier, offset), local.earlier_count,
                                       load(local.later, offset), local.later_count);
      store_outcome(reducer, state, local.earlier_count + local.later_count, local.finish,
                    local.earlier, offset);
    }
  }

 private:
  using T = lane_t<typename Reducer::Input>;

  static Reducer read_reducer([[maybe_unused]] const std::byte* parameters) {
    Reducer reducer{};
    if constexpr (!std::is_empty_v<Reducer>) {
      std::memcpy(&reducer, parameters, sizeof reducer);
    }
    return reducer;
  }

  static math::Values<Batch<T>, Reducer::states> load(Planes planes, index_t offset) {
    math::Values<Batch<T>, Reducer::states> values;
    NDFUSE_UNROLL
    for (int index = 0; index < Reducer::states; ++index) {
      values[index] = load_batch<Batch<T>>(planes.data + index * planes.stride + offset);
    }
    return values;
  }

  template <class V, int N>
  static void store(Planes planes, index_t offset, const math::Values<V, N>& values) {
    NDFUSE_UNROLL
    for (int index = 0; index < N; ++index) {
      store_batch(planes.data + index * planes.stride + offset, Batch<T>(values[index]));
    }
  }

  template <class State>
  static void store_outcome(const Reducer& reducer, const State& state, index_t count, bool finish,
                            Planes planes, index_t offset) {
    if (finish) {
      store(planes, offset, reducer.finish(state, count));
    } else {
      store(planes, offset, state);
    }
  }
};

template <class Reducer>
inline constexpr Code reduce_code{.copy = Copier<size_of<typename Reducer::Input>>::copy,
                                  .scan_rows = ReduceKernel<Reducer>::scan_rows,
                                  .scan_columns = ReduceKernel<Reducer>::scan_columns,
                                  .merge = ReduceKernel<Reducer>::merge,
                                  .planes = larger(Reducer::states, Reducer::results)};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
