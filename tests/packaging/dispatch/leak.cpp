// Built for AVX2 and never called. The linker still takes its copy of an inline function for all.
#include "traps.hpp"

[[gnu::used]] float (*leaked)(float) = shared_inline;
