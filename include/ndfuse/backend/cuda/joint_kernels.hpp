// The kernels that compute several results of one statement together.
//
// A thread first takes its part in each reduction, and then computes and stores the maps. The
// elements that it has loaded stay in its registers from one result to the next. The entries are:
//
//   the maps' trees | the reductions' trees | a destination for each map | one for each reduction
//
// Which results have the same domain is known only at run time. A result whose destination has no
// data takes no part in the launch. The maps take part all together or not at all.
#pragma once

#include <utility>

#include <ndfuse/backend/cuda/kernels/launch.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The parameters of a reduction's destination entry.
struct OutputParameters {
  std::byte* states;
  bool converts;
};

__device__ __forceinline__ ReductionOutput output_of(const Entry& destination) {
  const auto parameters = destination.parameter<OutputParameters>();
  return {destination, parameters.states, parameters.converts};
}

template <class Evaluator, class Element>
struct MapResult {
  using Tree = Evaluator;
  using T = Element;
  static constexpr Traits traits =
      Tree::traits + Traits{.widest = sizeof(T), .widest_in_memory = sizeof(T)};
};

// `After` is the function that the formula applies to the reduction, or void.
template <class Reducer, class Input, class After>
struct ReductionResult {
  using Tree = ReadReduction<Reducer, Input>;
  static constexpr Traits traits = Tree::traits;

  // A kernel that Fuses has whole rows, so a map can use the result too.
  template <bool Fuses, class Walk>
  __device__ __forceinline__ static void compute(const Common& common, Context<Walk> context,
                                                 const Entry& destination) {
    if (destination.data == nullptr) {
      return;
    }
    const Walk& walk = context.walk;
    if constexpr (Fuses) {
      const auto result = typename Tree::template On<Walk, true>(context).value();
      if (walk.leads()) {
        store_finished<After>(output_of(destination), generate<1>([&](int) { return result; }),
                              walk.offset_of(destination, 0));
      }
    } else {
      const auto reducer = context.take(1).template parameter<Reducer>();
      const auto state = accumulate_chunk(reducer, hold<Input, false>(context), walk);
      if (walk.leads()) {
        store_state<After>(common, output_of(destination), reducer, state, walk);
      }
    }
  }

  __device__ __forceinline__ static void merge(const MergeArguments& arguments, const Entry& own,
                                               const Entry& destination) {
    if (destination.data != nullptr) {
      merge_chunks<After>(arguments, output_of(destination), own.parameter<Reducer>());
      __syncthreads();  // The next reduction uses the same shared memory.
    }
  }
};

// The op at the root of all the maps, which makes them one tree that loads a repeated array once.
template <class... Ts>
struct MakeBundle {
  __device__ Children<Ts...> operator()(Ts... elements) const { return {{elements}...}; }
};

template <class... Results>
struct ResultTypes {
  template <class... Others>
  ResultTypes<Results..., Others...> operator+(ResultTypes<Others...> /*others*/) const {
    return {};
  }
};

template <class MapList, class ReductionList>
struct Joint;

template <class... Maps, class... Reductions>
struct Joint<ResultTypes<Maps...>, ResultTypes<Reductions...>> {
  static constexpr int maps = sizeof...(Maps);
  static constexpr int reductions = sizeof...(Reductions);
  static constexpr Traits map_traits = (Traits{} + ... + Maps::traits);
  static constexpr Traits traits = (map_traits + ... + Reductions::traits);
  static constexpr int entries = traits.entries + maps + reductions;

  // Calls visit(result, its own entry, its destination) for each reduction.
  template <class Visit>
  __device__ __forceinline__ static void for_reductions(const Entry* all, Visit visit) {
    [[maybe_unused]] const Entry* own = all + map_traits.entries;
    [[maybe_unused]] const Entry* destination = all + traits.entries + maps;
    ((visit(Reductions{}, own, *destination++), own += Reductions::traits.entries), ...);
  }

  // Every map has read its elements of a step before any is stored, so one may overwrite what
  // another reads.
  template <bool Fuses, class Walk, std::size_t... Index>
  __device__ __forceinline__ static void store_maps(Context<Walk> context,
                                                    const Entry* destinations,
                                                    std::index_sequence<Index...> /*indices*/) {
    using Tree = ApplyOp<Children<typename Maps::T...>, MakeBundle<typename Maps::T...>,
                         typename Maps::Tree...>;
    const Walk& walk = context.walk;
    typename Tree::template On<Walk, Fuses> tree(context);
    const Children<Cursor<typename Maps::T>...> cursors{
        {Cursor<typename Maps::T>(walk, destinations[Index])}...};
    for_map_steps<Tree, Fuses>(tree, context, [&](int step) {
      const auto bundles = tree.template at<Fuses>(walk, step);
      (store_one<Index, typename Maps::T>(walk, cursors, step, bundles), ...);
    });
  }

