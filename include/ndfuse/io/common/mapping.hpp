// Maps a file into memory, and checks that its elements can be used without a copy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#ifndef _WIN32
#include <sys/mman.h>
#endif

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/io/common/stored_type.hpp>
#include <ndfuse/io/file/input_file.hpp>
#include <ndfuse/io/file/windows_calls.hpp>

namespace ndfuse::detail {

/// Maps the whole of a file that is not empty, read-only.
template <class = void>
Buffer map_file(const InputFile& file) {
  const auto size = static_cast<std::size_t>(file.size());
#ifdef _WIN32
  constexpr unsigned long page_read_only = 2;
  constexpr unsigned long map_read = 4;
  void* const mapping =
      ::CreateFileMappingW(file.handle().windows_handle(), nullptr, page_read_only, 0, 0, nullptr);
  void* const data = mapping == nullptr ? nullptr : ::MapViewOfFile(mapping, map_read, 0, 0, size);
  const std::error_code error = last_windows_error();
  ::CloseHandle(mapping);
  const bool failed = data == nullptr;
  const auto unmap = [](void* start) { ::UnmapViewOfFile(start); };
#else
  void* const data = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.handle().descriptor(), 0);
  const std::error_code error = last_system_error();
  const bool failed = data == MAP_FAILED;
  const auto unmap = [size](void* start) { ::munmap(start, size); };
#endif
  if (failed) {
    fail<IoError>(file.label(), " cannot be mapped: ", error.message());
  }
  return {static_cast<std::byte*>(data), Owner(data, unmap)};
}

/// Says why a mapped file's elements cannot be used in place, or returns null if they can. It reads
/// the elements only if they are bools.
inline const char* why_not_mappable(const StoredType& stored, const std::byte* data,
                                    index_t count) {
  const DTypeFacts& facts = facts_of(stored.dtype);
  if (facts.size > 1 && stored.order != std::endian::native) {
    return "its byte order is not this machine's";
  }
  if (reinterpret_cast<std::uintptr_t>(data) % facts.alignment != 0) {
    return "its elements are not aligned";
  }
  if (stored.dtype == DType::bool_ &&
      std::any_of(data, data + count, [](std::byte value) { return value > std::byte{1}; })) {
    return "it has bools other than 0 and 1";
  }
  return nullptr;
}

}  // namespace ndfuse::detail
