// Complex functions and division where simple formulas cancel or overflow, and std::complex in a
// user's kernel. tests/differential calls each function by its public name.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"

// nvcc wants the types of a kernel to have linkage.
namespace complex_tests {

namespace math = nd::detail::math;

// X(name, Op), for the functions that the standard library has too.
// clang-format off
#define STANDARD_FUNCTIONS(X)                                                   \
  X(sqrt, Sqrt) X(exp, Exp) X(log, Log) X(log10, Log10)                         \
  X(sin, Sin) X(cos, Cos) X(tan, Tan) X(asin, Asin) X(acos, Acos) X(atan, Atan) \
  X(sinh, Sinh) X(cosh, Cosh) X(tanh, Tanh) X(asinh, Asinh) X(acosh, Acosh) X(atanh, Atanh)
// clang-format on
#define ALL_FUNCTIONS(X) \
  STANDARD_FUNCTIONS(X) X(expm1, Expm1) X(log2, Log2) X(log1p, Log1p) X(sign, Sign)

#define ENUMERATOR(name, Op) name,
enum class Function : std::uint8_t { ALL_FUNCTIONS(ENUMERATOR) };

// One kernel for all the ops, which nvcc compiles in a fraction of the time of one for each.
template <class T>
struct Apply {
  Function function;

  NDFUSE_FN void operator()(std::complex<T>& z) const {
    math::Complex<T> lane(z.real(), z.imag());
#define APPLY(name, Op)                       \
  case Function::name:                        \
    lane = math::Op<std::complex<T>>{}(lane); \
    break;
    switch (function) { ALL_FUNCTIONS(APPLY) }
    z = {lane.re, lane.im};
  }
};

template <class T>
using Numbers = std::vector<std::complex<T>>;

template <class T>
test::Array<std::complex<T>> upload(const Numbers<T>& numbers) {
  const auto host = nd::empty<std::complex<T>>(nd::DDim(std::ssize(numbers)));
  std::copy(numbers.begin(), numbers.end(), host.data());
  return host.to(test::Place{});
}

template <class T>
Numbers<T> download(const test::Array<std::complex<T>>& array) {
  const auto host = array.to(nd::Cpu{});
  return {host.data(), host.data() + host.size()};
}

template <class T>
Numbers<T> results(Function function, const Numbers<T>& numbers) {
  const auto array = upload(numbers);
  nd::for_each(Apply<T>{function}, array);
  return download(array);
}

// Within 8 units of its own last place, however small it is beside the other part.
template <class T>
bool part_agrees(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact)) {
    return std::isnan(actual);
  }
  if (std::abs(exact) > (Limits::max)() && std::isinf(actual)) {
    return std::signbit(actual) == std::signbit(exact);
  }
  const long double size = std::max<long double>(std::abs(exact), (Limits::min)());
  return std::isfinite(exact) && std::abs(actual - exact) <= 8 * Limits::epsilon() * size;
}

template <class T, class Exact>
bool agrees(std::complex<T> actual, std::complex<Exact> exact) {
  return part_agrees(actual.real(), exact.real()) && part_agrees(actual.imag(), exact.imag());
}

// Every pair of some sizes that are special to a function or to the type, with every sign.
template <class T>
Numbers<T> special_grid() {
  using Limits = std::numeric_limits<T>;
  const T epsilon = Limits::epsilon();
  const T steep = std::log((Limits::max)());
  std::vector<T> parts = {Limits::quiet_NaN()};
  for (const T size : {T{0},
                       Limits::denorm_min(),
                       (Limits::min)(),
                       epsilon * epsilon,
                       epsilon,
                       T(0.28),
                       T{0.5},
                       T(0.96),
                       1 - epsilon,
                       T{1},
                       1 + epsilon,
                       std::acos(T{0}),
                       T{2},
                       T{19},
                       T{21},
                       steep + T{0.5},
                       2 * steep,
                       1 / epsilon,
                       2 / epsilon,
                       (Limits::max)(),
                       Limits::infinity()}) {
    parts.insert(parts.end(), {size, -size});
  }
  Numbers<T> grid;
  for (const T re : parts) {
    for (const T im : parts) {
      grid.emplace_back(re, im);
    }
  }
  return grid;
}

