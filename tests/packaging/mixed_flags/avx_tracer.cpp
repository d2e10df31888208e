#include <atomic>
#include <csignal>
#include <cstdint>
#include <functional>

#include <ucontext.h>

#include "avx_tracer.hpp"

// The linker's bounds of this program's code. The C library chooses its own AVX routines at run
// time, and is rightly left out.
extern "C" const std::uint8_t program_start asm("__executable_start");
extern "C" const std::uint8_t program_end asm("etext");

namespace mixed {
namespace {

std::atomic<bool> is_tracing;
std::atomic<long> count;

// An AVX instruction is 0xC5 and one byte, or 0xC4 and two, then the opcode. Bit 2 of the byte
// before the opcode means 256 bits; the long form's first byte names the table of opcodes.
bool is_avx_kernel_instruction(const std::uint8_t* code) {
  const bool is_long = code[0] == 0xC4;
  if (!is_long && code[0] != 0xC5) {
    return false;
  }
  const int table = is_long ? code[1] & 0x1F : 1;
  const bool is_256_bits = (code[is_long ? 2 : 1] & 0x04) != 0;
  const int opcode = code[is_long ? 3 : 2];

  const bool is_arithmetic =
      table == 1 && (opcode == 0x58 || opcode == 0x59 || opcode == 0x5C || opcode == 0x5E);
  const bool is_fused_multiply_add = table == 2 && opcode >= 0x96 && opcode <= 0xBF;
  const bool interleaves_high_lanes = table == 1 && (opcode == 0x15 || opcode == 0x6A);
  const bool crosses_halves = (table == 2 && (opcode == 0x16 || opcode == 0x36)) ||
                              (table == 3 && (opcode == 0x06 || opcode == 0x46));
  return (is_256_bits && (is_arithmetic || is_fused_multiply_add || crosses_halves)) ||
         interleaves_high_lanes;
}

// While the trap flag is set, the processor raises SIGTRAP after every instruction.
void on_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr greg_t trap_flag = 0x100;
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_EFL] = (registers[REG_EFL] & ~trap_flag) | (is_tracing ? trap_flag : 0);

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* next = reinterpret_cast<const std::uint8_t*>(registers[REG_RIP]);
  if (next >= &program_start && next < &program_end && is_avx_kernel_instruction(next)) {
    ++count;
  }
}

}  // namespace

long count_avx_kernel_instructions(const std::function<void()>& work) {
  struct sigaction action = {};
  action.sa_sigaction = on_step;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);

  count = 0;
  is_tracing = true;
  std::raise(SIGTRAP);
  work();
  is_tracing = false;
  return count;
}

}  // namespace mixed
