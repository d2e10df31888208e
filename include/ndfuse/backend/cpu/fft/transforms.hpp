// The host's library for Fourier transforms.
//
// Lines go to FFTW in blocks that fit the cache, so the steps before and after the transform cost
// no further pass over memory. Lines that need a step, or that lie far apart, go through scratch
// memory. The blocks do not depend on the number of threads, so the result does not either.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>

#include <ndfuse/backend/cpu/fft/fftw.hpp>
#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Multiplies the numbers at even positions by one factor, and those at odd positions by another. On
// the parts of complex numbers, that scales and conjugates at once.
template <class Real>
void scale_alternately(Real* numbers, index_t count, Real even, Real odd) {
  constexpr index_t lanes = lanes_of<Real>;
  Real factors[to_size(lanes)];
  NDFUSE_UNROLL
  for (index_t lane = 0; lane < lanes; ++lane) {
    factors[lane] = lane % 2 == 0 ? even : odd;
  }
  const auto batch = Batch<Real>::load_unaligned(factors);
  index_t index = 0;
  for (; index + lanes <= count; index += lanes) {
    apply_to_lanes(math::Multiply<Real>{}, Batch<Real>::load_unaligned(numbers + index), batch)
        .store_unaligned(numbers + index);
  }
  NDFUSE_ROLLED
  for (; index < count; ++index) {
    numbers[index] *= index % 2 == 0 ? even : odd;
  }
}

template <class Real>
class HostTransform {
 public:
  explicit HostTransform(const TransformPlan& plan)
      : plan_(plan),
        run_(plan.stack.rank == 0 ? Stack<2>::Loop{1, {{1, 1}}} : plan.stack.loops[0]),
        in_(plan.input, run_.steps.of[TransformPlan::in], plan.is_from_real(), plan.taken()),
        out_(plan.result, run_.steps.of[TransformPlan::out], plan.is_to_real(),
             plan.result.extent) {
    in_.is_staged = in_.is_staged || plan.has_steps_before();
    out_.is_staged = out_.is_staged || (plan.has_steps_after() && plan.result.stride != 1);
    if (run_.extent > 1) {
      choose_blocks();
    }
    // Out of place, FFTW starts by gathering elements that lie a power of two apart, and those of a
    // long line evict each other from the cache. In place it does not, which repays a copy.
    is_staged_in_result_ = is_long(plan) && block_lines_ == 1 && !plan.is_to_real() &&
                           (in_.is_staged || plan.length % 4096 == 0) && !out_.is_across() &&
                           !out_.is_staged && plan.input.data != plan.result.data;
    in_.is_staged = in_.is_staged && !is_staged_in_result_;
  }

  // Whether the plan is one short, dense line that needs no further step.
  static bool is_one_call(const TransformPlan& plan) {
    return plan.stack.rank == 0 && plan.input.stride == 1 && plan.result.stride == 1 &&
           !is_long(plan) && !plan.has_steps_before() && !plan.has_steps_after();
  }

  NDFUSE_NOINLINE void run() const {
    const index_t blocks =
        plan_.stack.rank == 0 ? 1 : plan_.stack.count / run_.extent * blocks_in_run_;
    const auto log_length = static_cast<index_t>(std::bit_width(to_size(plan_.length)));
    const index_t points = smaller(plan_.stack.count * plan_.length, index_t{1} << 40);
    parallel_for(blocks, threads_for(points * log_length),
                 [this](index_t begin, index_t end) { run_blocks(begin, end); });
  }

 private:
  static constexpr index_t block_bytes = 16 * 1024;
  static constexpr index_t most_lines = 256;
  static constexpr index_t long_line_bytes = index_t{1} << 20;
  static constexpr index_t most_scratch_bytes = index_t{4} << 20;

  // Of neighbouring columns, enough to use all of each pair of cache lines that is fetched.
  static constexpr index_t lines_across = cache_line / size_of<Real>;

