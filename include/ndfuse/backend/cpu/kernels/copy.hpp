// Copies between strided memory and the dense buffers that the vector loops use.
#pragma once

#include <cstring>
#include <utility>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/simd/shuffles.hpp>
#include <ndfuse/core/memory/buffer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Copies of elements of one size. Their type does not matter, so all types of a size share them.
template <index_t Size>
class Copier {
 public:
  static void copy(Strided to, Strided from, index_t rows, index_t columns) {
    if (to.column_stride != Size && to.row_stride == Size && rows > 1) {
      swap_axes(to, from, rows, columns);
    }
    const bool dense = to.column_stride == Size;
    const bool transposed = dense && from.row_stride == Size && from.column_stride != 0;
    if (dense && from.column_stride == 0 && columns >= lanes) {
      splat_rows(to, from, rows, columns);
    } else if (dense && from.column_stride == Size && columns * Size >= 16) {
      copy_rows(to, from, rows, columns * Size);
    } else if (transposed && rows <= most_channels && rows > 1 && columns >= lanes &&
               from.column_stride == rows * Size) {
      reorder_channels<true>(to, from, rows, columns);
    } else if (transposed && columns <= most_channels && columns > 1 && rows >= lanes &&
               to.row_stride == columns * Size) {
      swap_axes(to, from, rows, columns);
      reorder_channels<false>(to, from, rows, columns);
    } else if (dense && from.column_stride == 2 * Size && columns >= lanes) {
      take_at_step<2>(to, from, rows, columns);
    } else if (dense && from.column_stride == -Size && columns >= lanes) {
      take_at_step<-1>(to, from, rows, columns);
    } else if (transposed && fits_wide_blocks(to, from, rows, columns)) {
      transpose_wide(to, from, rows, columns);
    } else if (transposed && rows >= block && columns >= block) {
      transpose(to, from, rows, columns);
    } else {
      copy_each(to, from, rows, columns);
    }
  }

 private:
  using Bits = unsigned_t<to_size(Size)>;
  using V = Batch<Bits>;
  static constexpr index_t lanes = lanes_of<Bits>;
  static constexpr index_t block = 16 / Size;
  static constexpr index_t most_channels = 4;

  static std::byte* at(Strided array, index_t row, index_t column) {
    return array.data + (row * array.row_stride + column * array.column_stride);
  }

  static void swap_axes(Strided& to, Strided& from, index_t& rows, index_t& columns) {
    std::swap(to.row_stride, to.column_stride);
    std::swap(from.row_stride, from.column_stride);
    std::swap(rows, columns);
  }

  // For a row of one or two batches, calling memcpy would be most of the work.
  static void copy_rows(Strided to, Strided from, index_t rows, index_t bytes) {
    const index_t last = bytes - batch_bytes;
    if (last < 0 || last > batch_bytes) {
      for (index_t row = 0; row < rows; ++row) {
        std::memcpy(at(to, row, 0), at(from, row, 0), to_size(bytes));
      }
      return;
    }
    for (index_t row = 0; row < rows; ++row) {
      store_batch(at(to, row, 0), load_batch<V>(at(from, row, 0)));
      store_batch(at(to, row, 0) + last, load_batch<V>(at(from, row, 0) + last));
    }
  }

  static void splat_rows(Strided to, Strided from, index_t rows, index_t columns) {
    const index_t last = columns * Size - batch_bytes;
    const auto splat = [&](index_t row) {
      Bits bits;
      std::memcpy(&bits, at(from, row, 0), Size);
      return V(bits);
    };
    for (index_t row = 0; row < rows && last == 0; ++row) {
      store_batch(at(to, row, 0), splat(row));
    }
    for (index_t row = 0; row < rows && last > 0; ++row) {
      const V batch = splat(row);
      for (index_t offset = 0; offset < last; offset += batch_bytes) {
        store_batch(at(to, row, 0) + offset, batch);
      }
      store_batch(at(to, row, 0) + last, batch);
    }
  }

