// Runs a small formula as one tile, straight from its nodes. Planning it would take longer than
// computing it. The kernels are the planner's, so the results have the same bits.
#pragma once

#include <bit>
#include <cstring>

#include <ndfuse/backend/cpu/passes/tile_shape.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Kernels see the outer by inner elements of a SingleTileShape in one of three ways:
//
//   as they are    outer rows of inner columns
//   as one row     if the inner elements would not fill a batch
//   transposed     for reductions of short rows, each of which then runs down one lane
//
// An array that does not lie that way in memory is first copied to scratch memory on the stack.
class SingleTile {
 public:
  // False, with nothing written, if the formula needs the planner.
  NDFUSE_COMPACT static bool run(const Node& root, const Lowering& lowering,
                                 const Region& destination) {
    if (root.kind == Node::Kind::map && root.input_count == 1 &&
        reduces_into(root.input(0), destination)) {
      return run_map_of_reduction(root, lowering, destination);
    }
    const bool root_reduces = root.kind == Node::Kind::reduction;
    if (root_reduces && (lowering.results > 1 || !reduces_into(root, destination))) {
      return false;
    }
    SingleTileShape shape(root_reduces ? root.operand : destination, destination);
    if (!shape.fit(root, lowering)) {
      return false;
    }
    SingleTile tile(shape);
    if (root_reduces) {
      tile.write_reduction(root, lowering, destination);
    } else {
      tile.write_elements(root, lowering, destination);
    }
    return tile.fits_;
  }

  void add_parameters(const Node& node) {
    fits_ = fits_ && parameter_size_ + node.parameter_size <= size_of<decltype(parameters_)>;
    if (fits_) {
      copy_parameters(parameters_ + parameter_size_, node);
      parameter_size_ += node.parameter_size;
    }
  }

  void add_input(const Node& node, const Lowering& lowering) { push(value(node, lowering, false)); }

  NDFUSE_COMPACT void add_row(const Node& reduction, const Lowering& lowering) {
    const Slot elements = value(reduction.input(0), lowering.input(0), true);
    const StatePlanes results = reduce(reduction, lowering, elements, true);
    push(elements);
    for (int result = 0; result < lowering.results; ++result) {
      push(statistic(results.data + result * results.stride));
    }
  }

 private:
  // A row node is two nodes, and takes a slot for its elements and one for each of a few results.
  static constexpr int most_slots = 2 * SingleTileShape::most_nodes;

  // A function of a reduction's results alone, as argmax is of the positions that its reducer
  // finds.
  NDFUSE_COMPACT static bool run_map_of_reduction(const Node& root, const Lowering& lowering,
                                                  const Region& destination) {
    const Node& reduction = root.input(0);
    SingleTileShape shape(reduction.operand, destination);
    if (!shape.fit(reduction, lowering.input(0))) {
      return false;
    }
    SingleTile tile(shape);
    tile.write_mapped_reduction(root, lowering, destination);
    return tile.fits_;
  }

  explicit SingleTile(const SingleTileShape& shape)
      : shape_(shape),
        is_transposed_(shape.reduces && shape.inner < Tiling::short_row),
        is_one_row_(!shape.reduces && shape.inner < shape.lanes),
        rows_(is_one_row_ ? 1 : shape.outer),
        columns_(is_one_row_ ? shape.outer * shape.inner : shape.inner) {
    if (is_transposed_) {
      std::swap(rows_, columns_);
    }
    width_ = larger(columns_, shape.lanes);
    reads_dense_in_place_ = shape.is_dense && lies_as_kernels_need({shape.inner, 1});
  }

  // Member by member, since a wider load would wait for the stores that have just made the slot.
  void push(const Slot& slot) { slots_[slot_count_++] = {slot.data, slot.row_stride, slot.mask}; }

  // Once it has failed, no kernel runs.
  std::byte* allocate(index_t bytes) {
    std::byte* const memory = scratch_ + scratch_size_;
    fits_ = fits_ && scratch_size_ + bytes <= size_of<decltype(scratch_)>;
    scratch_size_ += fits_ ? in_whole_lines(bytes) : 0;
    return memory;
  }

  [[nodiscard]] bool lies_as_kernels_need(SingleTileShape::Strides strides) const {
    return strides.inner == 1 && !is_transposed_ && columns_ == width_ &&
           (!is_one_row_ || strides.outer == shape_.inner);
  }

  // A buffer of the kernels' rows, as outer by inner elements.
  [[nodiscard]] Strided in_buffer(const std::byte* data, index_t row_stride,
                                  index_t item_size) const {
    auto* const buffer = const_cast<std::byte*>(data);
    if (is_transposed_) {
      return {buffer, item_size, row_stride};
    }
    return {buffer, is_one_row_ ? shape_.inner * item_size : row_stride, item_size};
  }

