// The products and sorts that <ndfuse/implementation.hpp> compiles, with all their kernels. Those
// of other element types, and of a device, are compiled where they are used.
#pragma once

#include <cstdint>

#include <ndfuse/ops/common/order.hpp>
#include <ndfuse/ops/linalg/matmul.hpp>

// In each of these, `how` is `template` or `extern template`.
// NOLINTBEGIN(bugprone-macro-parentheses)

#define NDFUSE_COPIES(how, Bits)                                    \
  how void copy_array<Bits, Cpu>(const ArrayRef&, const ArrayRef&); \
  how void fill_array<Bits, Cpu>(const ArrayRef&, const void*);

#define NDFUSE_PRODUCTS(how, T) \
  how void multiply_arrays<T, Cpu>(const ArrayRef&, const ArrayRef&, const ArrayRef&, const Blas*);

#define NDFUSE_ORDER(how, Plan, T) \
  how void order_axis<Plan, T, Cpu>(const ArrayRef&, const ArrayRef&, const ArrayRef&, int, bool);

#define NDFUSE_SORTS(how, T)        \
  NDFUSE_ORDER(how, SortPlan, T)    \
  NDFUSE_ORDER(how, ArgsortPlan, T) \
  NDFUSE_ORDER(how, TopkPlan, T)    \
  how void select_ranked<T, Cpu>(RankPlan);

// The sorts of all element types end in these.
#define NDFUSE_KEY_SORTS(how, Key)   \
  how void sort_keys(Key*, index_t); \
  how void select_key(Key*, index_t, index_t);

#define NDFUSE_HEAVY_INSTANTIATIONS(how) \
  NDFUSE_KEY_SORTS(how, std::uint32_t)   \
  NDFUSE_KEY_SORTS(how, std::uint64_t)   \
  NDFUSE_COPIES(how, std::uint32_t)      \
  NDFUSE_COPIES(how, std::uint64_t)      \
  NDFUSE_PRODUCTS(how, float)            \
  NDFUSE_PRODUCTS(how, double)           \
  NDFUSE_PRODUCTS(how, std::uint32_t)    \
  NDFUSE_PRODUCTS(how, std::uint64_t)    \
  NDFUSE_SORTS(how, float)               \
  NDFUSE_SORTS(how, double)              \
  NDFUSE_SORTS(how, std::int32_t)        \
  NDFUSE_SORTS(how, std::int64_t)

// NOLINTEND(bugprone-macro-parentheses)

#if defined(NDFUSE_PRECOMPILED)
namespace ndfuse::detail::inline NDFUSE_BUILD {
NDFUSE_HEAVY_INSTANTIATIONS(extern template)
}
#endif
