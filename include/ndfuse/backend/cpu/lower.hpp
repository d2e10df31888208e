// Chooses the host's kernels for a type of formula.
//
// The tree is cut at reductions and calls. Each piece between cuts is a segment: straight-line
// arithmetic on one element type, which becomes one evaluator and one loop. In a Lowering, the root
// of a segment and any other value of its own has a KernelTable, and the rest of a segment has
// none.
#pragma once

#include <utility>

#include <ndfuse/backend/cpu/kernels/call_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/constant_division.hpp>
#include <ndfuse/backend/cpu/kernels/extremes_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/map_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/reduce_kernel.hpp>
#include <ndfuse/expr/tree.hpp>
#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/user_function.hpp>
#include <ndfuse/plan/lowering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Lower<Tree> has:
//
//   value        the Lowering of the tree as a value of its own
//   part         its Lowering inside a segment
//   Evaluator    its code inside a segment
template <class Tree>
struct Lower;

// A tree that a segment reads from memory.
template <class Tree>
struct LowerAsInput {
  using Evaluator = Load<lane_t<typename Tree::value_type>, Tree::traits.is_statistic>;
  static constexpr Lowering part = Lower<Tree>::value;
};

// A tree that is computed inside a segment, from these parts. Alone, it stores elements of Stored.
template <class Code, class Stored, class... Parts>
struct LowerInSegment {
  using Evaluator = Code;
  static constexpr const Lowering* inputs[] = {&Parts::part..., nullptr};
  static constexpr Lowering part{nullptr, inputs, sizeof(Stored)};
  static constexpr Lowering value{&map_kernels<Code, lane_t<Stored>>, inputs, sizeof(Stored)};
};

template <class T>
struct Lower<Leaf<T>> : LowerAsInput<Leaf<T>> {
  static constexpr Lowering value{&array_kernels<size_of<T>>, nullptr, sizeof(T)};
};

template <>
struct Lower<Position> : LowerAsInput<Position> {
  static constexpr Lowering value{&array_kernels<size_of<index_t>>, nullptr, sizeof(index_t)};
};

template <class T>
struct Lower<Constant<T>> : LowerInSegment<Splat<lane_t<T>>, T> {};

template <class Tree>
inline constexpr bool is_map = false;

template <class Op, class... Inputs>
inline constexpr bool is_map<Map<Op, Inputs...>> = true;

// Arithmetic on statistics alone, such as sqrt(variance + eps), is cut from the arithmetic on
// elements, so that it runs once a row.
template <class Input, bool AmongStatistics>
using PartOfMap =
    std::conditional_t<is_map<Input> && Input::traits.is_statistic && !AmongStatistics,
                       LowerAsInput<Input>, Lower<Input>>;

template <class T, class Op, class... Parts>
using LowerApply = LowerInSegment<Apply<lane_t<T>, Op, typename Parts::Evaluator...>, T, Parts...>;

template <class Op, class... Inputs>
struct Lower<Map<Op, Inputs...>>
    : LowerApply<typename Op::Input, Op,
                 PartOfMap<Inputs, Map<Op, Inputs...>::traits.is_statistic>...> {};

template <class Function, class... Inputs>
struct Lower<Call<Function, Inputs...>> : LowerAsInput<Call<Function, Inputs...>> {
  static constexpr const Lowering* inputs[] = {&Lower<Inputs>::value...};
  static constexpr Lowering value{&call_kernels<Function, lane_t<typename Inputs::value_type>...>,
                                  inputs, sizeof(typename Function::Output)};
};

// A conversion from narrower elements is part of the segment that reads them.
template <class T, class Input>
  requires LoadsAs<typename Input::value_type, T>
struct Lower<Call<math::Convert<T>, Input>>
    : LowerInSegment<Load<T, Input::traits.is_statistic, typename Input::value_type>, T,
                     LowerAsInput<Input>> {};

// One to narrower elements is part of the segment that writes them.
template <class Function, class Input>
  requires std::derived_from<Function, math::Convert<typename Function::Output>> &&
           StoresAs<typename Input::value_type, typename Function::Output>
struct Lower<Call<Function, Input>> : LowerAsInput<Call<Function, Input>> {
  static constexpr Lowering value = LowerInSegment<typename Lower<Input>::Evaluator,
                                                   typename Function::Output, Lower<Input>>::value;
};

// A function of batches is part of a segment, as an op is.
template <math::TakesBatches Function, class... Inputs>
struct Lower<Call<Function, Inputs...>>
    : LowerApply<typename Function::Output, Function, Lower<Inputs>...> {};

// A reduction's kernels include the segment that feeds it, if one does.
template <class Reducer, class Input>
inline constexpr const KernelTable* kernels_to_reduce = [] {
  if constexpr (std::derived_from<Lower<Input>, LowerAsInput<Input>>) {
    return &reduce_kernels<Reducer>;
  } else {
    return &map_reduce_kernels<Reducer, typename Lower<Input>::Evaluator>;
  }
}();

template <template <class> class Extreme, class Narrow>
  requires std::integral<typename Narrow::value_type> && (sizeof(typename Narrow::value_type) < 4)
inline constexpr const KernelTable* kernels_to_reduce<math::FirstExtreme<std::int32_t, Extreme>,
                                                      Call<math::Convert<std::int32_t>, Narrow>> =
    &extremes_kernels<typename Narrow::value_type, std::int32_t, Extreme>;

template <class T, template <class> class Extreme, class Element>
inline constexpr const KernelTable*
    kernels_to_reduce<math::FirstExtreme<T, Extreme>, Leaf<Element>> =
        &extremes_kernels<T, T, Extreme>;

template <class Reducer, class Input>
struct Lower<Reduce<Reducer, Input>> : LowerAsInput<Reduce<Reducer, Input>> {
  static constexpr const Lowering* inputs[] = {&Lower<Input>::value};
  static constexpr Lowering value{kernels_to_reduce<Reducer, Input>, inputs,
                                  sizeof(typename Reducer::Input), Reducer::results};
};

// Its function takes an element, and then each result for the row.
template <class Reducer, class T, int... Result>
auto row_evaluator(std::integer_sequence<int, Result...>)
    -> Apply<T, typename Reducer::Apply, Load<T, false>, Load<T, (Result >= 0)>...>;

template <class Reducer, class Input>
struct Lower<RowMap<Reducer, Input>>
    : LowerInSegment<decltype(row_evaluator<Reducer, lane_t<typename Reducer::Input>>(
                         std::make_integer_sequence<int, Reducer::results>{})),
                     typename Reducer::Input, Lower<Reduce<Reducer, Input>>> {};

template <class Rows, class P>
struct Lower<Grouped<Rows, P>> : Lower<Rows> {};

// Arrays, positions and reductions are no maps, so one that is a whole formula needs a map to copy
// it to the destination.
template <class Tree>
inline constexpr const KernelTable* root_copy_kernels = nullptr;

template <class Tree>
  requires std::same_as<Tree, Position> || std::same_as<Tree, Leaf<typename Tree::value_type>>
inline constexpr const KernelTable* root_copy_kernels<Tree> =
    &map_kernels<typename Lower<Tree>::Evaluator>;

template <class Reducer, class Input>
inline constexpr const KernelTable* root_copy_kernels<Reduce<Reducer, Input>> =
    &map_kernels<typename Lower<Reduce<Reducer, Input>>::Evaluator>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
