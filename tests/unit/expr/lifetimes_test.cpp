// Elements are freed as soon as their last array or formula goes, on whichever thread that is.
#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "support/arrays.hpp"

namespace lifetimes_test {

using Floats = nd::NDArray<float>;
using Formula = decltype(-Floats());

// The array {1, 2, 3}, which counts itself for as long as its elements live.
Floats counted(std::atomic<int>& alive) {
  ++alive;
  const std::shared_ptr<float> elements(new float[3]{1, 2, 3}, [&](const float* data) {
    delete[] data;
    --alive;
  });
  return nd::wrap(elements.get(), {3}, elements);
}

template <class Function>
void on_another_thread(Function function) {
  std::thread(function).join();
}

TEST_CASE("each step of an array's life may be on this thread or on one that then ends") {
  for (unsigned elsewhere = 0; elsewhere < 64; ++elsewhere) {
    std::array order = {0, 1, 2};
    do {
      CAPTURE(elsewhere, order);
      std::atomic<int> alive = 0;
      std::optional<Floats> array;
      std::optional<Formula> formula;
      std::optional<Formula> view;
      unsigned steps = 0;
      const auto step = [&](auto work) {
        if ((elsewhere >> steps++) % 2 == 1) {
          on_another_thread(work);
        } else {
          work();
        }
      };
      step([&] { array = counted(alive); });
      step([&] { formula = -*array; });
      step([&] { view = formula->slice(nd::range(1, 3)); });
      for (const int dropped : order) {
        CHECK(alive == 1);
        float total = -5;
        step([&] {
          total = view ? nd::sum(*view) : total;
          if (dropped == 0) {
            array.reset();
          } else {
            (dropped == 1 ? formula : view).reset();
          }
        });
        CHECK(total == -5);
      }
      CHECK(alive == 0);
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST_CASE("threads drop an array and its formulas at the same moment") {
  constexpr int turns = 2000;
  std::atomic<int> alive = 0;
  std::atomic<int> mistakes = 0;
  std::optional<Floats> array;
  std::optional<Formula> lent;
  std::barrier meeting(3);
  const auto each_turn = [&](auto work) {
    return std::thread([&, work] {
      for (int turn = 0; turn < turns; ++turn) {
        meeting.arrive_and_wait();
        work();
        meeting.arrive_and_wait();
      }
    });
  };
  std::thread dropper = each_turn([&] { array.reset(); });
  std::thread reader = each_turn([&] {
    mistakes += lent->slice(2).item() == -3 ? 0 : 1;
    lent.reset();
  });
  const Floats scratch = {0, 0, 0};
  for (int turn = 0; turn < turns; ++turn) {
    array = counted(alive);
    lent = -*array;
    std::optional own = -*array;
    meeting.arrive_and_wait();
    scratch.assign(*own);
    own.reset();
    meeting.arrive_and_wait();
    // An allocation frees what a dead heat has left.
    static_cast<void>(scratch.clone());
    mistakes += alive;
  }
  dropper.join();
  reader.join();
  CHECK(mistakes == 0);
}

TEST_CASE("many formulas outlive arrays that another thread made") {
  constexpr int many = 50'000;
  std::atomic<int> alive = 0;
  std::vector<Floats> arrays(many);
  on_another_thread([&] { std::ranges::generate(arrays, [&] { return counted(alive); }); });
  std::vector<Formula> formulas;
  for (; !arrays.empty(); arrays.pop_back()) {
    formulas.push_back(-arrays.back());
  }
  int mistakes = 0;
  for (; !formulas.empty(); formulas.pop_back()) {
    mistakes += alive == std::ssize(formulas) && nd::eval(formulas.back())(2) == -3 ? 0 : 1;
  }
  CHECK(mistakes == 0);
  CHECK(alive == 0);
}

TEST_CASE("the formulas that another thread drops do not pile up on this one") {
  const Floats x = {1, 2, 3};
  const nd::index_t before = nd::detail::thread_state.watch_list.next_sweep;
  for (nd::index_t made = 0; made < before + 2000; made += 100) {
    std::vector<Formula> batch(100, -x);
    for (Formula& formula : batch) {
      formula = -x;
    }
    on_another_thread([&] { batch.clear(); });
  }
  CHECK(nd::detail::thread_state.watch_list.count < 400);
}

TEST_CASE("a formula is stale on every thread once its own has written the array") {
  const Floats x = {1, 2, 3};
  const Formula formula = -x;
  x.fill(0);
  bool has_thrown = false;
  on_another_thread([&] {
    try {
      static_cast<void>(nd::eval(formula));
    } catch (const nd::Error&) {
      has_thrown = true;
    }
  });
  CHECK(has_thrown);
}

// It uses arrays and formulas after the thread's own lists have been closed. It is empty until
// then, so that it can be constructed before those lists.
struct Latecomer {
  Latecomer() = default;
  Latecomer(const Latecomer&) = delete;
  Latecomer& operator=(const Latecomer&) = delete;

  ~Latecomer() {  // NOLINT(bugprone-exception-escape)
    if (formula) {
      const Floats result = *formula;
      result.assign(-result);
      formula.reset();
      if (result(2) != 3 || alive != 0) {
        std::abort();
      }
    }
  }

  std::atomic<int> alive = 0;
  std::optional<Formula> formula;
};

TEST_CASE("formulas with thread or static storage work to the very end") {
  const auto arm = [](Latecomer& late) {
    late.formula = -counted(late.alive);
    return late.alive == 1;
  };
  bool is_armed = false;
  on_another_thread([&] {
    static thread_local Latecomer at_thread_exit;
    is_armed = arm(at_thread_exit);
  });
  CHECK(is_armed);
  static Latecomer after_main;
  CHECK(arm(after_main));
}

}  // namespace lifetimes_test