  // FFTW takes a strided line where it lies if it spans no more than this.
  static constexpr index_t most_strided_bytes = 32 * 1024;

  // Some lines in memory.
  struct Block {
    std::byte* data;
    LineBatch::Spacing spacing;
  };

  // The input or the result.
  struct Side {
    Side(const TransformPlan::Lines& lines, index_t distance, bool is_real, index_t staged_extent)
        : first{static_cast<std::byte*>(lines.data), {lines.stride, distance}},
          item_size(is_real ? size_of<Real> : 2 * size_of<Real>),
          // One more cache line keeps lines whose length is a power of two out of each other's
          // sets.
          staged_bytes(round_up(staged_extent * item_size, cache_line) +
                       (lines.stride == 1 ? 0 : cache_line)),
          is_staged(lines.stride <= 0 || distance <= 0 ||
                    (lines.stride != 1 &&
                     lines.extent * lines.stride * item_size > most_strided_bytes)) {}

    [[nodiscard]] bool is_across() const { return first.spacing.stride != 1; }
    [[nodiscard]] index_t scratch_bytes(index_t lines) const {
      return is_staged ? lines * staged_bytes : 0;
    }

    [[nodiscard]] Block in_array(index_t offset) const {
      return {first.data + offset * item_size, first.spacing};
    }

    [[nodiscard]] Block in_scratch(std::byte* scratch) const {
      return {scratch, {1, staged_bytes >> std::countr_zero(to_size(item_size))}};
    }

    [[nodiscard]] Real* line_of(const Block& block, index_t line) const {
      return reinterpret_cast<Real*>(block.data + line * block.spacing.distance * item_size);
    }

    void copy(const Block& to, const Block& from, index_t lines, index_t extent) const {
      // The inner loop goes the way in which the array's elements lie closer together.
      const bool swaps =
          lines > 1 && magnitude(first.spacing.distance) < magnitude(first.spacing.stride);
      const auto strided = [&](const Block& block) {
        const index_t stride = block.spacing.stride * item_size;
        const index_t distance = block.spacing.distance * item_size;
        return swaps ? Strided{block.data, stride, distance}
                     : Strided{block.data, distance, stride};
      };
      const auto kernel =
          item_size == size_of<Real> ? copy_items<size_of<Real>> : copy_items<2 * size_of<Real>>;
      kernel(strided(to), strided(from), swaps ? extent : lines, swaps ? lines : extent);
    }

    Block first;
    index_t item_size;
    index_t staged_bytes;  // Of one line.
    bool is_staged;
  };

  static bool is_long(const TransformPlan& plan) {
    return plan.given() * 2 * size_of<Real> >= long_line_bytes;
  }

  void choose_blocks() {
    // Lines that only FFTW touches need not stay in the cache.
    const bool is_plain = !in_.is_staged && !out_.is_staged && !plan_.has_steps_after();
    const index_t line_bytes = larger(in_.staged_bytes, out_.staged_bytes);
    index_t lines = smaller((is_plain ? 16 : 1) * block_bytes / line_bytes, most_lines);
    if (in_.is_across() || out_.is_across()) {
      lines = larger(lines, smaller(lines_across, most_scratch_bytes / line_bytes));
    }
    block_lines_ = static_cast<index_t>(std::bit_floor(to_size(larger<index_t>(lines, 1))));
    block_lines_ = smaller(block_lines_, run_.extent);
    blocks_in_run_ = divide_up(run_.extent, block_lines_);
  }

