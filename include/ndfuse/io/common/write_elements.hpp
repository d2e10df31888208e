// Writes the elements of any view in row-major order, without making a copy of the whole of it.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <ndfuse/core/config.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/file/byte_stream.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// A strided view, or an array on a device, is copied in chunks of at most this size.
inline constexpr std::size_t write_chunk_bytes = std::size_t{4} << 20U;

/// Splits an array from `for_saving` into chunks that are contiguous and on the host.
template <class A>
class ArrayChunks {
 public:
  explicit ArrayChunks(const A& array) : pending_{array} {}

  /// Returns the next chunk in row-major order, or an array of size 0 when none is left.
  auto next() {
    using Chunk = decltype(pending_.back().to(Cpu{}));
    while (!pending_.empty()) {
      const A array = std::move(pending_.back());
      pending_.pop_back();
      const index_t limit =
          static_cast<index_t>(write_chunk_bytes) / itemsize(DArray(array).dtype());
      if (array.size() <= limit || (array.is_contiguous() && array.place() == AnyPlace(Cpu{}))) {
        return array.contiguous().to(Cpu{});
      }
      const index_t rows = array.shape(0);
      const index_t fitting = larger<index_t>(limit / (array.size() / rows), 1);
      if (fitting < rows) {
        pending_.push_back(array.slice(range(fitting, none)));
      }
      pending_.push_back(fitting == 1 ? array.slice(0) : array.slice(range(0, fitting)));
    }
    return Chunk();
  }

 private:
  std::vector<A> pending_;  // A stack of the views that are still to be written.
};

inline std::size_t byte_count(const DArray& array) {
  return to_size(array.size() * itemsize(array.dtype()));
}

template <class A>
void write_elements(ByteSink& sink, const A& array) {
  ArrayChunks<A> chunks(array);
  for (DArray chunk = chunks.next(); chunk.size() != 0; chunk = chunks.next()) {
    sink.write(chunk.data(), byte_count(chunk));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