template <class T>
void check_on_grid(Function function,
                   std::complex<long double> (*reference)(const std::complex<long double>&)) {
  const Numbers<T> grid = special_grid<T>();
  const Numbers<T> actual = results(function, grid);
  const auto same_sign = [](T part, long double exact) {
    return std::signbit(part) == std::signbit(exact);
  };
  for (std::size_t index = 0; index < grid.size(); ++index) {
    const std::complex<T> z = grid[index];
    const std::complex<T> result = actual[index];
    const std::complex<long double> exact = reference(z);
    // Annex G leaves some signs open where a part of the argument or of the result is NaN.
    const bool has_signs = !std::isnan(z.real()) && !std::isnan(z.imag()) &&
                           !std::isnan(exact.real()) && !std::isnan(exact.imag());
    const bool signs_agree =
        same_sign(result.real(), exact.real()) && same_sign(result.imag(), exact.imag());
    if (!agrees(result, exact) || (has_signs && !signs_agree)) {
      FAIL_CHECK("at " << z << " it is " << result << ", not " << exact);
      return;
    }
  }
  SUCCEED();
}

// Ten steps towards the Mandelbrot set, and then the operators that take a real number.
template <class T>
struct Orbit {
  NDFUSE_FN void operator()(std::complex<T>& c) const {
    std::complex<T> z = c;
    for (int step = 0; step < 10 && std::norm(z) < 100; ++step) {
      z = z * z + c;
    }
    z *= T{4};
    z -= T{2};
    c = (z - c) / std::complex<T>(std::complex<double>(0, 2));
  }
};

TEMPLATE_TEST_CASE("complex functions are accurate in each part, near cuts and at extremes", "",
                   float, double) {
  struct Case {
    Function function;
    std::complex<float> z;
    std::complex<double> exact;
  };
  // From mpmath 1.4, with 3,000 bits.
  const Case cases[] = {
      {Function::acos, {-7000, 2}, {3.141306939308938, -9.54681264431168}},
      {Function::asin, {-7000, 2}, {-1.5705106125140413, 9.54681264431168}},
      {Function::asinh, {-7000, 2}, {-9.54681265451576, 0.0002857142750242963}},
      {Function::acosh, {-7000, -2}, {9.54681264431168, -3.141306939308938}},
      {Function::asin, {1e-09F, 2e-09F}, {9.999999717180685e-10, 1.999999943436137e-09}},
      {Function::acos, {1, 1e-20F}, {9.999999841327611e-11, -9.999999841327611e-11}},
      {Function::acosh, {0.5F, 1e-20F}, {1.1547005017354333e-20, 1.0471975511965979}},
      {Function::asinh, {3e+38F, 3e+38F}, {89.63656659511435, 0.7853981633974483}},
      {Function::atan, {1e-09F, 2e-09F}, {9.999999717180685e-10, 1.999999943436137e-09}},
      {Function::atan, {3e+20F, 4e+20F}, {1.5707963267948966, 1.599999967934597e-21}},
      {Function::atanh, {1, 1e-30F}, {34.88534998360512, 0.7853981633974483}},
      {Function::atanh, {0.6F, 0.8F}, {0.34657359773055296, 0.7853981782986095}},
      {Function::tanh, {0.0001F, 1.5707F}, {5189.592266253196, 4996.404284635492}},
      {Function::tan, {1.5707F, 0.0001F}, {4996.404284635492, 5189.592266253196}},
      {Function::tanh, {40, 1}, {1.0, 3.282293445541193e-35}},
      {Function::tan, {1, -200}, {3.482917572453648e-174, -1.0}},
      {Function::log, {0.6F, 0.8F}, {2.3841857696993432e-08, 0.9272952060806836}},
      {Function::log, {1, 1e-10F}, {5.0000001335143205e-21, 1.000000013351432e-10}},
      {Function::log, {3e+38F, 3e+38F}, {88.9434194145544, 0.7853981633974483}},
      {Function::log, {1e-44F, 1e-44F}, {-100.98644616409656, 0.7853981633974483}},
      {Function::log2, {0.6F, -0.8F}, {3.439652986503279e-08, -1.3378041952527115}},
      {Function::log10, {-0.8F, 0.6F}, {1.035438723612682e-08, 1.0849073680171002}},
      {Function::log1p, {1e-20F, 1e-10F}, {1.4999999816169546e-20, 1.000000013351432e-10}},
      {Function::log1p, {-0.4F, 0.8F}, {5.960464530829767e-09, 0.9272952299225411}},
      {Function::log1p, {-1, 1e-30F}, {-69.07755278665029, 1.5707963267948966}},
      {Function::log1p, {3e+38F, 1}, {88.59684582427442, 3.333333327224716e-39}},
      {Function::sqrt, {-3e+38F, 3e+38F}, {7.88238761225471e+18, 1.9029767077386998e+19}},
      {Function::sqrt, {1e-44F, 1e-44F}, {1.088146044943852e-22, 4.507248496583869e-23}},
      {Function::sqrt, {-4, 1e-30F}, {2.500000007927692e-31, 2.0}},
      {Function::exp, {89, 0.8F}, {3.1279433350966552e+38, 3.2206511389032848e+38}},
      {Function::exp, {120, 1e-30F}, {1.3041808783936323e+52, 1.3041808825292901e+22}},
      {Function::expm1, {1e-10F, 1e-10F}, {1.000000013351432e-10, 1.000000013451432e-10}},
      {Function::expm1, {89, 0.8F}, {3.1279433350966552e+38, 3.2206511389032848e+38}},
      {Function::expm1, {-30, 3}, {-1.0000000000000926, 1.320547828783924e-14}},
      {Function::sinh, {-89.6F, 0.8F}, {-2.8497378303597413e+38, 2.9342000176100604e+38}},
      {Function::cosh, {89.6F, 0.8F}, {2.8497378303597413e+38, 2.9342000176100604e+38}},
      {Function::sin, {1e-30F, 120}, {6.520904412646451e+21, 6.520904391968161e+51}},
      {Function::cos, {1000000, 1}, {1.4454840676183753, 0.4113127815192779}},
      {Function::sign, {3e38F, -3e38F}, {0.7071067811865476, -0.7071067811865476}},
      {Function::sign, {1e-44F, 1e-44F}, {0.7071067811865476, 0.7071067811865476}},
  };
  for (const auto& [function, z, exact] : cases) {
    const auto actual = results(function, Numbers<TestType>{z})[0];
    CAPTURE(function, z, actual, exact);
    CHECK(agrees(actual, exact));
  }
}

