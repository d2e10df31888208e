# The instruction sets of ndfuse_dispatch, from the narrowest. Each has the features of those before
# it. A feature's name is that of its -m flag, and start_up.cpp knows where the processor reports it.

set(instruction_sets baseline sse42 avx2 avx512 avx512bf16)
set(default_instruction_sets avx2 avx512)

set(features_of_baseline "")
set(features_of_sse42 sse3 ssse3 sse4.1 sse4.2 popcnt)  # As in x86-64-v2.
set(features_of_avx2 avx avx2 fma f16c bmi bmi2 lzcnt movbe)  # As in x86-64-v3.
set(features_of_avx512 avx512f avx512cd avx512bw avx512dq avx512vl)  # As in x86-64-v4.
set(features_of_avx512bf16 avx512ifma avx512vbmi avx512vbmi2 avx512vnni avx512bf16)
