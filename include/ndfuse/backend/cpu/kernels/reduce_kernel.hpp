// The kernels that run a reducer over one tile, along its rows or down its columns, and that merge
// the states of two tiles.
#pragma once

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/kernels/map_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/rows.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Reducer>
NDFUSE_FLATTEN NDFUSE_NOINLINE void reduce_rows(const ReduceCall& call);

template <class Reducer>
class ReduceKernel {
 public:
  static void along_rows(const ReduceCall& call) {
    reduce_source(call, StoredRows<T>{call.input->data, call.input->row_stride});
  }

  // Evaluates an expression and reduces its rows in one loop. This is the only function here that
  // is compiled for each expression, rather than for each reducer.
  template <class Evaluator>
  NDFUSE_FLATTEN static void map_and_reduce_rows(const MapCall& map, const ReduceCall& reduce) {
    CallReader reader{map.slot_table, map.inputs, map.parameters};
    const ComputedRows<T, Evaluator> source{Evaluator(reader), Prefetcher(map), map.out,
                                            map.out_row_stride};
    if (source.evaluator.is_usual()) {
      reduce_source(reduce, source);
    } else {
      run_map<Evaluator>(map);
      reduce_rows<Reducer>(reduce);
    }
  }

  static void down_columns(const ReduceCall& call) {
    const auto reducer = read_parameters<Reducer>(call.parameters);
    const ReduceCall local = call;
    const Slot input = *call.input;
    const index_t bytes = local.columns * size_of<T>;
    const bool in_bands = Reducer::states == 1 && local.rows <= RowBands::most_rows;
    if (in_bands) {
      const index_t whole_bands = local.rows / RowBands::rows * RowBands::rows;
      reduce_bands<RowBands::rows>(reducer, input, local.out, bytes, 0, whole_bands);
      reduce_bands<1>(reducer, input, local.out, bytes, whole_bands, local.rows);
    }
    for (index_t next = 0; next < bytes; next += batch_bytes) {
      const index_t offset = smaller(next, bytes - batch_bytes);
      const DownLanes<T> elements{{}, input.data + offset, input.row_stride, local.rows};
      const auto state = in_bands ? load(local.out, next) : reducer.accumulate(elements);
      if (offset != next && !local.finish) {
        store(local.out, next, state);  // merge() reads whole batches, so pad with valid states.
      }
      store_outcome(reducer, state, local.rows, local.finish, local.out, offset);
    }
  }

  static void merge(const MergeCall& call) {
    const auto reducer = read_parameters<Reducer>(call.parameters);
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

  // Reduces rows `begin` to `end`, `Rows` at a time, and merges them into the states of the earlier
  // rows. The last batch of columns may overlap its neighbour in the input, but has a state of its
  // own.
  template <index_t Rows>
  static void reduce_bands(const Reducer& reducer, Slot input, StatePlanes states, index_t bytes,
                           index_t begin, index_t end) {
    for (index_t row = begin; row < end; row += Rows) {
      const std::byte* const top = input.data + row * input.row_stride;
      for (index_t next = 0; next < bytes; next += batch_bytes) {
        const auto band = reducer.accumulate(
            DownLanes<T>{{}, top + smaller(next, bytes - batch_bytes), input.row_stride, Rows});
        store(states, next, row == 0 ? band : reducer.merge(load(states, next), row, band, Rows));
      }
    }
  }

  template <class Source>
  static void reduce_source(const ReduceCall& call, const Source& source) {
    const auto reducer = read_parameters<Reducer>(call.parameters);
    const ReduceCall local = call;
    for (index_t first = 0; first < local.rows; first += lanes_of<T>) {
      const AlongLanes<T, Source> rows{
          {}, source, first, smaller(local.rows - first, lanes_of<T>), local.columns};
      constexpr int planes = larger(Reducer::states, Reducer::results);
      T outcome[to_size(planes)][Batch<T>::size];
      const StatePlanes lanes =
          local.splat ? StatePlanes{reinterpret_cast<std::byte*>(outcome), batch_bytes}
                      : StatePlanes{local.out.data + first * size_of<T>, local.out.stride};
      store_outcome(reducer, reducer.accumulate(rows), local.columns, local.finish, lanes, 0);
      for (int plane = 0; local.splat && plane < Reducer::results; ++plane) {
        std::byte* const out = local.out.data + plane * local.out.stride + first * batch_bytes;
        NDFUSE_ROLLED
        for (index_t row = 0; row < rows.rows; ++row) {
          store_batch(out + row * batch_bytes, Batch<T>(outcome[plane][row]));
        }
      }
    }
  }

  static math::Values<Batch<T>, Reducer::states> load(StatePlanes planes, index_t offset) {
    math::Values<Batch<T>, Reducer::states> values;
    NDFUSE_UNROLL
    for (int index = 0; index < Reducer::states; ++index) {
      values[index] = load_batch<Batch<T>>(planes.data + index * planes.stride + offset);
    }
    return values;
  }

  template <int N>
  static void store(StatePlanes planes, index_t offset, const math::Values<Batch<T>, N>& values) {
    NDFUSE_UNROLL
    for (int index = 0; index < N; ++index) {
      store_batch(planes.data + index * planes.stride + offset, values[index]);
    }
  }

  template <class State>
  static void store_outcome(const Reducer& reducer, const State& state, index_t count, bool finish,
                            StatePlanes planes, index_t offset) {
    if (finish) {
      store(planes, offset, reducer.finish(state, count));
    } else {
      store(planes, offset, state);
    }
  }
};

// The kernels are free functions so that precompiled mode can declare them `extern template`. That
// would not keep a member function, which is inline, from being instantiated.
template <class Reducer>
NDFUSE_FLATTEN NDFUSE_NOINLINE void reduce_rows(const ReduceCall& call) {
  ReduceKernel<Reducer>::along_rows(call);
}

template <class Reducer>
NDFUSE_FLATTEN void reduce_columns(const ReduceCall& call) {
  ReduceKernel<Reducer>::down_columns(call);
}

template <class Reducer>
NDFUSE_FLATTEN void merge_states(const MergeCall& call) {
  ReduceKernel<Reducer>::merge(call);
}

template <class Reducer>
inline constexpr KernelTable reduce_kernels{.copy = copy_items<size_of<typename Reducer::Input>>,
                                            .reduce_rows = reduce_rows<Reducer>,
                                            .reduce_columns = reduce_columns<Reducer>,
                                            .merge = merge_states<Reducer>,
                                            .planes = larger(Reducer::states, Reducer::results)};

// The kernels of a reduction whose input is an elementwise expression, which is fused into its
// loop.
template <class Reducer, class Evaluator>
inline constexpr KernelTable map_reduce_kernels = [] {
  KernelTable kernels = reduce_kernels<Reducer>;
  kernels.map_and_reduce_rows = ReduceKernel<Reducer>::template map_and_reduce_rows<Evaluator>;
  return kernels;
}();

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
