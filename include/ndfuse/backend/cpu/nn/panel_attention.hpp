// The host's kernel of attention for many queries.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/nn/running_softmax.hpp>
#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/products/tile_kernel.hpp>
#include <ndfuse/backend/cpu/simd/vector_loop.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Attention for a panel of queries, one in each lane. Both products are transposed, so keys and
// values are read where they lie, and the softmax never crosses lanes:
//
//   scores' (keys, queries)    = key (keys, features) query' (features, queries)
//   sums'   (outputs, queries) += value' (outputs, keys) weights' (keys, queries)
template <class T>
class PanelAttention {
  using Tile = RegisterTile<T>;
  using V = Batch<T>;

  static constexpr index_t lanes = Tile::lanes;
  static constexpr index_t width = Tile::width;
  static constexpr index_t block_keys = 96;

 public:
  static constexpr index_t most_queries = width;

  static index_t scratch_size(const AttentionPlan& plan) {
    return (plan.features + plan.outputs + 2 * block_keys) * width;
  }

  PanelAttention(const AttentionPlan& plan, index_t head, index_t first, T* scratch)
      : plan_(plan),
        head_(plan, head, first),
        first_(first),
        count_(smaller(width, plan.queries - first)),
        batches_(divide_up(count_, lanes)),
        scores_(scratch),
        mask_(scores_ + block_keys * width),
        queries_(mask_ + block_keys * width),
        sums_(queries_ + plan.features * width) {}

  void run() {
    pack_queries();
    std::fill_n(sums_, plan_.outputs * width, T{0});
    const index_t keys = plan_.keys_before(first_ + count_);
    for (index_t key = 0; key < keys; key += block_keys) {
      add_block(key, smaller(block_keys, keys - key));
    }
    for (index_t batch = 0; batch < batches_; ++batch) {
      scale_rows(sums_, batch, plan_.outputs,
                 math::DivideByWeights<T>::inverse(softmax_[batch].total));
    }
    copy_items<size_of<T>>(
        strided_items(head_.result.data, head_.result.row_stride, head_.result.column_stride),
        strided_items(sums_, 1, width), count_, plan_.outputs);
  }

 private:
  static void scale_rows(T* panel, index_t batch, index_t rows, const V& factor) {
    for (T* row = panel + batch * lanes; rows > 0; --rows, row += width) {
      (V::load_unaligned(row) * factor).store_unaligned(row);
    }
  }

  void pack_queries() {
    if (count_ < width) {
      std::fill_n(queries_, plan_.features * width, T{0});
    }
    copy_items<size_of<T>>(
        strided_items(queries_, width, 1),
        strided_items(head_.query.data, head_.query.column_stride, head_.query.row_stride),
        plan_.features, count_);
    for (index_t batch = 0; batch < batches_; ++batch) {
      scale_rows(queries_, batch, plan_.features, V(static_cast<T>(plan_.scale)));
    }
  }

  void add_block(index_t key, index_t keys) {
    for (index_t row = 0; row < keys; row += Tile::rows) {
      Tile::multiply_first(
          count_,
          {head_.key.row(key + row), head_.key.row_stride, smaller(Tile::rows, keys - row),
           plan_.features, head_.key.column_stride},
          {queries_}, {scores_ + row * width, width, false});
    }
    if (plan_.has_mask()) {
      add_mask(key, keys);
    }
    if (plan_.is_causal) {
      hide_later_keys(key, keys);
    }
    for (index_t batch = 0; batch < batches_; ++batch) {
      T* const scores = scores_ + batch * lanes;
      const V peak = RunningSoftmax<T>::highest(scores, width, keys);
      scale_rows(sums_, batch, plan_.outputs, softmax_[batch].weigh(scores, width, keys, peak));
    }
    for (index_t row = 0; row < plan_.outputs; row += Tile::rows) {
      Tile::multiply_first(
          count_,
          {head_.value.row(key) + row * head_.value.column_stride, head_.value.column_stride,
           smaller(Tile::rows, plan_.outputs - row), keys, head_.value.row_stride},
          {scores_}, {sums_ + row * width, width, true});
    }
  }

  void add_mask(index_t key, index_t keys) {
    const AttentionPlan::Matrix& mask = plan_.matrices[AttentionPlan::mask];
    const index_t start = head_.mask_start + key * mask.column_stride;
    T* const scores = scores_;
    const auto add = [&]<class Element>(Element* transposed) {
      if (count_ < width) {
        std::fill_n(transposed, keys * width, Element{0});
      }
      copy_items<size_of<Element>>(strided_items(transposed, width, 1),
                                   strided_items(static_cast<const Element*>(mask.data) + start,
                                                 mask.column_stride, mask.row_stride),
                                   keys, count_);
      for (index_t row = 0; row < keys * width; row += width) {
        vector_loop<lanes>(batches_ * lanes, [=](index_t lane) {
          scores[row + lane] += math::mask_term<T>(transposed, sizeof(Element) == 1, row + lane);
        });
      }
    };
    if (plan_.has_boolean_mask) {
      add(reinterpret_cast<unsigned char*>(mask_));
    } else {
      add(mask_);
    }
  }

  void hide_later_keys(index_t key, index_t keys) {
    for (index_t row = larger<index_t>(first_ + 1 - key, 0); row < keys; ++row) {
      const index_t earlier_queries = key + row - first_;
      for (index_t lane = 0; lane < earlier_queries; lane += lanes) {
        T* const at = scores_ + row * width + lane;
        select(numbered_lanes<V>() < V(static_cast<T>(earlier_queries - lane)),
               V(T{math::hidden_score<T>}), V::load_unaligned(at))
            .store_unaligned(at);
      }
    }
  }

  RunningSoftmax<T> softmax_[to_size(Tile::batches)];
  const AttentionPlan& plan_;
  Head<T> head_;
  index_t first_;
  index_t count_;
  index_t batches_;
  T* scores_;
  T* mask_;
  T* queries_;
  T* sums_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
