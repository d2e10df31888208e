// Lets a CUDA graph that is being recorded keep alive the arrays that it uses, and list those
// that it writes.
#pragma once

#include <concepts>

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/core/memory/place.hpp>

namespace ndfuse::detail {

struct Region;

class ArrayKeeper {
 public:
  ArrayKeeper(const ArrayKeeper&) = delete;
  ArrayKeeper& operator=(const ArrayKeeper&) = delete;

  virtual void keep(const Owner& owner) = 0;
  virtual void add_write(const Region& written) = 0;

 protected:
  ArrayKeeper() = default;
  ~ArrayKeeper() = default;
};

// The graph that this thread is recording, or null.
NDFUSE_VISIBLE inline constinit thread_local ArrayKeeper* array_keeper = nullptr;

class KeeperScope {
 public:
  explicit KeeperScope(ArrayKeeper* keeper) : previous_(array_keeper) { array_keeper = keeper; }
  KeeperScope(const KeeperScope&) = delete;
  KeeperScope& operator=(const KeeperScope&) = delete;
  ~KeeperScope() { array_keeper = previous_; }

 private:
  ArrayKeeper* previous_;
};

// A kernel gets only addresses, so this is called wherever an array gives its address out.
template <class P>
void keep_if_recording([[maybe_unused]] const Owner& owner) {
  if constexpr (std::same_as<P, Cuda>) {
    if (array_keeper != nullptr) {
      array_keeper->keep(owner);
    }
  }
}

template <class P>
void add_write_if_recording([[maybe_unused]] const Region& written) {
  if constexpr (std::same_as<P, Cuda>) {
    if (array_keeper != nullptr) {
      array_keeper->add_write(written);
    }
  }
}

}  // namespace ndfuse::detail
