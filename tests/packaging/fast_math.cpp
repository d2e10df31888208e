// -ffast-math lets the compiler reorder the steps of a range reduction, which can ruin a vectorised
// function on ordinary inputs. It also lets it assume that no number is infinite.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <vector>

#include <ndfuse/ndfuse.hpp>

#if !defined(__FAST_MATH__)
#error "This file must be compiled with -ffast-math"
#endif

namespace nd = ndfuse;

namespace {

// With no fused multiply-add, the compiler merges the two steps of exp's range reduction. That
// costs up to half an ULP of the argument, which is 4e-6 of the result for a float of 80.
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
constexpr double exp_slack = 1;
#else
constexpr double exp_slack = 20;
#endif

template <class T, class Function>
bool is_close(Function function, double input, double expected, double relative_error) {
  // Whole batches at every width, and a tail.
  const auto result = nd::eval(function(nd::full<T>({131}, static_cast<T>(input))));
  return std::ranges::all_of(result, [&](double value) {
    const bool close = std::abs(value - expected) <= relative_error * std::abs(expected);
    if (!close) {
      std::cerr.precision(17);
      std::cerr << input << " gave " << value << ", not " << expected << '\n';
    }
    return close;
  });
}

bool refuses_to_load_as_float(double value) {
  std::vector<std::byte> bytes;
  nd::save_npy(bytes, nd::full<double>({3}, value));
  try {
    static_cast<void>(nd::load_npy<float>(bytes));
  } catch (const nd::TypeError&) {
    return true;
  }
  return false;
}

// A search for a maximum must not start from an infinity, which clang would take for undefined.
bool finds_maxima() {
  const nd::NDArray<float> x = nd::arange<float>(131).reshape({1, 131}) - 200.0F;
  const nd::NDArray<float> peaks = nd::max(x, 1);
  const nd::NDArray<float> shares = nd::softmax(x, 1);
  return peaks(0) == -70 && std::abs(shares(0, 130) - 0.6321206F) < 1e-6F;
}

}  // namespace

int main() {
  const auto exp = [](const auto& x) { return nd::exp(x); };
  const auto log = [](const auto& x) { return nd::log(x); };
  const auto sin = [](const auto& x) { return nd::sin(x); };
  bool is_right = is_close<float>(exp, -0.25, 0.7788008, 5e-7);
  is_right &= is_close<float>(log, 0.625, -0.4700036, 5e-7);
  is_right &= is_close<double>(log, 0.625, -0.4700036292457356, 1e-15);
  for (int quarters = -320; quarters <= 320; ++quarters) {
    const double input = quarters / 4.0;
    is_right &= is_close<float>(exp, input, std::exp(input), 5e-7 * exp_slack);
    is_right &= is_close<double>(exp, input, std::exp(input), 1e-15 * exp_slack);
    is_right &= is_close<float>(sin, input, std::sin(input), 5e-4);
  }
  is_right &= refuses_to_load_as_float(1e300) && !refuses_to_load_as_float(1e30);
  is_right &= finds_maxima();
  return is_right ? 0 : 1;
}
