// The host's loops for cdist.
//
// A panel is usually one batch wide, and a few points take turns at it while it is in the cache.
// With only a few long points to pack, most lanes would then be idle. So a panel is one point
// instead, and its coordinates lie along the lanes.
#pragma once

#include <numeric>

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/functors/statistics/distances.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Joining the lanes of one distance takes about as long as 16 coordinates do.
template <class T>
index_t host_panel_width(index_t count, index_t size) {
  constexpr index_t lanes = lanes_of<T>;
  return count * (size / lanes + size % lanes + 16) < size ? 1 : lanes;
}

template <class T>
struct PanelBatches {
  using Value = Batch<T>;

  const T* panel;

  NDFUSE_HOST_CALLEE Value operator()(index_t index) const {
    return Value::load_unaligned(panel + index * lanes_of<T>);
  }
};

// The row of op(own[i], other[i]), which is folded a batch of coordinates at a time.
template <class T, class Op>
struct AlongCoordinates {
  using Stat = T;
  using Value = Batch<T>;

  Op op;
  const T* own;
  const T* other;
  index_t count;

  [[nodiscard]] NDFUSE_HOST_CALLEE index_t size() const { return count; }
  [[nodiscard]] NDFUSE_HOST_CALLEE AlongCoordinates plain() const { return *this; }
  NDFUSE_HOST_CALLEE static bool any(bool condition) { return condition; }

  NDFUSE_HOST_CALLEE Value operator()(index_t batch) const {
    return op(PanelBatches<T>{own}(batch), PanelBatches<T>{other}(batch));
  }

  template <int N, class Combine, class Step>
  [[nodiscard]] NDFUSE_HOST_CALLEE math::Values<T, 1> fold(Combine combine, T identity, Step step,
                                                           T given) const {
    const index_t batches = count / lanes_of<T>;
    math::Values<T, 1> total{identity};
    if (batches != 0) {
      const math::GeneratedRow<AlongCoordinates> row{*this, batches};
      total[0] =
          join_lanes(combine, row.template fold<N>(combine, identity, step, Value(given))[0]);
    }
    for (index_t index = batches * lanes_of<T>; index < count; ++index) {
      step(total, op(own[index], other[index]), given);
    }
    return total;
  }

 private:
  template <class Combine>
  static T join_lanes(Combine combine, Value batch) {
    if constexpr (std::same_as<Combine, math::Add<T>>) {
      return sum_of_lanes(batch);
    } else {
      T lanes[Value::size];
      batch.store_unaligned(lanes);
      return std::accumulate(lanes + 1, lanes + Value::size, lanes[0], combine);
    }
  }
};

// Like math::PointPair, for two single points.
template <class T>
struct DensePair {
  const T* own;
  const T* other;
  index_t size;

  template <class Op>
  [[nodiscard]] NDFUSE_HOST_CALLEE AlongCoordinates<T, Op> row(Op op) const {
    return {op, own, other, size};
  }
};

// A few consecutive points of one set.
template <class T>
struct PointGroup {
  const T* coordinates;
  index_t set;
  index_t first;
  index_t count;
};

template <class T>
NDFUSE_FLATTEN NDFUSE_NOINLINE void standardize_group(const math::Distances<T>& task,
                                                      const PointGroup<T>& group, T* to) {
  const index_t size = task.size;
  for (index_t point = 0; point < group.count; ++point, to += size) {
    const T* const from = group.coordinates + point * size;
    const DensePair<T> twice{from, from, size};
    const auto row = twice.row(math::Standardization<T>::of(twice, task.metric));
    for (index_t batch = 0; batch < size / lanes_of<T>; ++batch) {
      row(batch).store_unaligned(to + batch * lanes_of<T>);
    }
    for (index_t index = size - size % lanes_of<T>; index < size; ++index) {
      to[index] = row.op(from[index], from[index]);
    }
  }
}

template <class T>
NDFUSE_FLATTEN NDFUSE_NOINLINE void measure_point(const math::Distances<T>& task,
                                                  const PointGroup<T>& group, index_t other) {
  for (index_t point = 0; point < group.count; ++point) {
    const DensePair<T> pair{group.coordinates + point * task.size, task.panel(group.set, other),
                            task.size};
    *task.result(group.set, group.first + point, other) = task.template measure<T>(pair);
  }
}

template <class T>
NDFUSE_FLATTEN NDFUSE_NOINLINE void measure_panel(const math::Distances<T>& task,
                                                  const PointGroup<T>& group, index_t panel) {
  constexpr index_t lanes = lanes_of<T>;
  const index_t used = smaller(task.other_count - panel * lanes, lanes);
  math::PointPair<T, PanelBatches<T>> pair{
      group.coordinates, {task.panel(group.set, panel)}, task.size};
  for (index_t point = 0; point < group.count; ++point, pair.own += pair.size) {
    const auto distances = task.template measure<Batch<T>>(pair);
    T* const to = task.result(group.set, group.first + point, panel * lanes);
    if (used == lanes && task.other_stride == 1) {
      distances.store_unaligned(to);
    } else {
      T spilled[Batch<T>::size];
      distances.store_unaligned(spilled);
      for (index_t lane = 0; lane < used; ++lane) {
        to[lane * task.other_stride] = spilled[lane];
      }
    }
  }
}

// The panels are standardized already. The other points are standardized here, a group at a time,
// so they need no copy in memory.
template <class T>
NDFUSE_NOINLINE void measure_on_host(const math::Distances<T>& task, index_t sets) {
  constexpr index_t group_size = 8;
  const index_t groups = divide_up(task.point_count, group_size);
  const index_t panels = divide_up(task.other_count, task.width);
  const index_t cost = group_size * task.width * divide_up(task.size + 4, 4);
  const bool standardizes = math::compares_directions(task.metric) && task.size != 0;
  run_item_ranges(sets * groups * panels, cost, [&](index_t item, index_t end) {
    const Buffer scratch =
        standardizes ? allocate_host(group_size * task.size * size_of<T>) : Buffer{};
    while (item < end) {
      const index_t set = item / panels / groups;
      const index_t first = item / panels % groups * group_size;
      PointGroup<T> group{task.point(set, first), set, first,
                          smaller(group_size, task.point_count - first)};
      if (standardizes) {
        auto* const copies = reinterpret_cast<T*>(scratch.data);
        standardize_group(task, group, copies);
        group.coordinates = copies;
      }
      for (index_t panel = item % panels; panel < panels && item < end; ++panel, ++item) {
        (task.width == 1 ? measure_point<T> : measure_panel<T>)(task, group, panel);
      }
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
