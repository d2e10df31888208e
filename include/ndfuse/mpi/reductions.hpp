// The reductions and `norm` for sharded operands. They take the ordinary arguments, and run at
// once. One that includes axis 0 is collective, and its result is replicated. Any other sends
// nothing.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <ndfuse/mpi/elementwise.hpp>
#include <ndfuse/mpi/merge.hpp>
#include <ndfuse/ops/index/indexing.hpp>
#include <ndfuse/ops/nn/normalization.hpp>
#include <ndfuse/ops/statistics/nan_reductions.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The request that an ordinary reduction gets for this rank's rows. Each reduction ends in
// apply_reducer, and the overload below then merges the ranks' states. So what a reduction does
// around its reducer, for complex numbers or for NaN, is not written again here.
template <class D>
struct RequestAcross : ReductionRequest<D> {
  Communicator* ranks;
  CallSignature call;
  DDim whole;  // The operand's shape.

  template <class X>
  void require_elements(const X& /*rows*/) const {
    if (reduced_count(whole, this->axes) == 0) {
      fail<ShapeError>(this->operation, ": shape ", whole, " has no elements along a reduced axis");
    }
  }
};

// The result is a formula on the host, over an array of the merged results.
template <class T, class Reducer, class X, class D>
auto apply_reducer(Reducer reducer, X&& x, const RequestAcross<D>& request) {
  if constexpr (requires { Reducer::needs_elements; }) {
    request.require_elements(x);
  }
  const auto results = reduce_across(*request.ranks, request.call, reducer, x, request.axes);
  auto leaf = to_node<typename Reducer::Input>(request.operation, results.reshape(request.shape));
  return make_lazy(to_result<T>(std::move(leaf)), request.shape, Cpu{});
}

template <class Reduction, class X, class D>
auto apply_across(const Reduction& reduction, const X& x, const RequestAcross<D>& request) {
  return reduction(x, request);
}

// A position among all the shards may not fit the 32 bits that a kernel has for floats. So each
// rank finds its own extremes, and their states are merged in a type of 64 bits.
template <template <class> class Extreme, class X, class D>
auto apply_across(const ArgReduction<Extreme>& reduction, const X& x,
                  const RequestAcross<D>& request) {
  using T = std::conditional_t<Floating<value_of<X>>, double, total_t<value_of<X>>>;
  using Reducer = math::FirstExtreme<T, Extreme>;
  request.require_elements(x);
  const auto rows = reduced_axes_last(x, request.axes);
  const NDArray<T, Dim<2>> states = ndfuse::zeros<T>({2, rows.shape(0)});
  if (rows.size() != 0) {
    const ReductionRequest<DDim, true> along_rows{request.operation, 1, true,
                                                  DDim(rows.shape(0), 1)};
    const auto positions = ndfuse::eval(reduction(rows, along_rows));
    const auto extremes = ndfuse::take_along_axis(rows, positions, 1).to(Cpu{});
    const auto on_host = positions.to(Cpu{});
    for (index_t row = 0; row < rows.shape(0); ++row) {
      states(0, row) = static_cast<T>(extremes(row, 0));
      states(1, row) = std::bit_cast<T>(on_host(row, 0));
    }
  }
  const auto found = merge_across(*request.ranks, request.call, Reducer{}, states, rows.shape(1));
  return with_shape(
      apply_call<T>(request.operation, typename Reducer::ToIndex{}, found.reshape(request.shape)),
      request.shape);
}

template <bool Largest, class X, class D>
auto apply_across(const NanArgReduction<Largest>& /*reduction*/, const X& x,
                  const RequestAcross<D>& request) {
  if constexpr (Floating<value_of<X>>) {
    using T = compute_t<value_of<X>>;
    const auto keys = ndfuse::eval(
        apply_call<T>(request.operation, math::SignedKey<T>{Largest ? T{-1} : T{1}}, x));
    const auto least =
        ndfuse::eval(PlainReduction<math::Smallest, std::type_identity_t>{}(keys, request));
    if (least.size() != 0 && (ndfuse::max)(least) == largest<math::key_t<T>>) {
      fail<ValueError>(request.operation, ": a slice along the reduced axes is all NaN");
    }
    return apply_across(ArgReduction<math::Smallest>{}, keys, request);
  } else if constexpr (Largest) {
    return apply_across(ArgReduction<math::Largest>{}, x, request);
  } else {
    return apply_across(ArgReduction<math::Smallest>{}, x, request);
  }
}

