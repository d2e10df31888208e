// Attention on the host, which meets the keys a block at a time and holds one block's scores.
//
// Each query keeps the peak of its scores so far, the sum of exp(score - peak), and the sum of the
// values with those weights. When a block raises the peak, both sums shrink by exp(old - new). At
// the end, one is divided by the other.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/products/gemv_kernel.hpp>
#include <ndfuse/backend/cpu/products/tile_kernel.hpp>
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
        select(numbered_lanes<T>() < V(static_cast<T>(earlier_queries - lane)),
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

template <>
struct Library<AttentionPlan, Cpu> {
  template <class T>
  static void run(const AttentionPlan& plan) {
    if (VectorAttention<T>::takes(plan)) {
      share<T, VectorAttention<T>>(plan);
    } else {
      share<T, PanelAttention<T>>(plan);
    }
  }

 private:
  template <class T, class Kernel>
  static void share(const AttentionPlan& plan) {
    const index_t blocks = divide_up(plan.queries, Kernel::most_queries);
    const MatrixLoops loops{
        {plan.queries, {}}, {plan.keys, {}}, {plan.features + plan.outputs, {}}};
    const auto work = [&](index_t begin, index_t end) {
      const Buffer scratch = allocate_host(Kernel::scratch_size(plan) * size_of<T>);
      for (index_t item = begin; item < end; ++item) {
        // Later queries see more keys under a causal mask, so blocks are taken from both ends.
        const index_t turn = item % blocks;
        const index_t block = turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2;
        Kernel(plan, item / blocks, block * Kernel::most_queries,
               reinterpret_cast<T*>(scratch.data))
            .run();
      }
    };
    parallel_for(plan.stack.count * blocks, threads_for_product(loops, plan.stack.count), work);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
