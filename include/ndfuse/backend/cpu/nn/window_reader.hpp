// Loads one tap of several neighbouring windows into the lanes of a batch.
#pragma once

#include <ndfuse/backend/cpu/simd/shuffles.hpp>
#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/functors/nn/windows.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Where the elements lie one or two apart, whole batches are loaded, and the lanes that belong to
// the padding or to another row are then replaced. Other strides, and batches that would reach
// outside the array, go element by element.
template <std::floating_point T>
class WindowReader {
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;

 public:
  // The same read in several rows or channels.
  struct Rows {
    index_t start;  // The offset of column 0 of the first.
    index_t stride;
    index_t count;
  };

  // `fill` stands for the padding.
  template <class Element>
  WindowReader(const math::Images<Element>& images, const math::Windows& windows, T fill)
      : data_(static_cast<const T*>(images.data)),
        columns_(windows.columns),
        column_stride_(images.column_stride),
        fill_(fill) {
    for (const index_t reach :
         {(images.count - 1) * images.image_stride, (images.channels - 1) * images.channel_stride,
          (windows.rows.inputs - 1) * images.row_stride, (columns_.inputs - 1) * column_stride_}) {
      (reach < 0 ? offsets_.begin : offsets_.end) += reach;
    }
  }

  // Whether windows that lie this many elements apart are read a batch at a time.
  static bool loads_batches(index_t step) { return step == 1 || step == 2; }

  // Calls visit(row, batch) for each of the rows, unless the tap reads only padding. Lane i is for
  // window `first_window + i` of a row of windows. Lanes outside `used` hold the fill.
  template <class Visit>
  NDFUSE_FLATTEN void read(const Rows rows, index_t first_window, index_t tap, math::Interval used,
                           const Visit visit) const {
    const index_t column = columns_.source(first_window, tap);
    used = math::within(used, column, columns_.stride, columns_.inputs);
    if (used.begin >= used.end) {
      return;
    }
    const V fill(fill_);
    const V numbers = numbered_lanes<V>();
    const auto is_unused =
        numbers < V(static_cast<T>(used.begin)) || V(static_cast<T>(used.end)) <= numbers;
    const index_t step = columns_.stride * column_stride_;
    const T* const data = data_;
    const index_t lowest = offsets_.begin;
    const index_t highest = loads_batches(step) ? offsets_.end - step * lanes : lowest - 1;
    index_t offset = rows.start + column * column_stride_;
    for (index_t row = 0; row < rows.count; ++row, offset += rows.stride) {
      V batch;
      if (offset < lowest || offset > highest) [[unlikely]] {
        batch = gather(offset, step, used);
      } else if (step == 1) {
        batch = V::load_unaligned(data + offset);
      } else {
        batch = shuffle_lanes<OneChannel<2, 0>>(V::load_unaligned(data + offset),
                                                V::load_unaligned(data + offset + lanes));
      }
      visit(row, select(is_unused, fill, batch));
    }
  }

 private:
  [[nodiscard]] NDFUSE_NOINLINE V gather(index_t offset, index_t step, math::Interval used) const {
    T elements[to_size(lanes)] = {};
    for (index_t lane = used.begin; lane < used.end; ++lane) {
      elements[lane] = data_[offset + lane * step];
    }
    return V::load_unaligned(elements);
  }

  const T* data_;
  math::WindowAxis columns_;
  index_t column_stride_;
  T fill_;
  math::Interval offsets_{0, 1};  // Those that the array spans.
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
