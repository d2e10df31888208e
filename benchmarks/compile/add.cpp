// What scripts/bench-compile times: one add of two arrays of the type ARRAY.
#include <ndfuse/ndfuse.hpp>

#if !defined(ARRAY)
#define ARRAY NDArray<float>
#endif

// NOLINTNEXTLINE(misc-use-internal-linkage): it would then not be compiled.
ndfuse::ARRAY add(const ndfuse::ARRAY& a, const ndfuse::ARRAY& b) { return ndfuse::add(a, b); }
