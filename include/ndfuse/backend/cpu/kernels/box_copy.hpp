// A strided copy of any rank, as calls of a two-dimensional one.
#pragma once

#include <utility>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Copies a block of any rank, given the byte strides of both sides. Add axes innermost first.
class BoxCopy {
 public:
  NDFUSE_COMPACT void add_axis(index_t extent, index_t to_stride, index_t from_stride) {
    if (extent <= 1) {
      return;
    }
    Axis& inner = axes_[larger(rank_ - 1, 0)];
    if (rank_ > 0 && to_stride == inner.to_stride * inner.extent &&
        from_stride == inner.from_stride * inner.extent) {
      inner.extent *= extent;
    } else {
      axes_[rank_++] = {extent, to_stride, from_stride, 0};
    }
  }

  NDFUSE_COMPACT void run(const KernelTable& kernels, index_t item_size, std::byte* to,
                          std::byte* from) {
    while (rank_ < 2) {
      axes_[rank_++] = {1, 0, 0, 0};
    }
    // The two-dimensional copy gets axes 0 and 1. Make axis 1 one along which either side is
    // contiguous. But if each row is filled with one value or copied whole, take the longest axis.
    const bool has_whole_rows = axes_[0].to_stride == item_size &&
                                (axes_[0].from_stride == 0 || axes_[0].from_stride == item_size);
    for (int axis = 2; axis < rank_; ++axis) {
      if (has_whole_rows
              ? axes_[axis].extent > axes_[1].extent
              : axes_[axis].to_stride == item_size || axes_[axis].from_stride == item_size) {
        std::swap(axes_[1], axes_[axis]);
      }
    }
    run_planes(kernels, to, from);
  }

 private:
  struct Axis {
    index_t extent;
    index_t to_stride;
    index_t from_stride;
    index_t index;
  };

  // Counts through the axes after the first two, as an odometer does.
  void run_planes(const KernelTable& kernels, std::byte* to, std::byte* from) {
    Strided target{to, axes_[1].to_stride, axes_[0].to_stride};
    Strided source{from, axes_[1].from_stride, axes_[0].from_stride};
    while (true) {
      kernels.copy(target, source, axes_[1].extent, axes_[0].extent);
      Axis* axis = axes_ + 2;
      for (; axis != axes_ + rank_ && axis->index + 1 == axis->extent; ++axis) {
        target.data -= axis->index * axis->to_stride;
        source.data -= axis->index * axis->from_stride;
        axis->index = 0;
      }
      if (axis == axes_ + rank_) {
        return;
      }
      ++axis->index;
      target.data += axis->to_stride;
      source.data += axis->from_stride;
    }
  }

  int rank_ = 0;
  Axis axes_[max_rank + 1];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
