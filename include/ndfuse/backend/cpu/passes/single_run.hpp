// Runs a formula that needs no plan because it is one segment, and each of its arrays is one run of
// evenly spaced elements, as contiguous arrays, rows and columns are.
#pragma once

#include <bit>
#include <cstring>

#include <ndfuse/backend/cpu/passes/segment.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Contiguous arrays take one call of the kernel. One that is strided, or shorter than a batch, goes
// through a buffer on the stack. A long run does so a strip at a time, so that neighbouring columns
// of a matrix find each other's lines in the L1 cache.
class SingleRun {
 public:
  // False, with nothing written, for any other formula.
  static bool run(const Node& root, const Lowering& lowering, const Region& destination) {
    if (destination.step == 0 || destination.count == 0 || destination.count >= 2 * work_per_thread)
        [[unlikely]] {
      return false;
    }
    if (root.kind != Node::Kind::map && root.kind != Node::Kind::constant) {
      return root.kind == Node::Kind::array &&
             copy_array(root.operand, kernels_of(lowering), destination);
    }
    SingleRun run(destination);
    collect_segment(root, lowering, run);
    if (!run.fits_) [[unlikely]] {
      return false;
    }
    if (run.gathered_count_ != 0 || !run.writes_directly_) {
      return run.call_in_strips(kernels_of(lowering));
    }
    if (destination.count * destination.item_size >= least_aligned_bytes &&
        bytes_to_align(destination.data, batch_bytes) != 0) [[unlikely]] {
      run.call_aligned(kernels_of(lowering));
    } else {
      run.call(kernels_of(lowering), destination.data, destination.count);
    }
    return true;
  }

  void add_parameters(const Node& node) {
    if (parameter_size_ + node.parameter_size > size_of<decltype(parameters_)>) [[unlikely]] {
      fits_ = false;
      return;
    }
    copy_parameters(parameters_ + parameter_size_, node);
    parameter_size_ += node.parameter_size;
  }

  void add_input(const Node& node, const Lowering& lowering) {
    const Region& array = node.operand;
    if (node.kind != Node::Kind::array || array.count != destination_.count ||
        slot_count_ == most_slots) [[unlikely]] {
      fits_ = false;
      return;
    }
    // A kernel on one row has no use for a row stride, so it holds the step to the next column.
    Slot& slot = slots_[slot_count_++];
    slot = {array.data, array.item_size, all_columns};
    if (!array.is_dense() || is_short_) [[unlikely]] {
      add_gathered(array, lowering, slot);
    } else if (array.range.intersects(destination_.range) && !is_same_run(array, destination_)) {
      check_overlap(array);
    }
  }

  void add_row(const Node& /*reduction*/, const Lowering& /*lowering*/) { fits_ = false; }

  // Copies evenly spaced elements, of which there is at least one. Strides are in bytes.
  static void copy_run(std::byte* to, index_t to_stride, const std::byte* from, index_t from_stride,
                       index_t count, index_t item_size) {
    static constexpr decltype(&copy_each<1>) by_size[] = {copy_each<1>, copy_each<2>, copy_each<4>,
                                                          copy_each<8>, copy_each<16>};
    by_size[std::countr_zero(to_size(item_size))](to, to_stride, from, from_stride, count);
  }

 private:
  static constexpr int most_slots = 64;
  static constexpr index_t strip = 128;
  // The last strip takes in what would be less than a batch.
  static constexpr index_t longest_strip = strip + batch_bytes;

  // Aligning the stores of a shorter run saves less than a second call costs.
  static constexpr index_t least_aligned_bytes = 4096;

  struct Gathered {
    const Region* array;
    const Lowering* lowering;
    Slot* slot;
  };

  explicit SingleRun(const Region& destination)
      : destination_(destination),
        is_short_(destination.count * destination.item_size < batch_bytes),
        writes_directly_(destination.is_dense() && !is_short_) {}

  // The kernels' own copy has vector loops for the smallest steps, but takes longer to start.
  static void copy(std::byte* to, index_t to_step, std::byte* from, index_t from_step,
                   index_t count, index_t size, const KernelTable& kernels) {
    if (magnitude(from_step) <= 2 && to_step == 1 && count * size > 2 * batch_bytes) {
      kernels.copy({to, 0, size}, {from, 0, from_step * size}, 1, count);
    } else {
      copy_run(to, to_step * size, from, from_step * size, count, size);
    }
  }

  NDFUSE_COMPACT static bool copy_array(const Region& from, const KernelTable& kernels,
                                        const Region& to) {
    if (from.count != to.count || from.step == 0) {
      return false;
    }
    if (from.is_dense() && to.is_dense()) {
      std::memmove(to.data, from.data, to_size(to.count * to.item_size));
    } else if (!from.range.intersects(to.range) || !may_share_memory(to, from)) {
      copy(to.data, to.step, from.data, from.step, to.count, to.item_size, kernels);
    } else {
      return false;
    }
    return true;
  }

