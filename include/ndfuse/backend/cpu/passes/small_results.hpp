// Runs a small statement with several results as one formula after another. Its arrays stay in the
// cache, so planning a shared pass would cost more than it saves.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <ndfuse/backend/cpu/passes/single_run.hpp>
#include <ndfuse/plan/results.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class SmallResults {
 public:
  // False, with nothing written, if the statement is too large.
  NDFUSE_COMPACT static bool run(const ResultList& results) {
    const std::span<const ResultTask> list = results.list;
    if (list.size() > most_results) {
      return false;
    }
    // A result waits on the stack if a later formula reads its destination or could fail. One that
    // reads its own destination may have to.
    ResultSet waiting = 0;
    ResultSet may_wait = 0;
    for (std::size_t index = 0; index < list.size(); ++index) {
      const Node& root = *list[index].root;
      Survey survey{list.first(results.are_new ? 0 : index + 1)};
      survey.add(root);
      if (larger(list[index].destination->count, survey.largest_reduction) > most_elements) {
        return false;
      }
      const ResultSet earlier = (ResultSet{1} << index) - 1;
      waiting |= (survey.may_allocate() ? everything : survey.read) & earlier;
      waiting |= (root.flags & Node::reads_any_array) != 0 ? everything : 0;
      may_wait |= survey.read;
    }
    if (!results.are_new && (waiting | may_wait) != 0) {
      return run_through_stack(list, waiting, waiting | may_wait);
    }
    for (const ResultTask& result : list) {
      result.evaluate(*result.root, {*result.destination, result.place});
    }
    return true;
  }

 private:
  using ResultSet = std::uint32_t;  // It has a bit for each result.

  static constexpr ResultSet everything = ~ResultSet{0};
  static constexpr std::size_t most_results = 32;
  static constexpr index_t most_elements = 8192;
  static constexpr index_t buffer_bytes = index_t{16} * 1024;

  // What one formula does.
  struct Survey {
    std::span<const ResultTask> watched;
    ResultSet read = 0;  // The watched results whose destinations it may read.
    index_t largest_reduction = -1;
    int nodes = 0;

    NDFUSE_COMPACT void add(const Node& node) {
      ++nodes;
      if (node.kind == Node::Kind::reduction) {
        largest_reduction = larger(largest_reduction, node.operand.count);
      }
      for (std::size_t index = 0; node.kind == Node::Kind::array && index < watched.size();
           ++index) {
        read |= ResultSet{node.operand.range.intersects(watched[index].destination->range)}
                << index;
      }
      for (const NodeRef& input : node.inputs()) {
        add(*input);
      }
    }

    [[nodiscard]] bool may_allocate() const { return largest_reduction >= 0 || nodes > 32; }
  };

  static bool has(ResultSet set, std::size_t index) { return (set >> index & 1U) != 0; }

  static index_t bytes_for(const Region& destination) {
    return in_whole_lines(destination.count * destination.item_size);
  }

  NDFUSE_COMPACT static bool run_through_stack(std::span<const ResultTask> list, ResultSet waiting,
                                               ResultSet may_wait) {
    index_t offsets[most_results];
    index_t bytes = 0;
    for (std::size_t index = 0; index < list.size(); ++index) {
      offsets[index] = bytes;
      bytes += has(may_wait, index) ? bytes_for(*list[index].destination) : 0;
    }
    if (bytes > buffer_bytes) {
      return false;
    }
    alignas(cache_line) std::byte buffer[buffer_bytes];
    for (std::size_t index = 0; index < list.size(); ++index) {
      const ResultTask& result = list[index];
      if (has(waiting, index) ||
          !result.evaluate(*result.root, {*result.destination, result.place})) {
        Region dense;
        describe_like(*result.destination, buffer + offsets[index], dense);
        result.evaluate(*result.root, {dense, result.place});
        waiting |= ResultSet{1} << index;
      }
    }
    for (std::size_t index = 0; index < list.size(); ++index) {
      if (has(waiting, index)) {
        copy_out(buffer + offsets[index], list[index]);
      }
    }
    return true;
  }

  static void describe_like(const Region& model, std::byte* data, Region& dense) {
    dense.data = data;
    dense.item_size = model.item_size;
    dense.rank = model.rank;
    for (int back = 0; back < model.rank; ++back) {
      NDFUSE_KEEP_BRANCH;  // A call of memcpy would take longer than these few steps.
      dense.extents[back] = model.extents[back];
    }
    dense.make_row_major();
    dense.range = address_range(data, model.count * model.item_size);
    dense.count = model.count;
    dense.step = 1;
  }

  static void copy_out(std::byte* from, const ResultTask& result) {
    const Region& to = *result.destination;
    if (to.count != 0 && to.is_dense()) {
      std::memcpy(to.data, from, to_size(to.count * to.item_size));
    } else if (to.count != 0) {
      copy_axes(to, to.rank - 1, to.data, from);
    }
  }

  // Copies the axes from `back` to the last, and returns the end of what it has read.
  static const std::byte* copy_axes(const Region& layout, int back, std::byte* to,
                                    const std::byte* from) {
    const index_t size = layout.item_size;
    const index_t extent = layout.extents[back];
    if (back == 0) {
      SingleRun::copy_run(to, layout.strides[0] * size, from, size, extent, size);
      return from + extent * size;
    }
    for (index_t index = 0; index < extent; ++index) {
      from = copy_axes(layout, back - 1, to + index * layout.strides[back] * size, from);
    }
    return from;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