TEMPLATE_TEST_CASE("complex functions have C's special values and signs of zero", "", float,
                   double) {
#if defined(__GLIBC__) && defined(__GLIBCXX__)
#define CHECK_ON_GRID(name, Op) \
  SECTION(#name) { check_on_grid<TestType>(Function::name, std::name<long double>); }
  STANDARD_FUNCTIONS(CHECK_ON_GRID)
#else
  SKIP("the reference is glibc's");
#endif
}

TEMPLATE_TEST_CASE("complex division overflows only when the quotient does", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  const TestType large = (Limits::max)();
  const TestType small = Limits::denorm_min();
  const TestType infinity = Limits::infinity();
  struct Case {
    std::complex<TestType> a;
    std::complex<TestType> b;
    std::complex<TestType> quotient;
  };
  const Case cases[] = {
      {{-5, 10}, {3, 4}, {1, 2}},
      {{large, large}, {2, 2}, {large / 2, 0}},
      {{large, large}, {large, -large}, {0, 1}},
      {{-5 * small, 10 * small}, {3 * small, 4 * small}, {1, 2}},
      {{large, 1}, {0, 1}, {1, -large}},
      {{large, 0}, {small, 0}, {infinity, 0}},
      {{2, 3}, {infinity, infinity}, {0, 0}},
      {{2, 3}, {Limits::quiet_NaN(), -infinity}, {0, 0}},
      {{infinity, Limits::quiet_NaN()}, {2, 3}, {infinity, -infinity}},
      {{2, -3}, {0, 0}, {infinity, -infinity}},
      {{infinity, 1}, {infinity, 1}, {Limits::quiet_NaN(), Limits::quiet_NaN()}},
  };
  for (const auto& [a, b, quotient] : cases) {
    const auto actual = download<TestType>(upload<TestType>({a}) / upload<TestType>({b}))[0];
    CAPTURE(a, b, actual, quotient);
    CHECK(agrees(actual, quotient));
  }
}

TEMPLATE_TEST_CASE("a user's kernel computes with std::complex", "", float, double) {
  // 1 + 2i escapes after two steps, at -31 - 22i. i cycles, and ends at -i.
  const auto points = upload<TestType>({{1, 2}, {0, 1}});
  nd::for_each(Orbit<TestType>{}, points);
  CHECK(download(points) == Numbers<TestType>{{-45, 63.5}, {-2.5, 1}});
}

}  // namespace complex_tests

#undef CHECK_ON_GRID
#undef APPLY
#undef ENUMERATOR
#undef ALL_FUNCTIONS
#undef STANDARD_FUNCTIONS
