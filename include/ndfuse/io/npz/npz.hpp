// Declares the .npz reader and writer, for the functions of <ndfuse/npz.hpp> to call.
#pragma once

#include <ndfuse/io/common/archive.hpp>
#include <ndfuse/io/file/filesystem.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class B = Build>
Archive open_npz(const std::filesystem::path& path, index_t max_decompressed_bytes);

template <class B = Build>
void save_npz_arrays(const std::filesystem::path& path, NamedArrays& arrays, bool compress);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED) || !defined(NDFUSE_WITH_NPZ)
#include <ndfuse/io/npz/npz_impl.hpp>
#endif
