// The built-in product of two matrices of bytes, with 32-bit sums.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ndfuse/backend/cpu/products/dot_kernel.hpp>
#include <ndfuse/backend/cpu/products/gemm_kernel.hpp>
#include <ndfuse/backend/cpu/simd/byte_products.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Four bytes that follow each other along the depth make a word, and one step multiplies two words.
// So this is a product of words with a quarter of the depth, and runs in the usual kernels.
//
// A block of rows of a is copied to words, and padded with zeros. A transposed b is read where it
// lies if the rows are few. Otherwise it is packed into panels of words.
template <class A, class B>
class ByteProduct {
  using Word = std::uint32_t;
  using Step = MultiplyAddBytes<A, B>;
  using V = Batch<Word>;
  using Dots = DotTiles<Word, B, Step>;
  using Blocked = BlockedProduct<Word, Step>;

  static constexpr index_t bytes = size_of<Word>;
  static constexpr index_t lanes = lanes_of<Word>;
  static constexpr index_t block_words = index_t{1} << 18;
  static constexpr index_t fewest_block_rows = 96;

 public:
  // A rough count of cycles, for choosing between a product and its transpose.
  static double cost(const MatrixLoops& loops) {
    return reads_in_place(loops) ? 0 : Blocked::cost(loops);
  }

  static void run(const ProductPlan& plan) {
    const ByteProduct product(plan.matrix);
    share_product(plan,
                  {.routine = multiply_each,
                   .settings = &product,
                   .item_size = bytes,
                   .a_item_size = 1,
                   .b_item_size = 1,
                   .row_unit = Blocked::tile_rows,
                   .column_unit = product.is_in_place_ ? 1 : Blocked::tile_columns,
                   .scratch_bytes = product.panels_start() + product.blocked_.scratch_bytes()});
  }

 private:
  explicit ByteProduct(const MatrixLoops& loops)
      : is_in_place_(reads_in_place(loops)),
        depth_(is_in_place_ ? loops.depth.extent / bytes * bytes : loops.depth.extent),
        row_words_(round_up(divide_up(depth_, bytes), lanes)),
        block_rows_(
            even_share(loops.rows.extent, larger(block_words / row_words_, fewest_block_rows))),
        blocked_(in_words(loops, depth_)) {}

  // The loops of the product of words, over the first `depth` bytes.
  static MatrixLoops in_words(MatrixLoops loops, index_t depth) {
    loops.depth = {divide_up(depth, bytes), {1, bytes * loops.depth.steps.b, 0}};
    return loops;
  }

  static bool reads_in_place(const MatrixLoops& loops) {
    return Dots::takes(in_words(loops, loops.depth.extent / bytes * bytes));
  }

  // The scratch memory holds a block of a, and then the panels.
  [[nodiscard]] index_t panels_start() const { return block_rows_ * row_words_ * bytes; }

  static void multiply_each(const MatrixCall& call) {
    const auto& product = *static_cast<const ByteProduct*>(call.settings);
    MatrixLoops block = call.loops;
    for (index_t matrix = 0; matrix < call.count; ++matrix) {
      for (index_t row = 0; row < call.loops.rows.extent; row += product.block_rows_) {
        block.rows.extent = smaller(product.block_rows_, call.loops.rows.extent - row);
        const ProductSteps start = call.steps * matrix + block.rows.steps * row;
        product.multiply(block, reinterpret_cast<const A*>(call.first.a) + start.a,
                         reinterpret_cast<const B*>(call.first.b) + start.b,
                         reinterpret_cast<Word*>(call.first.c) + start.c, call.scratch);
      }
    }
  }

  void multiply(const MatrixLoops& loops, const A* a, const B* b, Word* c,
                std::byte* scratch) const {
    Word* const words = reinterpret_cast<Word*>(scratch);
    for (index_t row = 1; row <= loops.rows.extent; ++row) {
      V(Word{0}).store_unaligned(words + row * row_words_ - lanes);
    }
    copy_items<1>({scratch, row_words_ * bytes, 1},
                  strided_items(a, loops.rows.steps.a, loops.depth.steps.a), loops.rows.extent,
                  depth_);
    MatrixLoops wide = in_words(loops, depth_);
    wide.rows.steps.a = row_words_;
    if (is_in_place_) {
      Dots::multiply({wide, {}, 1, {}, nullptr, nullptr}, {words, b, c});
      add_last_terms(loops, a, b, c);
    } else {
      wide.columns.steps.b = wide.depth.steps.b = 0;
      blocked_.with_scratch(scratch + panels_start())
          .multiply_packed(wide, {words, nullptr, c}, [&](Word* panel, const PanelRange& range) {
            pack(panel, range, loops, b);
          });
    }
    if constexpr (Step::has_offset) {
      subtract_offsets(loops, words, c);
    }
  }

