// Declares the .npz reader and writer, for the functions of <ndfuse/npz.hpp> to call.
#pragma once

#include <ndfuse/io/common/archive.hpp>
#include <ndfuse/io/file/arguments.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class B = Build>
Archive open_npz(const InputArgument& input, index_t max_decompressed_bytes);

template <class B = Build>
void save_npz_arrays(const OutputArgument& output, NamedArrays& arrays, bool compress);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED) || !defined(NDFUSE_WITH_NPZ)
#include <ndfuse/io/npz/npz_impl.hpp>
#endif
