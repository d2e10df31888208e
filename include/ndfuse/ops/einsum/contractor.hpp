// Runs an einsum, for any type of element and any place. It first sums each label that only one
// operand has, and then multiplies the operands two at a time. In such a step a label is one of:
//
//   batch     in both, and kept             bij,bjk->bik    b
//   rows      in the larger one alone                       i
//   columns   in the smaller one alone                      k
//   depth     in both, and summed                           j
//
// With no depth, the step is an elementwise product. With no columns, it uses each element of the
// larger operand once, and is a fused reduction unless it is a plain product with a vector. Nearly
// any other step is a product of stacks of matrices.
#pragma once

#include <bit>
#include <complex>
#include <utility>
#include <vector>

#include <ndfuse/ops/einsum/kernels.hpp>
#include <ndfuse/ops/einsum/order.hpp>
#include <ndfuse/ops/einsum/views.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::einstein {

class Contractor {
 public:
  // The result is not empty.
  Contractor(const Kernels& kernels, const Blas* blas, const LabelExtents& extents,
             const Tensor& result)
      : kernels_(kernels), blas_(blas), extents_(extents), result_(result) {}

  NDFUSE_NOINLINE void run(std::vector<Tensor>& tensors) const {
    LabelCounts counts;
    counts.add(result_.labels);
    for (const Tensor& tensor : tensors) {
      counts.add(tensor.labels);
    }
    if (extents_.size(counts.once) == 0) {
      static constexpr std::complex<double> zero_bits;
      kernels_.fill(view(result_, result_.in_memory_order(result_.labels)).array(), &zero_bits);
      return;
    }
    if (tensors.size() == 1) {
      sum_into(result_, tensors[0]);
      return;
    }
    for (Tensor& tensor : tensors) {
      if ((tensor.labels & ~counts.twice) != 0) {
        replace(tensor, tensor.in_memory_order(tensor.labels & counts.twice));
      }
    }
    if (tensors.size() == 2) {
      contract(tensors.front(), tensors.back(), result_.labels, nullptr);
      return;
    }
    const std::vector<Step> steps = OrderSearch::find(tensors, result_.labels, extents_);
    tensors.reserve(tensors.size() + steps.size());
    for (const Step& step : steps) {
      Tensor* const partial =
          &step == &steps.back() ? nullptr : &tensors.emplace_back(nullptr, result_.place);
      contract(tensors[step.left], tensors[step.right], step.kept, partial);
      tensors[step.left].owner = nullptr;
      tensors[step.right].owner = nullptr;
    }
  }

 private:
  static constexpr index_t enough_lines = Group::enough_lines;
  static constexpr double most_small_terms = 8 * 8 * 8;

  [[nodiscard]] View view(const Tensor& tensor, const LabelList& order) const {
    return {tensor, order, extents_};
  }

  [[nodiscard]] Group group(const LabelList& labels, const Tensor& a, const Tensor& b) const {
    return {labels, a, b, extents_};
  }

  // Gives a tensor with no axes its memory, in row-major order.
  void allocate(Tensor& tensor, const LabelList& order) const {
    check_shape("einsum", extents_.shape(order));
    index_t size = 1;
    for (int back = 0; back < order.count; ++back) {
      tensor.add_axis(order.from_end(back), size);
      size *= extents_.of[order.from_end(back)];
    }
    Buffer buffer = kernels_.allocate(size * kernels_.item_size, tensor.place);
    tensor.data = buffer.data;
    tensor.owner = std::move(buffer.owner);
  }

  // Where a step writes: to the result, or to a partial one that is allocated in this order.
  const Tensor& target(Tensor* partial, const LabelList& order) const {
    if (partial == nullptr) {
      return result_;
    }
    allocate(*partial, order);
    return *partial;
  }

