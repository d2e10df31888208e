// Attention on a device: two products and a softmax, for a block of queries at a time.
#pragma once

#include <ndfuse/backend/cuda/gemm.hpp>
#include <ndfuse/functors/nn/attention.hpp>
#include <ndfuse/plan/nn/attention_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {
namespace cuda_engine {

// Scales and masks the scores of a block, which have the shape (heads, queries, keys).
template <class T>
struct MaskScore {
  AttentionPlan plan;
  T* scores;
  index_t first_query;
  index_t queries;
  index_t keys;

  __device__ void operator()(index_t item) const {
    const index_t key = item % keys;
    const index_t query = first_query + item / keys % queries;
    T score = scores[item] * static_cast<T>(plan.scale);
    if (plan.has_mask()) {
      const AttentionPlan::Matrix& mask = plan.matrices[AttentionPlan::mask];
      const index_t start = plan.stack.start_of(item / keys / queries).of[AttentionPlan::mask];
      score += math::mask_term<T>(mask.data, plan.has_boolean_mask,
                                  start + query * mask.row_stride + key * mask.column_stride);
    }
    scores[item] = plan.is_causal && key > query ? T{math::hidden_score<T>} : score;
  }
};

}  // namespace cuda_engine

template <>
struct Library<AttentionPlan, Cuda> {
  static constexpr index_t block_elements = index_t{1} << 24;

  template <class T>
  static void run(const AttentionPlan& plan, index_t most_elements = block_elements) {
    const index_t per_query = plan.stack.count * plan.keys;
    if (plan.stack.count > 1 && most_elements / per_query < smaller(plan.queries, least_queries)) {
      run<T>(half_of_heads<T>(plan, 0), most_elements);
      run<T>(half_of_heads<T>(plan, 1), most_elements);
      return;
    }
    const index_t most = smaller(larger<index_t>(most_elements / per_query, 1), plan.queries);
    cuda_engine::run_in_order(plan.place(), plan.places, [&] {
      const Buffer buffer =
          Backend<Cuda>::allocate(2 * most * per_query * size_of<T>, plan.place());
      T* const scores = reinterpret_cast<T*>(buffer.data);
      for (index_t first = 0; first < plan.queries; first += most) {
        run_block(plan, first, smaller(most, plan.queries - first), scores,
                  scores + most * per_query);
      }
    });
  }

 private:
  // Each block reads all the keys and values, so with fewer queries it is better to take fewer
  // heads.
  static constexpr index_t least_queries = 256;

  // Cuts the outermost loop of the stack in two.
  template <class T>
  static AttentionPlan half_of_heads(AttentionPlan plan, int half) {
    auto& loop = plan.stack.loops[plan.stack.rank - 1];
    const index_t first = half == 0 ? 0 : loop.extent / 2;
    const index_t extent = half == 0 ? loop.extent / 2 : loop.extent - first;
    for (int which = 0; which < AttentionPlan::arrays; ++which) {
      const index_t size = which == AttentionPlan::mask && plan.has_boolean_mask ? 1 : size_of<T>;
      void*& data = plan.matrices[which].data;
      data = static_cast<std::byte*>(data) + first * loop.steps.of[which] * size;
    }
    plan.stack.count = plan.stack.count / loop.extent * extent;
    loop.extent = extent;
    plan.stack.rank -= extent == 1 ? 1 : 0;
    return plan;
  }

  template <class T>
  static void run_block(const AttentionPlan& plan, index_t first, index_t queries, T* scores,
                        T* weights) {
    const index_t keys = plan.keys_before(first + queries);
    const auto layout_of = [&](int which, index_t rows, index_t columns) {
      Layout layout = plan.stack.layout_of(which);
      layout.push_back(rows, plan.matrices[which].row_stride);
      layout.push_back(columns, plan.matrices[which].column_stride);
      return layout;
    };
    const auto array = [&](void* data, const Layout& layout) {
      return ArrayRef{data, layout.shape, layout.strides.data(), plan.place()};
    };
    const auto row_of = [&](int which, index_t row) {
      return static_cast<T*>(plan.matrices[which].data) + row * plan.matrices[which].row_stride;
    };
    const Layout query = layout_of(AttentionPlan::query, queries, plan.features);
    const Layout key = swapped(layout_of(AttentionPlan::key, keys, plan.features), -1, -2);
    const Layout value = layout_of(AttentionPlan::value, keys, plan.outputs);
    const Layout result = layout_of(AttentionPlan::result, queries, plan.outputs);
    Layout block = layout_of(AttentionPlan::result, queries, keys);
    block.strides = contiguous_strides(block.shape);

    multiply<T>(array(row_of(AttentionPlan::query, first), query),
                array(row_of(AttentionPlan::key, 0), key), array(scores, block));
    Backend<Cuda>::for_each(product(block.shape), 1,
                            cuda_engine::MaskScore<T>{plan, scores, first, queries, keys},
                            plan.place());
    Leaf<T> leaf{borrowed_node(array(scores, block), size_of<T>)};
    auto terms = along_keys<math::ScoreWeights<T>>(std::move(leaf), block.shape);
    evaluate_into<Cuda>(array(weights, block),
                        along_keys<math::DivideByWeights<T>>(std::move(terms), block.shape));
    multiply<T>(array(weights, block), array(row_of(AttentionPlan::value, 0), value),
                array(row_of(AttentionPlan::result, first), result));
  }

  template <class Reducer, class Tree>
  static RowMap<Reducer, Tree> along_keys(Tree tree, const DDim& shape) {
    NodeRef reduction = make_reduction_node(tree.node, Reducer{}, shape, last_axes(1), true);
    return {make_row_map_node(reduction)};
  }

  template <class T>
  static void multiply(const ArrayRef& a, const ArrayRef& b, const ArrayRef& c) {
    ProductPlan product(a, b, c, nullptr);
    Library<ProductPlan, Cuda>::run<T>(product);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
