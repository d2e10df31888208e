// What keeps one allocation of elements alive: counted references from arrays, and loans to
// formulas.
//
// An atomic increment and its decrement take as long as adding two small arrays, so a formula does
// not count its operands that way. This is biased reference counting: the thread that made the
// allocation counts its loans with plain loads and stores, and only other threads pay for atomics.
// The elements are freed when the last reference is gone and the two counts add up to 0.
#pragma once

#include <atomic>
#include <cstdint>

#include <ndfuse/core/memory/counted.hpp>
#include <ndfuse/core/memory/thread_state.hpp>

namespace ndfuse::detail {

class Allocation : public Counted {
 public:
  using Free = void (*)(Allocation*) noexcept;

  explicit Allocation(Free function, const ThreadState& thread = thread_state)
      : Counted(end_references), free_(function), home_(&thread) {}

  // Starts a loan. The caller must hold a counted reference.
  void lend(const ThreadState& thread) noexcept {
    if (home_ == &thread) [[likely]] {
      home_loans_.store(home_loans_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    } else {
      lend_again();
    }
  }

  // Starts another loan. The caller must hold a loan, and need not hold a reference.
  void lend_again() noexcept { shared_loans_.fetch_add(1, std::memory_order_acq_rel); }

  // Any thread may return any loan, so either count alone may be negative.
  void return_loan(const ThreadState& thread) noexcept {
    if (home_ == &thread && shared_loans_.load(std::memory_order_relaxed) < merged / 2) [[likely]] {
      home_loans_.store(home_loans_.load(std::memory_order_relaxed) - 1, std::memory_order_release);
    } else {
      return_shared_loan();
    }
  }

  // Frees the next orphan in turn, if its loans have all come back unnoticed. It waits for nobody.
  NDFUSE_COLD static void look_at_an_orphan() noexcept {
    if (own_orphans.is_locked.exchange(true, std::memory_order_acquire)) {
      return;
    }
    if (Allocation* const orphan = own_orphans.first.load(std::memory_order_relaxed)) {
      own_orphans.first.store(orphan->next_orphan_, std::memory_order_relaxed);
      orphan->settle_and_unlock(0);
    } else {
      unlock_orphans();
    }
  }

  static bool has_orphans() { return own_orphans.first.load(std::memory_order_relaxed) != nullptr; }

  // The child of a fork calls this too, since a thread that it lacks may have held the lock.
  static void unlock_orphans() noexcept {
    own_orphans.is_locked.store(false, std::memory_order_release);
  }

  // The elements were copied out of another array, and only a temporary has referred to them. Any
  // further reference clears this.
  std::atomic<bool> is_temporary_copy = false;
  bool is_holder = false;  // It holds a std::shared_ptr for an Owner.

 private:
  // One of these is added to the shared count if loans outlive the last reference. From then on all
  // threads use that count.
  static constexpr std::int64_t merged = std::int64_t{1} << 60;
  static constexpr std::int64_t orphaned = std::int64_t{1} << 62;

  // A ring. An orphan's loans come back under the lock, which is held for a few instructions.
  struct Orphans {
    std::atomic<Allocation*> first;
    std::atomic<bool> is_locked;
  };

  // A library that was loaded at run time may have its own, so each allocation names its ring.
  NDFUSE_VISIBLE static inline constinit Orphans own_orphans{nullptr, false};

  // With no references left the home count can only fall, so a stale value is too high. It is read
  // first, because a loan that it no longer counts may have led to a shared one.
  [[nodiscard]] std::int64_t loans() const {
    const std::int64_t home = home_loans_.load(std::memory_order_acquire);
    return home + shared_loans_.load(std::memory_order_acquire);
  }

  static void end_references(Counted* counted) noexcept {
    auto* const self = static_cast<Allocation*>(counted);
    if (self->loans() == 0) {
      self->free_(self);
    } else {
      self->wait_for_loans();
    }
  }

  // The home thread merges its count into the shared one, which the last loan then takes to 0.
  // Another thread cannot, as the home thread may be about to store to its count. It lists the
  // allocation as an orphan instead, whose two counts are added up as each loan comes back. If the
  // home thread returned the last one in that very instant, a later allocation frees the orphan.
  NDFUSE_COLD void wait_for_loans() noexcept {
    if (home_ != &thread_state) {
      lock_orphans();
      join_orphans();
      settle_and_unlock(orphaned);
    } else if (const std::int64_t home = home_loans_.load(std::memory_order_relaxed);
               shared_loans_.fetch_add(merged + home, std::memory_order_acq_rel) + home == 0) {
      free_(this);
    }
  }

  // Another thread may free the allocation as soon as this loan is no longer counted.
  NDFUSE_NOINLINE void return_shared_loan() noexcept {
    std::int64_t count = shared_loans_.load(std::memory_order_relaxed);
    while (count < orphaned / 2) {
      if (shared_loans_.compare_exchange_weak(count, count - 1, std::memory_order_acq_rel)) {
        if (count - 1 == merged) {
          free_(this);
        }
        return;
      }
    }
    lock_orphans();
    settle_and_unlock(-1);
  }

  void lock_orphans() noexcept {
    while (orphans_->is_locked.exchange(true, std::memory_order_acquire)) {}
  }

  // Adds to the shared count of an orphan, and frees it if it then has no loans.
  NDFUSE_COLD void settle_and_unlock(std::int64_t change) noexcept {
    shared_loans_.fetch_add(change, std::memory_order_acq_rel);
    const bool is_unused = loans() == orphaned;
    if (is_unused) {
      previous_orphan_->next_orphan_ = next_orphan_;
      next_orphan_->previous_orphan_ = previous_orphan_;
      orphans_->first.store(next_orphan_ == this ? nullptr : next_orphan_,
                            std::memory_order_relaxed);
    }
    orphans_->is_locked.store(false, std::memory_order_release);
    if (is_unused) {
      free_(this);
    }
  }

  void join_orphans() noexcept {
    Allocation* const first = orphans_->first.load(std::memory_order_relaxed);
    next_orphan_ = first == nullptr ? this : first;
    previous_orphan_ = first == nullptr ? this : first->previous_orphan_;
    previous_orphan_->next_orphan_ = this;
    next_orphan_->previous_orphan_ = this;
    orphans_->first.store(this, std::memory_order_relaxed);
  }

  Free free_;
  const ThreadState* home_;  // It names the thread, and is never read through.
  std::atomic<std::int64_t> home_loans_ = 0;
  std::atomic<std::int64_t> shared_loans_ = 0;
  Orphans* orphans_ = &own_orphans;
  Allocation* next_orphan_ = nullptr;
  Allocation* previous_orphan_ = nullptr;
};

}  // namespace ndfuse::detail
