// Instantiates the kernels of an expression tree, and lists them in a table of function pointers,
// so that the code that plans a launch needs no template.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cuda/kernels/kernels.hpp>
#include <ndfuse/backend/cuda/kernels/tiled_walk.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

struct Launch : Grid {
  Common common;
  const Entry* entries;
};

struct Kernel {
  void (*launch)(const Launch&) = nullptr;
  bool (*has_clusters)(int device) = nullptr;
  int width = 0;
  int steps = 0;
  int rows = 1;  // A thread takes its elements from each of this many neighbouring rows.

  explicit operator bool() const { return launch != nullptr; }

  // The number of elements that one thread takes from a row.
  [[nodiscard]] int elements() const { return width * steps; }
};

// There is one kernel for each way of walking along a row. Those that a tree does not need are
// null.
struct RowKernels {
  Kernel packed;
  Kernel elements;
  Kernel few_elements;  // It takes few registers, so more of its threads run at once.
};

// The kernels that can compute one value.
struct KernelTable {
  RowKernels plain;  // They read the results of reductions from memory.
  RowKernels fused;
  Kernel across;
  Kernel tiled;
  Kernel nesting;
  void (*merge)(MergeArguments&, const Entry*, const Grid&) = nullptr;
  Traits traits;
  int state_bytes = 0;
  bool is_nestable = false;
};

inline constexpr std::size_t most_argument_bytes = 32764;

template <int Entries, void (*Function)(KernelArguments<Entries>)>
void launch_tree(const Launch& launch) {
  static_assert(sizeof(KernelArguments<Entries>) <= most_argument_bytes,
                "ndfuse: this expression has too many operands for one CUDA kernel; compute a part "
                "of it first, with nd::eval");
  KernelArguments<Entries> arguments;
  static_cast<Common&>(arguments) = launch.common;
  std::copy_n(launch.entries, Entries, arguments.entries);
  launch_grid(Function, arguments, arguments.geometry.first_block, launch);
}

// Whether a kernel can be launched in clusters. That needs both a device that has them and code
// that was compiled for such a device, and the PTX version of the loaded kernel tells both.
template <auto Function>
bool has_clusters(int device) {
  const cuda_runtime::DeviceScope scope(device);
  cudaFuncAttributes attributes{};
  cuda_runtime::check(cudaFuncGetAttributes(&attributes, Function), "cudaFuncGetAttributes");
  return attributes.ptxVersion >= Cluster::first_architecture;
}

template <class Walk, bool Fuses, int Entries, void (*Function)(KernelArguments<Entries>)>
constexpr Kernel make_kernel() {
  Kernel kernel{launch_tree<Entries, Function>, nullptr, Walk::width, Walk::steps};
  if constexpr (Fuses && Walk::holds_row) {
    kernel.has_clusters = has_clusters<Function>;
  }
  return kernel;
}

template <class Tree, class Walk, bool Fuses>
constexpr Kernel map_with() {
  return make_kernel<Walk, Fuses, Tree::traits.entries, map_kernel<Tree, Walk, Fuses>>();
}

template <class Reducer, class Input, class After, class Walk, bool Fuses>
constexpr Kernel reduce_with() {
  return make_kernel<Walk, Fuses, 1 + Input::traits.entries,
                     reduce_kernel<Reducer, Input, After, Walk, Fuses>>();
}

template <class Reducer, class After>
void launch_merge(MergeArguments& arguments, const Entry* entries, const Grid& grid) {
  arguments.entries[0] = *entries;
  launch_grid(merge_kernel<Reducer, After>, arguments, arguments.geometry.first_block, grid);
}

// The walks for a tree whose widest elements have these sizes, in registers and in memory.
template <int Widest, int WidestInMemory>
struct WalksFor {
  static constexpr int pack = smaller(widest_access / larger(WidestInMemory, 1), 64 / Widest);
  static constexpr int held = smaller(128 / Widest, 32);

