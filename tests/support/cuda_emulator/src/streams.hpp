#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace cuda_emulator::detail {

struct Stream;

/// A point in a stream: the end of its first `position` pieces of work.
struct Marker {
  std::shared_ptr<Stream> stream;
  std::size_t position = 0;
};

/// Within the order that a program asked for, work runs when that is most likely to hurt.
enum class Timing : std::uint8_t {
  /// Only when the host waits for it, or for something that depends on it.
  late,
  /// As soon as all that precedes it is done. For frees, and the waits that could delay them.
  early,
};

struct Work {
  std::function<void()> action;
  Timing timing;
  std::vector<Marker> prerequisites;
};

/// The work that a stream recorded. Its launches share it, so it outlives its handles.
struct Graph {
  std::vector<Work> work;
  std::vector<std::shared_ptr<void>> user_objects;
  /// A call was made that cannot be recorded.
  bool is_spoilt = false;
};

struct Stream : std::enable_shared_from_this<Stream> {
  /// A device's legacy stream and its blocking streams wait for each other.
  enum class Kind : std::uint8_t { legacy, blocking, non_blocking };

  Stream(int owner, Kind stream_kind) : device(owner), kind(stream_kind) {}

  Marker end() { return {shared_from_this(), finished + queue.size()}; }

  int device;
  Kind kind;
  std::deque<Work> queue;
  std::size_t finished = 0;
  /// While it is set, work is added to it and not queued.
  std::shared_ptr<Graph> capture;
};

/// Runs the work of all streams. Any member but discard_work() may throw that work's Fault.
class Streams {
 public:
  void enqueue(Stream& stream, Work work);
  void synchronize(Stream& stream);
  void synchronize_device(int device);
  /// The end of all work that the device has been given.
  [[nodiscard]] std::vector<Marker> ends_on(int device) const;
  void discard_work();

 private:
  [[nodiscard]] std::vector<Marker> implicit_prerequisites(const Stream& stream) const;
  void run_until(const Marker& marker);
  void run_early_work();

  /// The streams with queued work, which they finish even if their handles are destroyed.
  std::vector<std::shared_ptr<Stream>> busy_;
};

}  // namespace cuda_emulator::detail
