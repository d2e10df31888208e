// The calls into FFTW, and the plans that are kept for them.
//
// Any thread may run a plan at any time, but only one at a time may make or destroy one. Only
// transforms of one axis with one loop around them are asked for, which is what the other libraries
// with FFTW's interface support too.
#pragma once

#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include <fftw3.h>

#include <ndfuse/plan/fft/plan_cache.hpp>
#include <ndfuse/plan/fft/transform_plan.hpp>

#if __has_include(<pthread.h>) && !defined(_WIN32)
#include <pthread.h>
#endif

// Files that are built with and without exceptions have this namespace in common.
namespace ndfuse_process_wide {

// The shared libraries of a process have one FFTW between them, so they share these too. A thread
// that takes both takes the first one first.
NDFUSE_VISIBLE inline std::mutex fftw_cache_mutex;
NDFUSE_VISIBLE inline std::mutex fftw_planner_mutex;

#if __has_include(<pthread.h>) && !defined(_WIN32)
// A fork waits until no thread is planning. Otherwise the child would inherit a locked mutex, and a
// planner that is half way through a change.
inline bool hold_fftw_across_forks() noexcept {
  const auto lock = [] {
    fftw_cache_mutex.lock();
    fftw_planner_mutex.lock();
  };
  const auto unlock = [] {
    fftw_planner_mutex.unlock();
    fftw_cache_mutex.unlock();
  };
  return pthread_atfork(lock, unlock, unlock) == 0;
}

NDFUSE_VISIBLE inline const bool holds_fftw_across_forks = hold_fftw_across_forks();
#endif

}  // namespace ndfuse_process_wide

namespace ndfuse::detail::inline NDFUSE_BUILD {

// FFTW has each function once for each precision, under another prefix.
template <class Real>
struct Fftw;

#define NDFUSE_FFTW_NAMES(Real, prefix)                                  \
  template <>                                                            \
  struct Fftw<Real> {                                                    \
    using Plan = prefix##plan;                                           \
    using Pair = prefix##complex;                                        \
    using Axis = prefix##iodim64;                                        \
    static constexpr auto& plan_complex = prefix##plan_guru64_dft;       \
    static constexpr auto& plan_from_real = prefix##plan_guru64_dft_r2c; \
    static constexpr auto& plan_to_real = prefix##plan_guru64_dft_c2r;   \
    static constexpr auto& run_complex = prefix##execute_dft;            \
    static constexpr auto& run_from_real = prefix##execute_dft_r2c;      \
    static constexpr auto& run_to_real = prefix##execute_dft_c2r;        \
    static constexpr auto& destroy = prefix##destroy_plan;               \
  };
NDFUSE_FFTW_NAMES(float, fftwf_)
NDFUSE_FFTW_NAMES(double, fftw_)
#undef NDFUSE_FFTW_NAMES

// All that must be the same for a plan to serve other arrays than those that it was made for.
struct FftwKey {
  LineBatch batch;
  std::uint8_t from_misalignment;
  std::uint8_t to_misalignment;
  bool is_in_place;

  static FftwKey of(const LineBatch& batch, const void* from, const void* to) {
    const auto misalignment = [](const void* address) {
      return static_cast<std::uint8_t>(reinterpret_cast<std::uintptr_t>(address) % 16);
    };
    return {batch, misalignment(from), misalignment(to), from == to};
  }

  friend bool operator==(const FftwKey&, const FftwKey&) = default;
};

template <class Real>
class FftwPlan {
  using Calls = Fftw<Real>;
  using Pair = typename Calls::Pair;