 private:
  template <std::size_t Index, class T, class Walk, class Bundles>
  __device__ __forceinline__ static void store_one(const Walk& walk,
                                                   const Child<Index, Cursor<T>>& cursor, int step,
                                                   const Bundles& bundles) {
    walk.store(cursor.node, step, generate<Walk::width>([&](int index) {
                 const auto bundle = bundles[index];
                 return static_cast<const Child<Index, T>&>(bundle).node;
               }));
  }
};

// Without `Reduces`, it computes only the maps. Bounds explains the launch bounds.
template <class Results, class Walk, bool Fuses, bool Reduces>
__global__ void __launch_bounds__(most_threads,
                                  Reduces || Results::map_traits.reductions > 0 ? 1 : 0)
    joint_kernel(const __grid_constant__ KernelArguments<Results::entries> arguments) {
  const Walk walk(arguments.geometry);
  Memo memos[memo_count<Results, Fuses>];
  LastRow row;
  LastRow* const last_row = (Fuses || Reduces) && Results::traits.row_nodes == 0 ? &row : nullptr;
  if constexpr (Reduces) {
    Results::for_reductions(arguments.entries, [&](auto result, const Entry* own, const Entry& to) {
      decltype(result)::template compute<Fuses>(arguments,
                                                Context<Walk>{walk, own, memos, last_row}, to);
    });
  }
  if constexpr (Results::maps > 0) {
    const Entry* const destinations = arguments.entries + Results::traits.entries;
    if (!Reduces || destinations->data != nullptr) {
      Results::template store_maps<Fuses>(Context<Walk>{walk, arguments.entries, memos, last_row},
                                          destinations, std::make_index_sequence<Results::maps>{});
    }
  }
}

template <int Entries>
struct JointMergeArguments : MergeArguments {
  Entry all[to_size(Entries)];
};

template <class Results>
__global__ void __launch_bounds__(most_threads)
    joint_merge_kernel(const __grid_constant__ JointMergeArguments<Results::entries> arguments) {
  Results::for_reductions(arguments.all, [&](auto result, const Entry* own, const Entry& to) {
    decltype(result)::merge(arguments, *own, to);
  });
}

template <class Results>
void launch_joint_merge(MergeArguments& shared, const Entry* entries, const Grid& grid) {
  JointMergeArguments<Results::entries> arguments;
  static_cast<MergeArguments&>(arguments) = shared;
  std::copy_n(entries, Results::entries, arguments.all);
  launch_grid(joint_merge_kernel<Results>, arguments, arguments.geometry.first_block, grid);
}

// The kernels of a statement with several results. None takes a row that is too long for a block.
struct JointKernels {
  KernelTable of_maps;
  KernelTable with_reductions;
};

template <class Results, class Walk, bool Fuses, bool Reduces>
constexpr Kernel joint_with() {
  return {launch_tree<Results::entries, joint_kernel<Results, Walk, Fuses, Reduces>>, nullptr,
          Walk::width, Walk::steps};
}

template <class Results, class Walks, bool Fuses, bool Reduces>
constexpr RowKernels joint_row_kernels() {
  return {joint_with<Results, typename Walks::PackedRow, Fuses, Reduces>(),
          joint_with<Results, typename Walks::ElementRow, Fuses, Reduces>(),
          joint_with<Results, typename Walks::FewElements, Fuses, Reduces>()};
}

template <class Results>
constexpr JointKernels make_joint_kernels() {
  constexpr Traits maps = Results::map_traits;
  constexpr Traits all = Results::traits;
  JointKernels kernels;
  // A kernel's arguments have a limit, and results that exceed it together are computed apart.
  if constexpr (sizeof(JointMergeArguments<Results::entries>) <= most_argument_bytes) {
    if constexpr (Results::maps > 1) {
      using Walks = WalksFor<maps.widest, maps.widest_in_memory>;
      KernelTable& table = kernels.of_maps;
      table.traits = maps;
      table.plain.packed = joint_with<Results, typename Walks::PackedMap, false, false>();
      table.plain.elements = joint_with<Results, typename Walks::ElementMap, false, false>();
      if constexpr (maps.reductions > 0 && can_fuse<Results> && maps.varies) {
        table.fused = joint_row_kernels<Results, Walks, true, false>();
      }
      if constexpr (maps.reductions == 0 && maps.widest_in_memory <= Tile::widest && maps.varies) {
        table.tiled = joint_with<Results, typename Walks::Tiled, false, false>();
      }
    }
    if constexpr (Results::reductions > 0 && Results::maps + Results::reductions > 1) {
      using Walks = WalksFor<all.widest, all.widest_in_memory>;
      KernelTable& table = kernels.with_reductions;
      table.traits = all;
      table.plain = joint_row_kernels<Results, Walks, false, true>();
      table.merge = launch_joint_merge<Results>;
      if constexpr (all.reductions > Results::reductions && can_fuse<Results>) {
        table.fused = joint_row_kernels<Results, Walks, true, true>();
      }
    }
  }
  return kernels;
}

template <class Results>
inline constexpr JointKernels joint_kernels = make_joint_kernels<Results>();

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
