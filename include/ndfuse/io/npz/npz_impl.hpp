// Opens and saves whole .npz files.
#pragma once

#include <cstdint>

#include <ndfuse/io/npz/npz.hpp>  // NOLINT(misc-header-include-cycle)
#include <ndfuse/io/npz/reader.hpp>
#include <ndfuse/io/npz/writer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class B>
Archive open_npz(const std::filesystem::path& path, index_t max_decompressed_bytes) {
  if (max_decompressed_bytes < 0) {
    fail<ValueError>("load_npz: max_decompressed_bytes is ", max_decompressed_bytes,
                     ", and must be 0 or more");
  }
  return NpzReader::open(path, static_cast<std::uint64_t>(max_decompressed_bytes));
}

template <class B>
void save_npz_arrays(const std::filesystem::path& path, NamedArrays& arrays, bool compress) {
  const ZipContents copied = arrays.list_zip ? arrays.list_zip() : ZipContents{};
  if (!arrays.list_zip) {
    arrays.read_archive();
  }
  arrays.require_distinct_names("save_npz");
  OutputFile<> file("save_npz", path, WriteOrder::seeking);
  write_npz(file, arrays.items, copied, compress);
  file.commit();
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
