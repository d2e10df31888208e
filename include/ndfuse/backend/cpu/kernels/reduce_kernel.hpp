// The kernels that run a reducer over one tile, along its rows or down its columns, and that merge
// the states of two tiles.
#pragma once

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/kernels/map_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/packed_columns.hpp>
#include <ndfuse/backend/cpu/kernels/rows.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Reducer>
NDFUSE_FLATTEN NDFUSE_NOINLINE void reduce_rows(const ReduceCall& call);

// `any`, `all` and the extremes of bools. One element that is not the identity settles the result.
template <class Reducer>
concept FoldOfBools = math::SingleFold<Reducer> && std::same_as<typename Reducer::Input, bool>;

template <class T, T Value>
bool all_states_equal(const std::byte* states, index_t count) {
  bool equal = true;
  for (index_t index = 0; equal && index < count; ++index) {
    equal = read_parameters<T>(states + index * size_of<T>) == Value;
  }
  return equal;
}

template <class Reducer>
class ReduceKernel {
 public:
  static void along_rows(const ReduceCall& call) {
    if constexpr (FoldOfBools<Reducer>) {
      if (call.columns > 4 * lanes_of<T> && !call.splat) {
        search_rows(call);
        return;
      }
    }
    reduce_source(call, StoredRows<T>{call.input->data, call.input->row_stride});
  }

  template <class Evaluator>
  static constexpr bool takes_unstored_rows =
      math::SingleFold<Reducer> && !Evaluator::reads_statistic;

  // Evaluates an expression and reduces its rows in one loop. This is the only function here that
  // is compiled for each expression, rather than for each reducer.
  template <class Evaluator>
  NDFUSE_FLATTEN static void map_and_reduce_rows(const MapCall& map, const ReduceCall& reduce) {
    CallReader reader{map.slot_table, map.inputs, map.parameters};
    const ComputedRows<T, Evaluator, !takes_unstored_rows<Evaluator>> source{
        Evaluator(reader), Prefetcher(map), map.out, map.out_row_stride};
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

  // Reads each row of bools only as far as the first that settles it.
  static void search_rows(const ReduceCall& call) {
    constexpr T settling = 1 - Reducer::identity();
    for (index_t row = 0; row < call.rows; ++row) {
      const std::byte* const elements = call.input->data + row * call.input->row_stride;
      const bool found = position_of_bool<settling != 0>(elements, call.columns) < call.columns;
      call.out.data[row] = std::byte{found ? settling : Reducer::identity()};
    }
  }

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

  // Results that are to be splatted wait at the end of their planes until all the rows are reduced.
  // So the square root or division of one batch of rows overlaps the fold of the next.
  template <class Source>
  static void reduce_source(const ReduceCall& call, const Source& source) {
    const auto reducer = read_parameters<Reducer>(call.parameters);
    const ReduceCall local = call;
    const index_t dense_offset =
        local.splat ? local.rows * batch_bytes - round_up(local.rows, lanes_of<T>) * size_of<T> : 0;
    for (index_t first = 0; first < local.rows; first += lanes_of<T>) {
      const AlongLanes<T, Source> rows{source, first, smaller(local.rows - first, lanes_of<T>),
                                       local.columns};
      store_outcome(reducer, reducer.accumulate(rows), local.columns, local.finish, local.out,
                    dense_offset + first * size_of<T>);
    }
    const index_t splat_rows = local.splat ? local.rows : 0;
    NDFUSE_ROLLED
    for (index_t row = 0; row < splat_rows; ++row) {
      NDFUSE_UNROLL
      for (int index = 0; index < Reducer::results; ++index) {
        std::byte* const plane = local.out.data + index * local.out.stride;
        const T result = read_parameters<T>(plane + dense_offset + row * size_of<T>);
        store_batch(plane + row * batch_bytes, Batch<T>(result));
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
NDFUSE_FLATTEN NDFUSE_NOINLINE void merge_states(const MergeCall& call) {
  ReduceKernel<Reducer>::merge(call);
}

template <class Reducer>
NDFUSE_FLATTEN NDFUSE_NOINLINE void reduce_columns(const ReduceCall& call) {
  using T = lane_t<typename Reducer::Input>;
  if constexpr (Reducer::states == 1) {
    if (call.columns < lanes_of<T>) {
      reduce_packed_columns(call, size_of<T>, reduce_columns<Reducer>, merge_states<Reducer>);
      return;
    }
  }
  ReduceKernel<Reducer>::down_columns(call);
}

template <class Reducer>
inline constexpr KernelTable reduce_kernels = [] {
  KernelTable kernels{.copy = copy_items<size_of<typename Reducer::Input>>,
                      .reduce_rows = reduce_rows<Reducer>,
                      .reduce_columns = reduce_columns<Reducer>,
                      .merge = merge_states<Reducer>,
                      .planes = larger(Reducer::states, Reducer::results)};
  if constexpr (FoldOfBools<Reducer>) {
    kernels.is_settled = all_states_equal<lane_t<bool>, 1 - Reducer::identity()>;
  }
  return kernels;
}();

// The kernels of a reduction whose input is an elementwise expression, which is fused into its
// loop.
template <class Reducer, class Evaluator>
inline constexpr KernelTable map_reduce_kernels = [] {
  KernelTable kernels = reduce_kernels<Reducer>;
  kernels.map_and_reduce_rows = ReduceKernel<Reducer>::template map_and_reduce_rows<Evaluator>;
  if constexpr (ReduceKernel<Reducer>::template takes_unstored_rows<Evaluator>) {
    kernels.least_unstored = lanes_of<lane_t<typename Reducer::Input>>;
  }
  return kernels;
}();

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