  // Transposes square blocks in registers. A block at an edge overlaps its neighbour, so there is
  // no scalar tail.
  static void transpose(Strided to, Strided from, index_t rows, index_t columns) {
    for (index_t next_column = 0; next_column < columns; next_column += block) {
      const index_t column = smaller(next_column, columns - block);
      for (index_t next_row = 0; next_row < rows; next_row += block) {
        const index_t row = smaller(next_row, rows - block);
        if (next_row * Size % cache_line == 0) {  // Prefetch the same lines of the next tile.
          NDFUSE_UNROLL
          for (index_t line = 0; line < block; ++line) {
            prefetch(reinterpret_cast<std::uintptr_t>(at(from, row, column + line)) +
                     static_cast<std::uintptr_t>(columns * from.column_stride));
          }
        }
        ShortBatch<Bits> lines[to_size(block)];
        NDFUSE_UNROLL
        for (index_t line = 0; line < block; ++line) {
          lines[line] = load_batch<ShortBatch<Bits>>(at(from, row, column + line));
        }
        transpose_block<Bits>(lines);
        NDFUSE_UNROLL
        for (index_t line = 0; line < block; ++line) {
          store_batch(at(to, row + line, column), lines[line]);
        }
      }
    }
  }

  // One side may be shorter than a batch if its array has no gaps, so that a batch can run on into
  // the next line. A block of narrow elements would not fit in the registers.
  static bool fits_wide_blocks(Strided to, Strided from, index_t rows, index_t columns) {
    const auto fits = [](index_t side, index_t other_side, index_t line_stride) {
      return side >= lanes ||
             (2 * side > lanes && other_side > lanes && line_stride == side * Size);
    };
    return Size >= 4 && lanes > block && fits(rows, columns, from.column_stride) &&
           fits(columns, rows, to.row_stride);
  }

  // The same with blocks of whole batches. If batches run on, the last line is copied on its own.
  static void transpose_wide(Strided to, Strided from, index_t rows, index_t columns) {
    if constexpr (Size >= 4 && lanes > block) {
      const index_t block_rows = rows - index_t{columns < lanes};
      const index_t block_columns = columns - index_t{rows < lanes};
      for (index_t next_column = 0; next_column < block_columns; next_column += lanes) {
        const index_t column = larger<index_t>(smaller(next_column, block_columns - lanes), 0);
        for (index_t next_row = 0; next_row < block_rows; next_row += lanes) {
          const index_t row = larger<index_t>(smaller(next_row, block_rows - lanes), 0);
          V lines[to_size(lanes)];
          const std::byte* source = at(from, row, column);
          NDFUSE_UNROLL
          for (index_t line = 0; line < lanes; ++line) {
            lines[line] = load_batch<V>(source);
            source += line + 1 < columns ? from.column_stride : 0;
          }
          transpose_batches(lines);
          std::byte* target = at(to, row, column);
          NDFUSE_UNROLL
          for (index_t line = 0; line < lanes; ++line) {
            if (line < rows) {
              store_batch(target + line * to.row_stride, lines[line]);
            }
          }
        }
      }
      if (rows < lanes || columns < lanes) {
        const index_t row = rows < lanes ? 0 : block_rows;
        const index_t column = rows < lanes ? block_columns : 0;
        copy_each({at(to, row, column), to.row_stride, Size},
                  {at(from, row, column), Size, from.column_stride}, rows - row, columns - column);
      }
    }
  }

