// Sums the products of two normalized rows in one fold, as cosine_similarity needs.
//
// Normalizing only scales a row, and sum((s a) (t b)) is s t sum(a b). So one fold can add up a a,
// b b and a b together, and the threads join their sums once and not three times. The operands may
// be any formulas, and the row nodes any that scale by a norm.
#pragma once

#include <concepts>

#include <ndfuse/backend/cuda/kernels/reduction_evaluators.hpp>
#include <ndfuse/functors/reducers/lp_norm.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class Reducer>
concept ScalesByNorm = std::same_as<typename Reducer::Apply, math::ScaleTwice>;

template <class Reducer, class Input>
inline constexpr bool is_dot_of_scaled_rows = false;

template <class Reducer, std::floating_point T, ScalesByNorm First, class A, ScalesByNorm Second,
          class B>
inline constexpr bool is_dot_of_scaled_rows<
    Reducer, ApplyOp<T, math::Multiply<T>, MapRow<First, A>, MapRow<Second, B>>> =
    std::derived_from<Reducer, math::Sum<T>>;

template <class Product>
struct ScaledDot;

template <class T, class First, class A, class Second, class B>
struct ScaledDot<ApplyOp<T, math::Multiply<T>, MapRow<First, A>, MapRow<Second, B>>> {
  // The sum over the group's chunk. `context` is at the product's first entry.
  template <class Walk>
  __device__ __forceinline__ static T of_chunk(Context<Walk>& context) {
    const Walk& walk = context.walk;
    const auto first = context.take(1).template parameter<First>();
    auto a = hold<A, true>(context);
    const auto second = context.take(1).template parameter<Second>();
    const auto b = hold<B, true>(context);

    const auto sums = three_sums(a, b, walk);
    const auto a_scale = scale_of(first, a, sums[0], walk);
    const auto b_scale = scale_of(second, b, sums[1], walk);
    const T half_scaled = scaled(sums[2], a_scale);
    const T dot = scaled(half_scaled, b_scale);

    // Where a b has overflowed or may have lost digits to underflow, the rows are scaled first.
    const bool redo = !(is_moderate(sums[2]) && is_moderate(half_scaled));
    if (walk.any(redo)) [[unlikely]] {
      walk.template for_steps<Walk::steps>(0, [&](int step) {
        a.steps[step] = generate<Walk::width>([&](int index) {
          return scaled(a.steps[step][index], a_scale) * scaled(b.steps[step][index], b_scale);
        });
      });
      const T careful = accumulate_chunk(math::Sum<T>{}, a, walk)[0];
      return redo ? careful : dot;
    }
    return dot;
  }

 private:
  __device__ __forceinline__ static T scaled(T x, const math::Values<T, 2>& scale) {
    return math::ScaleTwice{}(x, scale[0], scale[1]);
  }

  __device__ __forceinline__ static bool is_moderate(T x) {
    return math::abs(x) >= math::range_step<T, -6> && math::abs(x) <= largest<T>;
  }

  template <class Reducer, class Walk>
  __device__ __forceinline__ static auto scale_of(const Reducer& reducer, const Held<T, Walk>& held,
                                                  T squares, const Walk& walk) {
    const auto state = reducer.accumulate(GroupRow<T, Walk>{held, walk}, [=] { return squares; });
    return reducer.finish(whole_row(reducer, state, walk), walk.geometry().columns);
  }

  // The group's sums of a a, b b and a b. As in GroupRow::fold, even and odd elements are apart.
  template <class Walk>
  __device__ __forceinline__ static math::Values<T, 3> three_sums(const Held<T, Walk>& a,
                                                                  const Held<T, Walk>& b,
                                                                  const Walk& walk) {
    math::Values<T, 3> halves[2] = {};
    walk.template for_steps<Walk::steps>(0, [&](int step) {
      NDFUSE_DEVICE_UNROLL
      for (int index = 0; index < Walk::width; ++index) {
        if (walk.has(step, index)) {
          const T x = a.steps[step][index];
          const T y = b.steps[step][index];
          auto& sums = halves[index % 2];
          sums = {math::fma(x, x, sums[0]), math::fma(y, y, sums[1]), math::fma(x, y, sums[2])};
        }
      }
    });
    const auto own = generate<3>([&](int sum) { return halves[0][sum] + halves[1][sum]; });
    if constexpr (sizeof own <= Group::bytes_per_thread) {
      return walk.join(own, math::Add<T>{});
    } else {
      const auto squares = walk.join(math::Values<T, 2>{own[0], own[1]}, math::Add<T>{});
      return {squares[0], squares[1], walk.join(math::Values<T, 1>{own[2]}, math::Add<T>{})[0]};
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
