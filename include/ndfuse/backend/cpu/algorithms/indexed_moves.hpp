// Gathers and scatters. Elements that lie together on both sides, such as a row that an index
// names, move as one run.
#pragma once

#include <cstddef>
#include <cstring>

#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/plan/algorithms.hpp>
#include <ndfuse/shape/dim_functions.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The loops of an Indexing, in row-major order. A `Move` is called with the addresses of each run
// in the array and among the values.
class IndexedLoops {
 public:
  NDFUSE_COMPACT IndexedLoops(const void* array, const void* values, const Indexing& indexing,
                              index_t item_size)
      : start_{static_cast<std::byte*>(const_cast<void*>(array)), indexing.indices,
               static_cast<std::byte*>(const_cast<void*>(values))},
        scale_{indexing.scale.extent, indexing.scale.stride * item_size} {
    for (int axis = indexing.shape.rank() - 1; axis >= 0; --axis) {
      add_outer({indexing.shape[axis], indexing.array_strides[axis] * item_size,
                 indexing.index_strides[axis], indexing.value_strides[axis] * item_size});
    }
    const Loop inner = loops_[0];
    if (rank_ > 0 && inner.index_step == 0 && inner.array_step == item_size &&
        (inner.value_step == item_size || inner.value_step == 0)) {
      run_length_ = inner.extent;
      repeats_value_ = inner.value_step == 0;
      for (int loop = 0; loop < rank_; ++loop) {
        loops_[loop] = loops_[loop + 1];
      }
      --rank_;
    }
  }

  [[nodiscard]] index_t run_length() const { return run_length_; }

  // Whether one value serves a whole run.
  [[nodiscard]] bool repeats_value() const { return repeats_value_; }

  // Threads may each take a share of the turns of the outermost loop.
  [[nodiscard]] index_t turns() const { return loops_[outermost()].extent; }

  // A share is for a gather, whose elements may be moved in any order.
  [[nodiscard]] IndexedLoops share(index_t begin, index_t end) const {
    IndexedLoops part = *this;
    part.start_ = start_.after(loops_[outermost()], begin);
    part.loops_[outermost()].extent = end - begin;
    part.in_any_order_ = true;
    return part;
  }

  template <class Move>
  void run(Move move) const {
    run_from(larger(outermost(), 1), start_, move);
  }

 private:
  // Steps in the array and the values are in bytes.
  struct Loop {
    index_t extent = 1;
    index_t array_step = 0;
    index_t index_step = 0;
    index_t value_step = 0;
  };

  struct Cursor {
    std::byte* array;
    const index_t* index;
    std::byte* value;

    [[nodiscard]] Cursor after(const Loop& loop, index_t turns) const {
      return {array + turns * loop.array_step, index + turns * loop.index_step,
              value + turns * loop.value_step};
    }
  };

  [[nodiscard]] int outermost() const { return larger(rank_ - 1, 0); }

  void add_outer(const Loop& outer) {
    if (outer.extent == 1) {
      return;
    }
    Loop& inner = loops_[outermost()];
    if (rank_ > 0 && outer.array_step == inner.array_step * inner.extent &&
        outer.index_step == inner.index_step * inner.extent &&
        outer.value_step == inner.value_step * inner.extent) {
      inner.extent *= outer.extent;
    } else {
      loops_[rank_++] = outer;
    }
  }

  template <class Move>
  void run_from(int level, Cursor first, Move move) const {
    const Loop& outer = loops_[level];
    if (level > 1) {
      for (index_t turn = 0; turn < outer.extent; ++turn) {
        run_from(level - 1, first.after(outer, turn), move);
      }
    } else if (in_any_order_ && loops_[0].extent < 8 && outer.extent > 8 &&
               outer.value_step <= 256) {
      // A short inner loop goes outside, for as many turns of the other as stay in the cache.
      const index_t block = 8192 / outer.value_step;
      for (index_t turn = 0; turn < outer.extent; turn += block) {
        Loop part = outer;
        part.extent = smaller(block, outer.extent - turn);
        run_lines(first.after(outer, turn), loops_[0], part, move);
      }
    } else {
      run_lines(first, outer, loops_[0], move);
    }
  }

