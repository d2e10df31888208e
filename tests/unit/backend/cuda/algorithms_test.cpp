// What only a device asks of the algorithms: graphs, operands on other streams, and its limits.
#include <algorithm>
#include <numeric>
#include <vector>

#include "stream.hpp"
#include "support/vectors.hpp"

using test::generate;
using test::Index;
using test::upload;

TEST_CASE("sorts, selections, scans and scatters never wait, so a graph can repeat them") {
  constexpr Index length = 20'000;
  const test::Stream stream;
  const auto x = nd::zeros<float>(nd::DDim{length}, stream.place());
  const auto bins = upload(generate<Index>(length, [](Index at) { return at % 3; })).to(x.place());
  const auto sorted = nd::zeros_like(x);
  const auto totals = nd::zeros_like(x);
  const auto best = nd::zeros<float>(nd::DDim{4}, x.place());
  const auto sums = nd::zeros<float>(nd::DDim{3}, x.place());
  auto graph = nd::capture(x.place(), [&] {
    sorted.assign(nd::sort(x));
    totals.assign(nd::cumulative_sum(x));
    best.assign(nd::topk(x, 4).values);
    sums.fill(0);
    nd::index_add(sums, bins, x, 0);
  });
  test::Random random(331);
  for (int launch = 0; launch < 2; ++launch) {
    auto elements = generate<float>(length, [&](Index) { return random.between(0, 800); });
    x.assign(upload(elements));
    graph.launch();
    std::vector<float> expected(elements.size());
    std::partial_sum(elements.begin(), elements.end(), expected.begin());
    CHECK_BITS(totals, expected);
    expected.assign(3, 0);
    for (std::size_t at = 0; at < elements.size(); ++at) {
      expected[at % 3] += elements[at];
    }
    CHECK_BITS(sums, expected);
    std::ranges::sort(elements);
    CHECK_BITS(sorted, elements);
    CHECK_BITS(best, std::vector<float>(elements.rbegin(), elements.rbegin() + 4));
  }
}

TEST_CASE("indices, masks and values may be on another stream than their array") {
  const test::Stream other;
  const auto x = upload<float>({1, 2, 3, 4});
  // Each is still to be computed when it is used, and is freed straight afterwards.
  const auto indices = [&] { return nd::eval(upload<Index>({2, -1, 2}).to(other.place()) + 1); };
  const auto values = [&] { return nd::eval(upload<float>({5, 6, 7}).to(other.place()) * 2); };
  CHECK_BITS(nd::take(x, indices(), 0), (std::vector<float>{4, 1, 4}));
  CHECK_BITS(nd::masked_select(x, x.to(other.place()) > 2), (std::vector<float>{3, 4}));
  nd::index_add(x, indices(), values(), 0);
  CHECK_BITS(x, (std::vector<float>{13, 2, 3, 28}));
  nd::put(x, indices(), values(), 0);
  CHECK_BITS(x, (std::vector<float>{12, 2, 3, 14}));
}

TEST_CASE("a scatter of more indices than can be numbered is refused") {
  const auto x = upload<float>({1, 2}, {1, 2});
  const auto indices = upload<Index>({0}, {1, 1});
  // Real indices would take 16 GiB.
  const nd::detail::Selection<nd::Cuda> selection{
      nd::DDim{Index{1} << 31, 2}, nd::DDim{0, 1}, indices, {1, 2}};
  CHECK_ERROR(nd::detail::scatter<true>("index_add", x, selection, 1), nd::ShapeError, "cuda",
              "2147483648 indices", "2147483647");
  CHECK_BITS(x, (std::vector<float>{1, 2}));
}
