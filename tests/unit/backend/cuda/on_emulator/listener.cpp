// Gives each test case a fresh emulator with a thread order of its own, and fails one that leaves
// device memory behind.
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <cuda_emulator.hpp>

namespace {

// From the name, so that a case has the same order alone as among others, and on every run.
// NDFUSE_ORDER_SEED picks other orders.
std::uint64_t order_seed(const std::string& name) {
  const char* const chosen = std::getenv("NDFUSE_ORDER_SEED");
  std::uint64_t seed = chosen != nullptr ? std::strtoull(chosen, nullptr, 10) : 0;
  for (const char letter : name) {
    seed = seed * 131 + static_cast<unsigned char>(letter);
  }
  return seed;
}

class EmulatorListener : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  // A case with sections or generators runs in several parts.
  void testCasePartialStarting(const Catch::TestCaseInfo& test, std::uint64_t part) override {
    cuda_emulator::reset();
    cuda_emulator::settings().order_seed = order_seed(test.name) + part;
  }

  void testCasePartialEnded(const Catch::TestCaseStats& stats, std::uint64_t /*part*/) override {
    if (const auto leaks = cuda_emulator::counters().live_allocations; leaks > 0) {
      std::cerr << "FAILED: " << stats.testInfo->name
                << "\n  device allocations that outlive it: " << leaks << '\n';
      leaked_ = true;
    }
  }

  // A listener cannot fail an assertion, so it sets the program's status instead.
  void testRunEnded(const Catch::TestRunStats& /*stats*/) override {
    if (leaked_) {
      std::cout.flush();
      std::_Exit(EXIT_FAILURE);
    }
  }

 private:
  bool leaked_ = false;
};

}  // namespace

CATCH_REGISTER_LISTENER(EmulatorListener)
