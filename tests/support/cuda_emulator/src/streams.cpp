#include <algorithm>
#include <utility>

#include "streams.hpp"

namespace cuda_emulator::detail {
namespace {

bool is_reached(const Marker& marker) { return marker.stream->finished >= marker.position; }

bool can_run_early(const std::shared_ptr<Stream>& stream) {
  if (stream->queue.empty()) {
    return false;
  }
  const Work& work = stream->queue.front();
  return work.timing == Timing::early &&
         std::all_of(work.prerequisites.begin(), work.prerequisites.end(), is_reached);
}

void run_front(Stream& stream) {
  const Work work = std::move(stream.queue.front());
  stream.queue.pop_front();
  ++stream.finished;
  if (work.action) {
    work.action();
  }
}

}  // namespace

void Streams::enqueue(Stream& stream, Work work) {
  if (stream.capture) {
    stream.capture->work.push_back(std::move(work));
    return;
  }
  for (Marker& marker : implicit_prerequisites(stream)) {
    work.prerequisites.push_back(std::move(marker));
  }
  if (stream.queue.empty()) {
    busy_.push_back(stream.shared_from_this());
  }
  stream.queue.push_back(std::move(work));
  run_early_work();
}

void Streams::synchronize(Stream& stream) {
  // Waiting for the legacy stream covers the blocking ones, but not the other way round.
  if (stream.kind == Stream::Kind::legacy) {
    enqueue(stream, {{}, Timing::early, {}});
  }
  run_until(stream.end());
}

void Streams::synchronize_device(int device) {
  // The stream that got work last goes first, since it is the likely consumer.
  const std::vector<std::shared_ptr<Stream>> newest_first(busy_.rbegin(), busy_.rend());
  for (const auto& stream : newest_first) {
    if (stream->device == device) {
      run_until(stream->end());
    }
  }
}

std::vector<Marker> Streams::ends_on(int device) const {
  std::vector<Marker> ends;
  for (const auto& stream : busy_) {
    if (stream->device == device) {
      ends.push_back(stream->end());
    }
  }
  return ends;
}

void Streams::discard_work() {
  for (const auto& stream : std::exchange(busy_, {})) {
    stream->finished += stream->queue.size();
    stream->queue.clear();
  }
}

std::vector<Marker> Streams::implicit_prerequisites(const Stream& stream) const {
  std::vector<Marker> markers;
  for (const auto& other : busy_) {
    const bool both_block =
        stream.kind != Stream::Kind::non_blocking && other->kind != Stream::Kind::non_blocking;
    if (both_block && other->kind != stream.kind && other->device == stream.device) {
      markers.push_back(other->end());
    }
  }
  return markers;
}

// Prerequisites were queued earlier, so the recursion visits each stream at most once.
void Streams::run_until(const Marker& marker) {
  while (!is_reached(marker)) {
    const std::vector<Marker>& needed = marker.stream->queue.front().prerequisites;
    const auto pending = std::find_if_not(needed.begin(), needed.end(), is_reached);
    if (pending == needed.end()) {
      run_front(*marker.stream);
      run_early_work();
    } else {
      // A copy, because early work may remove the queue's front in the meantime.
      run_until(Marker(*pending));
    }
  }
}

void Streams::run_early_work() {
  const auto next = [&] { return std::find_if(busy_.begin(), busy_.end(), can_run_early); };
  for (auto stream = next(); stream != busy_.end(); stream = next()) {
    run_front(**stream);
  }
  std::erase_if(busy_, [](const auto& stream) { return stream->queue.empty(); });
}

}  // namespace cuda_emulator::detail