  static AxisSet axes_lacking_in(const Tensor& tensor, const LabelList& order) {
    AxisSet axes = 0;
    for (int back = 0; back < order.count; ++back) {
      axes |= has(tensor.labels, order.from_end(back)) ? 0 : AxisSet{1} << back;
    }
    return axes;
  }

  // Sums over the labels that c lacks. With none, it is a copy.
  void sum_into(const Tensor& c, const Tensor& a) const {
    const LabelList order = (a.labels == c.labels ? c : a).in_memory_order(a.labels);
    if (a.labels == c.labels) {
      kernels_.copy(view(c, order).array(), view(a, order).array());
    } else {
      kernels_.sum(view(c, order).array(), view(a, order).array(), axes_lacking_in(c, order));
    }
  }

  // Replaces a tensor with a dense one of these labels, summed over its others.
  void replace(Tensor& tensor, const LabelList& order) const {
    Tensor dense(nullptr, result_.place);
    allocate(dense, order);
    sum_into(dense, tensor);
    tensor = std::move(dense);
  }

  void contract(Tensor& first, Tensor& second, LabelSet kept, Tensor* partial) const {
    if (std::popcount(kept) > max_rank) {
      fail<ShapeError>("einsum: it found no order of products whose results all have at most ",
                       int{max_rank}, " axes");
    }
    const bool swaps = extents_.size(first.labels) < extents_.size(second.labels);
    Tensor& a = swaps ? second : first;
    Tensor& b = swaps ? first : second;
    if ((a.labels | b.labels) == kept && !has_small_outer_products(a, b)) {
      const Tensor& c = target(partial, a.in_memory_order(kept));
      const LabelList order = c.in_memory_order(kept);
      kernels_.multiply(view(c, order).array(), view(a, order).array(), view(b, order).array());
    } else if ((b.labels & ~a.labels) == 0) {
      contract_with_vectors(a, b, target(partial, a.in_memory_order(kept)));
    } else if (has_small_interleaved_matrices(a, b, kept)) {
      multiply_and_sum(a, b, target(partial, a.in_memory_order(kept)));
    } else {
      contract_matrices(a, b, kept, partial);
    }
  }

  // As in bi,bj->bij. An elementwise product would have rows too short to fill its lanes.
  [[nodiscard]] bool has_small_outer_products(const Tensor& a, const Tensor& b) const {
    const auto is_short_row = [&](const Tensor& tensor, const Tensor& other) {
      const LabelSet own = tensor.labels & ~other.labels;
      return std::has_single_bit(own) && tensor.stride(std::countr_zero(own)) == 1 &&
             extents_.size(own) < enough_lines;
    };
    return kernels_.has_quick_small_products && is_short_row(a, b) && is_short_row(b, a);
  }

  // Whether the neighbours in memory are one element of many small matrices, as in ijn,jkn->ikn. A
  // reduction then runs along them, where a product would gather each matrix.
  [[nodiscard]] bool has_small_interleaved_matrices(const Tensor& a, const Tensor& b,
                                                    LabelSet kept) const {
    const LabelSet batch = a.labels & b.labels & kept;
    const Label innermost = a.in_memory_order(a.labels).from_end(0);
    return has(batch, innermost) && extents_.of[innermost] >= enough_lines &&
           extents_.size((a.labels | b.labels) & ~batch) <= most_small_terms &&
           std::popcount(a.labels | b.labels) <= max_rank;
  }

  void multiply_and_sum(const Tensor& a, const Tensor& b, const Tensor& c) const {
    const LabelList order = a.in_memory_order(a.labels | b.labels);
    kernels_.multiply_and_sum(view(c, order).array(), view(a, order).array(),
                              view(b, order).array(), extents_.shape(order),
                              axes_lacking_in(c, order));
  }

