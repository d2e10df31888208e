#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

#include <dlfcn.h>

#include "../compare.hpp"
#include "contest.hpp"
#include "reference.hpp"

namespace bench {
namespace {

struct Contender {
  std::string name;
  decltype(&prepare) add_jobs;
};

const std::vector<Contender>& contenders() {
  static const std::vector<Contender> all = [] {
    std::vector<Contender> loaded;
    for (const std::string name : {CONTENDERS}) {
      // Python's extension modules look for the interpreter among the global symbols.
      void* const module =
          dlopen((CONTENDERS_FOLDER "/" + name + ".so").c_str(), RTLD_NOW | RTLD_GLOBAL);
      if (module == nullptr) {
        throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
      }
      loaded.push_back({name, reinterpret_cast<decltype(&prepare)>(dlsym(module, "prepare"))});
    }
    return loaded;
  }();
  return all;
}

class Buffers {
 public:
  explicit Buffers(Problem& p) : type_(p.type) {
    const std::int64_t span = p.shape[0] * p.strides()[0];
    p.x = random(span, p.misalignment);
    p.y = random(span, p.misalignment);
    p.w = random(p.length(), 0);
    p.b = random(p.length(), 0);
    p.out = random(p.out_size(), p.misalignment);
  }

 private:
  void* random(std::int64_t size, std::int64_t skipped) {
    return with_type(type_, [&]<class T>(T* /*type*/) -> void* {
      const auto bytes = nd::empty<std::uint8_t>({(size + skipped) * std::int64_t{sizeof(T)}});
      T* const first = reinterpret_cast<T*>(arrays_.emplace_back(bytes).data()) + skipped;
      std::uniform_real_distribution<float> distribution(-2, 2);
      std::generate_n(first, size, [&] { return static_cast<T>(distribution(generator_)); });
      return first;
    });
  }

  Type type_;
  std::minstd_rand generator_{1};  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::vector<nd::NDArray<std::uint8_t>> arrays_;
};

std::size_t out_bytes(const Problem& p) {
  return static_cast<std::size_t>(p.out_size()) *
         with_type(p.type, []<class T>(T* /*type*/) { return sizeof(T); });
}

// Errors are measured against the answer's root mean square, and loosely, since the peers sum
// naively. The tests judge ndfuse's accuracy.
bool solves(const Job& job, const Problem& p, const std::vector<float>& answer) {
  std::memset(p.out, 0xFF, out_bytes(p));  // NaN in every type.
  job();
  double errors = 0;
  double squares = 0;
  std::int64_t index = 0;
  for (const double wanted : answer) {
    const double error = element(p.out, p.type, index++) - wanted;
    errors += error * error;
    squares += wanted * wanted;
  }
  return std::sqrt(errors) <= (p.type == Type::bfloat16 ? 2e-2 : 2e-4) * std::sqrt(squares);
}

struct Entry {
  std::string name;
  Job job;
  int runs = 1;
  std::vector<double> times = {};
};

}  // namespace

void contest(benchmark::State& state, Problem problem) {
  const Buffers buffers(problem);
  const std::vector<float> answer = reference(problem);
  std::vector<Entry> entries;
  std::string left_out;
  for (const auto& [name, add_jobs] : contenders()) {
    Jobs jobs;
    add_jobs(problem, jobs);
    for (Job& job : jobs) {
      if (solves(job, problem, answer)) {
        entries.push_back({name, std::move(job)});
      } else if (name.starts_with("ndfuse") || name == "hand_written") {
        any_wrong_answer = true;
        state.SkipWithError(name + " gives a wrong answer");
        return;
      } else {
        state.SetLabel(left_out += name + " is wrong and left out. ");
      }
    }
  }
  entries.push_back(
      {"memcpy", [&, bytes = out_bytes(problem)] { std::memcpy(problem.out, problem.x, bytes); }});

  for (Entry& entry : entries) {
    entry.runs = runs_for_a_turn(entry.job);
  }
  std::minstd_rand generator{1};  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  for ([[maybe_unused]] auto iteration : state) {
    // What a contender leaves in the cache affects the next, so the order changes with each turn.
    std::ranges::shuffle(entries, generator);
    for (Entry& entry : entries) {
      entry.times.push_back(seconds_per_run(entry.job, entry.runs));
    }
  }
  for (const Entry& entry : entries) {
    const double time = median(entry.times) * 1e6;
    double& best = state.counters.try_emplace(entry.name, time).first->second.value;
    best = std::min(best, time);
  }
}

}  // namespace bench
