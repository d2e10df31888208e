// The way into the host's engine, which is the same code for every formula.
#pragma once

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/plan/executor.hpp>
#include <ndfuse/plan/lowering.hpp>
#include <ndfuse/plan/results.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Tries a pass that has reductions which it cannot fuse, by computing those inside it.
NDFUSE_COMPILED Outcome attempt_nested(const Pass& pass, Run run, Report* report);

// All that the engine knows of a type of formula.
struct RootLowering {
  const Lowering* lowering;
  // The map that copies the formula's value to a destination. For a single result, it is null if
  // the formula is a map itself; see lower.hpp.
  const KernelTable* copy;
  // It is null if no reduction lies below the root. A file that has only such formulas does not
  // compile the code for nesting.
  decltype(&attempt_nested) nest;
};

// Computes a formula into the destination. Returns false, having written nothing, if that overlaps
// an array in a way that takes a temporary.
NDFUSE_COMPILED bool run_formula(const Node& root, const RootLowering& lowering,
                                 const Region& destination, Report* report);

// Computes several formulas. There is a lowering for each.
NDFUSE_COMPILED void run_results(const ResultList& results, const RootLowering* lowerings);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED)
#include <ndfuse/backend/cpu/passes/executor_impl.hpp>
#endif
