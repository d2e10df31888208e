// The part of ndfuse that is compiled once, for a program that defines NDFUSE_PRECOMPILED.
//
// Exactly one source file includes this header, and is compiled with the same flags as the files
// that use it. The CMake target ndfuse::precompiled has such a file.
#pragma once

#if !defined(NDFUSE_PRECOMPILED)
#error "ndfuse: define NDFUSE_PRECOMPILED for every file, and include implementation.hpp in one"
#endif

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/ndfuse.hpp>

// NOLINTBEGIN(misc-definitions-in-headers)
#include <ndfuse/backend/cpu/passes/executor_impl.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

void compile_ndfuse_implementation_hpp_with_the_same_flags_as_this_file() {}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
// NOLINTEND(misc-definitions-in-headers)

#include <ndfuse/core/restore_macros.hpp>
