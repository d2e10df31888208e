#pragma once

#include <benchmark/benchmark.h>

#include "problem.hpp"

namespace bench {

// Gives the problem its buffers, checks every contender's answer, and times them in turns. Each
// one's median, in microseconds, is a counter.
void contest(benchmark::State& state, Problem problem);

}  // namespace bench
