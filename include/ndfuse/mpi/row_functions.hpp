// layer_norm, softmax and their like, for sharded operands. If each row lies within a shard, they
// are the ordinary lazy functions. If the rows run along axis 0, they are collective, and run at
// once: the ranks merge each row's statistics, and then each applies them to its own elements.
#pragma once

#include <utility>

#include <ndfuse/mpi/reductions.hpp>
#include <ndfuse/ops/nn/channel_norms.hpp>
#include <ndfuse/ops/nn/normalization.hpp>
#include <ndfuse/ops/nn/softmax.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class Reducer>
struct ApplyStatistics : Reducer::Apply {
  using Input = typename Reducer::Input;
};

// What map_rows gives, for a reducer's results that are known already.
template <class Reducer, class X, class Results, int... Index>
auto apply_statistics(const char* operation, const X& x, const Results& results, AxisSet axes,
                      std::integer_sequence<int, Index...> /*indices*/) {
  using T = typename Reducer::Input;
  const DDim shape = reduced_shape(x.shape(), axes, true);
  return make_lazy(
      make_map<ApplyStatistics<Reducer>>(
          to_input<T>(operation, x), to_node<T>(operation, results.slice(Index).reshape(shape))...),
      x.shape(), x.place());
}

// `ordinary` is the function for rows within a shard, and make_reducer() checks the options and
// gives the reducer of the same function. `check` throws if the weight and the bias do not fit.
template <class MakeReducer, class Ordinary, class Check, class X, class... Parameters>
auto sharded_rows(const char* operation, MakeReducer make_reducer, AxisSet axes, Ordinary ordinary,
                  Check check, const X& x, const Parameters&... parameters) {
  using Reducer = decltype(make_reducer());
  const auto checked = [&](const auto&... parts) {
    check();
    return ordinary(parts...);
  };
  using Result = decltype(broadcast_locally(operation, checked, x, parameters...));
  const RowSplit& split = common_split(operation, x, parameters...);
  if (!split.is_crossed_by(axes, x.rank())) {
    return broadcast_locally(operation, checked, x, parameters...);
  }
  const auto rows_and_results = collectively(split.ranks(), operation, [&] {
    require_aligned(operation, x, parameters...);
    check();
    const Reducer reducer = make_reducer();
    const auto call = with_operand(CallSignature(operation), x).add(axes).add_bytes(reducer);
    const auto rows = rows_beside(shard_of(x).array(), split, x.is_replicated());
    return std::pair(rows, reduce_across(split.ranks(), call, reducer, rows, axes));
  });
  using Local = std::remove_cvref_t<decltype(shard_of(std::declval<Result>()).formula())>;
  return fill_shards<Local>(split, {x.shape()}, x.place(), [&](auto& shard) {
    const auto& [rows, results] = rows_and_results;
    auto scaled = apply_statistics<Reducer>(operation, rows, results.to(x.place()), axes,
                                            std::make_integer_sequence<int, Reducer::results>{});
    shard.hold(operation, affine<value_of<Local>>(operation, std::move(scaled),
                                                  own_rows<true>(parameters, split, x.rank())...));
  });
}

// layer_norm or rms_norm.
template <class MakeReducer, class Ordinary, class X, class... Parameters>
auto sharded_trailing_norm(const char* operation, MakeReducer make_reducer, AxisOption first,
                           Ordinary ordinary, const X& x, const Parameters&... parameters) {
  // A weight of too high a rank is left for `check`, whose message says what is wrong.
  const int weight_ranks[] = {parameters.rank()..., 1};
  const int count = larger(smaller(weight_ranks[0], x.rank()), 1);
  const auto find_axes = [&] { return trailing_axes(operation, first.value_or(-count), x); };
  const AxisSet axes = deciding(operation, find_axes, x, parameters...);
  const auto check = [&] { trailing_axes(operation, first, x, parameters...); };
  return sharded_rows(operation, make_reducer, axes, ordinary, check, x, parameters...);
}

template <class... Xs>
auto sharded_layer_norm(const LayerNormOptions& options, const Xs&... operands) {
  return sharded_trailing_norm(
      "layer_norm", [&] { return layer_norm_reducer<norm_compute_t<Xs...>>(options); },
      options.axis, [&](const auto&... parts) { return layer_norm_of(options, parts...); },
      operands...);
}

template <class... Xs>
auto sharded_rms_norm(const RmsNormOptions& options, const Xs&... operands) {
  return sharded_trailing_norm(
      "rms_norm", [&] { return rms_norm_reducer<norm_compute_t<Xs...>>(options); }, options.axis,
      [&](const auto&... parts) { return rms_norm_of(options, parts...); }, operands...);
}

template <class MakeReducer, class Ordinary, class X>
auto sharded_rows_along(const char* operation, MakeReducer make_reducer, index_t axis,
                        Ordinary ordinary, const X& x) {
  const AxisSet axes = deciding(operation, [&] { return one_axis(operation, axis, x.rank()); }, x);
  return sharded_rows(operation, make_reducer, axes, ordinary, [] {}, x);
}

}  // namespace detail::inline NDFUSE_BUILD

