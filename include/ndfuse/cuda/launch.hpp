// The typed side of launching: which kernels a tree has, behind function pointers.
#pragma once

#include <algorithm>

#include <ndfuse/cuda/kernels.hpp>
#include <ndfuse/cuda/runtime.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

struct Launch : Grid {
  Common common;
  const Entry* entries;
};

// The kernels that can compute one value. Those that it never needs are null.
struct Code {
  void (*packed)(const Launch&) = nullptr;
  void (*strided)(const Launch&) = nullptr;
  void (*tiled)(const Launch&) = nullptr;
  void (*merge)(const Launch&, const Partials& merged) = nullptr;
  int pack_width = 0;
  int pack_steps = 0;
  int strided_width = 0;
  int states = 0;
  bool fuses = false;
  bool ragged = false;  // The packed kernel takes rows that end within a pack.
};

template <int Entries>
void launch_tree(void (*kernel)(KernelArguments<Entries>), const Launch& launch) {
  static_assert(sizeof(KernelArguments<Entries>) <= 32764,
                "ndfuse: this expression has too many operands for one CUDA kernel; compute a part "
                "of it first, with nd::eval");
  KernelArguments<Entries> arguments;
  static_cast<Common&>(arguments) = launch.common;
  std::copy_n(launch.entries, Entries, arguments.entries);
  launch_grid(kernel, arguments, arguments.geometry.first_block, launch);
}

template <class Tree, class Walk>
void launch_map(const Launch& launch) {
  launch_tree<Tree::traits.entries>(map_kernel<Tree, Walk>, launch);
}

template <class Reducer, class Input, class Walk>
void launch_reduce(const Launch& launch) {
  launch_tree<1 + Input::traits.entries>(reduce_kernel<Reducer, Input, Walk>, launch);
}

template <class Reducer>
void launch_merge(const Launch& launch, const Partials& merged) {
  MergeArguments arguments{launch.common, *launch.entries, merged};
  launch_grid(merge_kernel<Reducer>, arguments, arguments.geometry.first_block, launch);
}

// A thread that holds a row keeps up to 32 elements. A plain map needs only a few loads in flight.
template <class Tree, bool HoldsRows>
using PackedWalkFor =
    PackedWalk<16 / Tree::traits.widest, smaller(2 * Tree::traits.widest, HoldsRows ? 8 : 4),
               Tree::traits.reductions == 0>;

template <class Tree>
using StridedWalkFor = StridedWalk<smaller(16 / Tree::traits.widest, 4)>;

template <class Tree, class Packed>
constexpr Code basic_code() {
  return {.pack_width = Packed::width,
          .pack_steps = Packed::resident_steps,
          .strided_width = StridedWalkFor<Tree>::width,
          .fuses = fuses<Tree>,
          .ragged = Tree::traits.reductions == 0};
}

template <class Tree>
constexpr Code make_map_code() {
  using Packed = PackedWalkFor<Tree, (Tree::traits.reductions > 0)>;
  Code code = basic_code<Tree, Packed>();
  code.strided = launch_map<Tree, StridedWalkFor<Tree>>;
  if constexpr (fuses<Tree>) {
    code.packed = launch_map<Tree, Packed>;
  }
  if constexpr (Tree::traits.reductions == 0 && Tree::traits.widest <= TiledWalk::widest) {
    code.tiled = launch_map<Tree, TiledWalk>;
  }
  return code;
}

// A row node is seldom stored, so it does without a packed kernel.
template <class Reducer, class Input>
constexpr Code make_reduce_code() {
  using Packed = PackedWalkFor<Input, true>;
  Code code = basic_code<Input, Packed>();
  code.states = Reducer::states;
  code.strided = launch_reduce<Reducer, Input, StridedWalkFor<Input>>;
  code.merge = launch_merge<Reducer>;
  if constexpr (Input::traits.reductions == 0 && !requires { typename Reducer::Apply; }) {
    code.packed = launch_reduce<Reducer, Input, Packed>;
  }
  return code;
}

template <class Tree>
inline constexpr Code map_code = make_map_code<Tree>();

template <class Reducer, class Input>
inline constexpr Code reduce_code = make_reduce_code<Reducer, Input>();

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
