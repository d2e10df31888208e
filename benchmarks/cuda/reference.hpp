// The benchmark's inputs, and its operations on one row in plain double arithmetic.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace bench {

using Row = std::vector<double>;

enum class Input : std::uint8_t { x, residual, weight, bias };

// A number in [-2, 2), from a hash, so that any row can be made again without keeping the rest.
inline float element(Input input, std::int64_t index) {
  auto bits = static_cast<std::uint64_t>(4 * index + static_cast<int>(input) + 1);
  for (int round = 0; round < 2; ++round) {
    bits *= 0x9E37'79B9'7F4A'7C15;
    bits ^= bits >> 32U;
  }
  return static_cast<float>(bits >> 40U) * 0x1p-22f - 2;
}

inline Row row_of(Input input, std::int64_t row, std::int64_t columns) {
  Row values(static_cast<std::size_t>(columns));
  std::int64_t index = row * columns;
  for (double& value : values) {
    value = element(input, index++);
  }
  return values;
}

namespace reference {

inline Row add(Row x, const Row& residual) {
  std::transform(x.begin(), x.end(), residual.begin(), x.begin(), std::plus{});
  return x;
}

inline Row normalize(Row x) {
  const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  for (double& value : x) {
    value /= norm;
  }
  return x;
}

inline Row layer_norm(Row x) {
  const auto count = static_cast<double>(x.size());
  const double mean = std::accumulate(x.begin(), x.end(), 0.0) / count;
  for (double& value : x) {
    value -= mean;
  }
  const double variance = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / count;
  std::int64_t column = 0;
  for (double& value : x) {
    value = value / std::sqrt(variance + 1e-5) * element(Input::weight, column) +
            element(Input::bias, column);
    ++column;
  }
  return x;
}

inline Row softmax(Row x) {
  for (double& value : x) {
    value = std::exp(value);
  }
  const double total = std::accumulate(x.begin(), x.end(), 0.0);
  for (double& value : x) {
    value /= total;
  }
  return x;
}

}  // namespace reference

// Relative to the row's largest element, since those of a long softmax are all tiny.
inline bool agrees(const float* actual, const Row& expected) {
  double largest = 0;
  for (const double value : expected) {
    largest = std::max(largest, std::abs(value));
  }
  return std::equal(expected.begin(), expected.end(), actual, [&](double wanted, float value) {
    return std::abs(value - wanted) <= 1e-5 * largest;
  });
}

}  // namespace bench
