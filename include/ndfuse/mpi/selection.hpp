// topk and histogram for sharded operands.
#pragma once

#include <utility>
#include <vector>

#include <ndfuse/mpi/distribute.hpp>
#include <ndfuse/mpi/reductions.hpp>
#include <ndfuse/ops/sort/sorting.hpp>
#include <ndfuse/ops/statistics/histogram.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The two arrays that find() gives, as sharded arrays. Both keep any error.
template <class X, class Find>
auto sharded_topk_result(const X& x, const RowSplit& split, const DDim& shape, Find find) {
  TopkResult<array_for<X>, array_for<X, index_t>> found;
  const auto values = make_shards("topk", split, shape, x.place(), [&] {
    found = find();
    return found.values;
  });
  const auto indices = make_shards("topk", split, shape, x.place(), [&] {
    rethrow_failures(values);
    return found.indices;
  });
  return TopkResult<mpi::Shards<array_for<X>>, mpi::Shards<array_for<X, index_t>>>{values, indices};
}

// How the candidates for the first k rows are split: each rank has k, or all that it holds.
inline RowSplit split_of_candidates(const RowSplit& split, index_t k) {
  std::vector<index_t> starts{0};
  for (int rank = 0; rank < split.ranks().size; ++rank) {
    starts.push_back(starts.back() + smaller(k, split.count(rank)));
  }
  return RowSplit::from_starts(split.partition->ranks, std::move(starts));
}

// The candidates are gathered in rank order and topk is stable, so ties go as in one array.
template <class X>
auto topk_across(const X& x, index_t k, const TopkOptions& options) {
  const RowSplit& split = split_of(x);
  const auto candidates = collectively(split.ranks(), "topk", [&] {
    rethrow_failures(x);
    check_topk_count(k, 0, x.shape());
    const auto own = sharded_topk_result(x, split_of_candidates(split, k), x.shape(), [&] {
      auto best = ndfuse::topk(shard_of(x).array(), smaller(k, split.own_count()), options);
      best.indices += split.own_start();
      return best;
    });
    const auto call = with_operand(CallSignature("topk"), x).add(k).add(options.largest);
    auto values = gather_shards(call, own.values);
    return std::pair(std::move(values), gather_shards(call, own.indices));
  });
  return sharded_topk_result(x, split.replicated(), with_rows(x.shape(), k), [&] {
    auto best = ndfuse::topk(candidates.first, k, options);
    best.indices = ndfuse::take_along_axis(candidates.second, best.indices, 0);
    return best;
  });
}

// The histogram of all the shards, on the host.
template <class X, class Bins, class... Weights>
auto histogram_across(const X& x, const Bins& bins, OptionalInterval range,
                      const Weights&... weights) {
  constexpr const char* name = "histogram";
  rethrow_failures(x, weights...);
  if (((weights.shape() != x.shape()) || ...)) {
    fail<ShapeError>(name, ": weights of shape ", weights.shape()..., " do not match shape ",
                     x.shape());
  }
  const auto values = ndfuse::eval(x);
  if (Integer<Bins> && !range.given && x.size() != 0) {
    range.first = static_cast<double>((ndfuse::min)(values));
    range.last = static_cast<double>((ndfuse::max)(values));
    range.given = true;
  }
  const RowSplit& split = common_split(name, x, weights...);
  const auto own = histogram_of(own_rows<true>(values, split, x.rank()), bins, range,
                                own_rows<true>(weights, split, x.rank())...);
  if (split.is_replicated && split.ranks().rank != 0) {
    own.counts.fill(0);
  }
  const auto edges = own.edges.to(Cpu{});
  CallSignature call = with_operand(CallSignature(name), x);
  call.add_text(
      {reinterpret_cast<const char*>(edges.data()), to_size(edges.size()) * sizeof *edges.data()});
  const NDArray<value_of<decltype(own.counts)>, dim_of<decltype(own.counts)>> counts =
      sum_across(split.ranks(), call, own.counts);
  return HistogramResult<std::remove_const_t<decltype(counts)>,
                         std::remove_const_t<decltype(edges)>>{counts, edges};
}

template <class X, class Bins, class Options, class... Weights>
auto sharded_histogram(const X& x, const Bins& bins, const Options& options,
                       const Weights&... weights) {
  Communicator& ranks = split_of(x).ranks();
  return collectively(ranks, "histogram", [&] {
    const auto on_place = [&](const auto& found, bool is_density) {
      const auto counts = found.counts.to(x.place());
      const auto edges = found.edges.to(x.place());
      // The arrays are plain, and cannot carry an error.
      agree(ranks, CallSignature("histogram").add(is_density));
      return HistogramResult<std::remove_const_t<decltype(counts)>,
                             std::remove_const_t<decltype(edges)>>{counts, edges};
    };
    const auto plain = histogram_across(x, bins, options.range, weights...);
    if constexpr (std::same_as<Options, DensityOptions>) {
      return on_place(with_real_counts(plain, options.density.value), options.density.value);
    } else {
      return on_place(plain, false);
    }
  });
}

}  // namespace detail::inline NDFUSE_BUILD

#define NDFUSE_SHARDED_HISTOGRAM(Options, ...)                                                     \
  template <detail::ShardedExpression X, detail::CountOrEdges Bins = detail::RealList>             \
  [[nodiscard]] auto histogram(const X& x, const Bins& bins, const Options& options __VA_ARGS__) { \
    return detail::sharded_histogram(x, bins, options);                                            \
  }                                                                                                \
  template <detail::ShardedExpression X>                                                           \
  [[nodiscard]] auto histogram(const X& x, const Options& options __VA_ARGS__) {                   \
    return detail::sharded_histogram(x, 10, options);                                              \
  }                                                                                                \
  template <detail::ShardedExpression X, detail::CountOrEdges Bins = detail::RealList,             \
            detail::AnyExpression Weights>                                                         \
  [[nodiscard]] auto histogram(const X& x, const Bins& bins, const Weights& weights,               \
                               const Options& options __VA_ARGS__) {                               \
    return detail::sharded_histogram(x, bins, options, weights);                                   \
  }

inline namespace NDFUSE_BUILD {

/// They are collective, and give every rank the same plain arrays.
NDFUSE_SHARDED_HISTOGRAM(HistogramOptions, = {})
NDFUSE_SHARDED_HISTOGRAM(DensityOptions, )

/// Along axis 0 it is collective, its results are replicated, and the indices are rows of the whole
/// array. Along another axis it sends nothing.
template <detail::ShardedExpression X>
[[nodiscard]] auto topk(const X& x, detail::Extent k, const TopkOptions& options = {}) {
  const auto find_axis = [&] {
    return detail::checked_axis("topk", options.axis.value_or(-1), x.rank());
  };
  if (detail::deciding("topk", find_axis, x) != 0 || x.is_replicated()) {
    return detail::sharded_topk_result(x, detail::split_of(x), x.shape(), [&] {
      return ndfuse::topk(detail::shard_of(x).array(), k, options);
    });
  }
  return detail::topk_across(x, k.value, options);
}

template <detail::ShardedExpression X, detail::Integer Axis>
[[nodiscard]] auto topk(const X& x, detail::Extent k, Axis axis) {
  return ndfuse::topk(x, k, {.axis = axis});
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_SHARDED_HISTOGRAM
