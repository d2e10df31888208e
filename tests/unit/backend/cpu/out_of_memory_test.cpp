// Each allocation of a call fails in turn. Nothing may leak, and no array may change.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <new>
#include <vector>

#include "support/arrays.hpp"
#include "unit/backend/cpu/heap.hpp"
#include "unit/backend/cpu/thread_count.hpp"

namespace {

// Returns how many allocations the call makes. It ends with the call done once.
std::size_t starve(const nd::NDArray<float>& written, const std::function<void()>& call) {
  const test::ThreadCount threads(4);
  const auto usual_limit = nd::set_memory_cache_limit(0);
  const std::vector<float> before(written.begin(), written.end());
  std::size_t failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    const std::ptrdiff_t blocks = test::heap.blocks;
    test::heap.refused = test::heap.allocations + failures + 1;
    try {
      call();
      failed = false;
    } catch (const std::bad_alloc&) {
      failed = true;
    }
    test::heap.refused = 0;
    const std::ptrdiff_t leaked = test::heap.blocks - blocks;
    CAPTURE(failures);
    CHECK(leaked == 0);
    CHECK((!failed || std::ranges::equal(written, before)));
  }
  nd::set_memory_cache_limit(usual_limit);
  return failures;
}

}  // namespace

TEST_CASE("no memory for a temporary leaves the destination as it was") {
  const auto x = test::array({2, 2}, {1, 2, 3, 4});
  CHECK(starve(x, [&] { x += x.transpose(); }) == 0);  // Its temporary is on the stack.
  CHECK_THAT(test::read(x), test::Equals({2, 2}, {2, 5, 5, 8}));

  const auto large = nd::eye<float>(200, 200, 1);
  CHECK(starve(large, [&] { large += large.transpose(); }) >= 1);
  CHECK(nd::array_equal(large, nd::eye<float>(200, 200, 1) + nd::eye<float>(200, 200, -1)));

  const auto pair = nd::eval(nd::arange<float>(200).reshape({2, 100}));
  CHECK(starve(pair, [&] { pair -= nd::mean(pair, 0); }) >= 1);
  CHECK(std::ranges::count(pair.slice(0), -50.0F) == 100);
  CHECK(std::ranges::count(pair.slice(1), 50.0F) == 100);
}

TEST_CASE("no thread writes if another has no memory for its rows") {
  const auto x = nd::ones<float>(nd::DDim{16, 40'000});
  CHECK(starve(x, [&] { x.assign(nd::layer_norm(x + x)); }) >= 1);
  CHECK(std::ranges::count(x, 0.0F) == x.size());
}

TEST_CASE("a tie writes all its arrays or none") {
  const auto x = nd::ones<float>(nd::DDim{600, 500});
  const auto sums = nd::zeros<float>(nd::DDim{1100});
  const auto assign = [&] {
    nd::tie(sums.slice(nd::range(0, 500)), sums.slice(nd::range(500, 1100)))
        .assign(nd::sum(x, 0), nd::sum(x, 1) * 2);
  };
  CHECK(starve(sums, assign) >= 2);
  CHECK(std::ranges::count(sums, 600.0F) == 500);
  CHECK(std::ranges::count(sums, 1000.0F) == 600);
}

TEST_CASE("no thread writes if another has no memory for its part of a product") {
  const auto a = nd::ones<float>(nd::DDim{200, 200});
  const auto out = nd::zeros_like(a);
  CHECK(starve(out, [&] { nd::matmul(a, a, out); }) >= 1);
  CHECK(std::ranges::count(out, 200.0F) == out.size());
}

TEST_CASE("a long scatter writes all or nothing") {
  constexpr nd::index_t count = 50'000;
  const auto x = nd::zeros<float>(nd::DDim{count});
  const nd::NDArray<nd::index_t> indices = nd::flip(nd::arange(count));
  const nd::NDArray<float> values = nd::arange<float>(count);
  CHECK(starve(x, [&] { nd::index_add(x, indices, +values, 0); }) >= 1);
  CHECK(std::ranges::equal(x, nd::flip(values)));
}

TEST_CASE("a name stays bound to its array if the new one cannot be made") {
  auto x = test::array(test::Random(5).values({30, 10}));  // Its columns are sorted in copies.
  const auto first = x;
  const auto rebind = [&] {
    const bool is_bound = x.data() == first.data();
    x = nd::sort(x, 0);
    x = is_bound ? first : nd::NDArray<float>();
  };
  CHECK(starve(first, rebind) >= 3);
  CHECK(x.data() == first.data());
}

TEST_CASE("a generator that has no memory to draw with does not move on") {
  nd::Generator generator(7);
  std::vector<nd::index_t> drawn(50);
  CHECK(starve({}, [&] { std::ranges::copy(generator.permutation(50), drawn.begin()); }) >= 2);
  CHECK(std::ranges::equal(drawn, nd::Generator(7).permutation(50)));
}

TEST_CASE("saving and loading with no memory leak nothing, and leave the old bytes") {
  const auto x = test::array({2, 3}, {1, 2, 3, 4, 5, 6}).slice(nd::all, nd::range(0, 3, 2));
  std::vector<std::byte> old;
  nd::save_npy(old, x.slice(0));
  std::vector<std::byte> bytes = old;
  bool kept = true;
  CHECK(starve(x, [&] {
          kept = kept && bytes == old;
          nd::save_npy(bytes, x);
        }) >= 2);
  CHECK(kept);

  const auto loaded = nd::zeros_like(x);
  // Only the array is sure to allocate; what else does depends on the standard library.
  CHECK(starve(loaded, [&] { loaded.assign(nd::load_npy<float>(bytes)); }) >= 1);
  CHECK_THAT(test::read(loaded), test::Equals({2, 2}, {1, 3, 4, 6}));
}
