// Two ways to run a matrix product that every place shares: as a reduction, and on dense copies.
#pragma once

#include <cstdint>

#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>
#include <ndfuse/plan/dense_copy.hpp>
#include <ndfuse/plan/product_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The formula with elements of type To.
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

// The formula a * b, in the type that elements of type T are computed in. Those of b are of type B.
template <class T, class B = T>
auto product_tree(const ArrayRef& a, const ArrayRef& b) {
  auto left = converted_tree<compute_t<T>>(Leaf<T>{borrowed_node(a, size_of<T>)});
  auto right = converted_tree<compute_t<T>>(Leaf<B>{borrowed_node(b, size_of<B>)});
  return Map<math::Multiply<compute_t<T>>, decltype(left), decltype(right)>{
      make_sized_node<0>(Node::Kind::map, nullptr, left.node, right.node)};
}

// Sums a formula of this shape over some axes, into elements of type T. The result keeps those
// axes, with extent 1.
template <class T, class P, class Terms>
void write_sums(const ArrayRef& result, Terms terms, std::span<const index_t> shape, AxisSet axes) {
  using Wide = compute_t<T>;
  using Total = std::conditional_t<(sizeof(Wide) < 4), total_t<Wide>, Wide>;
  auto wide = converted_tree<Total>(std::move(terms));
  Reduce<math::Sum<Total>, decltype(wide)> tree{
      make_reduction_node(wide.node, math::Sum<Total>{}, shape, axes, true)};
  evaluate_into<P>(result, converted_tree<T>(std::move(tree)));
}

// A product with a vector uses each element of the matrix once, so it is sum(a * b) over the depth.
// A reduction sums pairwise, takes any strides, and shares one long sum among threads.
template <class T, class P, class B = T>
NDFUSE_COMPACT void multiply_by_reduction(const ProductPlan& plan) {
  const ProductLoop& kept = plan.matrix.rows.extent == 1 ? plan.matrix.columns : plan.matrix.rows;
  const Layout a = plan.layout_of(ProductPlan::a, kept, plan.matrix.depth);
  const Layout b = plan.layout_of(ProductPlan::b, kept, plan.matrix.depth);
  const Layout c = plan.layout_of(ProductPlan::c, kept, {});
  const auto array = [&](int which, const Layout& layout) {
    return ArrayRef{plan.data[which], layout.shape, layout.strides.data(), plan.places[which]};
  };
  write_sums<T, P>(array(ProductPlan::c, c),
                   product_tree<T, B>(array(ProductPlan::a, a), array(ProductPlan::b, b)), a.shape,
                   last_axes(1));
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
