// The elementwise functions and operators for sharded operands. Each calls the ordinary one on this
// rank's rows, so it is as lazy, fuses in the same way, and sends nothing.
#pragma once

#include <string>
#include <utility>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/mpi/local_work.hpp>
#include <ndfuse/ops/custom/map.hpp>
#include <ndfuse/ops/elementwise/comparison.hpp>
#include <ndfuse/ops/elementwise/complex.hpp>
#include <ndfuse/ops/elementwise/conversion.hpp>
#include <ndfuse/ops/elementwise/nan_to_num.hpp>
#include <ndfuse/ops/index/masks.hpp>
#include <ndfuse/ops/reduce/closeness.hpp>

#define NDFUSE_SHARDED_FUNCTION(name)                                                     \
  template <class... Xs>                                                                  \
    requires detail::AnySharded<Xs...>                                                    \
  auto name(const Xs&... operands) {                                                      \
    return detail::broadcast_locally(                                                     \
        #name, [](const auto&... parts) { return ndfuse::name(parts...); }, operands...); \
  }

#define NDFUSE_SHARDED_OPERATOR(name, op)    \
  NDFUSE_SHARDED_FUNCTION(name)              \
  template <class A, class B>                \
    requires detail::ShardedOperands<A, B>   \
  auto operator op(const A& a, const B& b) { \
    return ndfuse::name(a, b);               \
  }

#define NDFUSE_SHARDED_ARITHMETIC(name, op)                                                      \
  NDFUSE_SHARDED_OPERATOR(name, op)                                                              \
  template <detail::ShardedArray A, class B>                                                     \
  A operator op## = (A && a, const B& b) {                                                       \
    detail::write_shard(#name, a, b, [](auto target, const auto& part) { target op## = part; }); \
    return std::forward<A>(a);                                                                   \
  }

#define NDFUSE_SHARDED_PREFIX(name, op)  \
  template <detail::ShardedExpression X> \
  auto operator op(const X& x) {         \
    return ndfuse::name(x);              \
  }

#define NDFUSE_SHARDED_LIKE(name)                                                     \
  template <class T = void, detail::ShardedExpression X, class... Value>              \
  [[nodiscard]] auto name(const X& x, const Value&... value) {                        \
    return detail::call_locally(                                                      \
        #name, [&](const auto& part) { return ndfuse::name<T>(part, value...); }, x); \
  }

namespace ndfuse {
namespace detail {

template <class X>
concept ShardedArray =
    ShardedExpression<X> && Array<decltype(shard_of(std::declval<const X&>()).formula())>;

template <class... Xs>
concept ShardedOperands =
    AnySharded<Xs...> && ((ShardedExpression<Xs> || ExpressionOrScalar<Xs>) && ...);

}  // namespace detail

inline namespace NDFUSE_BUILD {

NDFUSE_SHARDED_ARITHMETIC(add, +)
NDFUSE_SHARDED_ARITHMETIC(subtract, -)
NDFUSE_SHARDED_ARITHMETIC(multiply, *)
NDFUSE_SHARDED_ARITHMETIC(divide, /)
NDFUSE_SHARDED_ARITHMETIC(remainder, %)
NDFUSE_SHARDED_ARITHMETIC(bitwise_and, &)
NDFUSE_SHARDED_ARITHMETIC(bitwise_or, |)
NDFUSE_SHARDED_ARITHMETIC(bitwise_xor, ^)
NDFUSE_SHARDED_ARITHMETIC(bitwise_left_shift, <<)
NDFUSE_SHARDED_ARITHMETIC(bitwise_right_shift, >>)

NDFUSE_SHARDED_OPERATOR(equal, ==)
NDFUSE_SHARDED_OPERATOR(not_equal, !=)
NDFUSE_SHARDED_OPERATOR(less, <)
NDFUSE_SHARDED_OPERATOR(less_equal, <=)
NDFUSE_SHARDED_OPERATOR(greater, >)
NDFUSE_SHARDED_OPERATOR(greater_equal, >=)

NDFUSE_SHARDED_FUNCTION(bitwise_invert)
NDFUSE_SHARDED_FUNCTION(negative)
NDFUSE_SHARDED_FUNCTION(positive)
NDFUSE_SHARDED_FUNCTION(sign)
NDFUSE_SHARDED_FUNCTION(floor)
NDFUSE_SHARDED_FUNCTION(ceil)
NDFUSE_SHARDED_FUNCTION(trunc)
NDFUSE_SHARDED_FUNCTION(round)
NDFUSE_SHARDED_FUNCTION(square)
NDFUSE_SHARDED_FUNCTION(reciprocal)
NDFUSE_SHARDED_FUNCTION(sqrt)
NDFUSE_SHARDED_FUNCTION(rsqrt)
NDFUSE_SHARDED_FUNCTION(cbrt)
NDFUSE_SHARDED_FUNCTION(exp)
NDFUSE_SHARDED_FUNCTION(exp2)
NDFUSE_SHARDED_FUNCTION(expm1)
NDFUSE_SHARDED_FUNCTION(log)
NDFUSE_SHARDED_FUNCTION(log2)
NDFUSE_SHARDED_FUNCTION(log10)
NDFUSE_SHARDED_FUNCTION(log1p)
NDFUSE_SHARDED_FUNCTION(sin)
NDFUSE_SHARDED_FUNCTION(cos)
NDFUSE_SHARDED_FUNCTION(tan)
NDFUSE_SHARDED_FUNCTION(asin)
NDFUSE_SHARDED_FUNCTION(acos)
NDFUSE_SHARDED_FUNCTION(atan)
NDFUSE_SHARDED_FUNCTION(sinh)
NDFUSE_SHARDED_FUNCTION(cosh)
NDFUSE_SHARDED_FUNCTION(tanh)
NDFUSE_SHARDED_FUNCTION(asinh)
NDFUSE_SHARDED_FUNCTION(acosh)
NDFUSE_SHARDED_FUNCTION(atanh)
NDFUSE_SHARDED_FUNCTION(relu)
NDFUSE_SHARDED_FUNCTION(sigmoid)
NDFUSE_SHARDED_FUNCTION(silu)
NDFUSE_SHARDED_FUNCTION(erf)
NDFUSE_SHARDED_FUNCTION(gelu)
NDFUSE_SHARDED_FUNCTION(gelu_tanh)
NDFUSE_SHARDED_FUNCTION(abs)
NDFUSE_SHARDED_FUNCTION(conj)
NDFUSE_SHARDED_FUNCTION(real)
NDFUSE_SHARDED_FUNCTION(imag)
NDFUSE_SHARDED_FUNCTION(angle)
NDFUSE_SHARDED_FUNCTION(isnan)
NDFUSE_SHARDED_FUNCTION(isinf)
NDFUSE_SHARDED_FUNCTION(isfinite)
NDFUSE_SHARDED_FUNCTION(signbit)
NDFUSE_SHARDED_FUNCTION(logical_not)
NDFUSE_SHARDED_FUNCTION(floor_divide)
NDFUSE_SHARDED_FUNCTION(maximum)
NDFUSE_SHARDED_FUNCTION(minimum)
NDFUSE_SHARDED_FUNCTION(copysign)
NDFUSE_SHARDED_FUNCTION(pow)
NDFUSE_SHARDED_FUNCTION(hypot)
NDFUSE_SHARDED_FUNCTION(logaddexp)
NDFUSE_SHARDED_FUNCTION(atan2)
NDFUSE_SHARDED_FUNCTION(nextafter)
NDFUSE_SHARDED_FUNCTION(make_complex)
NDFUSE_SHARDED_FUNCTION(logical_and)
NDFUSE_SHARDED_FUNCTION(logical_or)
NDFUSE_SHARDED_FUNCTION(logical_xor)
NDFUSE_SHARDED_FUNCTION(fma)
NDFUSE_SHARDED_FUNCTION(clip)
NDFUSE_SHARDED_FUNCTION(where)
NDFUSE_SHARDED_FUNCTION(masked_fill)
NDFUSE_SHARDED_FUNCTION(map)
NDFUSE_SHARDED_FUNCTION(map_simd)

NDFUSE_SHARDED_PREFIX(negative, -)
NDFUSE_SHARDED_PREFIX(positive, +)
NDFUSE_SHARDED_PREFIX(bitwise_invert, ~)
NDFUSE_SHARDED_PREFIX(logical_not, !)

template <detail::Element T, detail::ShardedExpression X>
auto cast(const X& x) {
  return detail::call_locally("cast", [](const auto& part) { return ndfuse::cast<T>(part); }, x);
}

template <detail::ShardedExpression X>
auto nan_to_num(const X& x, const NanToNumOptions& options = {}) {
  return detail::call_locally(
      "nan_to_num", [&](const auto& part) { return ndfuse::nan_to_num(part, options); }, x);
}

template <class A, class B>
  requires detail::ShardedOperands<A, B>
auto isclose(const A& a, const B& b, const CloseOptions& options = {}) {
  return detail::broadcast_locally(
      "isclose", [&](const auto&... parts) { return ndfuse::isclose(parts..., options); }, a, b);
}

/// Computes each rank's rows of a formula. An array is returned as it is.
template <class Local>
[[nodiscard]] mpi::Shards<typename detail::Shard<Local>::Stored> eval(const mpi::Shards<Local>& x) {
  return x;
}

template <detail::Element T, detail::ShardedExpression X>
[[nodiscard]] auto astype(const X& x) {
  return ndfuse::eval(ndfuse::cast<T>(x));
}

NDFUSE_SHARDED_LIKE(empty_like)
NDFUSE_SHARDED_LIKE(zeros_like)
NDFUSE_SHARDED_LIKE(ones_like)
NDFUSE_SHARDED_LIKE(full_like)

/// How this rank would compute its rows.
template <detail::ShardedExpression X>
[[nodiscard]] std::string explain(const X& x) {
  return detail::shard_of(x).visit([](const auto& part) { return ndfuse::explain(part); });
}

}  // namespace NDFUSE_BUILD

namespace mpi::inline NDFUSE_BUILD {

/// Calls the function with this rank's rows of each sharded operand, and with the other operands as
/// they are. Its result, an array or a formula with as many rows, is this rank's part of a value
/// that is split in the same way.
template <class Function, class... Xs>
  requires detail::AnySharded<Xs...>
[[nodiscard]] auto each_shard(Function function, const Xs&... operands) {
  // If the function throws, nothing says how many axes its result has on the other ranks.
  const detail::ShapeGuess guess{detail::leading_shape(operands...).shape, false};
  return detail::call_with_guess("each_shard", guess, std::move(function), operands...);
}

}  // namespace mpi::inline NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_SHARDED_FUNCTION
#undef NDFUSE_SHARDED_OPERATOR
#undef NDFUSE_SHARDED_ARITHMETIC
#undef NDFUSE_SHARDED_PREFIX
#undef NDFUSE_SHARDED_LIKE
