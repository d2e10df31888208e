// Declares the printer, for `operator<<` to call.
#pragma once

#include <cstddef>
#include <ostream>

#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/io/print/shown_elements.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Prints the elements in nested brackets, each aligned to the right in `width` columns.
NDFUSE_COMPILED void print_elements(std::ostream& stream, const ShownElements& elements,
                                    const ElementFormat& format, std::size_t width);

/// The same in columns that are as wide as the widest element.
NDFUSE_COMPILED void print_in_columns(std::ostream& stream, const ShownElements& elements,
                                      const ElementFormat& format);

/// The same for numbers, in one format that suits all of them and obeys the stream.
template <DType Type>
NDFUSE_COLD void print_numbers(std::ostream& stream, const PrintedArray& array);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED)
#include <ndfuse/io/print/printer_impl.hpp>
#endif