  [[nodiscard]] Strided in_array(const Operand& array) const {
    const SingleTileShape::Strides strides = shape_.strides_of(array);
    return {array.data, strides.outer * array.item_size, strides.inner * array.item_size};
  }

  // The elements of a node. Unless it `needs_columns`, each row may be one value.
  Slot value(const Node& node, const Lowering& lowering, bool needs_columns) {
    if (node.kind != Node::Kind::array) {
      return compute(node, lowering, needs_columns);
    }
    if (reads_dense_in_place_) {
      return {node.operand.data, shape_.inner * node.operand.item_size, all_columns};
    }
    return strided_value(node.operand, lowering, needs_columns);
  }

  NDFUSE_COMPACT Slot strided_value(const Region& array, const Lowering& lowering,
                                    bool needs_columns) {
    if (is_read_in_place(array)) {
      return {array.data, in_array(array).row_stride, all_columns};
    }
    return stage(array, kernels_of(lowering), needs_columns);
  }

  // A repeated row is copied if the destination may overlap it, which saves buffering the result.
  [[nodiscard]] bool is_read_in_place(const Region& array) const {
    const SingleTileShape::Strides strides = shape_.strides_of(array);
    return lies_as_kernels_need(strides) &&
           (strides.outer != 0 || rows_ == 1 || !shape_.meets_destination(array));
  }

  // A row that is repeated is held once, and a value that is repeated along a row as one batch.
  NDFUSE_COMPACT Slot stage(const Operand& array, const KernelTable& kernels, bool needs_columns) {
    const index_t item_size = array.item_size;
    const Strided from = in_array(array);
    const bool is_matrix = !is_transposed_ && !is_one_row_;
    const bool has_one_row = is_matrix && from.row_stride == 0;
    const bool is_splat = is_matrix && from.column_stride == 0 && !needs_columns;
    const index_t rows = has_one_row ? 1 : rows_;
    const index_t row_stride = is_splat ? batch_bytes : width_ * item_size;
    std::byte* const buffer = allocate(rows * row_stride);
    if (fits_) {
      kernels.copy(in_buffer(buffer, row_stride, item_size), from, has_one_row ? 1 : shape_.outer,
                   is_splat ? batch_bytes >> std::countr_zero(to_size(item_size)) : shape_.inner);
    }
    if (fits_ && !is_splat && columns_ < width_) {
      // Padding repeats a real element, so that idle lanes meet nothing slow or invalid.
      kernels.copy({buffer + columns_ * item_size, row_stride, item_size}, {buffer, row_stride, 0},
                   rows, width_ - columns_);
    }
    return {buffer, has_one_row ? 0 : row_stride, is_splat ? 0 : all_columns};
  }

  NDFUSE_COMPACT Slot compute(const Node& node, const Lowering& lowering, bool needs_columns) {
    if (node.kind != Node::Kind::reduction) {
      return map(node, lowering, needs_columns, nullptr);
    }
    fits_ = fits_ && !needs_columns;
    return statistic(
        reduce(node, lowering, value(node.input(0), lowering.input(0), true), true).data);
  }

  // Runs a segment, into scratch memory unless it is given a place to write. Its inputs and its
  // constants are pushed above those of the segments that are waiting for it.
  NDFUSE_COMPACT Slot map(const Node& node, const Lowering& lowering, bool needs_columns,
                          const Strided* out) {
    const int first_slot = slot_count_;
    const int first_parameter = parameter_size_;
    collect_segment(node, lowering, *this);
    MapCall call{slots_ + first_slot,
                 inputs_in_order<most_slots>.data(),
                 parameters_ + first_parameter,
                 nullptr,
                 0,
                 rows_,
                 width_,
                 {},
                 false};
    bool is_splat = !needs_columns;
    if (out != nullptr) {
      call.out = out->data;
      call.out_row_stride = out->row_stride;
    } else {
      bool rows_differ = false;
      for (int slot = first_slot; slot < slot_count_; ++slot) {
        is_splat = is_splat && slots_[slot].mask == 0;
        rows_differ = rows_differ || slots_[slot].row_stride != 0;
      }
      call.rows = rows_differ ? rows_ : 1;
      call.columns = is_splat ? batch_bytes / lowering.item_size : width_;
      call.out = allocate(call.rows * call.columns * lowering.item_size);
      call.out_row_stride = rows_differ ? call.columns * lowering.item_size : 0;
    }
    if (fits_) {
      kernels_of(lowering).map(call);
    }
    slot_count_ = first_slot;
    parameter_size_ = first_parameter;
    return {call.out, call.out_row_stride, is_splat ? 0 : all_columns};
  }

