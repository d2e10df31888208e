// The host's kernel of attention for a few queries.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/nn/running_softmax.hpp>
#include <ndfuse/backend/cpu/products/gemv_kernel.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Attention for one query, as when a decoder adds a token. The lanes lie along the keys, and both
// products are those of a matrix and a vector.
template <class T>
class VectorAttention {
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t block_keys = 1024;

 public:
  static constexpr index_t most_queries = 1;

  // With more queries than a third of the lanes, a panel is quicker.
  static bool takes(const AttentionPlan& plan) {
    const AttentionPlan::Matrix& value = plan.matrices[AttentionPlan::value];
    return plan.queries <= larger<index_t>(lanes / 3, 1) && plan.features > 4 &&
           plan.matrices[AttentionPlan::key].column_stride == 1 && value.column_stride == 1 &&
           value.row_stride != 1;
  }

  static index_t scratch_size(const AttentionPlan& plan) {
    return block_keys + plan.features + plan.outputs;
  }

  VectorAttention(const AttentionPlan& plan, index_t head, index_t query, T* scratch)
      : plan_(plan),
        head_(plan, head, query),
        keys_(plan.keys_before(query + 1)),
        scores_(scratch),
        query_(scores_ + block_keys),
        block_sums_(query_ + plan.features) {}

  void run() {
    for (index_t feature = 0; feature < plan_.features; ++feature) {
      query_[feature] =
          head_.query.data[feature * head_.query.column_stride] * static_cast<T>(plan_.scale);
    }
    T* const sums = head_.result.data;
    std::fill_n(sums, plan_.outputs, T{0});
    for (index_t key = 0; key < keys_; key += block_keys) {
      const index_t keys = smaller(block_keys, keys_ - key);
      const T shrink = weigh_block(key, keys);
      VectorProduct<T>::run(
          {{plan_.outputs, {1, 0, 1}}, {}, {keys, {head_.value.row_stride, 1, 0}}},
          {head_.value.row(key), scores_, block_sums_});
      vector_loop<lanes>(plan_.outputs, [=, added = block_sums_](index_t output) {
        sums[output] = math::MultiplyAdd<T>{}(sums[output], shrink, added[output]);
      });
    }
    const T inverse = math::DivideByWeights<T>::inverse(sum_of_lanes(softmax_.total));
    vector_loop<lanes>(plan_.outputs, [=](index_t output) { sums[output] *= inverse; });
  }

 private:
  // Leaves the weights of some keys in the scores, and returns how much earlier ones shrink.
  T weigh_block(index_t key, index_t keys) {
    VectorProduct<T>::run({{keys, {head_.key.row_stride, 0, 1}}, {}, {plan_.features, {1, 1, 0}}},
                          {head_.key.row(key), query_, scores_});
    const AttentionPlan::Matrix& mask = plan_.matrices[AttentionPlan::mask];
    for (index_t index = 0; plan_.has_mask() && index < keys; ++index) {
      scores_[index] += math::mask_term<T>(mask.data, plan_.has_boolean_mask,
                                           head_.mask_start + (key + index) * mask.column_stride);
    }
    const index_t batches = divide_up(keys, lanes);
    std::fill(scores_ + keys, scores_ + batches * lanes, math::hidden_score<T>);
    T spilled[to_size(lanes)];
    RunningSoftmax<T>::highest(scores_, lanes, batches).store_unaligned(spilled);
    const V peak(*std::max_element(spilled, spilled + lanes));
    softmax_.weigh(scores_, lanes, batches, peak).store_unaligned(spilled);
    return spilled[0];
  }

  RunningSoftmax<T> softmax_;
  const AttentionPlan& plan_;
  Head<T> head_;
  index_t keys_;
  T* scores_;
  T* query_;
  T* block_sums_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
