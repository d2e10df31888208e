// The layers of nn.hpp take little memory beside their results, and give the same bits on any
// number of threads.
#include <algorithm>
#include <cstddef>
#include <functional>

#include <ndfuse/nn.hpp>

#include "support/arrays.hpp"
#include "unit/backend/cpu/heap.hpp"
#include "unit/backend/cpu/thread_count.hpp"

namespace {

void check_scratch_and_threads(const std::function<nd::NDArray<float>()>& layer,
                               std::size_t most_bytes) {
  const test::ThreadCount one(1);
  const auto usual_limit = nd::set_memory_cache_limit(0);
  const std::size_t before = test::heap.bytes;
  const auto alone = layer();
  const std::size_t taken = test::heap.bytes - before;
  nd::set_memory_cache_limit(usual_limit);
  const std::size_t result_bytes = static_cast<std::size_t>(alone.size()) * sizeof(float);
  CHECK(taken >= result_bytes);
  CHECK(taken <= result_bytes + most_bytes);
  const test::ThreadCount three(3);
  CHECK(std::ranges::equal(layer(), alone));
}

}  // namespace

TEST_CASE("layers hold no widened weight, no unfolded image and no matrix of scores") {
  test::Random random(206);
  const test::Grid inexact{-1, 1, 1.0 / 8191};
  const auto x = test::array(random.values({1, 16, 64, 64}, inexact));
  const auto filters = test::array(random.values({4, 16, 3, 3}, inexact));
  const auto weight = test::array<nd::bfloat16>(random.values({256, 1024}, inexact));
  const nd::NDArray<float> rows = x.reshape({64, 1024}).slice(nd::range(9));
  const nd::NDArray<float> tokens = x.reshape({8192, 8}).slice(nd::range(700));
  const nd::NDArray<float> corner = x.slice(nd::ellipsis, nd::range(9), nd::range(9));
  const auto many_filters = test::array(random.values({320, 16, 3, 3}, inexact));
  constexpr std::size_t kibibyte = 1024;
  check_scratch_and_threads([&] { return nd::linear(rows, weight); }, 4 * kibibyte);
  check_scratch_and_threads([&] { return nd::conv2d(x, filters); }, 600 * kibibyte);
  const nd::NDArray<float> channels_last =
      x.reshape({1, 64, 64, 16}).transpose(1, 3).transpose(2, 3);
  check_scratch_and_threads([&] { return nd::conv2d(channels_last, filters); }, 1100 * kibibyte);
  check_scratch_and_threads([&] { return nd::conv2d(corner, many_filters); }, 600 * kibibyte);
  check_scratch_and_threads(
      [&] { return nd::scaled_dot_product_attention(tokens, tokens, tokens, {.is_causal = true}); },
      64 * kibibyte);
}
