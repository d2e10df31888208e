// A per-thread free list for the small objects that every statement creates and destroys:
// descriptions of views, and the nodes of formulas. Each thread keeps the blocks that it has freed,
// so taking one costs a few instructions. A block may be freed by any thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include <ndfuse/core/config.hpp>

namespace ndfuse::detail {

class SmallBlocks {
 public:
  static constexpr std::size_t bytes = 384;

  void* take() {
    Link* const block = first_;
    if (block == nullptr) {
      return take_new();
    }
    first_ = block->next;
    ++room_;
    return block;
  }

  void give(void* block) noexcept {
    if (room_ > 0) [[likely]] {
      keep(block);
    } else {
      give_without_room(block);
    }
  }

 private:
  static constexpr int most_kept = 256;
  static constexpr std::size_t reserve_blocks = 256;

  struct Link {
    Link* next;
  };

  // The first blocks of a process are static, so that a small program's views and formulas never
  // reach the heap.
  struct Reserve {
    alignas(64) std::byte blocks[reserve_blocks][bytes];
    std::atomic<std::size_t> taken;
  };

  struct AtThreadExit {  // NOLINT(cppcoreguidelines-special-member-functions): there is one.
    SmallBlocks* blocks;

    ~AtThreadExit() { blocks->close(); }
  };

  NDFUSE_VISIBLE static inline constinit Reserve reserve{};

  static bool is_from_reserve(const void* block) {
    return reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(&reserve) <
           sizeof reserve;
  }

  static void free(void* block) noexcept {
    if (!is_from_reserve(block)) {
      ::operator delete(block);
    }
  }

  // AddressSanitizer must see each block freed, to catch its use afterwards.
  NDFUSE_COLD static void* take_new() {
    if (!address_sanitizer_is_on && reserve.taken.load() < reserve_blocks) {
      if (const std::size_t number = reserve.taken++; number < reserve_blocks) {
        return reserve.blocks[number];
      }
    }
    return ::operator new(bytes);
  }

  void keep(void* block) noexcept {
    first_ = ::new (block) Link{first_};
    --room_;
  }

  NDFUSE_COLD void give_without_room(void* block) noexcept {
    if (state_ == State::unused && !address_sanitizer_is_on) {
      static thread_local const AtThreadExit at_exit{this};
      state_ = State::open;
      room_ = most_kept;
    }
    if (room_ > 0 || (state_ == State::open && is_from_reserve(block))) {
      keep(block);
    } else {
      free(block);
    }
  }

  // Runs when the thread exits. Arrays with static storage are destroyed later, so from here on
  // blocks are freed at once instead of being kept.
  NDFUSE_COLD void close() noexcept {
    while (first_ != nullptr) {
      free(take());
    }
    room_ = 0;
    state_ = State::closed;
  }

  enum class State : std::uint8_t { unused, open, closed };

  Link* first_ = nullptr;
  int room_ = 0;
  State state_ = State::unused;
};

}  // namespace ndfuse::detail
