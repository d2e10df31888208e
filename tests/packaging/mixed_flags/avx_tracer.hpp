// Tells which instructions a call really ran, whatever the compiler inlined and the linker merged.
#pragma once

#include <functional>

namespace mixed {

/// Runs `work` one instruction at a time, and counts this program's AVX instructions that mark a
/// kernel: arithmetic on 256 bits of floats, and the shuffles that a transpose needs. Others do
/// not count, since any inline function built for AVX may hold them, the standard library's too.
long count_avx_kernel_instructions(const std::function<void()>& work);

}  // namespace mixed
