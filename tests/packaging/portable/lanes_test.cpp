// The elementwise functions beside the C++ library's. Each instruction set has its own code for
// them, and tests/differential runs only where Python does.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

template <class T>
using Vector = nd::NDArray<T, nd::Dim<1>>;

// Every pair of the special values comes first, between the two orders.
template <class T>
Vector<T> operands(bool second) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special = {0, 1, 2, 3, 7, 100, Limits::max(), Limits::min(), Limits::lowest()};
  if constexpr (std::floating_point<T>) {
    special.insert(special.end(),
                   {0.5, Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()});
  }
  for (const T value : std::vector<T>(special)) {
    special.push_back(std::integral<T> && value == Limits::lowest() ? value
                                                                    : static_cast<T>(-value));
  }
  std::vector<T> values;
  for (const T one : special) {
    for (const T other : special) {
      values.push_back(second ? other : one);
    }
  }
  std::mt19937_64 engine(second ? 2 : 1);
  for (int index = 0; index < 3000; ++index) {
    const auto bits = static_cast<std::int64_t>(engine());
    if constexpr (std::floating_point<T>) {
      const int scale = index % 2 == 0 ? index % 10 - 3 : index % 240 - 120;
      values.push_back(std::ldexp(static_cast<T>(bits), scale - 63));
    } else {
      values.push_back(static_cast<T>(bits >> (index % 64)));
    }
  }
  return nd::wrap(std::move(values));
}

using Exact = long double(long double, long double);

// A zero may have either sign.
template <class T>
void check_lanes(const char* name, const Vector<T>& results, Exact* exact, int ulps) {
  using Limits = std::numeric_limits<T>;
  const auto x = operands<T>(false);
  const auto y = operands<T>(true);
  for (nd::index_t at = 0; at < x.size(); ++at) {
    const long double wanted = exact(x(at), y(at));
    const auto rounded = static_cast<T>(wanted);
    const T last_place = std::max(std::abs(rounded) * Limits::epsilon(), Limits::denorm_min());
    const bool close = std::isfinite(rounded) && std::abs(results(at) - wanted) <=
                                                     ulps * static_cast<long double>(last_place);
    if (!close && results(at) != rounded && !(std::isnan(rounded) && std::isnan(results(at)))) {
      FAIL_CHECK(name << " of " << x(at) << " (and " << y(at) << ") is " << results(at) << ", not "
                      << rounded);
      return;
    }
  }
}

template <class T, class Function>
void check_integers(const char* name, const Vector<T>& results, Function function) {
  const auto x = operands<T>(false);
  const auto y = operands<T>(true);
  Vector<T> wanted = nd::empty_like(x);
  std::ranges::transform(x, y, wanted.begin(),
                         [&](T a, T b) { return static_cast<T>(function(a, b)); });
  INFO(name);
  CHECK(std::ranges::equal(results, wanted));
}

}  // namespace

#define CHECK_LANES(expression, exact, ulps)                                              \
  check_lanes<TestType>(                                                                  \
      #expression, expression,                                                            \
      []([[maybe_unused]] long double a, [[maybe_unused]] long double b) -> long double { \
        return exact;                                                                     \
      },                                                                                  \
      ulps)
#define CHECK_UNARY(name, ulps) CHECK_LANES(nd::name(x), std::name(a), ulps)
#define CHECK_BINARY(name, ulps) CHECK_LANES(nd::name(x, y), std::name(a, b), ulps)

TEMPLATE_TEST_CASE("functions of floating lanes are the C++ library's", "", float, double) {
  const auto x = operands<TestType>(false);
  const auto y = operands<TestType>(true);
  CHECK_LANES(x / y, static_cast<TestType>(a) / static_cast<TestType>(b), 0);
  CHECK_LANES(nd::sqrt(x), std::sqrt(static_cast<TestType>(a)), 0);
  CHECK_LANES(nd::round(x), std::nearbyint(a), 0);
  CHECK_LANES(nd::rsqrt(x), 1 / std::sqrt(a), 2);
  CHECK_LANES(nd::maximum(x, y), std::isnan(a) || a > b ? a : b, 0);
  CHECK_LANES(nd::minimum(x, y), std::isnan(a) || a < b ? a : b, 0);
  CHECK_UNARY(floor, 0);
  CHECK_UNARY(ceil, 0);
  CHECK_UNARY(trunc, 0);
  CHECK_BINARY(copysign, 0);
  CHECK_UNARY(cbrt, 4);
  CHECK_UNARY(exp, 4);
  CHECK_UNARY(exp2, 4);
  CHECK_UNARY(expm1, 4);
  CHECK_UNARY(log, 4);
  CHECK_UNARY(log2, 4);
  CHECK_UNARY(log10, 4);
  CHECK_UNARY(log1p, 4);
  CHECK_UNARY(sin, 4);
  CHECK_UNARY(cos, 4);
  CHECK_UNARY(tan, 4);
  CHECK_UNARY(asin, 4);
  CHECK_UNARY(acos, 4);
  CHECK_UNARY(atan, 4);
  CHECK_UNARY(sinh, 4);
  CHECK_UNARY(cosh, 4);
  CHECK_UNARY(tanh, 4);
  CHECK_UNARY(asinh, 4);
  CHECK_UNARY(acosh, 4);
  CHECK_UNARY(atanh, 4);
  CHECK_UNARY(erf, 4);
  CHECK_BINARY(atan2, 4);
  CHECK_BINARY(hypot, 4);
  CHECK_BINARY(pow, 4);
}

TEMPLATE_TEST_CASE("arithmetic on integer lanes wraps as unsigned numbers do", "", std::int8_t,
                   std::uint16_t, std::int32_t, std::int64_t, std::uint64_t) {
  using T = TestType;
  const auto x = operands<T>(false);
  const auto y = operands<T>(true);
  const auto bits = [](T value) { return static_cast<std::uint64_t>(value); };
  check_integers<T>("x * y - x", x * y - x, [=](T a, T b) { return bits(a) * bits(b) - bits(a); });
  check_integers<T>("abs", nd::abs(x),
                    [=](T a, T) { return std::cmp_less(a, 0) ? 0 - bits(a) : bits(a); });
  check_integers<T>("maximum", nd::maximum(x, y), [](T a, T b) { return std::max(a, b); });
  check_integers<T>("where", nd::where(x <= y, x, y), [](T a, T b) { return std::min(a, b); });
}
