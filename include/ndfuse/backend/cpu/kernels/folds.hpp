// The order in which the CPU combines a sequence of batches: a few independent chains within a
// block, and a binary tree of blocks.
#pragma once

#include <ndfuse/core/integers.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class V, int N>
math::Values<V, N> splat_values(typename V::value_type value) {
  math::Values<V, N> values;
  NDFUSE_UNROLL
  for (int index = 0; index < N; ++index) {
    values[index] = V(value);
  }
  return values;
}

template <class Combine, class V, int N>
math::Values<V, N> combine_values(Combine combine, math::Values<V, N> a,
                                  const math::Values<V, N>& b) {
  NDFUSE_UNROLL
  for (int index = 0; index < N; ++index) {
    a[index] = combine(a[index], b[index]);
  }
  return a;
}

// Whether combining values of type T may round. If not, a fold needs no blocks.
template <class Combine, class T>
inline constexpr bool rounds =
    !std::integral<T> && !std::same_as<Combine, math::Maximum<T>> &&
    !std::same_as<Combine, math::Minimum<T>> && !std::same_as<Combine, math::QuickMaximum>;

// The most batches that are accumulated in sequence, before pairwise summation takes over. With
// twice as many, a long sum of equal floats misses the bound in docs/internals/accuracy.md.
inline constexpr index_t fold_block = 64;

// Independent accumulators hide the latency of a step.
template <int N>
inline constexpr index_t fold_chains = N == 1 ? 4 : 2;

// Calls step(values, i) for `count` positions i from `first` on, `Stride` apart, and combines the
// chains lane by lane at the end. The count is a multiple of the chains.
template <class V, int N, index_t Stride, class Combine, class Step>
math::Values<V, N> fold_in_chains(index_t first, index_t count, Combine combine,
                                  typename V::value_type identity, Step step) {
  constexpr index_t chains = fold_chains<N>;
  math::Values<V, N> chain[to_size(chains)];
  NDFUSE_UNROLL
  for (auto& values : chain) {
    values = splat_values<V, N>(identity);
  }
  for (index_t at = first; at < first + count * Stride; at += chains * Stride) {
    NDFUSE_UNROLL
    for (index_t index = 0; index < chains; ++index) {
      step(chain[index], at + index * Stride);
    }
  }
  const auto total = combine_values(combine, chain[0], chain[1]);
  if constexpr (chains == 4) {
    return combine_values(combine, total, combine_values(combine, chain[2], chain[3]));
  } else {
    return total;
  }
}

// Pairwise summation: folds each block of the `count` positions from 0 on, and combines
// the results in a binary tree, so that the rounding error grows with the logarithm of the count.
// `pending` is a stack of finished subtrees, which merge as the bits of a binary counter carry:
//
//   after block 0:  b0
//   after block 1:  b0+b1
//   after block 2:  b0+b1, b2
//   after block 3:  (b0+b1)+(b2+b3)
template <class V, int N, index_t Stride, class Combine, class Step>
math::Values<V, N> fold_pairwise(index_t count, Combine combine, typename V::value_type identity,
                                 Step step) {
  if constexpr (!rounds<Combine, typename V::value_type>) {
    return fold_in_chains<V, N, Stride>(0, count, combine, identity, step);
  } else {
    math::Values<V, N> pending[16];  // Tiles have far fewer than 2^16 blocks.
    auto* top = pending;
    for (index_t first = 0;; first += fold_block) {
      const index_t left = count - first;
      auto total = fold_in_chains<V, N, Stride>(first * Stride, smaller(left, fold_block), combine,
                                                identity, step);
      if (left <= fold_block) [[likely]] {
        while (top != pending) {
          total = combine_values(combine, *--top, total);
        }
        return total;
      }
      for (index_t carry = first; (carry & fold_block) != 0; carry >>= 1) {
        total = combine_values(combine, *--top, total);
      }
      *top++ = total;
    }
  }
}

// Adds the positions from `first` up to `end` to `values`, one after another.
template <index_t Stride, class Values, class Step>
Values fold_in_sequence(Values values, index_t first, index_t end, Step step) {
  NDFUSE_ROLLED
  for (index_t at = first * Stride; at < end * Stride; at += Stride) {
    step(values, at);
  }
  return values;
}

// Folds `count` positions from 0 on. Fewer than 8 are taken in sequence, since setting up chains
// would cost more than it saves, and so are those that the chains leave over.
template <class V, int N, index_t Stride, class Combine, class Step>
math::Values<V, N> fold_batches(index_t count, Combine combine, typename V::value_type identity,
                                Step step) {
  const index_t chained = count < 8 ? 0 : count & -fold_chains<N>;
  const auto total = chained == 0 ? splat_values<V, N>(identity)
                                  : fold_pairwise<V, N, Stride>(chained, combine, identity, step);
  return fold_in_sequence<Stride>(total, chained, count, step);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
