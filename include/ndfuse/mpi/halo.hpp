// The rows that lie just outside a shard, which a stencil needs.
//
//   whole array       0 1 2 | 3 | 4 5 6       on three ranks
//   with a halo of 2        1 2 [3] 4 5       on the second
//
// A halo may reach past a short or an empty shard to the ranks beyond. Each rank works out from the
// split who needs which rows, so nothing is asked for.
#pragma once

#include <algorithm>
#include <vector>

#include <ndfuse/mpi/distribute.hpp>
#include <ndfuse/ops/shape/padding.hpp>

namespace ndfuse {
namespace mpi {

template <class Rows>
struct HaloResult {
  Rows before;
  Rows after;
};

}  // namespace mpi

namespace detail::inline NDFUSE_BUILD {

// The row that nd::pad puts at a position outside 0 to `rows`, or -1 for its constant.
inline index_t padded_row(index_t position, index_t rows, PadMode mode) {
  const auto within = [&](index_t period) { return (position % period + period) % period; };
  if (position >= 0 && position < rows) {
    return position;
  }
  if (mode == PadMode::constant) {
    return -1;
  }
  if (mode == PadMode::edge || rows == 1) {
    return position < 0 ? 0 : rows - 1;
  }
  if (mode == PadMode::wrap) {
    return within(rows);
  }
  const index_t period = mode == PadMode::reflect ? 2 * rows - 2 : 2 * rows;
  const index_t row = within(period);
  return row < rows ? row : period - row - (mode == PadMode::symmetric ? 1 : 0);
}

// Consecutive rows of a halo that are consecutive rows of one shard.
struct HaloRun {
  int owner;       // It is -1 for the constant.
  index_t source;  // The first row, within the owner's shard.
  index_t target;  // The first row, within the two halves of the halo.
  index_t count;
};

inline void find_halo_runs(const RowSplit& split, int rank, index_t width, PadMode mode,
                           std::vector<HaloRun>& runs) {
  const std::vector<index_t>& starts = split.partition->starts;
  runs.clear();
  for (index_t target = 0; target < 2 * width; ++target) {
    const index_t position = split.start(target < width ? rank : rank + 1) + target - width;
    const index_t row = padded_row(position, split.rows(), mode);
    const auto owner =
        static_cast<int>(std::upper_bound(starts.begin(), starts.end(), row) - starts.begin()) - 1;
    const index_t source = owner < 0 ? 0 : row - split.start(owner);
    if (target % width != 0 && runs.back().owner == owner &&
        (owner < 0 || runs.back().source + runs.back().count == source)) {
      ++runs.back().count;
    } else {
      runs.push_back({owner, source, target, 1});
    }
  }
}

template <class X>
CallSignature halo_signature(const char* operation, const X& x, index_t width,
                             const PadOptions<value_of<X>>& options) {
  CallSignature call = with_operand(CallSignature(operation), x);
  // A user's struct may have padding, whose bytes would differ from rank to rank.
  if constexpr (Scalar<value_of<X>> || VecOrMat<value_of<X>>) {
    call.add_bytes(options.value.value);
  }
  return call.add(width).add_bytes(options.mode);
}

// The rows before this rank's, then its own if `includes_own`, and then the rows after.
template <class X>
array_for<X> exchange_halos(const char* operation, const X& x, index_t width,
                            const PadOptions<value_of<X>>& options, bool includes_own) {
  const RowSplit& split = split_of(x);
  Communicator& ranks = split.ranks();
  return collectively(ranks, operation, [&] {
    const auto own = shard_of(x).array();
    if (split.is_replicated) {
      fail<ShapeError>(operation, ": every rank holds all of this array; use nd::pad");
    }
    static_cast<void>(PadWidths(width).padded(DDim(split.rows()), options.mode));
    const index_t between = includes_own ? own.shape(0) : 0;
    auto result = allocate_array<value_of<X>>(
        operation, with_rows(own.shape(), between + 2 * width), own.place());
    const auto rows_of = [](const auto& array, index_t start, index_t count) {
      return narrow_view(array, 0, start, count);
    };
    rows_of(result, width, between).assign(rows_of(own, 0, between));

    Transfers<place_of<X>> transfers(operation, ranks);
    std::vector<HaloRun> runs;
    for (int rank = 0; rank < ranks.size; ++rank) {
      find_halo_runs(split, rank, width, options.mode, runs);
      for (const HaloRun& run : runs) {
        if (rank != ranks.rank) {
          if (run.owner == ranks.rank) {
            transfers.send(rows_of(own, run.source, run.count), rank);
          }
          continue;
        }
        const auto target =
            rows_of(result, run.target + (run.target < width ? 0 : between), run.count);
        if (run.owner < 0) {
          target.fill(options.value.value);
        } else if (run.owner == rank) {
          target.assign(rows_of(own, run.source, run.count));
        } else {
          transfers.receive(target, run.owner);
        }
      }
    }
    agree(ranks, halo_signature(operation, x, width, options));
    transfers.run();
    return result;
  });
}

}  // namespace detail::inline NDFUSE_BUILD

namespace mpi::inline NDFUSE_BUILD {

/// A copy of this rank's rows, with `width` more on each side. Beyond the ends of the whole array
/// those are what nd::pad would put there: zeros, unless the options say otherwise. It is
/// collective.
template <detail::ShardedExpression X>
[[nodiscard]] auto with_halo(const X& x, detail::Extent width,
                             const PadOptions<detail::value_of<X>>& options = {}) {
  return detail::exchange_halos("with_halo", x, width.value, options, true);
}

/// Only the further rows, with no copy of the shard: `auto [before, after] = nd::mpi::halo(s, 1)`.
template <detail::ShardedExpression X>
[[nodiscard]] HaloResult<detail::array_for<X>> halo(
    const X& x, detail::Extent width, const PadOptions<detail::value_of<X>>& options = {}) {
  const auto both = detail::exchange_halos("halo", x, width.value, options, false);
  return {detail::narrow_view(both, 0, 0, width.value),
          detail::narrow_view(both, 0, width.value, width.value)};
}

}  // namespace mpi::inline NDFUSE_BUILD
}  // namespace ndfuse
