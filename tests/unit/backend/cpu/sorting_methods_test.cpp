// The host's ways of sorting against std::stable_sort, and the memory that each takes.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/vectors.hpp"
#include "unit/backend/cpu/heap.hpp"
#include "unit/backend/cpu/thread_count.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace sorting_methods {

using test::generate;
using test::Index;
using test::upload;

// The length is odd or the median is not checked, so that it is one of the elements.
template <class T>
void check_every_order(const std::vector<T>& elements) {
  const Index length = std::ssize(elements);
  auto order = generate<Index>(length, [](Index at) { return at; });
  std::ranges::stable_sort(order, {}, [&](Index at) { return elements.data()[at]; });
  const auto sorted =
      generate<T>(length, [&](Index at) { return elements.data()[order.data()[at]]; });
  const auto x = upload(elements);
  CHECK_BITS(nd::sort(x), sorted);
  CHECK_BITS(nd::argsort(x), order);
  for (const Index k : {Index{1}, length / 9, length / 2}) {
    CHECK_BITS(nd::topk(x, k, {.largest = false}).indices,
               std::vector<Index>(order.begin(), order.begin() + k));
  }
  if (length % 2 == 1) {
    const T middle = sorted.data()[length / 2];
    CHECK(static_cast<double>(nd::median(x)) == static_cast<double>(middle));
  }
}

TEMPLATE_TEST_CASE("a row of each length up to several networks is put in order", "", float,
                   double) {
  test::Random random(321);
  for (Index length = 1; length < 700; length += 1 + length / 150) {
    CAPTURE(length);
    check_every_order(
        generate<TestType>(length, [&](Index) { return random.between(-length, length); }));
  }
}

TEMPLATE_TEST_CASE("no pattern in a long row misleads its sort", "", float, std::int64_t) {
  test::Random random(322);
  constexpr Index length = 9001;
  const std::function<Index(Index)> patterns[] = {
      [](Index at) { return at; }, [](Index at) { return -at; },
      [](Index at) { return std::min(at, length - at); }, [](Index at) { return at % 64; },
      [](Index /*at*/) { return 7; }, [](Index at) { return at % 1000 == 999 ? at : INT64_MIN; },
      [&](Index /*at*/) { return random.one_in(99) ? INT64_MIN : INT64_MAX; },
      // The range is wide, and most keys differ only in their lowest bits.
      [&](Index at) { return random.between(0, 99) + at % 7 * (Index{1} << 60); }};
  for (const auto& pattern : patterns) {
    CAPTURE(&pattern - patterns);
    check_every_order(generate<TestType>(length, std::cref(pattern)));
  }
}

TEST_CASE("a long row is in stable order with few distinct elements, and with one too many") {
  test::Random random(325);
  for (const Index distinct : {2, 128, 129}) {
    CAPTURE(distinct);
    check_every_order(generate<double>(20'001, [&](Index at) {
      const Index label = at == 20'000 ? 0 : random.between(1, distinct - 1);
      return std::sin(static_cast<double>(label));
    }));
  }
}

TEST_CASE("complex numbers with equal real parts go by their imaginary ones, along each axis") {
  using Complex = std::complex<float>;
  constexpr Index length = 90;
  test::Random random(326);
  const auto z = generate<Complex>(2 * length, [&](Index /*at*/) {
    return Complex{static_cast<float>(random.between(-20, 20)),
                   static_cast<float>(random.between(-1, 1))};
  });
  const auto rows = upload(z, {2, length});
  for (const bool descending : {false, true}) {
    auto order = generate<Index>(2 * length, [](Index at) { return at; });
    std::ranges::stable_sort(order, {}, [&](Index at) {
      const Complex number = descending ? -z.data()[at] : z.data()[at];
      return std::tuple(at / length, number.real(), number.imag());
    });
    std::ranges::for_each(order, [](Index& at) { at %= length; });
    CHECK_BITS(nd::argsort(rows, {.descending = descending}), order);
    const auto down = nd::argsort(nd::transpose(rows), {.axis = 0, .descending = descending});
    CHECK_BITS(nd::transpose(down).contiguous(), order);
  }
}