  // Every label of b and of c is in a. A copy of a would cost as much as the product.
  void contract_with_vectors(const Tensor& a, const Tensor& b, const Tensor& c) const {
    const Group depth = group(a.in_memory_order(a.labels & ~c.labels), a, b);
    const Group rows = group(a.in_memory_order(a.labels & ~b.labels), a, c);
    const bool has_long_rows = depth.stride_in(a) == 1 && depth.extent >= 2 * enough_lines;
    if (has_long_rows && !depth.is_whole()) {
      // As in ijk,ijk->j. A sum for each row is quickest, and those sums are few.
      Tensor sums(nullptr, result_.place);
      allocate(sums, a.in_memory_order(a.labels & ~depth.merged_labels()));
      contract_with_vectors(a, b, sums);
      sum_into(c, sums);
      return;
    }
    const bool has_dot_products =
        rows.merged == 0 && (c.labels == 0 || (has_long_rows && depth.stride_in(b) == 1 &&
                                               std::popcount(c.labels) + 2 <= max_rank));
    // A few long columns are added up best by a reduction, which runs down them.
    const bool has_few_columns =
        rows.stride_in(a) == 1 && rows.extent >= 8 * enough_lines && depth.extent < enough_lines;
    const bool has_matrix = rows.merged > 0 && rows.is_long() && !has_few_columns;
    if (depth.is_whole() && (has_dot_products || has_matrix)) {
      multiply_matrices(a, b, c, rows, {}, depth);
    } else {
      multiply_and_sum(a, b, c);
    }
  }

  // An operand is first copied if its depth is no one axis, or its matrices would be small. The
  // result goes through a temporary if that makes them larger, or their elements neighbours.
  void contract_matrices(Tensor& a, Tensor& b, LabelSet kept, Tensor* partial) const {
    const LabelList batch = a.in_memory_order(a.labels & b.labels & kept);
    const LabelList depth = a.in_memory_order(a.labels & b.labels & ~kept);
    const LabelList rows = a.in_memory_order(a.labels & ~b.labels);
    const LabelList columns = b.in_memory_order(b.labels & ~a.labels);
    if (!group(depth, a, a).is_whole() || !group(rows, a, a).is_long()) {
      replace(a, joined(batch, rows, depth));
    }
    if (!group(depth, b, b).is_whole() || !group(columns, b, b).is_long()) {
      replace(b, joined(batch, depth, columns));
    }
    const bool needs_temporary =
        partial == nullptr &&
        (!group(rows, a, result_).is_long() || !group(columns, b, result_).is_long() ||
         (result_.stride(rows.from_end(0)) != 1 && result_.stride(columns.from_end(0)) != 1));
    Tensor temporary(nullptr, result_.place);
    const Tensor& c = target(needs_temporary ? &temporary : partial, joined(batch, rows, columns));
    multiply_matrices(a, b, c, group(rows, a, c), group(columns, b, c), group(depth, a, b));
    if (needs_temporary) {
      sum_into(result_, temporary);
    }
  }

  static LabelList joined(LabelList first, const LabelList& second, const LabelList& third) {
    first.append(second);
    first.append(third);
    return first;
  }

  void multiply_matrices(const Tensor& a, const Tensor& b, const Tensor& c, const Group& rows,
                         const Group& columns, const Group& depth) const {
    const LabelList stack =
        c.in_memory_order(c.labels & ~rows.merged_labels() & ~columns.merged_labels());
    const auto matrices = [&](const Tensor& tensor, const Group& down, const Group& across) {
      View result = view(tensor, stack);
      // Two vectors go as such, for which there is a shorter path.
      for (const Group* const lines : {&down, &across}) {
        if (c.labels != 0 || lines == &depth) {
          result.add_axis(lines->extent, lines->stride_in(tensor));
        }
      }
      return result;
    };
    const View left = matrices(a, rows, depth);
    const View right = matrices(b, depth, columns);
    const View product = matrices(c, rows, columns);
    kernels_.multiply_matrices(left.array(), right.array(), product.array(), blas_);
  }

  const Kernels& kernels_;
  const Blas* blas_;
  const LabelExtents& extents_;
  const Tensor& result_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::einstein