// Each component of a Vec or a Mat is reduced on its own.
template <class Reduction, class X, class D>
auto apply_to_elements(const Reduction& reduction, const X& x, const RequestAcross<D>& request) {
  if constexpr (HasComponents<X>) {
    using Form = form_with_t<bool, X>;
    const RequestAcross<components_dim_t<Form, D>> of_components{
        {request.operation, request.axes << component_rank<Form>, request.keep,
         shape_of_components<Form>(request.shape), request.ddof},
        request.ranks,
        request.call,
        shape_of_components<Form>(request.whole)};
    auto components = apply_across(reduction, to_components(x), of_components);
    return from_components<with_components_t<Form, value_of<decltype(components)>>>(
        request.operation, std::move(components));
  } else {
    return apply_across(reduction, x, request);
  }
}

// Makes a reduction of arrays one of sharded arrays. Its request is for the whole array.
template <class Reduction>
struct OverShards : Reduction {
  template <class X, class D, bool OneAxis>
  auto operator()(const X& x, const ReductionRequest<D, OneAxis>& request) const {
    const Reduction& reduction = *this;
    const char* const operation = request.operation;
    const RowSplit& split = split_of(x);
    const auto reduce_own = [&](const auto& part) {
      ReductionRequest<D, OneAxis> own = request;
      own.shape = D(reduced_shape(part.shape(), request.axes, request.keep));
      return ndfuse::eval(apply_reduction(reduction, part, own));
    };
    using Result = decltype(shard_of(x).visit(reduce_own));
    const auto signature = [&] {
      CallSignature call = with_operand(CallSignature(operation), x);
      if constexpr (std::same_as<Reduction, NormReduction>) {
        call.add_bytes(reduction.p);
      } else {
        static_assert(std::is_empty_v<Reduction>, "The signature lacks this reduction's options");
      }
      return call.add(request.axes).add(request.keep).add_bytes(request.ddof);
    };
    if (!split.is_crossed_by(request.axes, x.rank())) {
      auto result = make_shards(operation, split, request.shape, x.place(),
                                [&] { return shard_of(x).visit(reduce_own); });
      if (request.shape.rank() == 0) {
        // This may be returned as a number, which cannot carry an error.
        collectively(split.ranks(), operation,
                     [&] { agree(split.ranks(), signature(), shard_of(result).failure); });
      }
      return result;
    }
    const RequestAcross<D> across{
        {operation, request.axes, request.keep, request.shape, request.ddof},
        &split.ranks(),
        signature(),
        x.shape()};
    const auto merged = collectively(split.ranks(), operation, [&] {
      return shard_of(x).visit(
          [&](const auto& part) { return apply_to_elements(reduction, part, across); });
    });
    return make_shards(operation, split.replicated(), request.shape, x.place(),
                       [&] { return Result(ndfuse::eval(merged).to(x.place())); });
  }
};

// It takes elements whole, and leaves their components to each rank.
template <class Reduction, class X, class D, bool OneAxis>
auto apply_reduction(OverShards<Reduction> reduction, X&& x,
                     const ReductionRequest<D, OneAxis>& request) {
  return reduction(x, request);
}

template <class Reduction, class X, class... Options>
auto reduce_shards(const char* operation, const X& x, const Options&... options) {
  return deciding(
      operation, [&] { return reduce(operation, OverShards<Reduction>{}, x, options...); }, x);
}

template <class D, class X>
auto sharded_norm(const X& x, const NormOptions& options, bool keep) {
  const auto request = deciding("norm", [&] { return norm_request<D>(x, options, keep); }, x);
  return OverShards<NormReduction>{{options.p}}(x, request);
}

// The calls of nd::all.
template <ShardedExpression X, class... Options>
auto all_true(Build /*tag*/, const X& x, const Options&... options) {
  return reduce_shards<NonzeroReduction<math::AllTrue, std::type_identity_t>>("all", x, options...);
}

template <ShardedExpression X, class... Options>
auto all_true(Build tag, const X& x, const AxisOptions& one, const Options&... options) {
  return all_true(tag, x, one.axis.value, options...);
}

