// A table of the CUDA calls that are needed to share memory with another library. Files that are
// compiled without CUDA's headers reach the runtime through it.
#pragma once

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/core/memory/place.hpp>

namespace ndfuse::detail {

struct StreamCalls {
  // Makes work that is queued on `waiter` from now on wait for the work already queued on `other`.
  void (*wait_for)(const Cuda& waiter, const Cuda& other);
  void (*synchronize_stream)(const Cuda& place);
  void (*synchronize_device)(const Cuda& place);
  int (*device_of)(const void* address);
  // Lets other devices reach the memory, if ndfuse allocated it.
  void (*open_to_peers)(const Owner& owner);
  // Makes any reuse of the memory wait for all streams of the device. Returns false if ndfuse did
  // not allocate it.
  bool (*open_to_all_streams)(const Owner& owner);
  // If another library is capturing the stream into a CUDA graph, all of this thread's work is
  // recorded into that graph for as long as the returned Owner lives.
  Owner (*join_capture)(const Cuda& place);
  // Whether a deleter must make none of these calls, because the program is ending.
  bool (*must_skip_calls)() noexcept;
};

// Any file that evaluates on a device sets this pointer as the program starts. Bindings that are
// compiled without nvcc can then still synchronise with the kernels of other files. While it is
// null, ndfuse cannot have queued any work. All shared libraries of a process use one instance, so
// it must be renamed whenever the struct changes.
NDFUSE_VISIBLE inline const StreamCalls* lent_calls = nullptr;

}  // namespace ndfuse::detail
