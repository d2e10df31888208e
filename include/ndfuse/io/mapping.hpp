// Files mapped into memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#ifdef _WIN32
#include <io.h>
#else
#include <sys/mman.h>
#endif

#include <ndfuse/io/input_file.hpp>
#include <ndfuse/io/stored_type.hpp>
#include <ndfuse/memory/buffer.hpp>

#ifdef _WIN32
// As <windows.h> declares them. Including it would hand its macros to every user.
struct _SECURITY_ATTRIBUTES;
extern "C" {
__declspec(dllimport) void* __stdcall CreateFileMappingW(void*, _SECURITY_ATTRIBUTES*,
                                                         unsigned long, unsigned long,
                                                         unsigned long, const wchar_t*);
__declspec(dllimport) void* __stdcall MapViewOfFile(void*, unsigned long, unsigned long,
                                                    unsigned long, std::size_t);
__declspec(dllimport) int __stdcall UnmapViewOfFile(const void*);
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) unsigned long __stdcall GetLastError();
}
#endif

namespace ndfuse::detail {

/// Maps the whole of a file that is not empty. A write goes to a private copy of its page, and
/// never to the file.
inline Buffer map_file(InputFile& file, bool writable) {
  const auto size = static_cast<std::size_t>(file.size());
#ifdef _WIN32
  constexpr unsigned long page_write_copy = 8;
  constexpr unsigned long map_copy = 1;
  constexpr unsigned long map_read = 4;
  auto* const handle = reinterpret_cast<void*>(::_get_osfhandle(::_fileno(file.handle().get())));
  void* const mapping = ::CreateFileMappingW(handle, nullptr, page_write_copy, 0, 0, nullptr);
  const unsigned long access = writable ? map_copy : map_read;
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
