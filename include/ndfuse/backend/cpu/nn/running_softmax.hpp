// What the host's kernels of attention share. They meet the keys a block at a time, and hold one
// block's scores.
//
// Each query keeps the peak of its scores so far, the sum of exp(score - peak), and the sum of the
// values with those weights. When a block raises the peak, both sums shrink by exp(old - new). At
// the end, one is divided by the other.
#pragma once

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/functors/nn/attention.hpp>
#include <ndfuse/plan/nn/attention_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The matrices of one head, from some query on.
template <class T>
struct Head {
  template <class Element>
  struct Matrix {
    Element* data;
    index_t row_stride;
    index_t column_stride;

    [[nodiscard]] Element* row(index_t index) const { return data + index * row_stride; }
  };

  Matrix<const T> query;
  Matrix<const T> key;
  Matrix<const T> value;
  Matrix<T> result;
  index_t mask_start;

  Head(const AttentionPlan& plan, index_t head, index_t first_query) {
    const auto start = plan.stack.start_of(head);
    const auto offset = [&](int which, index_t row) {
      return start.of[which] + row * plan.matrices[which].row_stride;
    };
    const auto point = [&](auto& matrix, int which, index_t row) {
      const AttentionPlan::Matrix& whole = plan.matrices[which];
      matrix = {static_cast<T*>(whole.data) + offset(which, row), whole.row_stride,
                whole.column_stride};
    };
    point(query, AttentionPlan::query, first_query);
    point(key, AttentionPlan::key, 0);
    point(value, AttentionPlan::value, 0);
    point(result, AttentionPlan::result, first_query);
    mask_start = offset(AttentionPlan::mask, first_query);
  }
};

// The sums of a softmax over blocks of scores, for each lane apart.
template <class T>
struct RunningSoftmax {
  using V = Batch<T>;

  V peak = V(math::hidden_score<T>);
  V total = V(T{0});

  // These take `count` batches of scores, which lie `stride` elements apart.
  static V highest(const T* scores, index_t stride, index_t count) {
    constexpr math::QuickMaximum higher;
    V even = V::load_unaligned(scores);
    V odd = V::load_unaligned(scores + (count - 1) * stride);
    for (index_t index = 1; index + 1 < count; index += 2) {
      even = higher(even, V::load_unaligned(scores + index * stride));
      odd = higher(odd, V::load_unaligned(scores + (index + 1) * stride));
    }
    return higher(even, odd);
  }

  // Turns scores into weights, and returns the factor by which earlier weights shrink.
  NDFUSE_NOINLINE NDFUSE_FLATTEN V weigh(T* scores, index_t stride, index_t count,
                                         const V& block_peak) {
    const V earlier = peak;
    peak = math::QuickMaximum{}(peak, block_peak);
    const V shift = math::ScoreWeights<T>::shift(peak);
    const auto weight = [&](const V& score) {
      return apply_to_lanes(typename math::ShiftedExp<T>::Apply{}, score, shift);
    };
    V sum(T{0});
    for (index_t index = 0; index < count; ++index) {
      const V weights = weight(V::load_unaligned(scores + index * stride));
      weights.store_unaligned(scores + index * stride);
      sum = sum + weights;
    }
    const V shrink = weight(earlier);
    total = total * shrink + sum;
    return shrink;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
