// A pass that stores a reduction: each chunk is reduced, and the states are merged pairwise.
#pragma once

#include <bit>
#include <cstring>

#include <ndfuse/backend/cpu/passes/worker.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Merges states as a binary counter carries, so the tree of merges depends only on how many chunks
// there are. A group of 2^k chunks is a subtree of it, and that is what threads share out: no
// result depends on the number of threads.
class StateStack {
 public:
  StateStack(const Program& program, const Worker& worker)
      : program_(program),
        worker_(worker),
        reduction_(program.graph[program.pass.target()]),
        total_(program.pass.domain().size(program.pass.axes())) {}

  static index_t state_bytes(const Program& program) {
    return kernels_of(program.graph[program.pass.target()]).planes * program.target().plane;
  }

  // Where to write the next state, before calling push().
  [[nodiscard]] Planes next() const { return level(depth_); }

  [[nodiscard]] bool is_everything(index_t count) const { return count == total_; }

  void push(index_t count) {
    counts_[depth_++] = count;
    for (index_t carry = pushed_++; carry % 2 == 1; carry /= 2) {
      merge_top();
    }
  }

  // Merges all that was pushed into next(), and returns how many elements that stands for. If it
  // is all of them, the planes hold results rather than states.
  index_t collapse() {
    while (depth_ > 1) {
      merge_top();
    }
    depth_ = 0;
    pushed_ = 0;
    return counts_[0];
  }

 private:
  [[nodiscard]] Planes level(int depth) const {
    const Instruction& instruction = program_.target();
    return {worker_.buffer(instruction) + depth * state_bytes(program_), instruction.plane};
  }

  void merge_top() {
    --depth_;
    const index_t earlier = counts_[depth_ - 1];
    const index_t later = counts_[depth_];
    const index_t bytes = (program_.along_rows() ? worker_.tile().rows : worker_.width()) *
                          reduction_.operand.item_size;
    kernels_of(reduction_)
        .merge({program_.graph.parameters(reduction_), level(depth_ - 1), level(depth_), earlier,
                later, bytes, is_everything(earlier + later)});
    counts_[depth_ - 1] += later;
  }

  const Program& program_;
  const Worker& worker_;
  const Value& reduction_;
  index_t total_;
  int depth_ = 0;
  index_t pushed_ = 0;
  index_t counts_[64];
};

class ReductionPass {
 public:
  explicit ReductionPass(const Program& program)
      : program_(program), reduction_(program.graph[program.pass.target()]) {
    const index_t tiles = program.tiling.tiles();
    const index_t chunks = program.tiling.chunks();
    // With few tiles, threads also split the chunks: several groups each, to keep the shares even.
    const index_t wanted = program.threads > 1 ? divide_up(index_t{8} * program.threads, tiles) : 1;
    group_size_ = static_cast<index_t>(std::bit_ceil(to_size(divide_up(chunks, wanted))));
    groups_ = divide_up(chunks, group_size_);
    if (groups_ > 1) {
      partials_ = allocate_host(tiles * groups_ * partial_bytes());
    }
  }

  void run() const {
    parallel_for_with_barrier(program_.tiling.tiles() * groups_, program_.threads,
                              Worker::may_allocate(program_),
                              [this](index_t begin, index_t end, AllocationBarrier& barrier) {
                                reduce_groups(begin, end, barrier);
                              });
    if (groups_ > 1) {
      merge_groups();
    }
  }

 private:
  // A group's state, followed by its count.
  [[nodiscard]] index_t partial_bytes() const {
    return StateStack::state_bytes(program_) + cache_line;
  }

  NDFUSE_COMPACT void reduce_groups(index_t begin, index_t end, AllocationBarrier& barrier) const {
    Worker worker(program_);
    if (!barrier.wait()) {
      return;
    }
    StateStack stack(program_, worker);
    const index_t bytes = StateStack::state_bytes(program_);
    for (index_t unit = begin; unit < end; ++unit) {
      const index_t first = unit % groups_ * group_size_;
      const index_t last = smaller(first + group_size_, program_.tiling.chunks());
      for (index_t chunk = first; chunk < last; ++chunk) {
        worker.locate(unit / groups_, chunk);
        worker.compute();
        const index_t count = program_.along_rows() ? worker.tile().columns : worker.tile().rows;
        worker.reduce_target(stack.next(), stack.is_everything(count));
        stack.push(count);
      }
      const index_t count = stack.collapse();
      if (groups_ == 1) {
        write_results(worker, stack.next());
      } else {
        std::memcpy(partials_.data + unit * partial_bytes(), stack.next().data, to_size(bytes));
        std::memcpy(partials_.data + unit * partial_bytes() + bytes, &count, sizeof count);
      }
    }
  }

  NDFUSE_COMPACT void merge_groups() const {
    Worker worker(program_);
    StateStack stack(program_, worker);
    const index_t bytes = StateStack::state_bytes(program_);
    const std::byte* partial = partials_.data;
    for (index_t tile = 0; tile < program_.tiling.tiles(); ++tile) {
      worker.locate(tile, 0);
      for (index_t group = 0; group < groups_; ++group, partial += partial_bytes()) {
        index_t count = 0;
        std::memcpy(stack.next().data, partial, to_size(bytes));
        std::memcpy(&count, partial + bytes, sizeof count);
        stack.push(count);
      }
      stack.collapse();
      write_results(worker, stack.next());
    }
  }

  void write_results(const Worker& worker, Planes results) const {
    const Operand& destination = program_.pass.destination();
    const index_t bytes = destination.size() * destination.item_size;
    for (int result = 0; result < reduction_.results; ++result) {
      Staging(program_, worker.tile(), program_.target())
          .scatter(results.data + result * results.stride, destination.data + result * bytes);
    }
  }

  const Program& program_;
  const Value& reduction_;
  index_t group_size_;
  index_t groups_;
  Buffer partials_;
};

// A reduction of no elements: every result is what the reducer makes of an empty row.
NDFUSE_COLD inline void reduce_nothing(const Pass& pass) {
  const Value& reduction = pass.graph()[pass.target()];
  const Operand& destination = pass.destination();
  InlineVector<std::byte, 4 * batch_bytes> results;
  results.extend(reduction.results * int{batch_bytes});

  const Slot nothing{results.begin(), 0, 0};
  kernels_of(reduction).reduce_rows({&nothing,
                                     pass.graph().parameters(reduction),
                                     {results.begin(), batch_bytes},
                                     1,
                                     0,
                                     true,
                                     false});
  for (int result = 0; result < reduction.results; ++result) {
    BoxCopy box;
    for (int back = 0; back < destination.rank; ++back) {
      box.add_axis(destination.extents[back], destination.strides[back] * destination.item_size, 0);
    }
    box.run(kernels_of(reduction), destination.item_size,
            destination.data + result * destination.size() * destination.item_size,
            results.begin() + result * batch_bytes);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