  // A plain map needs only a few loads in flight. A thread that holds a row fills 32 registers.
  using PackedMap = PackedWalk<pack, 2, true>;
  using ElementMap = ElementWalk<Widest <= 4 && WidestInMemory <= 2 ? 8 : 4, Widest <= 8 ? 2 : 1>;
  using PackedRow = PackedWalk<pack, held / pack, false>;
  using ElementRow = ElementWalk<4, held / 4>;
  using FewElements = ElementWalk<4, Widest <= 8 ? 2 : 1>;
  using Across = AcrossWalk<pack>;
  using Tiled = TiledWalk<WidestInMemory <= 2 ? 16 : 8>;
  using Nesting = NestingWalk<Widest <= 4 ? 8 : 4, 2>;
};

template <class Tree>
inline constexpr bool can_fuse =
    Tree::traits.reductions > 0 && Tree::traits.reductions <= most_fused_reductions;

// `Result` is the size of the destination's elements.
template <class Tree, int Result>
constexpr KernelTable make_map_kernels() {
  constexpr Traits traits = Tree::traits + Traits{.widest = Result, .widest_in_memory = Result};
  using Walks = WalksFor<traits.widest, traits.widest_in_memory>;
  KernelTable kernels;
  kernels.traits = traits;
  kernels.plain.packed = map_with<Tree, typename Walks::PackedMap, false>();
  kernels.plain.elements = map_with<Tree, typename Walks::ElementMap, false>();
  // A tree that only combines the results of reductions has no row to hold, and so no fused kernel.
  if constexpr (can_fuse<Tree> && traits.varies) {
    kernels.fused = {map_with<Tree, typename Walks::PackedRow, true>(),
                     map_with<Tree, typename Walks::ElementRow, true>(),
                     map_with<Tree, typename Walks::FewElements, true>()};
  }
  if constexpr (traits.reductions == 0 && traits.widest_in_memory <= Tile::widest &&
                Tree::traits.varies) {
    kernels.tiled = map_with<Tree, typename Walks::Tiled, false>();
  }
  return kernels;
}

template <class Reducer, class Input, class After>
constexpr KernelTable make_reduce_kernels() {
  constexpr Traits traits = Input::traits;
  // A row node's reduction gets a pass of its own only when its rows are too long to fuse.
  constexpr bool is_row_node = requires { typename Reducer::Apply; };
  constexpr bool fuses = can_fuse<Input> && traits.varies && !is_row_node;
  using Walks = WalksFor<traits.widest, traits.widest_in_memory>;
  KernelTable kernels;
  kernels.traits = traits;
  kernels.state_bytes = sizeof(state_of<Reducer>);
  kernels.is_nestable = ReadReduction<Reducer, Input>::is_nestable;
  kernels.merge = launch_merge<Reducer, After>;
  if constexpr (fuses) {
    kernels.fused.packed = reduce_with<Reducer, Input, After, typename Walks::PackedRow, true>();
    kernels.fused.elements = reduce_with<Reducer, Input, After, typename Walks::ElementRow, true>();
  }
  if constexpr (fuses && traits.row_nodes == 0) {
    kernels.plain = kernels.fused;
  } else {
    kernels.plain.packed = reduce_with<Reducer, Input, After, typename Walks::PackedRow, false>();
    kernels.plain.elements =
        reduce_with<Reducer, Input, After, typename Walks::ElementRow, false>();
  }
  if constexpr (traits.reductions == 0 && !is_row_node) {
    kernels.plain.few_elements =
        reduce_with<Reducer, Input, After, typename Walks::FewElements, false>();
  }
  if constexpr (ReadReduction<Reducer, Input>::is_nestable && !is_row_node && Walks::pack > 1) {
    using Walk = typename Walks::Across;
    kernels.across = {launch_tree<1 + traits.entries, across_kernel<Reducer, Input, After, Walk>>,
                      nullptr, 1, Walk::steps * Walk::most_batches, Walk::width};
  }
  if constexpr (traits.nestable > 0 && !traits.varies && !is_row_node) {
    kernels.nesting = reduce_with<Reducer, Input, After, typename Walks::Nesting, false>();
  }
  return kernels;
}

template <class Tree, int Result>
inline constexpr KernelTable map_kernels = make_map_kernels<Tree, Result>();

template <class Reducer, class Input, class After>
inline constexpr KernelTable reduce_kernels = make_reduce_kernels<Reducer, Input, After>();

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
