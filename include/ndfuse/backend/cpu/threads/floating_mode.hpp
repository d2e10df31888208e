// Passes the caller's floating-point environment to worker threads.
//
// Each thread has its own rounding mode, flush-to-zero setting and exception flags. A result must
// not depend on which thread computes it, so workers adopt the caller's mode and report their flags
// back.
#pragma once

#include <atomic>
#include <cfenv>
#include <limits>

#include <ndfuse/core/config.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The caller creates one of these before a parallel region, and destroys it afterwards.
class SharedFloatingMode {
 public:
  // Puts a worker in the caller's mode, and restores the worker's own mode at the end of the scope,
  // because the user's parallel regions run on the same threads.
  class Scope {
   public:
    explicit Scope(SharedFloatingMode& shared) : shared_(shared) {
      std::fegetenv(&own_);
      std::fesetenv(&shared.callers_);
    }

    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    ~Scope() {
      shared_.raised_ |= std::fetestexcept(FE_ALL_EXCEPT);
      std::fesetenv(&own_);
    }

   private:
    SharedFloatingMode& shared_;
    std::fenv_t own_;
  };

  SharedFloatingMode() { std::fegetenv(&callers_); }
  SharedFloatingMode(const SharedFloatingMode&) = delete;
  SharedFloatingMode& operator=(const SharedFloatingMode&) = delete;

  // Raises only the flags that are new. Raising an old one again would trap, if the caller has
  // enabled its trap since it was set.
  ~SharedFloatingMode() { std::feraiseexcept(raised_ & ~std::fetestexcept(FE_ALL_EXCEPT)); }

 private:
  std::fenv_t callers_;
  std::atomic<int> raised_ = 0;
};

// Whether this thread rounds to nearest and keeps subnormal numbers, which is the mode that the
// threads of another library are in.
inline bool has_default_floating_mode() {
  std::fenv_t saved;
  std::feholdexcept(&saved);  // The trial must neither trap nor leave a flag.
  const volatile float tiny = std::numeric_limits<float>::denorm_min();
  const volatile float doubled = tiny + tiny;
  const volatile bool keeps_subnormals = doubled != 0;
  std::fesetenv(&saved);
  return keeps_subnormals && std::fegetround() == FE_TONEAREST;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
