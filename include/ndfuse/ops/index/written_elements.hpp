// Tells the live formulas about a scatter, and only those that read an element that it wrote.
#pragma once

#include <exception>
#include <new>

#include <ndfuse/ops/index/offsets.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Each index names a block of elements, such as a row. The indices are on the host.
NDFUSE_COLD inline void mark_selected_blocks(const Region& array, const Indexing& selection) {
  DDim block_shape = selection.shape;
  DDim index_shape = selection.shape;
  for (int axis = 0; axis < selection.shape.rank(); ++axis) {
    (selection.index_strides[axis] == 0 ? index_shape : block_shape)[axis] = 1;
  }
  const index_t blocks = product(index_shape);
  for (index_t done = 0, next_check = 1; done < blocks; ++done) {
    // Ever more rarely, it looks whether any formula is left to be marked.
    if (done == next_check) {
      next_check *= 2;
      if (!mark_readers_of_all(array)) {
        return;
      }
    }
    const DDim position = unravel(done, index_shape);
    const index_t index = selection.indices[linearize(position, selection.index_strides)];
    const index_t offset = linearize(position, selection.array_strides) + selection.scale(index);
    Region block;
    block.describe(array.data + offset * array.item_size, array.item_size, block_shape,
                   selection.array_strides.data());
    announce_write(block);
  }
}

// The indices are read only if some formula reads a part of the array. Where they cannot be brought
// from a device, the whole array counts as written.
template <class P>
NDFUSE_NOINLINE void announce_selection(const Region& array, const Selection<P>& selection) {
  if (thread_state.watch_list.count == 0 || product(selection.shape) == 0 ||
      !mark_readers_of_all(array)) {
    return;
  }
  if constexpr (std::same_as<P, Cuda>) {
    if (Backend<P>::Replay::is_recording(selection.indices.place())) {
      announce_write(array);
      return;
    }
  }
  const std::exception_ptr failure = capture_exception([&] {
    const Selection<Cpu> on_host{selection.shape, selection.strides, selection.indices.to(Cpu{}),
                                 selection.scale};
    mark_selected_blocks(array, on_host.with_values({}));
  });
  if (failure) {
    announce_write(array);
    if (!holds_exception<std::bad_alloc>(failure)) {
      std::rethrow_exception(failure);
    }
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
