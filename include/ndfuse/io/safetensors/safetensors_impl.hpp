// Opens and saves whole safetensors files.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <ndfuse/io/common/write_elements.hpp>
#include <ndfuse/io/file/kept_input.hpp>
#include <ndfuse/io/file/output.hpp>
#include <ndfuse/io/safetensors/file.hpp>
#include <ndfuse/io/safetensors/safetensors.hpp>  // NOLINT(misc-header-include-cycle)

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class B>
Archive open_safetensors(const InputArgument& input) {
  return with_kept_source("load_safetensors", input, [](SeekableSource& source) {
    return SafetensorsFile::open(source, nullptr);
  });
}

template <class B>
Archive map_safetensors(const std::filesystem::path& path) {
  InputFile file("mmap_safetensors", path);
  return SafetensorsFile::open(file, &file);
}

template <class B>
void save_safetensors_arrays(const OutputArgument& output, NamedArrays& arrays,
                             const Metadata& metadata) {
  arrays.read_archive();
  arrays.require_distinct_names("save_safetensors");
  // With the widest elements first, every tensor is aligned.
  std::stable_sort(arrays.items.begin(), arrays.items.end(), [](const auto& a, const auto& b) {
    return itemsize(a.second.dtype()) > itemsize(b.second.dtype());
  });
  const std::string header = format_safetensors_header(arrays.items, metadata);
  std::uint64_t size = header.size();
  for (const NamedArray& named : arrays.items) {
    size += byte_count(named.second);
  }
  with_sink("save_safetensors", output, [&](ByteSink& sink) {
    sink.reserve(size);
    sink.write(header.data(), header.size());
    for (const NamedArray& named : arrays.items) {
      write_elements(sink, named.second);
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
