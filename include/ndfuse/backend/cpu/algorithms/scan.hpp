// Running totals, in place, down the middle axis of a dense (outer, length, inner) array.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/elementwise.hpp>
#include <ndfuse/plan/algorithms.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The axis is cut into chunks, and three phases run in turn. A work item takes one chunk of one
// strip of neighbouring columns. Each chunk starts from the very number that the one before ends
// on, so the totals of numbers that are not negative never decrease.
template <class Op>
struct HostScan {
  using T = lane_t<typename Op::Input>;

  enum class Phase : std::uint8_t {
    within_chunks,
    chunk_ends,  // Of the whole chunks. There is one item for all of them.
    carry,       // From the end of the chunk before, to all but a whole chunk's own end.
  };

  T* data;
  index_t length;
  index_t inner;
  index_t chunk_size;
  index_t strip_size;
  Phase phase;

  [[nodiscard]] index_t strips() const { return divide_up(inner, strip_size); }

  [[nodiscard]] index_t chunks() const {
    return phase == Phase::chunk_ends ? 1 : divide_up(length, chunk_size);
  }

  void operator()(index_t item) const {
    const index_t column = item % strips() * strip_size;
    const index_t first_row = item / strips() % chunks() * chunk_size;
    const index_t outer = item / strips() / chunks();
    T* const start = data + (outer * length + first_row) * inner + column;
    const index_t width = smaller(strip_size, inner - column);
    const index_t rows = smaller(chunk_size, length - first_row);
    if (phase == Phase::within_chunks) {
      accumulate(start, rows, inner, width);
    } else if (phase == Phase::chunk_ends) {
      accumulate(start + (chunk_size - 1) * inner, length / chunk_size, chunk_size * inner, width);
    } else if (first_row > 0) {
      carry(start - inner, start, smaller(rows, chunk_size - 1), width);
    }
  }

 private:
  static void accumulate(T* start, index_t rows, index_t step, index_t width) {
    if (width == 1) {
      T total = *start;
      for (index_t row = 1; row < rows; ++row) {
        total = start[row * step] = Op{}(total, start[row * step]);
      }
      return;
    }
    for (index_t row = 1; row < rows; ++row) {
      combine(start + (row - 1) * step, start + row * step, width);
    }
  }

  void carry(const T* before, T* start, index_t rows, index_t width) const {
    if (inner == 1) {
      const T total = *before;
      for (index_t row = 0; row < rows; ++row) {
        start[row] = Op{}(total, start[row]);
      }
      return;
    }
    for (index_t row = 0; row < rows; ++row) {
      combine(before, start + row * inner, width);
    }
  }

  static void combine(const T* earlier, T* row, index_t width) {
    for (index_t column = 0; column < width; ++column) {
      row[column] = Op{}(earlier[column], row[column]);
    }
  }
};

template <class Op, class T>
void scan_on_host(const ScanTask<T, T>& task) {
  using Scan = HostScan<Op>;
  using Element = typename Op::Input;
  // With chunks near the square root of the length, rounding errors grow with that root too. A
  // product takes no chunks: one of them could overflow where the whole does not.
  const index_t root = index_t{1} << (std::bit_width(to_size(task.length)) / 2);
  const bool multiplies = std::same_as<Op, math::Multiply<Element>> && Inexact<Element>;
  const index_t chunk_size = multiplies ? task.length : larger<index_t>(root, 64);
  const index_t strip_size = smaller<index_t>(task.inner, 1024);
  for (const auto phase :
       {Scan::Phase::within_chunks, Scan::Phase::chunk_ends, Scan::Phase::carry}) {
    if (phase == Scan::Phase::within_chunks || task.length > chunk_size) {
      const Scan scan{task.totals, task.length, task.inner, chunk_size, strip_size, phase};
      run_items(task.outer * scan.chunks() * scan.strips(),
                smaller(chunk_size, task.length) * strip_size, scan);
    }
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
