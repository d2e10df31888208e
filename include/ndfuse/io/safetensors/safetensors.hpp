// Declares the safetensors reader and writer, for the functions of <ndfuse/safetensors.hpp> to
// call.
#pragma once

#include <ndfuse/io/common/archive.hpp>
#include <ndfuse/io/file/arguments.hpp>
#include <ndfuse/io/file/filesystem.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class B = Build>
Archive open_safetensors(const InputArgument& input);

template <class B = Build>
Archive map_safetensors(const std::filesystem::path& path);

/// Sorts `arrays` into the order in which they are written.
template <class B = Build>
void save_safetensors_arrays(const OutputArgument& output, NamedArrays& arrays,
                             const Metadata& metadata);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED) || !defined(NDFUSE_WITH_SAFETENSORS)
#include <ndfuse/io/safetensors/safetensors_impl.hpp>
#endif
