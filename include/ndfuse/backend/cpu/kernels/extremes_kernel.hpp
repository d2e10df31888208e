// Quicker ways to argmax and argmin along the rows, which give what their reducer would.
//
// The reducer reads a row twice: for its extreme, and then for the position. Here a long row is
// folded as if it were several rows, so that only the one with the extreme is read again:
//
//   3 1 4 1 | 5 9 2 6 | 5 3 5 8    ->    4 9 8    ->    search 5 9 2 6
//
// The reducer also takes bools and narrow integers as 32-bit ones, since a position needs that
// much. Here they are searched as they are, with up to four times as many in a batch.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include <ndfuse/backend/cpu/kernels/call_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/reduce_kernel.hpp>
#include <ndfuse/functors/convert.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// `Wide` is the type that the reducer takes.
template <class Element, class Wide, template <class> class Extreme>
class ExtremesKernel {
 public:
  static constexpr KernelTable kernels() {
    KernelTable table = reduce_kernels<Reducer>;
    if constexpr (std::same_as<Element, Wide>) {
      table.reduce_rows = search_or_reduce_rows;
    } else {
      table.map_and_reduce_rows = search_or_convert_rows;
      table.is_settled = all_states_equal<Wide, limit()>;
      table.least_unstored = std::same_as<Element, bool> ? ShortBatch<T>::size : lanes;
    }
    return table;
  }

 private:
  using T = lane_t<Element>;
  using V = Batch<T>;
  using Rows = AlongLanes<T, StoredRows<T>>;
  using Reducer = math::FirstExtreme<Wide, Extreme>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t least_piece = 32 * lanes;
  static constexpr index_t long_row = 3 * least_piece;

  // No element goes beyond this one.
  static constexpr T limit() {
    return Extreme<Element>::identity() == T{lowest<Element>} ? largest<Element> : lowest<Element>;
  }

  static void search_or_reduce_rows(const ReduceCall& call) {
    if (call.columns >= long_row) {
      search_long_rows(*call.input, call);
    } else {
      reduce_rows<Reducer>(call);
    }
  }

  static void search_or_convert_rows(const MapCall& convert, const ReduceCall& call) {
    const Slot input = convert.slot_table[convert.inputs[0]];
    if (convert.out != nullptr) {
      call_kernels<math::Convert<Wide>, T>.map(convert);
      reduce_rows<Reducer>(call);
    } else if constexpr (std::same_as<Element, bool>) {
      search_bools(input, call);
    } else if (call.columns >= long_row) {
      search_long_rows(input, call);
    } else {
      search_short_rows(input, call);
    }
  }

  // A row that lacks the limit has equal elements, so its first is the extreme.
  NDFUSE_FLATTEN static void search_bools(Slot input, ReduceCall call) {
    for (index_t row = 0; row < call.rows; ++row) {
      const index_t position =
          position_of_bool<limit() != 0>(input.data + row * input.row_stride, call.columns);
      const bool found = position < call.columns;
      store(call, row, found ? limit() : 1 - limit(), found ? position : 0);
    }
  }

  NDFUSE_FLATTEN static void search_short_rows(Slot input, ReduceCall call) {
    for (index_t first = 0; first < call.rows; first += lanes) {
      const index_t rows = smaller(call.rows - first, lanes);
      T extremes[V::size];
      Extreme<T>{}
          .accumulate(Rows{{input.data, input.row_stride}, first, rows, call.columns})[0]
          .store_unaligned(extremes);
      for (index_t row = first; row < first + rows; ++row) {
        const T extreme = extremes[row - first];
        store(call, row, extreme,
              position_in_row(input.data + row * input.row_stride, call.columns, extreme));
      }
    }
  }

  // The pieces are equally long, so they may overlap.
  NDFUSE_FLATTEN static void search_long_rows(Slot input, ReduceCall call) {
    const index_t pieces = smaller(call.columns / least_piece, smaller<index_t>(lanes, 16));
    const index_t step = call.columns / pieces / lanes * lanes;
    const index_t length = call.columns - (pieces - 1) * step;
    for (index_t row = 0; row < call.rows; ++row) {
      const std::byte* const elements = input.data + row * input.row_stride;
      const V of_pieces =
          Extreme<T>{}.accumulate(Rows{{elements, step * size_of<T>}, 0, pieces, length})[0];
      const V of_row = join_rows(typename Extreme<T>::Combine{}, &of_pieces, 1);
      const index_t start = std::countr_zero(lane_bits(math::is_sought(of_pieces, of_row))) * step;
      T extreme[V::size];
      of_row.store_unaligned(extreme);
      store(call, row, extreme[0],
            start + position_in_row(elements + start * size_of<T>, length, extreme[0]));
    }
  }

  static void store(const ReduceCall& call, index_t row, Wide extreme, index_t position) {
    const auto bits = std::bit_cast<Wide>(static_cast<typename Reducer::Count>(position));
    std::byte* const out = call.out.data + row * (call.splat ? batch_bytes : size_of<Wide>);
    if (call.splat) {
      store_batch(out, Batch<Wide>(bits));
    } else if (call.finish) {
      std::memcpy(out, &bits, sizeof bits);
    } else {
      std::memcpy(out, &extreme, sizeof extreme);
      std::memcpy(out + call.out.stride, &bits, sizeof bits);
    }
  }
};

template <class Element, class Wide, template <class> class Extreme>
inline constexpr KernelTable extremes_kernels = ExtremesKernel<Element, Wide, Extreme>::kernels();

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
