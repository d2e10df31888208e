// Writes the elements of any view in row-major order, without a full-size copy.
#pragma once

#include <cstddef>

#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/core/config.hpp>
#include <ndfuse/io/byte_stream.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// The most of a strided view that is copied at a time.
inline constexpr std::size_t write_chunk_bytes = std::size_t{4} << 20U;

template <class T, class P>
void write_elements(ByteSink& sink, const NDArray<T, DDim, P>& array) {
  constexpr auto chunk = static_cast<index_t>(write_chunk_bytes / sizeof(T));
  if (array.is_contiguous() || array.size() <= chunk) {
    const auto host = array.contiguous().to(Cpu{});
    sink.write(host.data(), to_size(host.size()) * sizeof(T));
    return;
  }
  const index_t rows = array.shape(0);
  const index_t rows_per_chunk = chunk / (array.size() / rows);
  for (index_t row = 0; row < rows; row += larger<index_t>(rows_per_chunk, 1)) {
    write_elements<T, P>(sink, rows_per_chunk == 0 ? array.slice(row)
                                                   : array.slice(range(row, row + rows_per_chunk)));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
