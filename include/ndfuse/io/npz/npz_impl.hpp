// Opens and saves whole .npz files.
#pragma once

#include <cstdint>
#include <string>

#include <ndfuse/io/file/kept_input.hpp>
#include <ndfuse/io/file/output.hpp>
#include <ndfuse/io/npz/npz.hpp>  // NOLINT(misc-header-include-cycle)
#include <ndfuse/io/npz/reader.hpp>
#include <ndfuse/io/npz/rewinding_sink.hpp>
#include <ndfuse/io/npz/writer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class B>
Archive open_npz(const InputArgument& input, index_t max_decompressed_bytes) {
  if (max_decompressed_bytes < 0) {
    fail<ValueError>("load_npz: max_decompressed_bytes is ", max_decompressed_bytes,
                     ", and must be 0 or more");
  }
  return with_kept_source("load_npz", input, [&](SeekableSource& source) {
    return NpzReader::open(source, static_cast<std::uint64_t>(max_decompressed_bytes));
  });
}

template <class B>
void save_npz_arrays(const OutputArgument& output, NamedArrays& arrays, bool compress) {
  const ZipContents copied = arrays.list_zip ? arrays.list_zip() : ZipContents{};
  if (!arrays.list_zip) {
    arrays.read_archive();
  }
  arrays.require_distinct_names("save_npz");
  const auto write_and_commit = [&](SeekableSink&& sink, const std::string& label) {
    write_npz(sink, label, arrays.items, copied, compress);
    sink.commit();
  };
  if (output.medium == Medium::file) {
    write_and_commit(OutputFile<>("save_npz", output.path, WriteOrder::seeking),
                     file_label("save_npz", output.path));
    return;
  }
  with_sink("save_npz", output, [&](ByteSink& sink) {
    write_and_commit(RewindingSink(sink, output.medium == Medium::memory), "save_npz: the archive");
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
