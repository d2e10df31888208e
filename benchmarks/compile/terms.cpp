// What scripts/bench-compile times: a sum of TERMS arrays, written out as one formula.
#include <cstddef>
#include <utility>

#include <ndfuse/ndfuse.hpp>

#if !defined(TERMS)
#define TERMS 4
#endif

// NOLINTNEXTLINE(misc-use-internal-linkage): it would then not be compiled.
void add_all(const ndfuse::NDArray<float>& total, const ndfuse::NDArray<float>* terms) {
  [&]<std::size_t... Term>(std::index_sequence<Term...> /*terms*/) {
    total.assign((... + terms[Term]));
  }(std::make_index_sequence<TERMS>{});
}
