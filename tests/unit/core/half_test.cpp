#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include <catch2/catch_template_test_macros.hpp>

#include <ndfuse/core/half.hpp>

namespace {

using ndfuse::bfloat16;
using ndfuse::float16;

// The value of a bit pattern without its sign, from the definition of the format. The pattern of
// infinity gives the next power of two, which is what rounding compares with.
template <class T>
double value_of(int bits) {
  constexpr int fraction = std::same_as<T, float16> ? 10 : 7;
  constexpr int bias = std::same_as<T, float16> ? 15 : 127;
  const int exponent = bits >> fraction;
  const int digits = bits % (1 << fraction) + (exponent == 0 ? 0 : 1 << fraction);
  return std::ldexp(digits, std::max(exponent, 1) - bias - fraction);
}

template <class T, class S>
int bits_from(S value) {
  return std::bit_cast<std::uint16_t>(T(value));
}

}  // namespace

TEMPLATE_TEST_CASE("every 16-bit value converts exactly, and all between round to the nearest", "",
                   float16, bfloat16) {
  const int infinite = std::bit_cast<std::uint16_t>(std::numeric_limits<TestType>::infinity());
  int wrong = 0;
  for (int bits = 0; bits < infinite; ++bits) {
    const double value = value_of<TestType>(bits);
    const double tie = (value + value_of<TestType>(bits + 1)) / 2;
    const auto stored = std::bit_cast<TestType>(static_cast<std::uint16_t>(bits));
    wrong += int{static_cast<double>(stored) != value || static_cast<double>(-stored) != -value};
    wrong += int{bits_from<TestType>(-value) != bits + 0x8000};
    wrong += int{bits_from<TestType>(static_cast<float>(tie)) != bits + bits % 2};
    // A float cannot tell these two from the tie.
    wrong += int{bits_from<TestType>(std::nextafter(tie, 0)) != bits};
    wrong += int{bits_from<TestType>(std::nextafter(tie, 1e300)) != bits + 1};
  }
  CHECK(wrong == 0);
  CHECK(bits_from<TestType>(1e300) == infinite);
  CHECK(std::isnan(static_cast<float>(TestType(std::bit_cast<float>(0x7F80'0001U)))));
}

TEST_CASE("the 16-bit types have the limits that PyTorch gives") {
  using Short = std::numeric_limits<float16>;
  using Brain = std::numeric_limits<bfloat16>;
  STATIC_CHECK((Short::max() == 65504 && Short::lowest() == -65504));
  STATIC_CHECK((Short::epsilon() == 0.0009765625 && Short::min() == 6.103515625e-05));
  STATIC_CHECK((Brain::max() == 3.3895313892515355e38 && Brain::epsilon() == 0.0078125));
  STATIC_CHECK(Brain::min() == std::numeric_limits<float>::min());
}