  // With `for_maps`, the results lie as statistic() says. Otherwise they are dense.
  NDFUSE_COMPACT StatePlanes reduce(const Node& node, const Lowering& lowering,
                                    const Slot& elements, bool for_maps) {
    const KernelTable& kernels = kernels_of(lowering);
    const index_t dense_bytes = (is_transposed_ ? width_ : rows_) * lowering.item_size;
    const index_t plane =
        in_whole_lines(for_maps && !is_transposed_ ? rows_ * batch_bytes : dense_bytes);
    const StatePlanes results{allocate(kernels.planes * plane), plane};
    if (fits_) {
      const auto kernel = is_transposed_ ? kernels.reduce_columns : kernels.reduce_rows;
      kernel({&elements, node.parameters(), results, rows_, width_, true, for_maps});
    }
    return results;
  }

  [[nodiscard]] Slot statistic(const std::byte* results) const {
    return is_transposed_ ? Slot{results, 0, all_columns} : Slot{results, batch_bytes, 0};
  }

  // Those that are staged have been read before anything is written.
  [[nodiscard]] NDFUSE_COMPACT bool may_clobber_arrays(const Region& destination) const {
    for (const Region* array : shape_.arrays()) {
      if (shape_.meets_destination(*array) && is_read_in_place(*array) &&
          write_may_clobber(destination, *array, true)) {
        return true;
      }
    }
    return false;
  }

  void write_elements(const Node& root, const Lowering& lowering, const Region& destination) {
    const Strided out = in_array(destination);
    const bool is_array = root.kind == Node::Kind::array;
    if (!is_array && lies_as_kernels_need(shape_.strides_of(destination)) &&
        !may_clobber_arrays(destination)) {
      map(root, lowering, true, &out);
      return;
    }
    const KernelTable& kernels = kernels_of(lowering);
    // A copy goes straight from one array to the other if they lie apart.
    const bool is_apart = is_array && !root.operand.range.intersects(destination.range);
    const Strided from = is_apart ? in_array(root.operand) : buffered(root, lowering);
    if (fits_) {
      kernels.copy(out, from, shape_.outer, shape_.inner);
    }
  }

  Strided buffered(const Node& node, const Lowering& lowering) {
    const Slot slot = node.kind == Node::Kind::array
                          ? stage(node.operand, kernels_of(lowering), true)
                          : compute(node, lowering, true);
    return in_buffer(slot.data, slot.row_stride, lowering.item_size);
  }

  void write_reduction(const Node& root, const Lowering& lowering, const Region& destination) {
    const StatePlanes results =
        reduce(root, lowering, value(root.input(0), lowering.input(0), true), false);
    if (fits_) {
      std::memcpy(destination.data, results.data, to_size(shape_.outer * lowering.item_size));
    }
  }

  void write_mapped_reduction(const Node& root, const Lowering& lowering,
                              const Region& destination) {
    const Node& reduction = root.input(0);
    const Lowering& reduced = lowering.input(0);
    const index_t size = reduced.item_size;
    const index_t count = shape_.outer;
    const index_t columns = larger(count, batch_bytes / smaller<index_t>(size, lowering.item_size));
    std::byte* const results = allocate(columns * size);
    std::byte* const out = allocate(columns * lowering.item_size);
    const StatePlanes planes =
        reduce(reduction, reduced, value(reduction.input(0), reduced.input(0), true), false);
    if (fits_) {
      // Padding repeats a real result, so that idle lanes meet nothing slow or invalid.
      kernels_of(reduced).copy({results, 0, size}, {planes.data, 0, 0}, 1, columns);
      std::memcpy(results, planes.data, to_size(count * size));
      const Slot slot{results, 0, all_columns};
      kernels_of(lowering).map(
          {&slot, inputs_in_order<1>.data(), root.parameters(), out, 0, 1, columns, {}, false});
      std::memcpy(destination.data, out, to_size(count * lowering.item_size));
    }
  }

  const SingleTileShape& shape_;
  bool fits_ = true;
  bool is_transposed_;
  bool is_one_row_;
  bool reads_dense_in_place_;  // Every array is contiguous, and none needs staging.
  index_t rows_;
  index_t columns_;
  index_t width_;  // The columns, padded to a batch.
  index_t scratch_size_ = 0;
  int slot_count_ = 0;
  int parameter_size_ = 0;
  Slot slots_[most_slots];
  std::byte parameters_[512];
  alignas(cache_line) std::byte scratch_[24 * 1024];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
