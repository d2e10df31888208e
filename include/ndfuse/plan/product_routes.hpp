// Two ways to run a matrix product that every place shares: as a reduction, and on dense copies.
#pragma once

#include <cstdint>

#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>
#include <ndfuse/plan/dense_copy.hpp>
#include <ndfuse/plan/product_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class To, class Tree>
auto converted_tree(Tree tree) {
  if constexpr (std::same_as<typename Tree::value_type, To>) {
    return tree;
  } else if constexpr (Half<To>) {
    return Call<math::Narrow<To>, Tree>{make_node(Node::Kind::map, NoParameters{}, tree.node)};
  } else {
    return Call<math::Convert<To>, Tree>{make_node(Node::Kind::map, NoParameters{}, tree.node)};
  }
}

// A product with a vector uses each element of the matrix once, so it is sum(a * b) over the depth.
// A reduction sums pairwise, takes any strides, and shares one long sum among threads.
template <class T, class P>
NDFUSE_COMPACT void multiply_by_reduction(const ProductPlan& plan) {
  using Wide = compute_t<T>;
  using Total = std::conditional_t<(sizeof(Wide) < 4), total_t<Wide>, Wide>;
  const ProductLoop& kept = plan.matrix.rows.extent == 1 ? plan.matrix.columns : plan.matrix.rows;
  const ProductLoop& depth = plan.matrix.depth;
  const auto factor = [&](int which) {
    const Layout layout = plan.layout_of(which, kept, depth);
    const ArrayRef array{plan.data[which], layout.shape, layout.strides.data(), plan.places[which]};
    return converted_tree<Wide>(Leaf<T>{borrowed_node(array, size_of<T>)});
  };
  auto a = factor(ProductPlan::a);
  auto b = factor(ProductPlan::b);
  auto terms = converted_tree<Total>(Map<math::Multiply<Wide>, decltype(a), decltype(b)>{
      make_sized_node<0>(Node::Kind::map, nullptr, a.node, b.node)});
  Layout sums = plan.layout_of(ProductPlan::c, kept, depth);
  Reduce<math::Sum<Total>, decltype(terms)> tree{
      make_reduction_node(terms.node, math::Sum<Total>{}, sums.shape, last_axes(1), true)};
  sums.shape[sums.shape.rank() - 1] = 1;
  evaluate_into<P>({plan.data[ProductPlan::c], sums.shape, sums.strides.data(), plan.place()},
                   converted_tree<T>(std::move(tree)));
}

// Points the plan at a dense copy of one of its arrays, whose matrices span these two loops. A
// matrix that the stack repeats is copied once.
template <class Copy>
NDFUSE_COMPACT void use_dense_copy(ProductPlan& plan, int which, ProductLoop& rows,
                                   ProductLoop& columns, Copy& copy) {
  const int rank = plan.stack.rank;
  Layout layout = plan.layout_of(which, rows, columns);
  for (int axis = 0; axis < rank; ++axis) {
    layout.shape[axis] = layout.strides[axis] == 0 ? 1 : layout.shape[axis];
  }
  copy.allocate(plan.data[which], plan.places[which], layout, plan.place());
  for (int axis = 0; axis < rank; ++axis) {
    plan.stack.loops[rank - 1 - axis].steps.of[which] =
        layout.shape[axis] == 1 ? 0 : copy.strides()[axis];
  }
  rows.steps.of(which) = copy.strides()[rank];
  columns.steps.of(which) = 1;
  plan.data[which] = copy.data();
  plan.places[which] = plan.place();
}

// Calls run() when each array of the plan has a BlasForm and starts at a multiple of `alignment`
// bytes. Those that do not are replaced by copies.
template <class T, class P, class Run>
void with_blas_form(ProductPlan& plan, std::size_t alignment, const Run& run) {
  MatrixLoops& loops = plan.matrix;
  const auto fits = [&](int which, const BlasForm& form) {
    return form.exists() && reinterpret_cast<std::uintptr_t>(plan.data[which]) % alignment == 0;
  };
  const bool a_fits = fits(ProductPlan::a, loops.form_of_a());
  const bool b_fits = fits(ProductPlan::b, loops.form_of_b());
  const bool c_fits = fits(ProductPlan::c, loops.form_of_c());
  if (a_fits && b_fits && c_fits) {
    run();
    return;
  }
  DenseCopy<bits_t<T>, P> copies[3];
  if (!a_fits) {
    use_dense_copy(plan, ProductPlan::a, loops.rows, loops.depth, copies[ProductPlan::a]);
  }
  if (!b_fits) {
    use_dense_copy(plan, ProductPlan::b, loops.depth, loops.columns, copies[ProductPlan::b]);
  }
  if (!c_fits) {
    use_dense_copy(plan, ProductPlan::c, loops.rows, loops.columns, copies[ProductPlan::c]);
  }
  copies[ProductPlan::a].read_original();
  copies[ProductPlan::b].read_original();
  plan.fold_stack();
  run();
  copies[ProductPlan::c].write_original();
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
