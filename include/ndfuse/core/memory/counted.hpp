// Reference counting, with the count inside the object, so that a reference is one word.
#pragma once

#include <atomic>

#include <ndfuse/core/config.hpp>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace ndfuse::detail {

// Whether the process is known to have no other thread. It can then count with plain loads and
// stores, as std::shared_ptr does.
inline bool is_only_thread() {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded != 0;
#else
  return false;
#endif
}

// The base class of any reference-counted object. A new object starts with one reference.
struct Counted {
  using Destroy = void (*)(Counted*) noexcept;

  constexpr explicit Counted(Destroy function) : destroy(function) {}

  void retain() noexcept {
    if (is_only_thread()) {
      references.store(references.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    } else {
      references.fetch_add(1, std::memory_order_relaxed);
    }
  }

  // Returns true if this was the last reference. A sole owner skips the atomic decrement, since no
  // other thread can race with it.
  bool drop_reference() noexcept {
    const int count = references.load(std::memory_order_acquire);
    if (count == 1) [[likely]] {
      return true;
    }
    if (is_only_thread()) {
      references.store(count - 1, std::memory_order_relaxed);
      return false;
    }
    return references.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

  Destroy destroy;
  std::atomic<int> references = 1;
};

// This is not inlined, because the destructor of every temporary in every statement calls it.
NDFUSE_NOINLINE inline void release_reference(Counted& counted) noexcept {
  if (counted.drop_reference()) {
    counted.destroy(&counted);
  }
}

// A counted reference to a T that derives from Counted, or null.
template <class T>
class Ref {
 public:
  constexpr Ref() = default;

  // Takes over the reference that a new object starts with.
  explicit Ref(T* counted) noexcept : counted_(counted) {}

  Ref(const Ref& other) noexcept : counted_(other.counted_) {
    if (counted_ != nullptr) {
      counted_->retain();
    }
  }

  Ref(Ref&& other) noexcept : counted_(other.counted_) { other.counted_ = nullptr; }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies first.
  Ref& operator=(const Ref& other) noexcept { return *this = Ref(other); }

  // The old object is released last, since it may own the source.
  Ref& operator=(Ref&& source) noexcept {
    Ref other(static_cast<Ref&&>(source));
    T* const previous = counted_;
    counted_ = other.counted_;
    other.counted_ = previous;
    return *this;
  }

  ~Ref() {
    if (counted_ != nullptr) {
      release_reference(*counted_);
    }
  }

  // Forgets the object, and leaves its count as it is.
  void release() noexcept { counted_ = nullptr; }

  [[nodiscard]] T* get() const { return counted_; }
  T& operator*() const { return *counted_; }
  T* operator->() const { return counted_; }
  explicit operator bool() const { return counted_ != nullptr; }

  friend bool operator==(const Ref& a, const Ref& b) { return a.counted_ == b.counted_; }

 private:
  T* counted_ = nullptr;
};

}  // namespace ndfuse::detail