  static bool is_same_run(const Region& a, const Region& b) {
    return a.data == b.data && a.step == b.step && a.item_size == b.item_size;
  }

  [[nodiscard]] bool has_strips() const { return destination_.count > longest_strip; }

  [[nodiscard]] index_t lanes() const {
    return batch_bytes >> std::countr_zero(to_size(destination_.item_size));
  }

  NDFUSE_COMPACT void add_gathered(const Region& array, const Lowering& lowering, Slot& slot) {
    slot.row_stride = 0;
    gathered_[gathered_count_++] = {&array, &lowering, &slot};
    gathered_item_sizes_ += array.item_size;
    if (array.step == 0) {
      fits_ = false;
    } else if (has_strips() && array.range.intersects(destination_.range) &&
               !is_same_run(array, destination_)) {
      check_overlap(array);
    }
  }

  NDFUSE_NOINLINE void check_overlap(const Region& array) {
    if (!holds_result_ &&
        ((array.is_dense() && destination_.is_dense()) || may_share_memory(destination_, array))) {
      holds_result_ = true;
      writes_directly_ = false;
    }
  }

  void call(const KernelTable& kernels, std::byte* out, index_t columns) {
    kernels.map(
        {slots_, inputs_in_order<most_slots>.data(), parameters_, out, 0, 1, columns, {}, false});
  }

  void advance(index_t columns) {
    for (int slot = 0; slot < slot_count_; ++slot) {
      slots_[slot].data += columns * slots_[slot].row_stride;
    }
  }

  // A store across two cache lines takes twice as long, so a first call brings a long run to the
  // start of a batch.
  NDFUSE_COMPACT void call_aligned(const KernelTable& kernels) {
    const index_t size = destination_.item_size;
    const index_t first = (bytes_to_align(destination_.data, batch_bytes) + batch_bytes) / size;
    call(kernels, destination_.data, first);
    advance(first);
    call(kernels, destination_.data + first * size, destination_.count - first);
  }

  NDFUSE_COMPACT bool call_in_strips(const KernelTable& kernels) {
    const index_t count = destination_.count;
    const index_t size = destination_.item_size;
    alignas(cache_line) std::byte scratch[24 * 1024];
    const index_t input_bytes = gathered_item_sizes_ * longest_strip;
    if (input_bytes + larger(holds_result_ ? count : 0, longest_strip) * size >
        size_of<decltype(scratch)>) {
      return false;
    }
    std::byte* const result = scratch + input_bytes;
    for (index_t first = 0;; first += strip) {
      const bool is_last = count - first <= longest_strip;
      const index_t length = is_last ? count - first : strip;
      gather(first, length, scratch);
      std::byte* const out = writes_directly_ ? destination_.data + first * size
                                              : result + (holds_result_ ? first * size : 0);
      call(kernels, out, is_short_ ? lanes() : length);
      if (!writes_directly_ && (is_last || !holds_result_)) {
        const index_t from = holds_result_ ? 0 : first;
        copy(destination_.data + from * destination_.step * size, destination_.step, result, 1,
             first + length - from, size, kernels);
      }
      if (is_last) {
        return true;
      }
      advance(strip);
    }
  }

  // An array that the formula repeats is gathered once.
  void gather(index_t first, index_t length, std::byte* buffer) const {
    for (const Gathered* input = gathered_; input != gathered_ + gathered_count_; ++input) {
      const Region& array = *input->array;
      const Gathered* earliest = gathered_;
      while (earliest != input && !is_same_run(*earliest->array, array)) {
        ++earliest;
      }
      if (earliest != input) {
        input->slot->data = earliest->slot->data;
        continue;
      }
      const index_t size = array.item_size;
      copy(buffer, 1, array.data + first * array.step * size, array.step, length, size,
           kernels_of(*input->lowering));
      if (is_short_) {
        // Padding repeats a real element, so that idle lanes meet nothing slow or invalid.
        copy_run(buffer + length * size, size, array.data, 0, lanes() - length, size);
      }
      input->slot->data = buffer;
      buffer += longest_strip * size;
    }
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
  int slot_count_ = 0;
  int gathered_count_ = 0;
  int parameter_size_ = 0;
  index_t gathered_item_sizes_ = 0;
  bool fits_ = true;
  bool is_short_;  // The run is less than a batch, so every array is padded in a buffer.
  bool writes_directly_;
  bool holds_result_ = false;  // It overlaps an input, so it is written only when it is whole.
  Slot slots_[most_slots];
  Gathered gathered_[most_slots];
  std::byte parameters_[256];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
