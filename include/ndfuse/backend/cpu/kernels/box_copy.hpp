// A strided copy of any rank, as calls of a two-dimensional one.
#pragma once

#include <utility>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Copies a block of any rank, given the byte strides of both sides. Add axes innermost first.
class BoxCopy {
 public:
  void add_axis(index_t extent, index_t to_stride, index_t from_stride) {
    if (extent > 1) {
      axes_[rank_++] = {extent, to_stride, from_stride};
    }
  }

  void run(const KernelTable& kernels, index_t item_size, std::byte* to, std::byte* from) {
    while (rank_ < 2) {
      axes_[rank_++] = {1, 0, 0};
    }
    // The two-dimensional copy gets axes 0 and 1. Make axis 1 one along which either side is
    // contiguous. But if each row is filled with one value, little is read, so take the longest
    // axis.
    const bool splats = axes_[0].to_stride == item_size && axes_[0].from_stride == 0;
    for (int axis = 2; axis < rank_; ++axis) {
      if (splats ? axes_[axis].extent > axes_[1].extent
                 : axes_[axis].to_stride == item_size || axes_[axis].from_stride == item_size) {
        std::swap(axes_[1], axes_[axis]);
      }
    }
    run_from(rank_ - 1, kernels, to, from);
  }

 private:
  struct Axis {
    index_t extent;
    index_t to_stride;
    index_t from_stride;
  };

  NDFUSE_COMPACT void run_from(int axis, const KernelTable& kernels, std::byte* to,
                               std::byte* from) const {
    const Axis& outer = axes_[axis];
    if (axis == 1) {
      const Axis& inner = axes_[0];
      kernels.copy({to, outer.to_stride, inner.to_stride},
                   {from, outer.from_stride, inner.from_stride}, outer.extent, inner.extent);
      return;
    }
    for (index_t index = 0; index < outer.extent; ++index) {
      run_from(axis - 1, kernels, to + index * outer.to_stride, from + index * outer.from_stride);
    }
  }

  int rank_ = 0;
  Axis axes_[max_rank + 1];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
