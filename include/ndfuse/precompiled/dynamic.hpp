// The functions of DArrays on the host, which <ndfuse/implementation.hpp> compiles with their
// tables for every dtype.
#pragma once

#include <ndfuse/dynamic/host_functions.hpp>

// `how` is `template` or `extern template`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDFUSE_DYNAMIC_INSTANTIATIONS(how)                                                  \
  how void copy_dynamic<Cpu>(const ArrayRef&, const ArrayRef&, DType);                      \
  how void fill_dynamic(const char*, const Handle<DDim>&, DType, const Cpu&, const void*);  \
  how void convert_on_host<AllConversions>(const Handle<DDim>&, DType, const Handle<DDim>&, \
                                           DType);                                          \
  how DArray add_on_host<AllConversions>(const DArray&, const DArray&);                     \
  how DArray add_value_on_host<AllConversions>(const DArray&, const void*, DType);          \
  how DArray normalize_on_host<AllConversions>(const DArray&, const NormalizeOptions&);     \
  how DArray layer_norm_on_host<AllConversions>(const LayerNormOptions&, const DArray&);    \
  how DArray layer_norm_on_host<AllConversions>(const LayerNormOptions&, const DArray&,     \
                                                const DArray&);                             \
  how DArray layer_norm_on_host<AllConversions>(const LayerNormOptions&, const DArray&,     \
                                                const DArray&, const DArray&);
// NOLINTEND(bugprone-macro-parentheses)

#if defined(NDFUSE_PRECOMPILED)
namespace ndfuse::detail::inline NDFUSE_BUILD {
NDFUSE_DYNAMIC_INSTANTIATIONS(extern template)
}
#endif