  void run_blocks(index_t begin, index_t end) const {
    const index_t in_bytes = in_.scratch_bytes(block_lines_);
    const index_t bytes = in_bytes + out_.scratch_bytes(block_lines_);
    alignas(cache_line) std::byte on_stack[block_bytes];
    const Buffer on_heap = bytes > block_bytes ? allocate_host(bytes) : Buffer{};
    std::byte* const scratch = bytes > block_bytes ? on_heap.data : on_stack;
    for (index_t block = begin; block < end; ++block) {
      const index_t first = block == 0 ? 0 : block % blocks_in_run_ * block_lines_;
      const auto start = block == 0
                             ? Stack<2>::Steps{}
                             : plan_.stack.start_of(block / blocks_in_run_ * run_.extent + first);
      const index_t lines = smaller(block_lines_, run_.extent - first);
      const Block input = in_.in_array(start.of[TransformPlan::in]);
      const Block result = out_.in_array(start.of[TransformPlan::out]);
      Block from = in_.is_staged ? in_.in_scratch(scratch) : input;
      const Block to = out_.is_staged ? out_.in_scratch(scratch + in_bytes) : result;
      if (is_staged_in_result_) {
        from = {result.data, {1, result.spacing.distance * out_.item_size / in_.item_size}};
      }
      if (from.data != input.data) {
        in_.copy(from, input, lines, plan_.input.extent);
        take_steps_before(from, lines);
      }
      FftwPlans<Real>::run(plan_.batch(lines, from.spacing, to.spacing), from.data, to.data);
      if (plan_.has_steps_after()) {
        take_steps_after(to, lines);
      }
      if (out_.is_staged) {
        out_.copy(result, to, lines, plan_.result.extent);
      }
    }
  }

  void take_steps_before(const Block& block, index_t lines) const {
    const index_t parts = plan_.is_from_real() ? 1 : 2;
    const index_t extent = plan_.input.extent;
    for (index_t line = 0; line < lines && plan_.has_steps_before(); ++line) {
      Real* const numbers = in_.line_of(block, line);
      if (extent < plan_.taken()) {
        std::memset(numbers + extent * parts, 0, to_size((plan_.taken() - extent) * in_.item_size));
      }
      if (plan_.conjugates_input()) {
        scale_alternately<Real>(numbers, 2 * extent, 1, -1);
      }
      if (plan_.is_to_real()) {
        numbers[1] = 0;
        numbers[plan_.length % 2 == 0 ? plan_.length + 1 : 1] = 0;
      }
    }
  }

  void take_steps_after(const Block& block, index_t lines) const {
    if (plan_.scale != 1 || plan_.conjugates_result()) {
      const auto even = static_cast<Real>(plan_.scale);
      const Real odd = plan_.conjugates_result() ? -even : even;
      const index_t numbers = plan_.given() * (plan_.is_to_real() ? 1 : 2);
      const index_t joined = block.spacing.distance == plan_.given() ? lines : 1;
      for (index_t line = 0; line < lines; line += joined) {
        scale_alternately(out_.line_of(block, line), joined * numbers, even, odd);
      }
    }
    for (index_t line = 0; line < lines && plan_.adds_other_half(); ++line) {
      Real* const parts = out_.line_of(block, line);
      const index_t length = plan_.length;
      NDFUSE_INDEPENDENT
      for (index_t bin = plan_.given(); bin < length; ++bin) {
        parts[2 * bin] = parts[2 * (length - bin)];
        parts[2 * bin + 1] = -parts[2 * (length - bin) + 1];
      }
    }
  }

  const TransformPlan& plan_;
  Stack<2>::Loop run_;  // The innermost loop over the lines, which is cut into blocks.
  Side in_;
  Side out_;
  bool is_staged_in_result_ = false;  // The input is copied there, and transformed in place.
  index_t block_lines_ = 1;
  index_t blocks_in_run_ = 1;
};

template <>
struct Library<TransformPlan, Cpu> {
  template <class Real>
  static void run(TransformPlan& plan) {
    if (HostTransform<Real>::is_one_call(plan)) {
      FftwPlans<Real>::run(plan.batch(1, {1, 1}, {1, 1}), plan.input.data, plan.result.data);
    } else {
      HostTransform<Real>(plan).run();
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
