#pragma once

#include <cstddef>
#include <optional>

#include "pages.hpp"

// ucontext is portable, but makes a system call at each switch to save the signal mask.
#if !defined(__x86_64__) || !defined(__ELF__)
#define CUDA_EMULATOR_UCONTEXT
#endif

#ifdef CUDA_EMULATOR_UCONTEXT
#include <ucontext.h>
#endif

namespace cuda_emulator::detail {

/// A suspended call stack. One that was never started stands for the host thread's own.
class Fiber {
 public:
  /// Makes the next switch to this fiber call `entry`, which must not return.
  /// Frames already on its stack are abandoned.
  void start(void (*entry)());

  /// Suspends this fiber, which must be the one running, and resumes `next`.
  void switch_to(Fiber& next);

 private:
  static void enter();
  void prepare_context(std::byte* stack, std::size_t bytes);
  void finish_switch() const;

#ifdef CUDA_EMULATOR_UCONTEXT
  ucontext_t context_{};
#else
  void* stack_pointer_ = nullptr;
#endif
  void (*entry_)() = nullptr;
  std::optional<Pages> stack_;

  // What AddressSanitizer needs to follow a switch.
  const void* stack_bottom_ = nullptr;
  std::size_t stack_bytes_ = 0;
  void* fake_stack_ = nullptr;
};

}  // namespace cuda_emulator::detail
