// -ffast-math lets the compiler reorder the steps of a range reduction, which can ruin a vectorised
// function on ordinary inputs.
#include <algorithm>
#include <cmath>
#include <iostream>

#include <ndfuse/ndfuse.hpp>

#if !defined(__FAST_MATH__)
#error "This file must be compiled with -ffast-math"
#endif

namespace nd = ndfuse;

namespace {

template <class T>
bool exp_is_right(double input, double expected, double relative_error) {
  // Whole batches at every width, and a tail.
  const auto result = nd::eval(nd::exp(nd::full<T>({131}, static_cast<T>(input))));
  return std::ranges::all_of(result, [&](double value) {
    const bool is_close = std::abs(value - expected) <= relative_error * expected;
    if (!is_close) {
      std::cerr.precision(17);
      std::cerr << "exp(" << input << ") gave " << value << ", not " << expected << '\n';
    }
    return is_close;
  });
}

}  // namespace

int main() {
  bool is_right = exp_is_right<float>(-0.25, 0.7788008, 5e-7);
  for (int quarters = -320; quarters <= 320; ++quarters) {
    const double input = quarters / 4.0;
    is_right &= exp_is_right<float>(input, std::exp(input), 5e-7);
    is_right &= exp_is_right<double>(input, std::exp(input), 1e-15);
  }
  return is_right ? 0 : 1;
}