  template <class Move>
  NDFUSE_NOINLINE void run_lines(Cursor first, const Loop outer, const Loop inner,
                                 Move move) const {
    const math::IndexOffset scale = scale_;
    // The usual line has dense indices, none of which counts from the end.
    const bool is_usual = scale.extent == 0 && inner.array_step == 0 && inner.index_step == 1;
    constexpr index_t unrolled = 4;
    for (index_t turn = 0; turn < outer.extent; ++turn) {
      const Cursor line = first.after(outer, turn);
      index_t step = 0;
      for (; is_usual && step + unrolled <= inner.extent; step += unrolled) {
        NDFUSE_UNROLL
        for (index_t next = 0; next < unrolled; ++next) {
          move(line.array + line.index[step + next] * scale.stride,
               line.value + (step + next) * inner.value_step);
        }
      }
      if (inner.index_step == 0) {
        for (std::byte* const start = line.array + scale(*line.index); step < inner.extent;
             ++step) {
          move(start + step * inner.array_step, line.value + step * inner.value_step);
        }
      }
      for (; step < inner.extent; ++step) {
        const Cursor at = line.after(inner, step);
        move(at.array + scale(*at.index), at.value);
      }
    }
  }

  Cursor start_;
  math::IndexOffset scale_;
  index_t run_length_ = 1;
  bool repeats_value_ = false;
  bool in_any_order_ = false;
  int rank_ = 0;
  Loop loops_[max_rank + 1];  // Innermost first. Those past the rank take one turn.
};

// Copies a run with `Pieces` moves of `Size` bytes. Two pieces may overlap, so they serve for any
// run of up to twice that size, such as a pixel of three bytes. With none, it calls memcpy.
template <bool ToArray, index_t Size, int Pieces>
struct CopyRun {
  index_t bytes;

  void operator()(std::byte* element, std::byte* value) const {
    std::byte* const to = ToArray ? element : value;
    const std::byte* const from = ToArray ? value : element;
    std::memcpy(to, from, to_size(Pieces == 0 ? bytes : Size));
    if constexpr (Pieces == 2) {
      std::memcpy(to + bytes - Size, from + bytes - Size, Size);
    }
  }
};

// Finds the kind of copy for runs of at least `Size` bytes.
template <bool ToArray, index_t Size>
void copy_runs(const IndexedLoops& loops, index_t bytes) {
  if constexpr (Size > 64) {
    loops.run(CopyRun<ToArray, 0, 0>{bytes});
  } else if (bytes >= 2 * Size) {
    copy_runs<ToArray, 2 * Size>(loops, bytes);
  } else if (Size <= 16 && bytes == Size) {
    loops.run(CopyRun<ToArray, smaller<index_t>(Size, 16), 1>{bytes});
  } else {
    loops.run(CopyRun<ToArray, larger<index_t>(Size, 2), 2>{bytes});
  }
}

template <index_t ItemSize>
NDFUSE_NOINLINE void gather_on_host(const void* array, void* values, const Indexing& indexing) {
  const IndexedLoops loops(array, values, indexing, ItemSize);
  const index_t cost = product(indexing.shape) / loops.turns();
  run_item_ranges(loops.turns(), cost, [&](index_t begin, index_t end) {
    copy_runs<false, ItemSize>(loops.share(begin, end), loops.run_length() * ItemSize);
  });
}

// Sets each element of a run to op(element, value). A step of 0 repeats one value.
template <class T, class Op, index_t ValueStep>
struct UpdateRun {
  index_t length;

  NDFUSE_NOINLINE void operator()(std::byte* element, const std::byte* value) const {
    auto* const elements = reinterpret_cast<T*>(element);
    const auto* const values = reinterpret_cast<const T*>(value);
    const T first = math::load_lane(values);
    vector_loop(length, [=](index_t index) {
      const T operand = ValueStep == 0 ? first : math::load_lane(values + index);
      math::store_lane(elements + index, Op{}(math::load_lane(elements + index), operand));
    });
  }
};

template <class T, class Op>
struct UpdateElement {
  void operator()(std::byte* element, const std::byte* value) const {
    auto* const target = reinterpret_cast<T*>(element);
    const T operand = math::load_lane(reinterpret_cast<const T*>(value));
    math::store_lane(target, Op{}(math::load_lane(target), operand));
  }
};

struct Replace {
  template <class T>
  T operator()(T /*element*/, T value) const {
    return value;
  }
};

// The values go in row-major order, on one thread, so the last for an element stays.
template <bool Adds, class T>
NDFUSE_NOINLINE void scatter_on_host(lane_t<T>* array, const lane_t<T>* values,
                                     const Indexing& indexing) {
  using Lane = lane_t<T>;
  using Op = std::conditional_t<Adds, math::Add<T>, Replace>;
  const IndexedLoops loops(array, values, indexing, size_of<T>);
  if (loops.repeats_value()) {
    loops.run(UpdateRun<Lane, Op, 0>{loops.run_length()});
  } else if constexpr (!Adds) {
    copy_runs<true, size_of<T>>(loops, loops.run_length() * size_of<T>);
  } else if (loops.run_length() > 1) {
    loops.run(UpdateRun<Lane, Op, 1>{loops.run_length()});
  } else {
    loops.run(UpdateElement<Lane, Op>{});
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
