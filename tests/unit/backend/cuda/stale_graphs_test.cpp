// What a CUDA graph writes makes formulas stale, as a plain call does.
#include "support/arrays.hpp"

namespace stale_graphs {

using test::Equals;
using test::read;

TEST_CASE("a launch leaves stale the formulas that read what the graph writes") {
  const auto x = test::array({2, 2}, {1, 2, 3, 4});
  test::Array<float> kept;
  const auto graph = nd::capture(x.place(), [&] {
    kept = -x.slice(1);
    x.slice(0).assign(kept);
  });
  const auto written = -x.slice(0);
  const auto recomputed = -kept;
  const auto only_read = -x.slice(1);
  graph.launch();
  CHECK_ERROR(nd::eval(written), nd::Error, "eval", "nd::eval");
  CHECK_ERROR(nd::eval(recomputed), nd::Error, "eval", "nd::eval");
  CHECK_THAT(read(only_read), Equals({2}, {-3, -4}));
  CHECK_THAT(read(-x.slice(0)), Equals({2}, {3, 4}));
}

TEST_CASE("a recorded scatter, whose indices may change, counts as writing its whole array") {
  const auto x = test::array({3}, {1, 2, 3});
  const auto first = test::array<nd::index_t>({1}, {0});
  const auto last = -x.slice(2);
  const auto graph = nd::capture(x.place(), [&] { nd::put(x, first, 0, 0); });
  CHECK_ERROR(nd::eval(last), nd::Error, "eval", "nd::eval");
  graph.launch();
  CHECK_THAT(read(x), Equals({3}, {0, 2, 3}));
}

}  // namespace stale_graphs