  // Adds the terms that do not fill a word. Reading them as one could pass the end of b.
  void add_last_terms(const MatrixLoops loops, const A* a, const B* b, Word* c) const {
    for (index_t step = depth_; step < loops.depth.extent; ++step) {
      for (index_t row = 0; row < loops.rows.extent; ++row) {
        const A factor = a[row * loops.rows.steps.a + step * loops.depth.steps.a];
        Word* const sums = c + row * loops.rows.steps.c;
        for (index_t column = 0; column < loops.columns.extent; ++column) {
          sums[column * loops.columns.steps.c] +=
              static_cast<Word>(factor * b[column * loops.columns.steps.b + step]);
        }
      }
    }
  }

  void subtract_offsets(const MatrixLoops& loops, const Word* words, Word* c) const {
    const index_t column_step = loops.columns.steps.c;
    for (index_t row = 0; row < loops.rows.extent; ++row) {
      V offsets(Word{0});
      for (index_t word = 0; word < row_words_; word += lanes) {
        offsets = Step{}(V::load_unaligned(words + row * row_words_ + word), V(Word{0}), offsets);
      }
      const Word offset = sum_of_lanes(offsets);
      Word* const sums = c + row * loops.rows.steps.c;
      if (column_step == 1) {
        vector_loop(loops.columns.extent, [=](index_t column) { sums[column] -= offset; });
      } else {
        for (index_t column = 0; column < loops.columns.extent; ++column) {
          sums[column * column_step] -= offset;
        }
      }
    }
  }

  // The range's depth is in words. The rest of a last word meets the zeros that pad a.
  static void pack(Word* panel, const PanelRange& range, const MatrixLoops& loops, const B* b) {
    constexpr index_t width = Blocked::tile_columns;
    const index_t across = loops.columns.steps.b;
    const index_t down = loops.depth.steps.b;
    const index_t depth = smaller(range.depth * bytes, loops.depth.extent - range.step * bytes);
    const B* const from = b + range.column * across + range.step * bytes * down;
    index_t packed = depth / bytes;
    if (range.columns < width) {
      std::fill_n(panel, range.depth * width, Word{0});
    }
    if (down == 1) {
      copy_items<bytes>(strided_items(panel, width, 1), strided_items(from, bytes, across), packed,
                        range.columns);
    } else if (across == 1 && range.columns >= index_t{ShortBatch<B>::size}) {
      for (index_t word = 0; word < packed; ++word) {
        interleave_rows(panel + word * width, from + word * bytes * down, down, range.columns);
      }
    } else {
      packed = 0;
    }
    // The other words are filled one of their bytes at a time.
    for (index_t step = packed * bytes; step < smaller(depth, (packed + 1) * bytes); ++step) {
      auto* const to = reinterpret_cast<std::byte*>(panel + packed * width) + step % bytes;
      copy_items<1>({to, width * bytes, bytes},
                    strided_items(from + step * down, bytes * down, across),
                    divide_up(depth - step, bytes), range.columns);
    }
  }

  // Makes a word of each column of four rows. The last batch overlaps the one before.
  static void interleave_rows(Word* to, const B* from, index_t stride, index_t columns) {
    using Bytes = ShortBatch<B>;
    constexpr index_t size = Bytes::size;
    for (index_t next = 0; next < columns; next += size) {
      const index_t column = smaller(next, columns - size);
      const auto row = [=](index_t index) {
        return Bytes::load_unaligned(from + index * stride + column);
      };
      const Bytes even[] = {zip_lo(row(0), row(2)), zip_hi(row(0), row(2))};
      const Bytes odd[] = {zip_lo(row(1), row(3)), zip_hi(row(1), row(3))};
      NDFUSE_UNROLL
      for (index_t half = 0; half < 2; ++half) {
        B* const start = reinterpret_cast<B*>(to + column) + 2 * half * size;
        zip_lo(even[half], odd[half]).store_unaligned(start);
        zip_hi(even[half], odd[half]).store_unaligned(start + size);
      }
    }
  }

  bool is_in_place_;
  index_t depth_;      // How many bytes of each row go in words.
  index_t row_words_;  // With the padding, which ends a batch.
  index_t block_rows_;
  Blocked blocked_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
