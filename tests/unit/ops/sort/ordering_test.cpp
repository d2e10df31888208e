// Sorts, selections and sets against std::stable_sort, on both sides of each length at which a back
// end changes its method.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/vectors.hpp"

using test::generate;
using test::Index;
using test::upload;

namespace {

// Many ties, the type's limits, both zeros and, if asked for, NaNs of both signs.
template <class T>
std::vector<T> awkward_elements(test::Random& random, Index count, bool with_nans = true) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> rare = {Limits::lowest(), (Limits::max)(), T(0)};
  if constexpr (!Limits::is_integer) {
    rare.insert(rare.end(), {-T(0), -T(0), Limits::denorm_min(), -Limits::infinity()});
    if (with_nans) {
      rare.insert(rare.end(), {Limits::infinity(), Limits::quiet_NaN(), -Limits::quiet_NaN()});
    }
  }
  const Index reach = random.one_in(3) ? 2 : 30'000;
  return generate<T>(count, [&](Index) {
    if (random.one_in(40)) {
      return rare.data()[random.between(0, std::ssize(rare) - 1)];
    }
    const Index whole = random.between(-reach, reach);
    return Limits::is_integer ? static_cast<T>(whole) : T(static_cast<double>(whole) / 7);
  });
}

template <class T>
bool comes_before(T a, T b) {
  const auto is_nan = [](T x) { return std::isnan(static_cast<double>(x)); };
  return !is_nan(a) && (is_nan(b) || a < b);
}

template <class T>
struct Leading {
  std::vector<T> values;
  std::vector<Index> positions;
};

template <class T>
Leading<T> leading_of_rows(const std::vector<T>& elements, Index length, bool descending,
                           Index keep) {
  Leading<T> leading;
  for (const T* row = elements.data(); row != elements.data() + elements.size(); row += length) {
    auto order = generate<Index>(length, [](Index column) { return column; });
    std::ranges::stable_sort(order, [&](Index a, Index b) {
      return descending ? comes_before(row[b], row[a]) : comes_before(row[a], row[b]);
    });
    for (Index rank = 0; rank < keep; ++rank) {
      leading.positions.push_back(order.data()[rank]);
      leading.values.push_back(row[order.data()[rank]]);
    }
  }
  return leading;
}

template <class T>
void check_distinct(const std::vector<T>& elements) {
  const auto sorted = leading_of_rows(elements, std::ssize(elements), false, std::ssize(elements));
  std::vector<T> values;
  std::vector<Index> firsts;
  std::vector<Index> counts;
  std::vector<Index> inverse(elements.size());
  for (std::size_t rank = 0; rank < elements.size(); ++rank) {
    if (rank == 0 || sorted.values[rank] != values.back()) {
      values.push_back(sorted.values[rank]);
      firsts.push_back(sorted.positions[rank]);
      counts.push_back(0);
    }
    ++counts.back();
    inverse.data()[sorted.positions[rank]] = std::ssize(values) - 1;
  }
  const auto x = upload(elements);
  const auto counted = nd::unique_counts(x);
  CHECK_BITS(counted.values, values);
  CHECK_BITS(counted.counts, counts);
  const auto all = nd::unique_all(x);
  CHECK_BITS(all.values, values);
  CHECK_BITS(all.indices, firsts);
  CHECK_BITS(all.inverse_indices, inverse);
  CHECK_BITS(all.counts, counts);
}

}  // namespace