  // With `Split`, separates interleaved channels, as in RGBRGB, into one row each. Otherwise it
  // interleaves them. The last batch of pixels overlaps the one before.
  template <bool Split, std::size_t... Channel>
  static void reorder_channels(Strided to, Strided from, index_t columns,
                               std::index_sequence<Channel...> /*channels*/) {
    constexpr std::size_t channels = sizeof...(Channel);
    const index_t from_step = Split ? batch_bytes : from.row_stride;
    const index_t to_step = Split ? to.row_stride : batch_bytes;
    for (index_t next = 0; next < columns; next += lanes) {
      const index_t column = smaller(next, columns - lanes);
      // Prefetch the next tile, which most likely follows this one in memory.
      (prefetch(reinterpret_cast<std::uintptr_t>(at(Split ? from : to, 0, column)) +
                to_size(columns * Size) * channels + Channel * sizeof(V)),
       ...);
      const V batches[] = {load_batch<V>(at(from, 0, column) + index_t{Channel} * from_step)...};
      (store_batch(at(to, 0, column) + index_t{Channel} * to_step,
                   Gather<std::conditional_t<Split, OneChannel<channels, Channel>,
                                             Interleaved<V::size, channels, Channel>>,
                          channels, V>::from(batches)),
       ...);
    }
  }

  template <bool Split>
  static void reorder_channels(Strided to, Strided from, index_t channels, index_t columns) {
    if (channels == 2) {
      reorder_channels<Split>(to, from, columns, std::make_index_sequence<2>{});
    } else if (channels == 3) {
      reorder_channels<Split>(to, from, columns, std::make_index_sequence<3>{});
    } else {
      reorder_channels<Split>(to, from, columns, std::make_index_sequence<most_channels>{});
    }
  }

  // A shuffle pattern that picks a batch of elements that lie `Step` apart, which is 2 or -1. They
  // lie in two batches, of which one starts at the lowest of them and one ends at the highest, so
  // that nothing beyond them is read.
  template <index_t Step>
  struct AtStep {
    static constexpr index_t lowest = Step < 0 ? Step * (lanes - 1) : 0;
    static constexpr index_t second = (magnitude(Step) - 1) * (lanes - 1);

    static constexpr std::size_t source(std::size_t lane) {
      const index_t place = static_cast<index_t>(lane) * Step - lowest;
      return to_size(place < lanes ? place : place - second + lanes);
    }
  };

  template <index_t Step>
  static void take_at_step(Strided to, Strided from, index_t rows, index_t columns) {
    using Pattern = AtStep<Step>;
    for (index_t row = 0; row < rows; ++row) {
      for (index_t next = 0; next < columns; next += lanes) {
        const index_t column = smaller(next, columns - lanes);
        const std::byte* const lowest = at(from, row, column) + Pattern::lowest * Size;
        store_batch(at(to, row, column),
                    shuffle_lanes<Pattern>(load_batch<V>(lowest),
                                           load_batch<V>(lowest + Pattern::second * Size)));
      }
    }
  }

  static void copy_each(Strided to, Strided from, index_t rows, index_t columns) {
    constexpr index_t unrolled = 8;
    if (columns < unrolled && rows > columns) {
      swap_axes(to, from, rows, columns);
    }
    for (index_t row = 0; row < rows; ++row) {
      index_t column = 0;
      for (; column + unrolled <= columns; column += unrolled) {
        NDFUSE_UNROLL
        for (index_t step = 0; step < unrolled; ++step) {
          std::memcpy(at(to, row, column + step), at(from, row, column + step), Size);
        }
      }
      for (; column < columns; ++column) {
        std::memcpy(at(to, row, column), at(from, row, column), Size);
      }
    }
  }
};

// A 16-byte element is wider than any SIMD lane, so each one is copied whole, in one register.
template <>
inline void Copier<16>::copy(Strided to, Strided from, index_t rows, index_t columns) {
  copy_each(to, from, rows, columns);
}

// The members are read one by one, because the caller has just written them, and a wider load
// would have to wait for that.
template <index_t Size>
NDFUSE_FLATTEN void copy_items(const Strided& to, const Strided& from, index_t rows,
                               index_t columns) {
  Copier<Size>::copy({to.data, to.row_stride, to.column_stride},
                     {from.data, from.row_stride, from.column_stride}, rows, columns);
}

template <index_t Size>
inline constexpr KernelTable array_kernels{.copy = copy_items<Size>};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
