// AddressSanitizer's interface, reduced to nothing in a build without it.
#pragma once

#include <cstddef>

#ifdef __SANITIZE_ADDRESS__
#define CUDA_EMULATOR_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define CUDA_EMULATOR_ASAN
#endif
#endif

#ifdef CUDA_EMULATOR_ASAN
#include <sanitizer/asan_interface.h>
#endif

namespace cuda_emulator::sanitizer {

#ifdef CUDA_EMULATOR_ASAN
inline constexpr bool enabled = true;
inline constexpr auto& forbid = __asan_poison_memory_region;
inline constexpr auto& allow = __asan_unpoison_memory_region;
inline constexpr auto& start_switch = __sanitizer_start_switch_fiber;
inline constexpr auto& finish_switch = __sanitizer_finish_switch_fiber;
#else
inline constexpr bool enabled = false;
inline constexpr auto forbid = [](const void*, std::size_t) {};
inline constexpr auto allow = [](const void*, std::size_t) {};
inline constexpr auto start_switch = [](void**, const void*, std::size_t) {};
inline constexpr auto finish_switch = [](void*, const void**, std::size_t*) {};
#endif

}  // namespace cuda_emulator::sanitizer
