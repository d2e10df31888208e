// Runs a small formula with one call of one kernel. It must be one segment, and each of its arrays
// one run of evenly spaced elements, as contiguous arrays, rows and columns are.
#pragma once

#include <bit>
#include <cstring>

#include <ndfuse/backend/cpu/passes/segment.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/core/memory/buffer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// An array is first gathered on the stack if it is strided, is shorter than a batch, or overlaps
// the destination other than element for element.
class SingleRun {
 public:
  // False, with nothing written, for any other formula.
  NDFUSE_COMPACT static bool run(const Node& root, const Lowering& lowering,
                                 const Region& destination) {
    const bool is_segment = root.kind == Node::Kind::map || root.kind == Node::Kind::constant;
    if (!is_segment || destination.step == 0 || destination.count == 0 ||
        destination.count >= 2 * work_per_thread) [[unlikely]] {
      return false;
    }
    SingleRun run(destination);
    collect_segment(root, lowering, run);
    return run.fits_ && run.call(kernels_of(lowering));
  }

  void add_parameters(const Node& node) {
    fits_ = fits_ && parameter_size_ + node.parameter_size <= size_of<decltype(parameters_)>;
    if (fits_) {
      copy_parameters(parameters_ + parameter_size_, node);
      parameter_size_ += node.parameter_size;
    }
  }

  void add_input(const Node& node, const Lowering& /*lowering*/) {
    const Region& array = node.operand;
    if (node.kind != Node::Kind::array || array.count != destination_.count || array.step == 0 ||
        slot_count_ == most_slots) [[unlikely]] {
      fits_ = false;
      return;
    }
    const bool is_safe =
        !array.range.intersects(destination_.range) ||
        (array.data == destination_.data && array.item_size == destination_.item_size);
    const bool is_direct = array.is_dense() && is_safe && columns_ == array.count;
    slots_[slot_count_++] = {is_direct ? array.data : gather(array), 0, all_columns};
  }

  void add_row(const Node& /*reduction*/, const Lowering& /*lowering*/) { fits_ = false; }

  // Copies evenly spaced elements. Strides are in bytes.
  static void copy_run(std::byte* to, index_t to_stride, const std::byte* from, index_t from_stride,
                       index_t count, index_t item_size) {
    static constexpr decltype(&copy_each<1>) by_size[] = {copy_each<1>, copy_each<2>, copy_each<4>,
                                                          copy_each<8>, copy_each<16>};
    if (count != 0) {
      by_size[std::countr_zero(to_size(item_size))](to, to_stride, from, from_stride, count);
    }
  }

 private:
  static constexpr int most_slots = 64;

  explicit SingleRun(const Region& destination)
      : destination_(destination),
        columns_(destination.count * destination.item_size < batch_bytes
                     ? batch_bytes >> std::countr_zero(to_size(destination.item_size))
                     : destination.count) {}

  std::byte* allocate(index_t item_size) {
    std::byte* const memory = scratch_ + scratch_size_;
    const index_t bytes = (columns_ * item_size + cache_line - 1) & -cache_line;
    fits_ = fits_ && scratch_size_ + bytes <= size_of<decltype(scratch_)>;
    scratch_size_ += fits_ ? bytes : 0;
    return memory;
  }

  NDFUSE_COMPACT const std::byte* gather(const Region& array) {
    const index_t size = array.item_size;
    std::byte* const buffer = allocate(size);
    if (fits_) {
      copy_run(buffer, size, array.data, array.step * size, array.count, size);
      // Padding repeats a real element, so that idle lanes meet nothing slow or invalid.
      copy_run(buffer + array.count * size, size, array.data, 0, columns_ - array.count, size);
    }
    return buffer;
  }

  bool call(const KernelTable& kernels) {
    const index_t size = destination_.item_size;
    const bool is_direct = destination_.is_dense() && columns_ == destination_.count;
    std::byte* const out = is_direct ? destination_.data : allocate(size);
    if (!fits_) {
      return false;
    }
    kernels.map(
        {slots_, inputs_in_order<most_slots>.data(), parameters_, out, 0, 1, columns_, {}, false});
    if (!is_direct) {
      copy_run(destination_.data, destination_.step * size, out, size, destination_.count, size);
    }
    return true;
  }

  // Strides are in bytes.
  template <std::size_t Size>
  static void copy_each(std::byte* to, index_t to_stride, const std::byte* from,
                        index_t from_stride, index_t count) {
    index_t item = 0;
    for (; item + 4 <= count; item += 4) {
      NDFUSE_UNROLL
      for (index_t next = item; next < item + 4; ++next) {
        std::memcpy(to + next * to_stride, from + next * from_stride, Size);
      }
    }
    for (; item < count; ++item) {
      std::memcpy(to + item * to_stride, from + item * from_stride, Size);
    }
  }

  const Region& destination_;
  index_t columns_;  // The elements, padded to a batch.
  index_t scratch_size_ = 0;
  int slot_count_ = 0;
  int parameter_size_ = 0;
  bool fits_ = true;
  Slot slots_[most_slots];
  std::byte parameters_[256];
  alignas(cache_line) std::byte scratch_[16 * 1024];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
