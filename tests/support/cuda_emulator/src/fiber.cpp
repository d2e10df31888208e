#include <cstddef>
#include <cstring>

#include "fiber.hpp"
#include "sanitizer.hpp"

#ifndef CUDA_EMULATOR_UCONTEXT
/// Pushes the callee-saved registers, trades stacks, and pops the other fiber's.
extern "C" void cuda_emulator_switch_stack(void** save, void* resume);

asm(R"(
    .pushsection .text
    .globl cuda_emulator_switch_stack
    .hidden cuda_emulator_switch_stack
    .type cuda_emulator_switch_stack, @function
cuda_emulator_switch_stack:
    .irp register, rbp, rbx, r12, r13, r14, r15
    pushq %\register
    .endr
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    popq %\register
    .endr
    ret
    .popsection
)");
#endif

namespace cuda_emulator::detail {
namespace {

// Enough for an unoptimised, instrumented kernel. Only the pages that are touched cost memory.
constexpr std::size_t stack_bytes = std::size_t{512} << 10U;

Fiber* leaving = nullptr;
Fiber* entering = nullptr;

/// Stacks whose tops had one offset in their pages would all compete for the same cache sets.
std::size_t next_stagger() {
  static std::size_t stacks = 0;
  return ++stacks * 320 % 4096;
}

}  // namespace

void Fiber::start(void (*entry)()) {
  if (stack_) {
    sanitizer::allow(stack_bottom_, stack_bytes_);
  } else {
    stack_.emplace(stack_bytes).open();
  }
  stack_bottom_ = stack_->begin();
  stack_bytes_ = stack_->size();
  entry_ = entry;
  prepare_context(stack_->begin(), stack_bytes_ - next_stagger());
}

#ifdef CUDA_EMULATOR_UCONTEXT
void Fiber::prepare_context(std::byte* stack, std::size_t bytes) {
  getcontext(&context_);
  context_.uc_stack.ss_sp = stack;
  context_.uc_stack.ss_size = bytes;
  makecontext(&context_, enter, 0);
}
#else
void Fiber::prepare_context(std::byte* stack, std::size_t bytes) {
  // The switch pops six registers and returns into enter(). The null return address above that
  // ends backtraces, and leaves the stack aligned as a call would.
  struct Frame {
    void* registers[6]{};
    void (*resume_address)() = enter;
    void* return_address = nullptr;
  };
  const Frame frame;
  stack_pointer_ = stack + bytes - sizeof frame;
  std::memcpy(stack_pointer_, &frame, sizeof frame);
}
#endif

void Fiber::switch_to(Fiber& next) {
  if (&next == this) {
    return;
  }
  leaving = this;
  entering = &next;
  sanitizer::start_switch(&fake_stack_, next.stack_bottom_, next.stack_bytes_);
#ifdef CUDA_EMULATOR_UCONTEXT
  swapcontext(&context_, &next.context_);
#else
  cuda_emulator_switch_stack(&stack_pointer_, next.stack_pointer_);
#endif
  finish_switch();
}

void Fiber::enter() {
  entering->finish_switch();
  entering->entry_();
}

void Fiber::finish_switch() const {
  // This is also how the bounds of the host thread's stack become known.
  sanitizer::finish_switch(fake_stack_, &leaving->stack_bottom_, &leaving->stack_bytes_);
}

}  // namespace cuda_emulator::detail
