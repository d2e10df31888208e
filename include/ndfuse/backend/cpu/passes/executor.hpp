// The way into the host's engine, which plans a graph as passes and runs them tile by tile.
#pragma once

#include <ndfuse/plan/graph.hpp>
#include <ndfuse/plan/report.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Computes the value numbered `root` into the destination. Returns false, having written nothing,
// if the destination overlaps an array in a way that takes a temporary.
NDFUSE_COMPILED bool run_graph(Graph& graph, int root, const Operand& destination, Report* report);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED)
#include <ndfuse/backend/cpu/passes/executor_impl.hpp>
#endif
