// Scans and compaction against plain loops, on both sides of each length at which a back end
// changes its method.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <vector>

#include "support/vectors.hpp"

using test::generate;
using test::Index;
using test::upload;

namespace {

// As (outer, length, inner).
constexpr std::array<Index, 3> scan_shapes[] = {
    {300, 1, 1}, {300, 3, 1},  {270, 16, 1}, {140, 17, 1}, {20, 197, 1}, {9, 512, 1},
    {5, 513, 1}, {3, 2049, 1}, {2, 4096, 1}, {2, 4097, 1}, {2, 8192, 1}, {2, 135'200, 1},
    {2, 5, 3},   {2, 128, 33}, {2, 129, 33}, {1, 5000, 2}};

template <class Total, class T, class Op>
std::vector<Total> scanned(const std::vector<T>& elements, Index length, Index inner, Op op) {
  std::vector<Total> totals(elements.begin(), elements.end());
  for (Index at = 0; at < std::ssize(totals); ++at) {
    if (at / inner % length != 0) {
      totals.data()[at] = op(totals.data()[at - inner], totals.data()[at]);
    }
  }
  return totals;
}

}  // namespace

TEST_CASE("running sums are exact where no addition rounds") {
  test::Random random(311);
  for (const auto& [outer, length, inner] : scan_shapes) {
    CAPTURE(outer, length, inner);
    const auto whole =
        generate<std::int8_t>(outer * length * inner, [&](Index) { return random.between(-9, 9); });
    const test::Shape shape = {outer, length, inner};
    CHECK_BITS(nd::cumulative_sum(upload(whole, shape), 1),
               scanned<Index>(whole, length, inner, std::plus{}));
    const std::vector<float> floats(whole.begin(), whole.end());
    const auto totals = scanned<float>(floats, length, inner, std::plus{});
    CHECK_BITS(nd::cumulative_sum(upload(floats, shape), 1), totals);
    // 16-bit floats add up as floats, and each total is rounded once.
    using Halves = std::vector<nd::bfloat16>;
    CHECK_BITS(nd::cumulative_sum(upload(Halves(floats.begin(), floats.end()), shape), 1),
               Halves(totals.begin(), totals.end()));
  }
  const std::vector<float> negative_zeros(5000, -0.0F);
  CHECK_BITS(nd::cumulative_sum(upload(negative_zeros)), negative_zeros);
  CHECK_BITS(nd::cumulative_sum(upload<std::int8_t>({100, 100}), {.include_initial = true}),
             (std::vector<Index>{0, 100, 200}));
}

TEST_CASE("a running sum of numbers that are not negative never decreases, and repeats its bits") {
  test::Random random(312);
  for (const auto& [outer, length, inner] : scan_shapes) {
    CAPTURE(outer, length, inner);
    const auto elements = generate<float>(outer * length * inner, [&](Index) {
      return random.one_in(2) ? 0 : std::exp(static_cast<double>(random.between(-200, 20)) / 10);
    });
    const auto x = upload(elements, {outer, length, inner});
    const auto totals = test::download(nd::cumulative_sum(x, 1));
    const auto exact = scanned<double>(elements, length, inner, std::plus{});
    Index faults = 0;
    for (Index at = 0; at < std::ssize(totals); ++at) {
      const float total = totals.data()[at];
      const float before = at / inner % length == 0 ? 0 : totals.data()[at - inner];
      const bool in_order = elements.data()[at] == 0 ? total == before : total >= before;
      faults += Index{!in_order || std::abs(total - exact.data()[at]) > 1e-5 * exact.data()[at]};
    }
    CHECK(faults == 0);
    CHECK_BITS(nd::cumulative_sum(x, 1), totals);
  }
}

TEST_CASE("a running sum carries across more than a thousand tiles") {
  constexpr Index length = (1024 + 33) * 4096 + 5;
  const auto elements = generate<float>(length, [](Index at) { return at % 1000 == 0 ? 3 : 0; });
  CHECK_BITS(nd::cumulative_sum(upload(elements)),
             generate<float>(length, [](Index at) { return (at / 1000 + 1) * 3; }));
}

TEST_CASE("a running product stays in range when stretches of it would not") {
  test::Random random(313);
  for (const auto& [outer, length, inner] : scan_shapes) {
    CAPTURE(outer, length, inner);
    // The product wanders from 2^-120 to 2^120, so the ratio of two of its values may overflow.
    std::vector<float> factors;
    std::vector<Index> exponents;
    for (Index at = 0; at < outer * length * inner; ++at) {
      const Index before = at / inner % length == 0 ? 0 : exponents.data()[at - inner];
      exponents.push_back(std::clamp<Index>(before + random.between(-100, 100), -120, 120));
      factors.push_back(
          std::ldexp(random.one_in(2) ? 1.0F : -1.0F, static_cast<int>(exponents.back() - before)));
    }
    CHECK_BITS(nd::cumulative_prod(upload(factors, {outer, length, inner}), 1),
               scanned<float>(factors, length, inner, std::multiplies{}));
  }
  CHECK_THAT(test::read(nd::cumulative_prod(test::array({5}, {2, 0, 3, test::infinity, 1}))),
             test::Equals({5}, {2, 0, 0, test::not_a_number, test::not_a_number}));
  const std::vector<float> extremes = {0x1p-149F, 0x1p127F, 0x1.8p22F, 0x1p-148F, 0x1p127F};
  CHECK_BITS(nd::cumulative_prod(upload(extremes)),
             scanned<float>(extremes, 5, 1, std::multiplies{}));
  const auto halves = test::download(nd::cumulative_prod(upload(std::vector<float>(9000, 0.5F))));
  CHECK(halves[99] == 0x1p-100F);
  CHECK(halves.back() == 0);
}

TEST_CASE("a complex running product turns around the circle") {
  using Complex = std::complex<double>;
  const auto turns = generate<Complex>(4500, [](Index at) {
    return at % 3 == 2 ? Complex(0, 0.5) : Complex(1, at % 2 == 0 ? 1 : -1);
  });
  CHECK(test::download(nd::cumulative_prod(upload(turns))) ==
        scanned<Complex>(turns, 4500, 1, std::multiplies{}));
}

TEST_CASE("a mask selects in order, whatever its length, density and alignment") {
  test::Random random(314);
  for (const Index length : {1, 15, 16, 17, 4095, 4096, 4097, 13'000}) {
    for (const Index one_in : {1, 2, 900}) {
      const auto elements = generate<float>(
          length + 1, [&](Index at) { return random.one_in(one_in) ? at + 1 : -1; });
      const auto x = upload(elements);
      const auto mask = nd::eval(x > 0);
      for (const Index first : {0, 1}) {
        CAPTURE(length, one_in, first);
        std::vector<float> values;
        std::vector<Index> positions;
        for (Index at = 0; at < length; ++at) {
          if (elements.data()[first + at] > 0) {
            values.push_back(elements.data()[first + at]);
            positions.push_back(at);
          }
        }
        const auto part = nd::range(first, first + length);
        CHECK_BITS(nd::masked_select(x.slice(part), mask.slice(part)), values);
        CHECK_BITS(nd::flatnonzero(mask.slice(part)), positions);
        CHECK(nd::count_nonzero(mask.slice(part)) == std::ssize(positions));
        CHECK(nd::count_nonzero(nd::flip(mask.slice(part))) == std::ssize(positions));
      }
    }
  }
}
