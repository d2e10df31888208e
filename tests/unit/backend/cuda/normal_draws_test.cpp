// A device estimates its normal draws of narrow types, and must still give the host's bits.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/vectors.hpp"

namespace {

// The error of the estimate, as a share of its bound.
struct EstimateError {
  nd::detail::math::NormalEstimate estimate;
  double* errors;

  NDFUSE_FN void operator()(nd::index_t item) const {
    namespace math = nd::detail::math;
    auto block = math::philox(1, 0, static_cast<std::uint64_t>(item));
    // Every other radius is near 0, or far out in the tail.
    const auto shift = static_cast<unsigned>(item % 32);
    if (item % 128 < 32) {
      block.words[1] >>= shift;
    } else if (item % 128 < 64) {
      block.words[1] = ~(block.words[1] >> shift);
    }
    double doubled[2];
    estimate(block, doubled);
    const auto index = static_cast<int>(item % 2);
    const double exact = math::Normal<double>{0, 2}(block, index);
    errors[item] = std::abs(doubled[index] / exact - 1) / math::NormalEstimate::error_bound;
  }
};

}  // namespace

TEST_CASE("the estimate of a normal number is well within its bound") {
  const auto errors = nd::empty<double>({200'000}, nd::Cuda{});
  nd::detail::Backend<nd::Cuda>::for_each(errors.size(), 1, EstimateError{{}, errors.data()}, {});
  CHECK(std::ranges::all_of(test::download(errors), [](double error) { return error < 0.6; }));
}

TEMPLATE_TEST_CASE("normal draws of a narrow type have the host's bits", "", float, nd::float16) {
  // The third pair cancels, the fourth underflows and the fifth overflows.
  const std::pair<double, double> settings[] = {{0, 1},     {0, 0},    {1, 1},
                                                {0, 1e-44}, {0, 2e38}, {3, 0.1}};
  for (const auto& [mean, deviation] : settings) {
    CAPTURE(mean, deviation);
    const auto host = nd::Generator(9).normal<TestType>({60'001}, mean, deviation);
    CHECK_BITS(nd::Generator(9).normal<TestType>({60'001}, mean, deviation, nd::Cuda{}),
               std::vector<TestType>(host.begin(), host.end()));
  }
}
