// Runs a reducer over a tile.
#pragma once

#include <ndfuse/cpu/code.hpp>
#include <ndfuse/cpu/map_kernel.hpp>
#include <ndfuse/cpu/rows.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Reducer>
class ReduceKernel {
 public:
  NDFUSE_FLATTEN NDFUSE_NOINLINE static void scan_rows(const ScanCall& call) {
    scan_source(call, StoredRows<T>{call.input->data, call.input->row_stride});
  }

  // The one loop here that is compiled for each expression.
  template <class Evaluator>
  NDFUSE_FLATTEN static void map_and_scan_rows(const MapCall& map, const ScanCall& scan) {
    CallReader reader{map.slots, map.inputs, map.parameters};
    const ComputedRows<T, Evaluator> source{Evaluator(reader), Prefetcher(map), map.out,
                                            map.out_row_stride};
    if (source.evaluator.is_usual()) {
      scan_source(scan, source);
    } else {
      run_map<Evaluator>(map);
      scan_rows(scan);
    }
  }

  NDFUSE_FLATTEN static void scan_columns(const ScanCall& call) {
    const auto reducer = read_parameters<Reducer>(call.parameters);
    const ScanCall local = call;
    const Slot input = *call.input;
    const index_t bytes = local.columns * size_of<T>;
    for (index_t next = 0; next < bytes; next += batch_bytes) {
      const index_t offset = smaller(next, bytes - batch_bytes);
      const DownLanes<T> elements{{}, input.data + offset, input.row_stride, local.rows};
      const auto state = reducer.scan(elements);
      if (offset != next && !local.finish) {
        store(local.out, next, state);  // merge() reads whole batches, so pad with valid states.
      }
      store_outcome(reducer, state, local.rows, local.finish, local.out, offset);
    }
  }

  NDFUSE_FLATTEN static void merge(const MergeCall& call) {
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

  template <class Source>
  static void scan_source(const ScanCall& call, const Source& source) {
    const auto reducer = read_parameters<Reducer>(call.parameters);
    const ScanCall local = call;
    for (index_t first = 0; first < local.rows; first += lanes_of<T>) {
      const AlongLanes<T, Source> rows{
          {}, source, first, smaller(local.rows - first, lanes_of<T>), local.columns};
      // One lane per row becomes one batch per row.
      constexpr int planes = larger(Reducer::states, Reducer::results);
      T outcome[to_size(planes)][Batch<T>::size];
      store_outcome(reducer, reducer.scan(rows), local.columns, local.finish,
                    {reinterpret_cast<std::byte*>(outcome), batch_bytes}, 0);
      for (int plane = 0; plane < (local.finish ? Reducer::results : Reducer::states); ++plane) {
        std::byte* const out = local.out.data + plane * local.out.stride + first * batch_bytes;
        NDFUSE_ROLLED
        for (index_t row = 0; row < rows.rows; ++row) {
          store_batch(out + row * batch_bytes, Batch<T>(outcome[plane][row]));
        }
      }
    }
  }

  static math::Values<Batch<T>, Reducer::states> load(Planes planes, index_t offset) {
    math::Values<Batch<T>, Reducer::states> values;
    NDFUSE_UNROLL
    for (int index = 0; index < Reducer::states; ++index) {
      values[index] = load_batch<Batch<T>>(planes.data + index * planes.stride + offset);
    }
    return values;
  }

  template <int N>
  static void store(Planes planes, index_t offset, const math::Values<Batch<T>, N>& values) {
    NDFUSE_UNROLL
    for (int index = 0; index < N; ++index) {
      store_batch(planes.data + index * planes.stride + offset, values[index]);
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

// For a reduction whose input is a segment.
template <class Reducer, class Evaluator>
inline constexpr Code map_reduce_code = [] {
  Code code = reduce_code<Reducer>;
  code.map_and_scan_rows = ReduceKernel<Reducer>::template map_and_scan_rows<Evaluator>;
  return code;
}();

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