template <ShardedExpression X, class... Options>
auto all_true(Build tag, const X& x, const ReduceOptions& named, const Options&... options) {
  return all_true(tag, x, ByName{named}, options...);
}

}  // namespace detail::inline NDFUSE_BUILD

#define NDFUSE_SHARDED_REDUCTION(name, ...)                          \
  template <detail::ShardedExpression X, class... Options>           \
  [[nodiscard]] auto(name)(X && x, const Options&... options) {      \
    return detail::reduce_shards<__VA_ARGS__>(#name, x, options...); \
  }                                                                  \
  NDFUSE_AXES_IN_BRACES_OF(detail::ShardedExpression, name, (X && x), (std::forward<X>(x)))

inline namespace NDFUSE_BUILD {

NDFUSE_SHARDED_REDUCTION(sum, detail::PlainReduction<detail::math::Sum, detail::total_t>)
NDFUSE_SHARDED_REDUCTION(prod, detail::PlainReduction<detail::math::Product, detail::total_t>)
NDFUSE_SHARDED_REDUCTION(max, detail::PlainReduction<detail::math::Largest, std::type_identity_t>)
NDFUSE_SHARDED_REDUCTION(min, detail::PlainReduction<detail::math::Smallest, std::type_identity_t>)
NDFUSE_SHARDED_REDUCTION(argmax, detail::ArgReduction<detail::math::Largest>)
NDFUSE_SHARDED_REDUCTION(argmin, detail::ArgReduction<detail::math::Smallest>)
NDFUSE_SHARDED_REDUCTION(mean, detail::PlainReduction<detail::math::Mean, detail::real_t>)
NDFUSE_SHARDED_REDUCTION(var, detail::VarianceReduction<false>)
NDFUSE_SHARDED_REDUCTION(stddev, detail::VarianceReduction<true>)
NDFUSE_SHARDED_REDUCTION(logsumexp, detail::PlainReduction<detail::math::LogSumExp, detail::real_t>)
NDFUSE_SHARDED_REDUCTION(any, detail::NonzeroReduction<detail::math::AnyTrue, std::type_identity_t>)
NDFUSE_SHARDED_REDUCTION(count_nonzero, detail::CountNonzero)

NDFUSE_SHARDED_REDUCTION(nansum, detail::NanTotal<detail::math::Sum, detail::math::ZeroForNan>)
NDFUSE_SHARDED_REDUCTION(nanprod, detail::NanTotal<detail::math::Product, detail::math::OneForNan>)
NDFUSE_SHARDED_REDUCTION(nanmean, detail::NanMeanReduction)
NDFUSE_SHARDED_REDUCTION(nanvar, detail::NanVarianceReduction<false>)
NDFUSE_SHARDED_REDUCTION(nanstd, detail::NanVarianceReduction<true>)
NDFUSE_SHARDED_REDUCTION(
    nanmax, detail::NanExtremeReduction<detail::math::NanLargest, detail::math::Largest>)
NDFUSE_SHARDED_REDUCTION(
    nanmin, detail::NanExtremeReduction<detail::math::NanSmallest, detail::math::Smallest>)
NDFUSE_SHARDED_REDUCTION(nanargmax, detail::NanArgReduction<true>)
NDFUSE_SHARDED_REDUCTION(nanargmin, detail::NanArgReduction<false>)

template <detail::ShardedExpression X>
[[nodiscard]] auto norm(const X& x, const NormOptions& options) {
  return detail::sharded_norm<DDim>(x, options, options.keepdims);
}

template <detail::ShardedExpression X>
[[nodiscard]] auto norm(const X& x, const NormOptions& options, detail::KeepDims /*keepdims*/) {
  return detail::sharded_norm<detail::dim_of<X>>(x, options, true);
}

template <detail::ShardedExpression X>
[[nodiscard]] auto norm(const X& x) {
  return detail::sharded_norm<Dim<0>>(x, {}, false).item();
}

template <class A, class B>
  requires detail::ShardedOperands<A, B>
[[nodiscard]] bool allclose(const A& a, const B& b, const CloseOptions& options = {}) {
  return ndfuse::all(ndfuse::isclose(a, b, options));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_SHARDED_REDUCTION
