// The CUDA calls that sharing memory with another library takes, for files that cannot name them.
#pragma once

#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/core/memory/place.hpp>

namespace ndfuse::detail {

struct StreamCalls {
  // Makes what `waiter` is given from now on wait for what `other` has been given so far.
  void (*wait_for)(const Cuda& waiter, const Cuda& other);
  void (*synchronize_stream)(const Cuda& place);
  void (*synchronize_device)(const Cuda& place);
  int (*device_of)(const void* address);
  // Lets other devices reach the memory, if ndfuse allocated it.
  void (*open_to_peers)(const Owner& owner);
  // Makes its reuse wait for all streams of the device. False if ndfuse did not allocate it.
  bool (*open_to_all_streams)(const Owner& owner);
  // If another library is capturing the stream, its graph takes all of this thread's work for as
  // long as the result lives.
  Owner (*join_capture)(const Cuda& place);
};

// Any file that evaluates on a device sets this as the program starts. Bindings can so be compiled
// without nvcc, and still keep in order with the kernels of other files. While it is null, ndfuse
// can have queued no work. It is visible so that shared libraries have one between them, and so
// needs a new name whenever the struct changes.
#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
inline const StreamCalls* lent_calls = nullptr;

}  // namespace ndfuse::detail
