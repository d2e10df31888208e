#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <utility>

#include <cuda_emulator.hpp>

#include "scheduler.hpp"

namespace cuda_emulator::detail {
namespace {

bool same_site(CallSite first, CallSite second) {
  return first.line == second.line &&
         (first.file == second.file || std::strcmp(first.file, second.file) == 0);
}

bool has_lane(unsigned mask, unsigned lane) { return ((mask >> lane) & 1U) != 0; }

std::string to_string(uint3 index) {
  std::ostringstream text;
  text << '(' << index.x << ", " << index.y << ", " << index.z << ')';
  return text.str();
}

unsigned current_rank = 0;

}  // namespace

Scheduler& Scheduler::instance() { return of_rank(current_rank); }

Scheduler& Scheduler::of_rank(unsigned rank) {
  // Never destroyed: the destructor of a static object may still run kernels.
  static auto* const schedulers = new Scheduler[max_cluster_blocks];
  return schedulers[rank];
}

void Scheduler::start_block(const std::function<void()>& kernel, Order& order) {
  // After a fault the fibers are stuck inside a kernel, and must start afresh.
  if (exited_count_ != thread_count_) {
    started_fibers_ = 0;
  }
  kernel_ = &kernel;
  order_ = &order;
  prepare_threads();
}

bool Scheduler::resume_block() {
  current_rank = static_cast<unsigned>(this - &of_rank(0));
  waits_for_cluster_ = false;
  release_block();
  run_next(host_);

  if (!fault_ && !waits_for_cluster_ && exited_count_ != thread_count_) {
    fault_ = Fault{cudaErrorLaunchFailure, describe_deadlock()};
  }
  if (fault_) {
    throw Fault{fault_->error, "block " + to_string(blockIdx) + ": " + fault_->message};
  }
  return !waits_for_cluster_;
}

void Scheduler::prepare_threads() {
  thread_count_ = 0;
  exited_count_ = 0;
  waiting_lanes_ = {};
  fault_.reset();
  for (unsigned z = 0; z < blockDim.z; ++z) {
    for (unsigned y = 0; y < blockDim.y; ++y) {
      for (unsigned x = 0; x < blockDim.x; ++x) {
        threads_[thread_count_].index = {x, y, z};
        ++thread_count_;
      }
    }
  }
  for (; started_fibers_ < thread_count_; ++started_fibers_) {
    threads_[started_fibers_].number = started_fibers_;
    threads_[started_fibers_].fiber.start(thread_main);
  }
}

void Scheduler::thread_main() {
  Scheduler& scheduler = instance();
  while (true) {
    (*scheduler.kernel_)();
    scheduler.running_->state = State::exited;
    ++scheduler.exited_count_;
    scheduler.run_next(scheduler.running_->fiber);
  }
}

void Scheduler::run_next(Fiber& current) {
  if (runnable_.empty()) {
    running_ = nullptr;
    current.switch_to(host_);
    return;
  }
  running_ = runnable_.back();
  runnable_.pop_back();
  running_->state = State::runnable;
  threadIdx = running_->index;
  current.switch_to(running_->fiber);
}

void Scheduler::fail(cudaError_t error, const char* reason) {
  fault_ = Fault{error, "thread " + to_string(threadIdx) + ": " + reason};
  runnable_.clear();
  run_next(running_->fiber);
  std::abort();
}

// True for the last thread of the block.
bool Scheduler::arrive(bool predicate, CallSite site) {
  running_->state = State::at_barrier;
  running_->operation.site = site;
  if (barrier_.arrivals == 0) {
    barrier_.site = site;
  }
  // A thread at some other barrier never counts as arrived, so the block deadlocks.
  if (same_site(site, barrier_.site)) {
    ++barrier_.arrivals;
    barrier_.any |= predicate;
  }
  return barrier_.arrivals == thread_count_;
}

void Scheduler::meet_cluster(CallSite site) {
  waits_for_cluster_ = arrive(false, site);
  run_next(running_->fiber);
}

bool Scheduler::meet_block(bool predicate, CallSite site) {
  if (arrive(predicate, site)) {
    release_block();
  }
  run_next(running_->fiber);
  return barrier_result_;
}

void Scheduler::release_block() {
  barrier_result_ = std::exchange(barrier_, {}).any;
  order_->for_each(thread_count_,
                   [&](std::uint64_t number) { runnable_.push_back(&threads_[number]); });
}

std::uint64_t Scheduler::meet_warp(const WarpOperation& operation) {
  Thread& thread = *running_;
  thread.state = State::in_warp_operation;
  thread.operation = operation;

  // The last warp of a block may be short, and a mask may name lanes that it lacks.
  const unsigned warp = thread.number / warp_lanes;
  const unsigned lanes = std::min(warp_lanes, thread_count_ - (warp * warp_lanes));
  const unsigned mask = operation.mask & (~0U >> (warp_lanes - lanes));

  waiting_lanes_[warp] |= 1U << lane();
  if ((waiting_lanes_[warp] & mask) == mask && lanes_agree(warp, mask)) {
    release_warp(warp, mask);
  }
  run_next(thread.fiber);
  return thread.result;
}

bool Scheduler::lanes_agree(unsigned warp, unsigned mask) const {
  const WarpOperation& own = running_->operation;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const WarpOperation& other = threads_[(warp * warp_lanes) + lane].operation;
    if (has_lane(mask, lane) && (other.mask != own.mask || !same_site(other.site, own.site))) {
      return false;
    }
  }
  return true;
}

void Scheduler::release_warp(unsigned warp, unsigned mask) {
  Thread* const lanes = &threads_[std::size_t{warp} * warp_lanes];
  std::uint64_t any = 0;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    any |= has_lane(mask, lane) ? lanes[lane].operation.value : 0;
  }

  waiting_lanes_[warp] &= ~mask;
  order_->for_each(warp_lanes, [&](std::uint64_t lane) {
    if (!has_lane(mask, static_cast<unsigned>(lane))) {
      return;
    }
    Thread& thread = lanes[lane];
    thread.result = any;
    if (const auto source = thread.operation.source_lane) {
      // A GPU gives an undefined value for a lane that takes no part.
      constexpr std::uint64_t poison = 0x0101'0101'0101'0101U * poison_byte;
      thread.result = has_lane(mask, *source) ? lanes[*source].operation.value : poison;
    }
    runnable_.push_back(&thread);
  });
}

std::string Scheduler::describe(const Thread& thread) {
  if (thread.state == State::exited) {
    return "has exited";
  }
  const WarpOperation& operation = thread.operation;
  std::ostringstream text;
  text << "waits at " << operation.site.file << ':' << operation.site.line << " for ";
  if (thread.state == State::at_barrier) {
    text << "the block";
  } else {
    text << "lanes 0x" << std::hex << operation.mask;
  }
  return text.str();
}

std::string Scheduler::describe_deadlock() const {
  // Lanes wait only for their own warp, so a stuck warp holds the whole explanation.
  std::span<const Thread> suspects(threads_.data(), thread_count_);
  for (std::size_t first = 0; first < thread_count_; first += warp_lanes) {
    if (waiting_lanes_[first / warp_lanes] != 0) {
      suspects = suspects.subspan(first, std::min<std::size_t>(warp_lanes, thread_count_ - first));
      break;
    }
  }

  std::string message = "deadlock";
  std::set<std::string> seen;
  for (const Thread& thread : suspects) {
    if (const auto [description, is_new] = seen.insert(describe(thread)); is_new) {
      message += "; thread " + to_string(thread.index) + " " + *description;
    }
  }
  return message;
}

}  // namespace cuda_emulator::detail
