// The interface of the heavy operations: those that are no formula, such as products and sorts.
//
// Each has a plan, a struct with no template parameters that says what to compute. It is made once
// for all places, from borrowed arrays and the stack of problems that they hold. Each place then
// has a Library for that type of plan. ops/common/heavy.hpp is the side that faces NDArray.
#pragma once

#include <cstddef>
#include <span>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/memory/place.hpp>
#include <ndfuse/shape/operand.hpp>
#include <ndfuse/shape/views.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// An array with its element type and rank erased. It borrows the elements, shape and strides.
struct ArrayRef {
  void* data;  // Only results are written through it.
  std::span<const index_t> shape;
  const index_t* strides;
  Cuda place;  // Ignored on the host.

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }

  // As in an Operand, axes count from the end, and one of extent 1 has a stride of 0.
  [[nodiscard]] index_t extent(int back) const {
    return back < rank() ? shape[to_size(rank() - 1 - back)] : 1;
  }

  [[nodiscard]] index_t stride(int back) const {
    return extent(back) == 1 ? 0 : strides[rank() - 1 - back];
  }

  [[nodiscard]] bool is_empty() const {
    bool empty = false;
    for (const index_t length : shape) {
      empty = empty || length == 0;
    }
    return empty;
  }
};

// An array that holds one operand of each of many problems. The core axes are those of one operand:
// the last two of a stack of matrices, or the axis of a sort.
struct StackedArray {
  const ArrayRef& array;
  AxisSet core;
};

// The loops over the problems of an operation on some arrays. Their axes other than the core ones
// broadcast together, and neighbours merge into one loop where every array allows it. For a product
// of contiguous (5, 6, m, k) and (k, n) arrays there is one loop:
//
//   extent 30, steps {m * k, 0, m * n}
template <int Arrays>
struct Stack {
  // A distance in elements, in each of the arrays.
  struct Steps {
    index_t of[to_size(Arrays)];
  };

  struct Loop {
    index_t extent;
    Steps steps;
  };

  Loop loops[max_rank];  // Innermost first. Those past the rank are not initialised.
  int rank = 0;
  index_t count = 1;  // Of the problems.

  // The shapes have been checked, and none is empty.
  explicit Stack(const StackedArray (&arrays)[to_size(Arrays)]) {
    int next[to_size(Arrays)] = {};
    for (bool has_axes = true; has_axes;) {
      Loop loop{1, {}};
      has_axes = false;
      for (int which = 0; which < Arrays; ++which) {
        const ArrayRef& array = arrays[which].array;
        int& back = next[which];
        while (has_axis_from_end(arrays[which].core, back)) {
          ++back;
        }
        if (back < array.rank()) {
          loop.extent = larger(loop.extent, array.extent(back));
          loop.steps.of[which] = array.stride(back++);
          has_axes = true;
        }
      }
      add_outer(loop);
    }
  }

  void add_outer(const Loop& outer) {
    if (outer.extent == 1) {
      return;
    }
    count *= outer.extent;
    bool merges = rank > 0;
    for (int which = 0; merges && which < Arrays; ++which) {
      merges = outer.steps.of[which] == loops[rank - 1].steps.of[which] * loops[rank - 1].extent;
    }
    if (merges) {
      loops[rank - 1].extent *= outer.extent;
    } else {
      loops[rank++] = outer;
    }
  }

  // Where one of the problems starts.
  [[nodiscard]] NDFUSE_FN Steps start_of(index_t problem) const {
    Steps start{};
    for (int loop = 0; loop < rank; ++loop) {
      index_t turn = problem;
      if (loop + 1 < rank) {
        turn = problem % loops[loop].extent;
        problem /= loops[loop].extent;
      }
      for (int which = 0; which < Arrays; ++which) {
        start.of[which] += turn * loops[loop].steps.of[which];
      }
    }
    return start;
  }

  // The loops as axes of one of the arrays. The caller adds its core axes.
  [[nodiscard]] NDFUSE_COMPACT Layout layout_of(int array) const {
    Layout layout;
    for (int loop = rank - 1; loop >= 0; --loop) {
      layout.push_back(loops[loop].extent, loops[loop].steps.of[array]);
    }
    return layout;
  }
};

// What runs one type of plan on one place. A specialisation has the static member
//
//   template <class T> void run(Plan&)
//
// for elements of type T. It takes any strides, and uses a DenseCopy where its kernels or a
// vendor's do not. No result overlaps an operand or itself. It may change the plan.
template <class Plan, class P>
struct Library {
  static_assert(always_false<P>,
                "ndfuse: to use this function on Cuda arrays, include <ndfuse/cuda.hpp> and "
                "compile this file with nvcc");
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
