// Writes find the formulas that they make stale among very many, and look at few of the others.
#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <ndfuse/expr/watch_tree.hpp>

#include "support/arrays.hpp"

namespace watch_list_test {

using nd::index_t;
using nd::detail::thread_state;
using Floats = nd::NDArray<float>;
using Formula = decltype(-Floats());

bool is_stale(const Formula& formula) {
  try {
    static_cast<void>(nd::eval(formula));
  } catch (const nd::Error&) {
    return true;
  }
  return false;
}

int height_of(const nd::detail::WatchGroup* group) {
  return group == nullptr
             ? 0
             : 1 + std::max(height_of(group->children[0]), height_of(group->children[1]));
}

// A bound on the nodes and groups that a write looks at, beside those whose addresses it meets.
int cost_of_a_write() {
  int cost = 2 * height_of(thread_state.watch_list.tree);
  for (const auto* node = thread_state.watch_list.recent; node != nullptr;
       node = node->watch.next) {
    ++cost;
  }
  return cost;
}

constexpr index_t many = 100'000;

TEST_CASE("many formulas, each of its own element") {
  const Floats x = nd::ones<float>({many});
  std::vector<Formula> formulas;
  for (index_t index = 0; index < many; ++index) {
    formulas.push_back(-x.slice(index));
    if (index % 1000 == 0) {
      x.slice(index / 2).fill(2);
    }
  }
  x.slice(0).fill(2);
  REQUIRE(cost_of_a_write() < 200);
  index_t mistakes = 0;
  for (index_t index = 0; index < many; ++index) {
    const bool was_written = index % 500 == 0 && index < many / 2;
    mistakes += is_stale(formulas[static_cast<std::size_t>(index)]) == was_written ? 0 : 1;
    x.slice(index).fill(3);
  }
  CHECK(mistakes == 0);
  CHECK(is_stale(formulas.back()));

  // These would each meet every formula, if the stale ones were still searched.
  for (int turn = 0; turn < 1000; ++turn) {
    x.fill(4);
  }
  CHECK(cost_of_a_write() < 200);
  formulas.clear();
  x += 1;
  CHECK(thread_state.watch_list.group_count < 1000);
}

TEST_CASE("many formulas of one column, and writes to the other") {
  const Floats x = nd::ones<float>({2, 2});
  const Floats column = x.slice(nd::all, 0);
  const Floats other = x.slice(nd::all, 1);
  std::vector<Formula> fresh;
  std::vector<Formula> stale;
  for (index_t turn = 0; turn < many / 2; ++turn) {
    fresh.push_back(-column);
    stale.push_back(-other);
    other.fill(2);
  }
  CHECK(cost_of_a_write() < 200);
  CHECK(thread_state.watch_list.group_count < 1000);
  CHECK(std::ranges::none_of(fresh, is_stale));
  CHECK(is_stale(stale.front()));
  x.slice(1, 0).fill(2);
  CHECK(is_stale(fresh.front()));
  CHECK(is_stale(fresh.back()));
}

TEST_CASE("formulas come and go between writes, as a list of their elements predicts") {
  struct Watched {
    Formula formula;
    std::vector<index_t> positions;
    bool is_stale = false;
  };
  test::Random random(51);
  const Floats x = nd::ones<float>({4000});
  const auto random_run = [&] {
    const index_t step = random.between(1, 4);
    return test::Layout{{random.between(1, 12)}, {step}, random.between(0, 3900)};
  };
  std::vector<std::optional<Watched>> slots(400);
  for (int turn = 0; turn < 6000; ++turn) {
    auto& slot = slots[static_cast<std::size_t>(random.between(0, std::ssize(slots) - 1))];
    if (slot) {
      REQUIRE(is_stale(slot->formula) == slot->is_stale);
    }
    // They are made for a thousand turns, and then die out.
    const test::Layout read = random_run();
    slot.reset();
    if (turn / 1000 % 3 == 0) {
      slot = {-test::view(x, read), test::positions(read)};
    }
    const test::Layout written = random_run();
    const std::vector<index_t> changed = test::positions(written);
    if (random.one_in(2)) {
      test::view(x, written).fill(2);
    } else {
      nd::put(x, nd::wrap(changed), 2, 0);
    }
    for (auto& live : slots) {
      if (live && std::ranges::find_first_of(live->positions, changed) != live->positions.end()) {
        live->is_stale = true;
      }
    }
  }
}

}  // namespace watch_list_test
