// Running totals down columns. They are nested as those along rows are, and for the same reasons.
//
// Columns that are too few to fill a device are cut into parts, whose totals a first launch finds.
#pragma once

#include <bit>

#include <ndfuse/backend/cuda/algorithms/parts.hpp>
#include <ndfuse/backend/cuda/algorithms/running_total.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

inline constexpr int column_steps = 16;

// A thread takes one part of one column, and its neighbours take the neighbouring columns.
template <class Op, class From, class To>
struct ScanColumns {
  using Total = RunningTotal<Op>;

  ScanTask<From, To> task;  // Without totals in the launch that finds those of the parts.
  Parts parts;
  Total* part_totals;  // Of shape (outer, parts, inner), or null for one part.

  __device__ void operator()(index_t item) const {
    const Part part = parts[item / task.inner];
    index_t offset = (part.row * task.length + part.begin) * task.inner + item % task.inner;
    Total earlier_parts = Total::none();
    if (task.totals != nullptr && part.number > 0) {
      earlier_parts = part_totals[item - task.inner];
    }
    Total earlier_steps = Total::none();
    for (index_t left = part.end - part.begin; left > 0; left -= column_steps) {
      From held[column_steps] = {};
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < column_steps; ++step) {
        if (step < left) {
          held[step] = task.elements[offset + step * task.inner];
        }
      }
      Total total = Total::none();
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < column_steps; ++step) {
        total = total + Total::of(math::convert<typename Op::Input>(held[step]));
        if (task.totals != nullptr && step < left) {
          task.totals[offset + step * task.inner] =
              stored_as<To>((earlier_parts + (earlier_steps + total)).value());
        }
      }
      earlier_steps = (earlier_steps + total).settled();
      offset += column_steps * task.inner;
    }
    if (task.totals == nullptr) {
      part_totals[item] = earlier_steps;
    }
  }
};

// Turns the totals of each column's parts into running totals, one after another.
template <class Total>
struct JoinParts {
  Total* part_totals;
  index_t parts;
  index_t inner;

  __device__ void operator()(index_t item) const {
    Total* const totals = part_totals + item / inner * parts * inner + item % inner;
    Total earlier = Total::none();
    for (index_t first = 0; first < parts; first += column_steps) {
      Total held[column_steps];
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < column_steps; ++step) {
        held[step] = totals[smaller(first + step, parts - 1) * inner];
      }
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < column_steps; ++step) {
        if (first + step < parts) {
          earlier = (earlier + held[step]).settled();
          totals[(first + step) * inner] = earlier;
        }
      }
    }
  }
};

template <class Op, class From, class To>
void scan_columns(const ScanTask<From, To>& task, const Cuda& place) {
  using Total = RunningTotal<Op>;
  const index_t columns = task.outer * task.inner;
  // Parts give a device threads enough. With no more of them than the square root of the length,
  // neither a part nor their joining takes long.
  const index_t root = index_t{1} << (std::bit_width(to_size(task.length)) / 2);
  const bool splits = columns < 1 << 15 && task.length > index_t{8} * column_steps;
  const Parts parts =
      Parts::of(task.length, splits ? smaller((1 << 18) / columns, root) : 1, column_steps);
  const index_t items = columns * parts.per_row;
  const Scratch<Total> part_totals(splits ? items : 0, place);
  const ScanColumns<Op, From, To> scan{task, parts, part_totals.data()};
  if (splits) {
    auto first = scan;
    first.task.totals = nullptr;
    launch_items(items, first, place);
    launch_items(columns, JoinParts<Total>{part_totals.data(), parts.per_row, task.inner}, place);
  }
  launch_items(items, scan, place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
