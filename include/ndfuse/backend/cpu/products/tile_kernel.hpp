// The innermost step of products, convolutions and attention: a tile of c = a b in registers.
#pragma once

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/multiply_add.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Each step of the depth loads one row of the panel, and multiplies it by one element from each row
// of the strip:
//
//   strip (a)      panel (b)        tile (c)
//   . . x . .      . . . . . .      + + + + + +
//   . . x . .      . . . . . .      + + + + + +
//   . . x . .      y y y y y y      + + + + + +
template <class T, class Step = math::MultiplyAdd<T>>
struct RegisterTile {
  using Real = lane_t<T>;
  using V = Batch<Real>;

  static constexpr index_t lanes = lanes_of<Real>;
  // The tile takes three quarters of the registers, of which AVX-512 has twice as many.
  static constexpr index_t batches = batch_bytes == 64 ? 4 : 2;
  static constexpr index_t width = batches * lanes;
  static constexpr index_t rows = 6;
  // Narrower tiles are compiled only for the products that are most used.
  static constexpr bool has_narrow_tiles =
      std::floating_point<T> || !std::same_as<Step, math::MultiplyAdd<T>>;

  // Up to `rows` rows of a.
  struct Strip {
    const Real* data;
    index_t stride;
    index_t rows;
    index_t depth;
    index_t step = 1;  // Between the elements of a row.
  };

  // Rows of b, each dense.
  struct Panel {
    const Real* data;
    index_t stride = width;
    index_t prefetched = 0;  // How many elements ahead to prefetch, unless it is 0.
  };

  // Where the sums go. They are added to what is there, or replace it.
  struct Target {
    Real* data;
    index_t stride;
    bool adds;
  };

  // How many columns multiply_first computes to cover this many.
  static index_t width_for(index_t columns) {
    return has_narrow_tiles ? round_up(columns, lanes) : width;
  }

  template <index_t Batches = batches>
  static void multiply_first(index_t columns, const Strip& strip, const Panel& panel,
                             const Target& target) {
    if constexpr (Batches > 1 && has_narrow_tiles) {
      if (columns <= (Batches - 1) * lanes) {
        multiply_first<Batches - 1>(columns, strip, panel, target);
        return;
      }
    }
    multiply<Batches>(strip, panel, nullptr, target);
  }

  // The sums go on from a tile of `earlier` ones, unless that is null.
  template <index_t Batches = batches>
  NDFUSE_NOINLINE NDFUSE_FLATTEN static void multiply(const Strip& strip, const Panel& panel,
                                                      const Real* earlier, const Target& target) {
    Real* const c = target.data;
    const index_t c_stride = target.stride;
    const bool adds = target.adds;
    const Real* a[to_size(rows)];
    V sums[to_size(rows)][to_size(Batches)];
    NDFUSE_UNROLL
    for (index_t row = 0; row < rows; ++row) {
      // A short strip repeats its last row.
      const index_t source = smaller(row, strip.rows - 1);
      a[row] = strip.data + source * strip.stride;
      prefetch(reinterpret_cast<std::uintptr_t>(c + source * c_stride + Batches * lanes - 1));
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < Batches; ++batch) {
        sums[row][batch] = earlier == nullptr
                               ? V(Real{0})
                               : V::load_unaligned(earlier + source * width + batch * lanes);
      }
    }
    for (index_t step = 0; step < strip.depth; ++step) {
      const Real* const row_of_b = panel.data + step * panel.stride;
      if (panel.prefetched != 0) {
        NDFUSE_UNROLL
        for (index_t byte = 0; byte < Batches * batch_bytes; byte += cache_line) {
          prefetch(reinterpret_cast<std::uintptr_t>(row_of_b) +
                   to_size(panel.prefetched * size_of<Real> + byte));
        }
      }
      V b[to_size(Batches)];
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < Batches; ++batch) {
        b[batch] = V::load_unaligned(row_of_b + batch * lanes);
      }
      NDFUSE_UNROLL
      for (index_t row = 0; row < rows; ++row) {
        const V factor(math::load_lane(a[row] + step * strip.step));
        NDFUSE_UNROLL
        for (index_t batch = 0; batch < Batches; ++batch) {
          sums[row][batch] = apply_to_lanes(Step{}, factor, b[batch], sums[row][batch]);
        }
      }
    }
    const index_t used_rows = strip.rows;
    NDFUSE_UNROLL
    for (index_t row = 0; row < rows; ++row) {
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < Batches; ++batch) {
        if (row < used_rows) {
          Real* const to = c + row * c_stride + batch * lanes;
          const V sum = sums[row][batch];
          (adds ? apply_to_lanes(math::Add<T>{}, V::load_unaligned(to), sum) : sum)
              .store_unaligned(to);
        }
      }
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