 public:
  // FFTW_ESTIMATE touches neither array, and chooses the same way in every run. It takes a better
  // plan from the wisdom that the user has imported, if there is one.
  FftwPlan(const LineBatch& batch, void* from, void* to) : kind_(batch.kind) {
    const typename Calls::Axis line{batch.length, batch.from.stride, batch.to.stride};
    const typename Calls::Axis loop{batch.count, batch.from.distance, batch.to.distance};
    const std::scoped_lock lock(ndfuse_process_wide::fftw_planner_mutex);
    // The plan's tables will serve every thread, so they must not depend on this one's rounding.
    std::fenv_t callers;
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
    if (kind_ == TransformKind::real_to_complex) {
      plan_ = Calls::plan_from_real(1, &line, 1, &loop, static_cast<Real*>(from),
                                    static_cast<Pair*>(to), FFTW_ESTIMATE);
    } else if (kind_ == TransformKind::complex_to_real) {
      plan_ = Calls::plan_to_real(1, &line, 1, &loop, static_cast<Pair*>(from),
                                  static_cast<Real*>(to), FFTW_ESTIMATE);
    } else {
      plan_ =
          Calls::plan_complex(1, &line, 1, &loop, static_cast<Pair*>(from), static_cast<Pair*>(to),
                              batch.is_backward ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
    }
    std::fesetenv(&callers);
    if (plan_ == nullptr) {
      fail<Error>("fft: the FFT library has no plan for ", batch.count, " lines of length ",
                  batch.length);
    }
  }

  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;

  ~FftwPlan() {
    const std::scoped_lock lock(ndfuse_process_wide::fftw_planner_mutex);
    Calls::destroy(plan_);
  }

  void run(void* from, void* to) const {
    if (kind_ == TransformKind::real_to_complex) {
      Calls::run_from_real(plan_, static_cast<Real*>(from), static_cast<Pair*>(to));
    } else if (kind_ == TransformKind::complex_to_real) {
      Calls::run_to_real(plan_, static_cast<Pair*>(from), static_cast<Real*>(to));
    } else {
      Calls::run_complex(plan_, static_cast<Pair*>(from), static_cast<Pair*>(to));
    }
  }

 private:
  TransformKind kind_;
  typename Calls::Plan plan_;
};

// The plans of one precision. They lie in one cache for the process. A lock would take as long as a
// short transform, so each thread also holds on to the last few short plans that it has fetched.
template <class Real>
class FftwPlans {
 public:
  static void run(const LineBatch& batch, void* from, void* to) {
    const FftwKey key = FftwKey::of(batch, from, to);
    if (batch.length > longest_held || thread_is_ending) {
      fetch(key, from, to)->run(from, to);
      return;
    }
    static thread_local Held held;
    for (const auto& entry : held.entries) {
      if (entry.key == key) {
        entry.plan->run(from, to);
        return;
      }
    }
    auto& oldest = held.entries[held.fetches++ % std::size(held.entries)];
    oldest = {key, fetch(key, from, to)};
    oldest.plan->run(from, to);
  }

 private:
  using Shared = std::shared_ptr<const FftwPlan<Real>>;
  using Cache = PlanCache<FftwKey, const FftwPlan<Real>>;

  static constexpr index_t longest_held = 1 << 14;

  // Other destructors may still call for a transform after that of the thread's plans has run.
  static inline constinit thread_local bool thread_is_ending = false;

  struct Held {
    struct Entry {
      FftwKey key{};  // No transform has a length of 0.
      Shared plan;
    };

    Held() = default;
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { thread_is_ending = true; }

    Entry entries[8];
    std::size_t fetches = 0;
  };

  // The cache is never destroyed, for the same reason. It is not locked while a plan is made, so
  // two threads may each make the same one; the spare one ages out.
  NDFUSE_NOINLINE static Shared fetch(const FftwKey& key, void* from, void* to) {
    std::unique_lock lock(ndfuse_process_wide::fftw_cache_mutex);
    static auto* const cache = new Cache;
    Shared plan = cache->find(key);
    if (plan == nullptr) {
      lock.unlock();
      plan = std::make_shared<const FftwPlan<Real>>(key.batch, from, to);
      lock.lock();
      cache->add(key, key.batch.length, plan);
    }
    return plan;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
