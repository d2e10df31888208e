// A pass that stores reductions: each chunk is reduced, and the states are merged pairwise.
#pragma once

#include <bit>
#include <cstring>

#include <ndfuse/backend/cpu/passes/worker.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Merges the states of chunks in a binary tree, as a binary counter carries:
//
//   chunks   0   1   2   3   4
//             \ /     \ /    |
//              01      23    |
//                \    /      |
//                 0123       |
//                     \     /
//                      01234
//
// The tree depends only on the number of chunks. Threads share groups of 2^k chunks, which are
// subtrees of it, so no result depends on the number of threads.
class StateStack {
 public:
  // `states` has room for every level, and `tile` says how many results there are.
  StateStack(const Program& program, const Tile& tile, std::byte* states)
      : program_(program),
        tile_(tile),
        states_(states),
        total_(program.pass.domain().size(program.pass.axes())) {}

  // Where to write the next states, before calling push().
  [[nodiscard]] std::byte* next() const { return states_ + depth_ * program_.state_bytes; }

  // `count` is the number of elements that each of those states stands for.
  void push(index_t count) {
    counts_[depth_++] = count;
    for (index_t carry = pushed_++; carry % 2 == 1; carry /= 2) {
      merge_top();
    }
  }

  // Merges all that was pushed into next(), and returns how many elements that stands for. If it
  // is all of them, the buffers hold results rather than states.
  index_t collapse() {
    while (depth_ > 1) {
      merge_top();
    }
    depth_ = 0;
    pushed_ = 0;
    return counts_[0];
  }

  // After collapse(), turns the states of `count` elements into results, if the other elements were
  // skipped because the states were settled. Merging settled states changes nothing, so a copy of
  // them stands for those elements.
  NDFUSE_COMPACT void complete(index_t count) {
    if (count < total_) {
      std::memcpy(states_ + program_.state_bytes, states_, to_size(program_.state_bytes));
      push(count);
      push(total_ - count);
      collapse();
    }
  }

  // Computes the chunks of a tile from `first` up to `end`, and collapses them. The stack must be
  // on this worker's tile and states.
  NDFUSE_COMPACT index_t reduce(Worker& worker, index_t tile, index_t first, index_t end) {
    for (index_t chunk = first; chunk < end; ++chunk) {
      worker.locate(tile, chunk);
      const index_t count = program_.along_rows() ? tile_.columns : tile_.rows;
      worker.compute(depth_, count == total_);
      const bool is_last = chunk + 1 == end || is_settled();
      push(count);
      if (is_last) {
        break;
      }
    }
    const index_t count = collapse();
    if (end - first == program_.tiling.chunks()) {
      complete(count);
    }
    return count;
  }

 private:
  [[nodiscard]] index_t results() const {
    return program_.along_rows() ? tile_.rows : tile_.columns;
  }

  // Whether the states at next() make the later chunks needless. A pass with several targets always
  // reads them all.
  [[nodiscard]] bool is_settled() const {
    const auto test = kernels_of(program_.graph[program_.pass.target()]).is_settled;
    return test != nullptr && program_.pass.targets().size() == 1 && test(next(), results());
  }

  NDFUSE_COMPACT void merge_top() {
    --depth_;
    const index_t earlier = counts_[depth_ - 1];
    const index_t later = counts_[depth_];
    for (const Instruction& instruction : program_.instructions) {
      if (instruction.keeps_states) {
        const Value& reduction = program_.graph[instruction.id];
        std::byte* const top = next() + instruction.offset;
        kernels_of(reduction).merge({program_.graph.parameters(reduction),
                                     {top - program_.state_bytes, instruction.plane},
                                     {top, instruction.plane},
                                     earlier,
                                     later,
                                     results() * reduction.operand.item_size,
                                     earlier + later == total_});
      }
    }
    counts_[depth_ - 1] += later;
  }

  const Program& program_;
  const Tile& tile_;
  std::byte* states_;
  index_t total_;
  int depth_ = 0;
  index_t pushed_ = 0;
  index_t counts_[64];
};