TEST_CASE("keys are sorted by halving their bounds once sampling has been given up") {
  test::Random random(323);
  auto keys = generate<std::uint64_t>(
      5000, [&](Index at) { return std::uint64_t{1} << random.between(0, 63) | (at % 3 == 0); });
  auto sorted = keys;
  std::ranges::sort(sorted);
  nd::detail::sort_unsorted<std::uint64_t>({keys.data(), std::ssize(keys), 0, UINT64_MAX, 0});
  CHECK(keys == sorted);
}

TEST_CASE("a row of 16-bit floats is sorted or counted, and keeps the signs of its zeros") {
  test::Random random(324);
  for (const Index length : {7, 32, 33, 65, 200, 511, 513, 3001}) {
    CAPTURE(length);
    check_every_order(
        generate<nd::float16>(length, [&](Index) { return random.between(-999, 999); }));
  }
  check_every_order(generate<nd::float16>((1 << 18) + 1, [&](Index at) {
    return static_cast<float>(random.between(-3, 3)) * (at % 2 == 0 ? 0.25F : -0.0F);
  }));
  // Neighbouring values have a narrow range of keys.
  check_every_order(
      generate<nd::float16>(1 << 18, [&](Index) { return random.between(1024, 1040); }));
}

TEST_CASE("threads share the search for the leading elements of one row") {
  const test::ThreadCount threads(3);
  const auto x = upload(generate<float>(400'001, [](Index at) { return at % 100'000; }));
  CHECK_BITS(nd::topk(x, 5).indices,
             (std::vector<Index>{99'999, 199'999, 299'999, 399'999, 99'998}));
}

TEST_CASE("columns are sorted a slab at a time") {
  constexpr Index rows = 7;
  constexpr Index columns = 50'000;
  const auto element = [](Index rank, Index column) { return rank * columns + column; };
  const auto x = upload(
      generate<float>(
          rows * columns,
          [&](Index at) { return element((at / columns + at % columns) % rows, at % columns); }),
      {rows, columns});
  CHECK_BITS(nd::sort(x, 0), generate<float>(rows * columns, [](Index at) { return at; }));
  CHECK(nd::array_equal(nd::take_along_axis(x, nd::argsort(x, 0), 0), nd::sort(x, 0)));
}

TEST_CASE("sorts, sets and medians take little memory beyond their results") {
  constexpr Index length = 300'000;
  const auto usual_limit = nd::set_memory_cache_limit(0);
  const auto bytes_for_each = [](const auto& call) {
    const std::size_t before = test::heap.bytes;
    static_cast<void>(call());
    return static_cast<double>(test::heap.bytes - before) / length;
  };
  const auto bytes = upload(generate<std::int8_t>(length, [](Index at) { return at % 101; }));
  const auto floats = upload(generate<float>(length, [](Index at) { return at * 7919 % 1001; }));
  CHECK(bytes_for_each([&] { return nd::sort(bytes); }) < 1.1);
  CHECK(bytes_for_each([&] { return nd::unique_values(bytes); }) < 0.1);
  CHECK(bytes_for_each([&] { return nd::median(bytes); }) < 0.1);
  CHECK(bytes_for_each([&] { return nd::sort(floats); }) < 4.1);
  CHECK(bytes_for_each([&] { return nd::argsort(floats); }) < 8.1);
  CHECK(bytes_for_each([&] { return nd::searchsorted(floats, 5); }) < 0.1);
  nd::set_memory_cache_limit(usual_limit);
}

TEST_CASE("a large array of zeros has no page until it is used") {
  const auto negative = nd::full<float>({1 << 20}, -0.0F);
  CHECK(std::signbit(negative(-1)));
  const auto zeros = nd::zeros<float>({64, 1 << 20});
  CHECK(reinterpret_cast<std::uintptr_t>(zeros.data()) % 64 == 0);
#if defined(__linux__)
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* const middle = reinterpret_cast<std::byte*>(&zeros(32, 0));
  std::vector<unsigned char> is_resident((std::size_t{16} << 20U) / page);
  REQUIRE(mincore(middle - reinterpret_cast<std::uintptr_t>(middle) % page,
                  is_resident.size() * page, is_resident.data()) == 0);
  CHECK(std::ranges::none_of(is_resident, [](unsigned char flags) { return (flags & 1U) != 0; }));
#endif
  zeros(-1, -1) = 3;
  CHECK(zeros(0, 0) + zeros(-1, -2) + zeros(-1, -1) == 3);
}

}  // namespace sorting_methods
