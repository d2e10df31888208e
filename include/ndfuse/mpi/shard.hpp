// What one rank knows of a sharded array or formula: how its rows are split, and its own part.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/mpi/agreement.hpp>

namespace ndfuse::detail {

// Rank r holds the rows from starts[r] up to starts[r + 1].
struct RowPartition {
  std::shared_ptr<Communicator> ranks;
  std::vector<index_t> starts;
};

struct RowSplit {
  static RowSplit from_starts(const std::shared_ptr<Communicator>& ranks,
                              std::vector<index_t> starts) {
    return {std::make_shared<RowPartition>(RowPartition{ranks, std::move(starts)})};
  }

  // Each rank gets an equal share, and the first ranks one more row, as with nd::array_split.
  static RowSplit even(const std::shared_ptr<Communicator>& ranks, index_t rows) {
    std::vector<index_t> starts;
    for (index_t rank = 0; rank <= ranks->size; ++rank) {
      starts.push_back(rows / ranks->size * rank + smaller(rank, rows % ranks->size));
    }
    return from_starts(ranks, std::move(starts));
  }

  [[nodiscard]] Communicator& ranks() const {
    if (!partition) {
      fail<ShapeError>("Sharded: the array is default-constructed or moved from");
    }
    return *partition->ranks;
  }

  [[nodiscard]] index_t start(int rank) const { return partition->starts[to_size(rank)]; }
  [[nodiscard]] index_t count(int rank) const { return start(rank + 1) - start(rank); }
  [[nodiscard]] index_t own_start() const { return start(ranks().rank); }
  [[nodiscard]] index_t own_count() const { return count(ranks().rank); }
  [[nodiscard]] index_t rows() const { return start(ranks().size); }
  [[nodiscard]] RowSplit replicated() const { return {partition, true}; }

  // Whether the axes of an array of this rank include the one that is split.
  [[nodiscard]] bool is_crossed_by(AxisSet axes, int rank) const {
    return !is_replicated && rank > 0 && has_axis_from_end(axes, rank - 1);
  }

  void sign(CallSignature& call) const { call.add_extents(partition->starts).add(is_replicated); }

  std::shared_ptr<const RowPartition> partition;
  bool is_replicated = false;  // Every rank holds all of the array, and `starts` is not used.
};

// A formula with a row function is computed at once if that function's rows cross the shards. The
// axis is a run-time value, so the type of such a formula must also be able to hold an array.
template <class Local>
inline constexpr bool may_be_precomputed = false;

template <class Tree, class D, class P>
inline constexpr bool may_be_precomputed<Lazy<Tree, D, P>> = Tree::Root::traits.has_reductions;

// The shape that a failed result shows. Its number of axes decides which later calls communicate,
// so it matters whether that is sure to be what the other ranks have.
struct ShapeGuess {
  DDim shape;
  bool has_right_rank = true;
};

// `Local` is an array or a formula. One of `local`, `precomputed` and `failure` is set. Work that
// sends nothing cannot tell the other ranks of an error, so its result carries the error to the
// next collective call. The shape of a failed result is a guess.
template <class Local>
struct Shard {
  using Stored = std::conditional_t<is_array<Local>, Local,
                                    NDArray<value_of<Local>, dim_of<Local>, place_of<Local>>>;

  [[nodiscard]] const Local& formula() const {
    if (failure) {
      std::rethrow_exception(failure);
    }
    if (!local) {
      fail<ShapeError>("Sharded: the array is default-constructed or moved from");
    }
    return *local;
  }

  // Calls the function with this rank's part, in whichever form it is.
  template <class Function>
  [[nodiscard]] auto visit(Function function) const {
    if constexpr (may_be_precomputed<Local>) {
      if (precomputed) {
        return function(*precomputed);
      }
    }
    return function(formula());
  }

  [[nodiscard]] Stored array() const {
    return visit([](const auto& part) { return Stored(part); });
  }

  [[nodiscard]] ShapeGuess guess() const { return {shape, has_right_rank}; }

  // Sets this rank's part, and from it the shape of the whole.
  template <class Part>
  void hold(const char* operation, Part&& part) {
    dim_of<Local> whole = part.shape();
    if (!split.is_replicated) {
      if (part.rank() == 0 || whole[0] != split.own_count()) {
        fail<ShapeError>(operation, ": a result of shape ", whole, " does not keep the shard's ",
                         split.own_count(), " rows");
      }
      whole[0] = split.rows();
    }
    shape = whole;
    if constexpr (std::same_as<std::remove_cvref_t<Part>, Local>) {
      static_cast<void>(local.emplace(std::forward<Part>(part)));
    } else if constexpr (may_be_precomputed<Local>) {
      static_cast<void>(precomputed.emplace(part));
    } else {
      static_cast<void>(local.emplace(part));
    }
  }

  RowSplit split = {};
  dim_of<Local> shape = {};
  place_of<Local> place = {};
  std::optional<Local> local = {};
  std::optional<Stored> precomputed = {};
  std::exception_ptr failure = {};
  bool has_right_rank = true;
};

// Calls fill(shard) on a new shard, which keeps any error.
template <class Local, class Fill>
Shard<Local> attempt_shard(const RowSplit& split, const ShapeGuess& guess,
                           const place_of<Local>& place, Fill fill) {
  Shard<Local> shard{.split = split, .place = place};
  if (const std::exception_ptr failure = capture_exception([&] { fill(shard); })) {
    shard.failure = failure;
    shard.has_right_rank = guess.has_right_rank || Local::static_rank != dynamic_rank;
    if (Local::static_rank == dynamic_rank || Local::static_rank == guess.shape.rank()) {
      shard.shape = dim_of<Local>(guess.shape);
    }
  }
  return shard;
}

}  // namespace ndfuse::detail
