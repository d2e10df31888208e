// Chooses a device's evaluators and kernels for a type of formula.
#pragma once

#include <ndfuse/backend/cuda/joint_kernels.hpp>
#include <ndfuse/backend/cuda/kernels/softmax_row.hpp>
#include <ndfuse/expr/tree.hpp>
#include <ndfuse/plan/lowering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// One kernel computes a whole tree, so a map has no kernels of its own. The graph tells ops apart
// by the address of this.
template <class Op>
inline char op_identity = 0;

// Lower<Formula> has the evaluator, `Tree`, and the Lowering, `value`.
template <class Formula>
struct Lower;

template <class Formula>
using tree_of = typename Lower<Formula>::Tree;

template <class... Inputs>
inline constexpr const Lowering* lowered_inputs[] = {&Lower<Inputs>::value...};

template <class T>
struct Lower<Leaf<T>> {
  using Tree = ReadArray<lane_t<T>>;
  static constexpr Lowering value{nullptr, nullptr, sizeof(T)};
};

template <>
struct Lower<Position> {
  using Tree = ReadPosition;
  static constexpr Lowering value{nullptr, nullptr, sizeof(index_t)};
};

template <class T>
struct Lower<Constant<T>> {
  using Tree = ReadConstant<lane_t<T>>;
  static constexpr Lowering value{&op_identity<Tree>, nullptr, sizeof(T)};
};

template <class T, class Op, class... Inputs>
struct LowerApply {
  using Tree = ApplyOp<lane_t<T>, Op, tree_of<Inputs>...>;
  static constexpr Lowering value{&op_identity<Op>, lowered_inputs<Inputs...>, sizeof(T)};
};

template <class Op, class... Inputs>
struct Lower<Map<Op, Inputs...>> : LowerApply<typename Op::Input, Op, Inputs...> {};

template <class Function, class... Inputs>
struct Lower<Call<Function, Inputs...>>
    : LowerApply<typename Function::Output, Function, Inputs...> {};

// `After` is a function that the reduction's kernels can apply to its result, or void.
template <class Reducer, class Input, class After = void>
inline constexpr Lowering lowered_reduction{&reduce_kernels<Reducer, tree_of<Input>, After>,
                                            lowered_inputs<Input>, sizeof(typename Reducer::Input),
                                            Reducer::results};

template <class Reducer, class Input>
struct Lower<Reduce<Reducer, Input>> {
  using Tree = ReadReduction<Reducer, tree_of<Input>>;
  static constexpr Lowering value = lowered_reduction<Reducer, Input>;
};

template <class Reducer, class Input>
struct Lower<RowMap<Reducer, Input>> {
  using Tree = MapRow<Reducer, tree_of<Input>>;
  static constexpr const Lowering* inputs[] = {&lowered_reduction<Reducer, Input>};
  static constexpr Lowering value{&op_identity<Reducer>, inputs, sizeof(typename Reducer::Input)};
};

// The two row nodes of a softmax are one on a device. With no kernels, the outer one stands aside.
template <class T, class Input>
struct Lower<RowMap<math::DivideBySum<T>, RowMap<math::ShiftedExp<T>, Input>>> {
  using Tree = SoftmaxRow<T, tree_of<Input>>;
  static constexpr Lowering value{nullptr, lowered_inputs<RowMap<math::Softmax<T>, Input>>,
                                  sizeof(T)};
};

template <class Rows, class P>
struct Lower<Grouped<Rows, P>> : Lower<Rows> {};

// The kernels that write a whole formula to its destination.
struct RootLowering {
  const KernelTable* map;
  const Lowering* lowering;
  // The formula is a reduction, under a function with no constants or under none, so the
  // reduction's own kernels can write it. `lowering` is then the reduction's.
  bool is_reduction;
};

template <class Formula>
inline constexpr const KernelTable* root_map =
    &map_kernels<tree_of<Formula>, sizeof(typename Formula::value_type)>;

template <class Formula>
inline constexpr RootLowering lowered_root{root_map<Formula>, &Lower<Formula>::value, false};

template <class Reducer, class Input>
inline constexpr RootLowering lowered_root<Reduce<Reducer, Input>>{
    root_map<Reduce<Reducer, Input>>, &lowered_reduction<Reducer, Input>, true};

template <class Function, class Reducer, class Input>
  requires std::is_empty_v<Function>
inline constexpr RootLowering lowered_root<Call<Function, Reduce<Reducer, Input>>>{
    root_map<Call<Function, Reduce<Reducer, Input>>>, &lowered_reduction<Reducer, Input, Function>,
    true};

// A formula as a result of the joint kernels. It is in one of two lists, and the other is empty.
template <class Formula>
struct LowerResult {
  using Maps = ResultTypes<MapResult<tree_of<Formula>, lane_t<typename Formula::value_type>>>;
  using Reductions = ResultTypes<>;
};

template <class Reducer, class Input, class After>
struct LowerReductionResult {
  using Maps = ResultTypes<>;
  using Reductions = ResultTypes<ReductionResult<Reducer, tree_of<Input>, After>>;
};

template <class Reducer, class Input>
struct LowerResult<Reduce<Reducer, Input>> : LowerReductionResult<Reducer, Input, void> {};

template <class Function, class Reducer, class Input>
  requires std::is_empty_v<Function>
struct LowerResult<Call<Function, Reduce<Reducer, Input>>>
    : LowerReductionResult<Reducer, Input, Function> {};

template <class... Formulas>
using joint_of = Joint<decltype((typename LowerResult<Formulas>::Maps{} + ...)),
                       decltype((typename LowerResult<Formulas>::Reductions{} + ...))>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
