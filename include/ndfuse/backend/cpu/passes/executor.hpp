// The way into the host's engine, which is the same code for every formula.
#pragma once

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/plan/lowering.hpp>
#include <ndfuse/plan/report.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Computes a formula into the destination. Returns false, having written nothing, if that overlaps
// an array in a way that takes a temporary. `copy` is for a root that is no map; see lower.hpp.
NDFUSE_COMPILED bool run_formula(const Node& root, const Lowering& lowering,
                                 const KernelTable* copy, const Region& destination,
                                 Report* report);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED)
#include <ndfuse/backend/cpu/passes/executor_impl.hpp>
#endif
