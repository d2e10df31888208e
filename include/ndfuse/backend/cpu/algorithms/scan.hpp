// Running totals down the middle axis of a dense (outer, length, inner) array.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/reducers/product.hpp>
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
      carry(start - inner, start, smaller(rows, chunk_size - 1), inner, width);
    }
  }

 private:
  static void accumulate(T* start, index_t rows, index_t step, index_t width) {
    if (width == 1) {
      T total = math::load_lane(start);
      for (index_t row = 1; row < rows; ++row) {
        total = Op{}(total, math::load_lane(start + row * step));
        math::store_lane(start + row * step, total);
      }
      return;
    }
    for (index_t row = 1; row < rows; ++row) {
      combine(start + (row - 1) * step, start + row * step, width);
    }
  }

  static void carry(const T* before, T* start, index_t rows, index_t inner, index_t width) {
    if (inner == 1) {
      const T total = math::load_lane(before);
      vector_loop(rows, [=](index_t row) {
        math::store_lane(start + row, Op{}(total, math::load_lane(start + row)));
      });
      return;
    }
    for (index_t row = 0; row < rows; ++row) {
      combine(before, start + row * inner, width);
    }
  }

  static void combine(const T* earlier, T* row, index_t width) {
    vector_loop(width, [=](index_t column) {
      math::store_lane(row + column,
                       Op{}(math::load_lane(earlier + column), math::load_lane(row + column)));
    });
  }
};

// What the three phases give for one column, bit for bit, in a single pass. Integers need no
// chunks, since they do not round.
template <class Op, class T>
void scan_column(const T* elements, T* totals, index_t length, index_t step, index_t chunk_size) {
  const index_t first_end = std::integral<T> ? length : smaller(chunk_size, length);
  T total = math::load_lane(elements);
  math::store_lane(totals, total);
  for (index_t row = 1; row < first_end; ++row) {
    total = Op{}(total, math::load_lane(elements + row * step));
    math::store_lane(totals + row * step, total);
  }
  for (index_t first = first_end; first < length; first += chunk_size) {
    const T before = math::load_lane(totals + (first - 1) * step);
    total = math::load_lane(elements + first * step);
    math::store_lane(totals + first * step, Op{}(before, total));
    for (index_t row = first + 1; row < smaller(first + chunk_size, length); ++row) {
      total = Op{}(total, math::load_lane(elements + row * step));
      math::store_lane(totals + row * step, Op{}(before, total));
    }
  }
}

// For the scans that work in place.
template <class T>
void copy_to_totals(const ScanTask<T, T>& task) {
  if (task.elements != task.totals) {
    run_item_ranges(task.outer * task.length * task.inner, 1, [&](index_t begin, index_t end) {
      std::memcpy(task.totals + begin, task.elements + begin, to_size(end - begin) * sizeof(T));
    });
  }
}

// Running products of floating or complex numbers go from left to right. A work item takes one
// strip of columns. Once a total is not a normal number, the strip goes on with a wide range, so
// that later totals can come back from overflow or underflow.
template <Inexact Element>
struct HostRunningProduct {
  using T = lane_t<Element>;
  using Wide = math::WideRange<Element>;

  static constexpr index_t strip_size = 256;

  T* data;
  index_t length;
  index_t inner;

  [[nodiscard]] index_t strips() const { return divide_up(inner, strip_size); }

  void operator()(index_t item) const {
    const index_t column = item % strips() * strip_size;
    T* const start = data + item / strips() * length * inner + column;
    const index_t width = smaller(strip_size, inner - column);
    if (width >= lanes_of<T>) {
      multiply_widely(start, multiply_strip(start, width), width);
      return;
    }
    for (T* top = start; top < start + width; ++top) {
      multiply_widely(top, multiply_column(top), 1);
    }
  }

 private:
  // These two return how many rows they finished.
  index_t multiply_column(T* start) const {
    T total = math::load_lane(start);
    for (index_t row = 1; row < length; ++row) {
      total = total * math::load_lane(start + row * inner);
      if (!Wide::is_normal(total)) {
        return row;
      }
      math::store_lane(start + row * inner, total);
    }
    return length;
  }

  index_t multiply_strip(T* start, index_t width) const {
    for (index_t row = 1; row < length; ++row) {
      const T* const totals = start + (row - 1) * inner;
      T* const factors = start + row * inner;
      const auto batch_at = [&](index_t column) {
        return Batch<T>::load_unaligned(totals + column) *
               Batch<T>::load_unaligned(factors + column);
      };
      // The last batch may overlap the one before, so it is computed first.
      const index_t last = width - lanes_of<T>;
      const Batch<T> tail = batch_at(last);
      auto abnormal = !Wide::is_normal(tail);
      for (index_t column = 0; column < last; column += lanes_of<T>) {
        abnormal = abnormal || !Wide::is_normal(batch_at(column));
      }
      if (any(abnormal)) {
        return row;
      }
      for (index_t column = 0; column < last; column += lanes_of<T>) {
        batch_at(column).store_unaligned(factors + column);
      }
      tail.store_unaligned(factors + last);
    }
    return length;
  }

  // Goes on after the rows that are finished.
  void multiply_widely(T* start, index_t finished, index_t width) const {
    math::Values<T, 2> totals[strip_size];
    for (index_t column = 0; finished < length && column < width; ++column) {
      totals[column] = Wide::of(math::load_lane(start + (finished - 1) * inner + column));
    }
    for (index_t row = finished; row < length; ++row) {
      T* const factors = start + row * inner;
      for (index_t column = 0; column < width; ++column) {
        totals[column] = Wide::product(totals[column], Wide::of(math::load_lane(factors + column)));
        math::store_lane(factors + column, Wide::value(totals[column]));
      }
    }
  }
};

template <class Op>
concept MultipliesInexactly =
    std::same_as<Op, math::Multiply<typename Op::Input>> && Inexact<typename Op::Input>;

template <MultipliesInexactly Op, class T>
void scan_on_host(const ScanTask<T, T>& task) {
  copy_to_totals(task);
  const HostRunningProduct<typename Op::Input> scan{task.totals, task.length, task.inner};
  run_items(task.outer * scan.strips(), task.length * smaller(task.inner, scan.strip_size), scan);
}

template <class Op, class T>
void scan_on_host(const ScanTask<T, T>& task) {
  using Scan = HostScan<Op>;
  // With chunks near the square root of the length, rounding errors grow with that root too.
  const index_t root = index_t{1} << (std::bit_width(to_size(task.length)) / 2);
  const index_t chunk_size = larger<index_t>(root, 64);
  // The phases let threads share a column, but take twice the work, which two threads do not repay.
  // A few columns are too narrow for a batch, and go one at a time.
  const index_t plane = task.length * task.inner;
  if (task.inner < 8 && 2 * task.outer >= threads_for(task.outer * plane)) {
    run_items(task.outer, plane, [=](index_t outer) {
      for (index_t start = outer * plane; start < outer * plane + task.inner; ++start) {
        scan_column<Op>(task.elements + start, task.totals + start, task.length, task.inner,
                        chunk_size);
      }
    });
    return;
  }
  copy_to_totals(task);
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