TEMPLATE_TEST_CASE("sorts are stable for rows of each length", "", float, double, nd::float16,
                   std::int8_t) {
  test::Random random(301);
  const std::pair<Index, Index> shapes[] = {{5000, 1}, {2100, 2},  {1100, 3}, {520, 8},  {300, 9},
                                            {260, 16}, {130, 17},  {70, 33},  {20, 256}, {9, 257},
                                            {5, 1000}, {3, 2049},  {2, 4096}, {1, 4097}, {3, 4097},
                                            {1, 9000}, {1, 20'481}};
  for (const auto& [rows, length] : shapes) {
    const auto elements = awkward_elements<TestType>(random, rows * length);
    const auto x = upload(elements, {rows, length});
    for (const bool descending : {false, true}) {
      CAPTURE(rows, length, descending);
      const auto expected = leading_of_rows(elements, length, descending, length);
      CHECK_BITS(nd::sort(x, {.descending = descending}), expected.values);
      CHECK_BITS(nd::argsort(x, {.descending = descending}), expected.positions);
    }
  }
}

TEST_CASE("a sort takes more long rows than one batch holds") {
  constexpr Index rows = 257;
  constexpr Index length = 1 << 14;
  // Row r falls from r % 100 to 0, and stays there.
  const auto top = [](Index position) { return position / length % 100; };
  const auto x = upload(
      generate<std::int8_t>(rows * length,
                            [&](Index at) { return std::max<Index>(top(at) - at % length, 0); }),
      {rows, length});
  CHECK_BITS(nd::argsort(x), generate<Index>(rows * length, [&](Index at) {
               const Index rank = at % length;
               return rank < length - top(at) ? top(at) + rank : length - 1 - rank;
             }));
}

TEST_CASE("sorts and selections take rows across memory") {
  test::Random random(302);
  for (const Index length : {7, 600, 4100}) {
    const auto elements = awkward_elements<float>(random, 3 * length);
    const auto columns = upload(elements, {3, length}).transpose().clone();
    const auto as_rows = [](const auto& result) { return result.transpose().clone(); };
    CHECK_BITS(as_rows(nd::sort(columns, 0)),
               leading_of_rows(elements, length, false, length).values);
    CHECK_BITS(as_rows(nd::topk(columns, 5, 0).indices),
               leading_of_rows(elements, length, true, 5).positions);
  }
}

TEMPLATE_TEST_CASE("topk gives the start of a stable sort", "", float, double, nd::float16,
                   std::int8_t) {
  test::Random random(303);
  const std::pair<Index, Index> shapes[] = {{70, 64},    {9, 512},    {4, 513},   {3, 2049},
                                            {2, 16'384}, {2, 16'385}, {1, 41'000}};
  for (const auto& [rows, length] : shapes) {
    for (const Index k : {Index{1}, Index{50}, length / 2, length / 2 + 1}) {
      const bool largest = random.one_in(2);
      const auto elements = awkward_elements<TestType>(random, rows * length, random.one_in(2));
      CAPTURE(rows, length, k, largest);
      const auto expected = leading_of_rows(elements, length, largest, k);
      const auto found = nd::topk(upload(elements, {rows, length}), k, {.largest = largest});
      CHECK_BITS(found.values, expected.values);
      CHECK_BITS(found.indices, expected.positions);
    }
  }
}

TEMPLATE_TEST_CASE("a quantile is the element of its rank, or lies between two", "", float,
                   double) {
  test::Random random(304);
  const std::pair<Index, Index> shapes[] = {{3, 1},    {40, 9},     {5, 257},   {5, 513},
                                            {4, 2049}, {3, 16'385}, {1, 32'769}};
  for (const auto& shape : shapes) {
    const Index rows = shape.first;
    const Index length = shape.second;
    auto elements = awkward_elements<TestType>(random, rows * length, false);
    // The middle of the first row is a zero, of either sign.
    for (Index column = 0; column < length; column += 2) {
      elements.data()[column] = random.one_in(2) ? TestType{0} : -TestType{0};
    }
    const auto sorted = leading_of_rows(elements, length, false, length).values;
    const auto ranked = [&](Index row, Index rank) { return sorted.data()[row * length + rank]; };
    const auto x = upload(elements, {rows, length});
    for (const Index eighths : {0, 1, 4, 8}) {
      CAPTURE(rows, length, eighths);
      CHECK_BITS(nd::quantile(x, static_cast<double>(eighths) / 8, 1),
                 generate<TestType>(
                     rows, [&](Index row) { return ranked(row, (length - 1) * eighths / 8); }));
    }
  }
  for (const Index length : {6, 512, 514, 20'000}) {
    // The two in the middle differ in the first row, and are equal in the second.
    auto elements = generate<TestType>(3 * length, [&](Index at) {
      const Index rank = (at % length + 2) % length;
      return at < length ? rank : std::min(rank, length / 2 - 1);
    });
    elements.back() = -std::numeric_limits<TestType>::quiet_NaN();
    const double middle = static_cast<double>(length) / 2;
    CHECK_THAT(test::read(nd::median(upload(elements, {3, length}), 1)),
               test::Equals({3}, {middle - 0.5, middle - 1, test::not_a_number}));
  }
}

TEST_CASE("the distinct elements are found by sorting or by counting") {
  test::Random random(305);
  check_distinct(awkward_elements<float>(random, 9000));
  check_distinct(awkward_elements<std::int8_t>(random, 100));
  check_distinct(awkward_elements<std::int8_t>(random, 5000));
  check_distinct(awkward_elements<Index>(random, 5000));
  for (const Index least : {std::numeric_limits<Index>::lowest(), Index{-3000}}) {
    check_distinct(generate<Index>(9000, [&](Index) { return least + random.between(0, 8000); }));
  }
}

TEST_CASE("bincount counts in any number of bins, and adds weights in order") {
  test::Random random(306);
  for (const Index bins : {1, 7, 4096, 4097, 20'000}) {
    const auto numbers = generate<Index>(
        12'000, [&](Index at) { return at % 3 == 0 ? bins - 1 : random.between(0, bins - 1); });
    const auto weights = generate<double>(
        12'000, [&](Index) { return 1 / static_cast<double>(random.between(1, 999)); });
    std::vector<Index> counts(static_cast<std::size_t>(bins));
    std::vector<double> totals(counts.size());
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      ++counts.data()[numbers[at]];
      totals.data()[numbers[at]] += weights[at];
    }
    CAPTURE(bins);
    CHECK_BITS(nd::bincount(upload(numbers)), counts);
    CHECK_BITS(nd::bincount(upload(numbers), upload(weights)), totals);
  }
  CHECK_ERROR(nd::bincount(upload<Index>({4, -2})), nd::ValueError, "bincount", "-2");
}