#define NDFUSE_SHARDED_TRAILING_NORM(name, Options)                                                \
  template <detail::ShardedExpression X>                                                           \
  auto name(const X& x, const Options& options = {}) {                                             \
    return detail::sharded_##name(options, x);                                                     \
  }                                                                                                \
  template <detail::ShardedExpression X, detail::AnyExpression Weight>                             \
  auto name(const X& x, const Weight& weight, const Options& options = {}) {                       \
    return detail::sharded_##name(options, x, weight);                                             \
  }                                                                                                \
  template <detail::ShardedExpression X, detail::AnyExpression Weight, detail::AnyExpression Bias> \
  auto name(const X& x, const Weight& weight, const Bias& bias, const Options& options = {}) {     \
    return detail::sharded_##name(options, x, weight, bias);                                       \
  }

#define NDFUSE_SHARDED_SOFTMAX(name, Reducer)                                                     \
  template <detail::ShardedExpression X>                                                          \
  auto name(const X& x, const SoftmaxOptions& options = {}) {                                     \
    return detail::sharded_rows_along(                                                            \
        #name, [] { return detail::math::Reducer<detail::norm_compute_t<X>>{}; },                 \
        options.axis.value_or(-1), [&](const auto& part) { return ndfuse::name(part, options); }, \
        x);                                                                                       \
  }                                                                                               \
  template <detail::ShardedExpression X, detail::Integer Axis>                                    \
  auto name(const X& x, Axis axis) {                                                              \
    return ndfuse::name(x, {.axis = axis});                                                       \
  }

inline namespace NDFUSE_BUILD {

NDFUSE_SHARDED_TRAILING_NORM(layer_norm, LayerNormOptions)
NDFUSE_SHARDED_TRAILING_NORM(rms_norm, RmsNormOptions)
NDFUSE_SHARDED_SOFTMAX(softmax, Softmax)
NDFUSE_SHARDED_SOFTMAX(log_softmax, LogSoftmax)

template <detail::ShardedExpression X>
auto normalize(const X& x, const NormalizeOptions& options = {}) {
  using T = detail::norm_compute_t<X>;
  const auto make_reducer = [&] {
    return detail::math::Normalize<T>{detail::checked_norm<T>("normalize", options.p, options.eps)};
  };
  return detail::sharded_rows_along(
      "normalize", make_reducer, detail::feature_axis(options.axis, x.rank()),
      [&](const auto& part) { return ndfuse::normalize(part, options); }, x);
}

/// It runs at once, as the reductions of sharded arrays do.
template <detail::AnyExpression A, detail::AnyExpression B>
  requires detail::AnySharded<A, B>
[[nodiscard]] auto cosine_similarity(const A& a, const B& b,
                                     const CosineSimilarityOptions& options = {}) {
  constexpr const char* name = "cosine_similarity";
  using T = detail::norm_result_t<A, B>;
  const int rank = detail::larger(a.rank(), b.rank());
  const auto find_axis = [&] {
    return detail::checked_axis(name, detail::feature_axis(options.axis, rank), rank);
  };
  const int axis = detail::deciding(name, find_axis, a, b);
  const auto broadcast = [&](const auto& x, const auto& other) {
    static_cast<void>(detail::checked_eps<double>(name, options.eps));
    return detail::with_shape(ndfuse::cast<detail::compute_t<T>>(x),
                              detail::common_shape(name, x, other));
  };
  const NormalizeOptions to_unit{.axis = axis, .eps = options.eps};
  const auto products =
      ndfuse::normalize(detail::broadcast_locally(name, broadcast, a, b), to_unit) *
      ndfuse::normalize(detail::broadcast_locally(name, broadcast, b, a), to_unit);
  using Cosine = detail::PlainReduction<detail::math::Cosine, std::type_identity_t>;
  return ndfuse::astype<T>(detail::reduce_shards<Cosine>(name, products, axis));
}

template <detail::AnyExpression A, detail::AnyExpression B, detail::Integer Axis>
  requires detail::AnySharded<A, B>
[[nodiscard]] auto cosine_similarity(const A& a, const B& b, Axis axis) {
  return ndfuse::cosine_similarity(a, b, {.axis = axis});
}

// These treat each item of a batch on its own, so they never cross the shards. Options need their
// type's name here: nd::ChannelNormOptions{.eps = 1e-3}.
#define NDFUSE_SHARDED_CHANNEL_NORM(name)                                                     \
  template <detail::ShardedExpression X, class... Arguments>                                  \
  auto name(const X& x, const Arguments&... arguments) {                                      \
    return detail::call_locally(                                                              \
        #name, [](const auto&... parts) { return ndfuse::name(parts...); }, x, arguments...); \
  }

NDFUSE_SHARDED_CHANNEL_NORM(group_norm)
NDFUSE_SHARDED_CHANNEL_NORM(instance_norm)
NDFUSE_SHARDED_CHANNEL_NORM(batch_norm)

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_SHARDED_TRAILING_NORM
#undef NDFUSE_SHARDED_SOFTMAX
#undef NDFUSE_SHARDED_CHANNEL_NORM
