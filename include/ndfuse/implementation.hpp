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
#include <ndfuse/expr/watch_list_impl.hpp>
#include <ndfuse/io/print/printer_impl.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

void compile_ndfuse_implementation_hpp_with_the_same_flags_as_this_file() {}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
// NOLINTEND(misc-definitions-in-headers)

// The entry points of printing and of the file formats are templates, so that a header-only file
// compiles only those that it calls. Precompiled, other files see only their declarations.
#include <ndfuse/io/npy/npy_impl.hpp>

#if defined(NDFUSE_WITH_CSV)
#include <ndfuse/io/csv/csv_impl.hpp>
#endif
#if defined(NDFUSE_WITH_NPZ)
#include <ndfuse/io/npz/npz_impl.hpp>
#endif
#if defined(NDFUSE_WITH_SAFETENSORS)
#include <ndfuse/io/safetensors/safetensors_impl.hpp>
#endif

// clang-format off
#define NDFUSE_FOR_EACH_DTYPE(X)                                                        \
  X(bool_) X(int8) X(int16) X(int32) X(int64) X(uint8) X(uint16) X(uint32) X(uint64)    \
  X(float16) X(bfloat16) X(float32) X(float64) X(complex64) X(complex128)
// clang-format on

namespace ndfuse::detail {

template NativePath transcode_path(std::string_view);
template NativePath transcode_path(std::wstring_view);
template NativePath transcode_path(std::u8string_view);
template NativePath transcode_path(std::u16string_view);
template NativePath transcode_path(std::u32string_view);

inline namespace NDFUSE_BUILD {

NDFUSE_COMMON_INSTANTIATIONS(template)
NDFUSE_HEAVY_INSTANTIATIONS(template)
NDFUSE_DYNAMIC_INSTANTIATIONS(template)

#define NDFUSE_PRINT(name) \
  template void print_numbers<DType::name>(std::ostream&, const PrintedArray&);
NDFUSE_FOR_EACH_DTYPE(NDFUSE_PRINT)
#undef NDFUSE_PRINT

template Converter converter_to<float>(DType);
template Converter converter_to<double>(DType);
template DArray load_npy_array<>(const InputArgument&, const WantedArray*);
template DArray map_npy_array<>(const NativePath&, const WantedArray*);
template void save_npy_array(const OutputArgument&, const DArray&);

#if defined(NDFUSE_WITH_CSV)
#define NDFUSE_LOAD_CSV(name)                                                              \
  template DArray load_csv_array<DType::name>(const InputArgument&, const LoadCsvOptions&, \
                                              std::vector<std::string>&);
NDFUSE_FOR_EACH_DTYPE(NDFUSE_LOAD_CSV)
#undef NDFUSE_LOAD_CSV
template void save_csv_array(const OutputArgument&, const DArray&, const SaveCsvOptions&);
#endif

#if defined(NDFUSE_WITH_NPZ)
template Archive open_npz<>(const InputArgument&, index_t);
template void save_npz_arrays<>(const OutputArgument&, NamedArrays&, bool);
#endif

#if defined(NDFUSE_WITH_SAFETENSORS)
template Archive open_safetensors<>(const InputArgument&);
template Archive map_safetensors<>(const std::filesystem::path&);
template void save_safetensors_arrays<>(const OutputArgument&, NamedArrays&, const Metadata&);
#endif

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail

#undef NDFUSE_FOR_EACH_DTYPE

#include <ndfuse/core/restore_macros.hpp>
