// The elements of any view in row-major order, without a full-size copy.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <ndfuse/core/config.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/file/byte_stream.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// The most of a strided view, or of a device's array, that is copied at a time.
inline constexpr std::size_t write_chunk_bytes = std::size_t{4} << 20U;

/// Gives an array from `for_saving` piece by piece, each contiguous and on the host.
template <class A>
class ArrayChunks {
 public:
  explicit ArrayChunks(const A& array) : pending_{array} {}

  /// Of size 0 at the end.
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
  std::vector<A> pending_;  // The last comes first.
};

inline std::span<const std::byte> bytes_of(const DArray& chunk) {
  return {static_cast<const std::byte*>(chunk.data()),
          to_size(chunk.size() * itemsize(chunk.dtype()))};
}

template <class A>
void write_elements(ByteSink& sink, const A& array) {
  ArrayChunks<A> chunks(array);
  for (DArray chunk = chunks.next(); chunk.size() != 0; chunk = chunks.next()) {
    sink.write(chunk.data(), bytes_of(chunk).size());
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
