// Owner keeps an array's elements alive.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include <ndfuse/core/memory/allocation.hpp>

namespace ndfuse::detail {

// An Owner is null when the array views memory whose lifetime the user manages.
class Owner {
 public:
  constexpr Owner() = default;
  constexpr Owner(std::nullptr_t /*null*/) {}
  explicit Owner(Allocation* allocation) noexcept : allocation_(allocation) {}

  // Memory that ndfuse did not allocate on the host is kept alive by a std::shared_ptr.
  template <class T>
  Owner(std::shared_ptr<T> pointer) : allocation_(hold(std::move(pointer))) {}

  template <class T, class Deleter>
  Owner(T* data, Deleter deleter) : Owner(std::shared_ptr<const void>(data, std::move(deleter))) {}

  Owner(const Owner& other) noexcept : allocation_(other.allocation_) { set_temporary_copy(false); }
  Owner(Owner&&) noexcept = default;
  Owner& operator=(const Owner& other) noexcept { return *this = Owner(other); }
  Owner& operator=(Owner&&) noexcept = default;
  ~Owner() = default;

  friend bool operator==(const Owner&, const Owner&) = default;

  [[nodiscard]] Allocation* allocation() const { return allocation_.get(); }
  [[nodiscard]] bool is_unique() const {
    return allocation_ && allocation_->references.load() == 1;
  }

  // The std::shared_ptr that this was made from, or an empty one.
  [[nodiscard]] std::shared_ptr<const void> pointer() const {
    return allocation_ && allocation_->is_holder ? static_cast<Holder&>(*allocation_).pointer
                                                 : nullptr;
  }

  template <class Deleter>
  [[nodiscard]] Deleter* deleter() const {
#if defined(__cpp_rtti)
    return std::get_deleter<Deleter>(pointer());
#else
    static_assert(sizeof(Deleter) == 0, "ndfuse: this header cannot be built with -fno-rtti");
    return nullptr;
#endif
  }

  [[nodiscard]] bool is_temporary_copy() const {
    return allocation_ && allocation_->is_temporary_copy.load(std::memory_order_relaxed);
  }

  void set_temporary_copy(bool is_copy) const noexcept {
    if (allocation_ && is_temporary_copy() != is_copy) {
      allocation_->is_temporary_copy.store(is_copy, std::memory_order_relaxed);
    }
  }

 private:
  struct Holder : Allocation {
    explicit Holder(std::shared_ptr<const void>&& held)
        : Allocation(destroy_holder), pointer(std::move(held)) {
      is_holder = true;
    }

    std::shared_ptr<const void> pointer;
  };

  NDFUSE_NOINLINE static Allocation* hold(std::shared_ptr<const void> pointer) {
    return pointer.use_count() == 0 ? nullptr
                                    : ::new (thread_state.small_blocks.take())
                                          Holder(std::move(pointer));
  }

  static void destroy_holder(Allocation* allocation) noexcept {
    auto* const holder = static_cast<Holder*>(allocation);
    holder->~Holder();
    thread_state.small_blocks.give(holder);
  }

  Ref<Allocation> allocation_;
};

}  // namespace ndfuse::detail
