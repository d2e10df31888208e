// Declares the few Windows functions that file handling needs, exactly as <windows.h> does.
// Including that header would define its many macros in every user's file.
#pragma once

#ifdef _WIN32

#include <cstddef>
#include <system_error>

struct _OVERLAPPED;
struct _SECURITY_ATTRIBUTES;

extern "C" {
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) void* __stdcall CreateFileMappingW(void*, _SECURITY_ATTRIBUTES*,
                                                         unsigned long, unsigned long,
                                                         unsigned long, const wchar_t*);
__declspec(dllimport) int __stdcall GetFileSecurityW(const wchar_t*, unsigned long, void*,
                                                     unsigned long, unsigned long*);
__declspec(dllimport) unsigned long __stdcall GetLastError();
__declspec(dllimport) void* __stdcall MapViewOfFile(void*, unsigned long, unsigned long,
                                                    unsigned long, std::size_t);
__declspec(dllimport) int __stdcall ReadFile(void*, void*, unsigned long, unsigned long*,
                                             _OVERLAPPED*);
__declspec(dllimport) int __stdcall SetFileSecurityW(const wchar_t*, unsigned long, void*);
__declspec(dllimport) int __stdcall UnmapViewOfFile(const void*);
}

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

namespace ndfuse::detail {

inline std::error_code last_windows_error() {
  return {static_cast<int>(::GetLastError()), std::system_category()};
}

}  // namespace ndfuse::detail

#endif
