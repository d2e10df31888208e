#pragma once

#include <cstdint>
#include <map>
#include <utility>

namespace cuda_emulator::detail {

/// The objects behind one kind of opaque handle. No handle is reused, so a stale one is refused.
template <class Handle, class Object>
class Handles {
 public:
  Handle add(Object object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is never dereferenced.
    const auto handle = reinterpret_cast<Handle>(++last_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  Object* find(Handle handle) {
    const auto entry = objects_.find(handle);
    return entry == objects_.end() ? nullptr : &entry->second;
  }

  bool remove(Handle handle) { return objects_.erase(handle) != 0; }

 private:
  std::map<Handle, Object> objects_;
  /// Small values are CUDA's special streams.
  std::uintptr_t last_ = 0x1000;
};

}  // namespace cuda_emulator::detail