class ReductionPass {
 public:
  explicit ReductionPass(const Program& program)
      : program_(program), group_size_(program.tiling.chunks()) {
    const index_t tiles = program.tiling.tiles();
    const index_t chunks = program.tiling.chunks();
    // With few tiles, threads also split the chunks: several groups each, to keep the shares even.
    const index_t wanted = program.threads > 1 ? divide_up(index_t{8} * program.threads, tiles) : 1;
    if (wanted > 1) {
      group_size_ = static_cast<index_t>(std::bit_ceil(to_size(divide_up(chunks, wanted))));
      groups_ = divide_up(chunks, group_size_);
    }
    if (groups_ > 1) {
      partials_ = allocate_host(tiles * groups_ * partial_bytes() + program.all_states_bytes());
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
  // The states of a group of chunks, followed by their count.
  [[nodiscard]] index_t partial_bytes() const { return program_.state_bytes + cache_line; }

  NDFUSE_COMPACT void reduce_groups(index_t begin, index_t end, AllocationBarrier& barrier) const {
    Worker worker(program_);
    if (!barrier.wait()) {
      return;
    }
    StateStack stack(program_, worker.tile(), worker.states());
    const index_t bytes = program_.state_bytes;
    for (index_t unit = begin; unit < end; ++unit) {
      const index_t tile = groups_ == 1 ? unit : unit / groups_;
      const index_t first = (unit - tile * groups_) * group_size_;
      const index_t last = smaller(first + group_size_, program_.tiling.chunks());
      const index_t count = stack.reduce(worker, tile, first, last);
      if (groups_ == 1) {
        write_results(worker.tile(), stack.next());
      } else {
        std::memcpy(partials_.data + unit * partial_bytes(), stack.next(), to_size(bytes));
        std::memcpy(partials_.data + unit * partial_bytes() + bytes, &count, sizeof count);
      }
    }
    worker.finish_writing();
  }

  // The levels of its stack follow the groups in memory.
  NDFUSE_COMPACT void merge_groups() const {
    Tile located;
    StateStack stack(program_, located,
                     partials_.data + program_.tiling.tiles() * groups_ * partial_bytes());
    const index_t bytes = program_.state_bytes;
    const std::byte* partial = partials_.data;
    for (index_t tile = 0; tile < program_.tiling.tiles(); ++tile) {
      program_.tiling.locate(tile, 0, located);
      for (index_t group = 0; group < groups_; ++group, partial += partial_bytes()) {
        index_t count = 0;
        std::memcpy(stack.next(), partial, to_size(bytes));
        std::memcpy(&count, partial + bytes, sizeof count);
        stack.push(count);
      }
      stack.complete(stack.collapse());
      write_results(located, stack.next());
    }
  }

  NDFUSE_COMPACT void write_results(const Tile& tile, std::byte* states) const {
    for (const Instruction& instruction : program_.instructions) {
      const int results = instruction.keeps_states ? program_.graph[instruction.id].results : 0;
      for (int result = 0; result < results; ++result) {
        const Operand& destination = *instruction.destination;
        Staging(program_, tile, instruction)
            .scatter(states + instruction.offset + result * instruction.plane,
                     destination.data + result * destination.size() * destination.item_size);
      }
    }
  }

  const Program& program_;
  index_t group_size_;
  index_t groups_ = 1;
  Buffer partials_;
};

// Out of line, to keep the worker's scratch memory off the stack while passes are scheduled.
NDFUSE_NOINLINE inline void map_tiles(const Program& program, index_t begin, index_t end,
                                      AllocationBarrier& barrier) {
  Worker worker(program);
  if (barrier.wait()) {
    worker.map_tiles(begin, end);
  }
}

NDFUSE_COMPACT inline void run_program(const Program& program) {
  if (program.state_bytes > 0) {
    ReductionPass(program).run();
    return;
  }
  parallel_for_with_barrier(program.tiling.tiles(), program.threads, Worker::may_allocate(program),
                            [&](index_t begin, index_t end, AllocationBarrier& barrier) {
                              map_tiles(program, begin, end, barrier);
                            });
}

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
