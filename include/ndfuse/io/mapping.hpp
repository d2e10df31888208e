// Files mapped into memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include <ndfuse/io/input_file.hpp>
#include <ndfuse/io/stored_type.hpp>
#include <ndfuse/memory/buffer.hpp>

namespace ndfuse::detail {

/// Maps the whole of a file that is not empty. A write goes to a private copy of its page, and
/// never to the file.
inline Buffer map_file(InputFile& file, bool writable) {
  const auto size = static_cast<std::size_t>(file.size());
#ifdef _WIN32
  const auto handle = reinterpret_cast<HANDLE>(::_get_osfhandle(::_fileno(file.handle().get())));
  const HANDLE mapping = ::CreateFileMappingW(handle, nullptr, PAGE_WRITECOPY, 0, 0, nullptr);
  const DWORD access = writable ? FILE_MAP_COPY : FILE_MAP_READ;
  void* const data = mapping == nullptr ? nullptr : ::MapViewOfFile(mapping, access, 0, 0, size);
  const std::error_code error(static_cast<int>(::GetLastError()), std::system_category());
  ::CloseHandle(mapping);
  const bool failed = data == nullptr;
  const auto unmap = [](void* start) { ::UnmapViewOfFile(start); };
#else
  // Reserving swap for every page would refuse a file that is larger than memory.
  void* const data = ::mmap(nullptr, size, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                            MAP_PRIVATE | MAP_NORESERVE, ::fileno(file.handle().get()), 0);
  const std::error_code error = last_system_error();
  const bool failed = data == MAP_FAILED;
  const auto unmap = [size](void* start) { ::munmap(start, size); };
#endif
  if (failed) {
    fail<IoError>(file.label(), " cannot be mapped: ", error.message());
  }
  return {static_cast<std::byte*>(data), Owner(data, unmap)};
}

/// Why a file's elements cannot be used where they lie, or null if they can. Only bools are read.
inline const char* obstacle_to_mapping(const StoredType& stored, const std::byte* data,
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
