#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <cuda_runtime.h>

#include "fault.hpp"
#include "fiber.hpp"
#include "order.hpp"

namespace cuda_emulator::detail {

inline constexpr unsigned max_block_threads = 1024;
inline constexpr unsigned max_cluster_blocks = 8;
inline constexpr unsigned warp_lanes = 32;

/// What a lane brings to a vote or a shuffle.
struct WarpOperation {
  CallSite site;
  unsigned mask = 0;
  std::uint64_t value = 0;
  /// The lane to read in a shuffle. Without one, the result is the OR of all the values.
  std::optional<unsigned> source_lane;
};

/// Runs the threads of one block at a time, each on its own fiber.
///
/// A thread runs until it must wait, and the threads released last run first. So each thread and
/// each warp gets as far ahead of the others as it may, which is what exposes a missing barrier.
class Scheduler {
 public:
  /// The one that ran last.
  static Scheduler& instance();

  /// Each block of a cluster has its own.
  static Scheduler& of_rank(unsigned rank);

  /// Sets up a block of `blockDim` threads.
  void start_block(const std::function<void()>& kernel, Order& order);

  /// Runs it as `blockIdx`, and returns true at its end and false at a barrier of its cluster, or
  /// throws a Fault.
  bool resume_block();

  [[nodiscard]] bool in_kernel() const { return running_ != nullptr; }

  // The rest is for the running thread to call.

  [[nodiscard]] unsigned lane() const { return running_->number % warp_lanes; }

  /// Waits for the whole block, and returns whether any thread's predicate held.
  bool meet_block(bool predicate, CallSite site);

  /// Waits for the whole block, and then for resume_block().
  void meet_cluster(CallSite site);

  /// Waits for the lanes in the operation's mask, and returns this lane's result.
  std::uint64_t meet_warp(const WarpOperation& operation);

  /// Abandons the block, and makes resume_block() throw.
  [[noreturn]] void fail(cudaError_t error, const char* reason);

 private:
  enum class State : std::uint8_t { runnable, at_barrier, in_warp_operation, exited };

  struct Thread {
    State state = State::runnable;
    unsigned number = 0;
    uint3 index{};
    WarpOperation operation;
    std::uint64_t result = 0;
    Fiber fiber;
  };

  [[noreturn]] static void thread_main();
  static std::string describe(const Thread& thread);

  void prepare_threads();
  [[nodiscard]] bool arrive(bool predicate, CallSite site);
  void release_block();
  void release_warp(unsigned warp, unsigned mask);
  [[nodiscard]] bool lanes_agree(unsigned warp, unsigned mask) const;
  void run_next(Fiber& current);
  [[nodiscard]] std::string describe_deadlock() const;

  std::array<Thread, max_block_threads> threads_;
  std::vector<Thread*> runnable_;
  Thread* running_ = nullptr;
  Fiber host_;
  unsigned started_fibers_ = 0;

  const std::function<void()>* kernel_ = nullptr;
  Order* order_ = nullptr;
  unsigned thread_count_ = 0;
  unsigned exited_count_ = 0;
  bool waits_for_cluster_ = false;
  std::optional<Fault> fault_;

  struct Barrier {
    CallSite site;
    unsigned arrivals = 0;
    bool any = false;
  } barrier_;
  bool barrier_result_ = false;
  std::array<unsigned, max_block_threads / warp_lanes> waiting_lanes_{};
};

}  // namespace cuda_emulator::detail
