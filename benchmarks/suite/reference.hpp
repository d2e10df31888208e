// Each problem's answer from plain loops in double precision.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <ndfuse/core/half.hpp>

#include "problem.hpp"

namespace bench {

// Calls visit with a null pointer to the type.
template <class Visit>
auto with_type(Type type, Visit visit) {
  if (type == Type::float32) {
    return visit(static_cast<float*>(nullptr));
  }
  return type == Type::float64 ? visit(static_cast<double*>(nullptr))
                               : visit(static_cast<ndfuse::bfloat16*>(nullptr));
}

inline double element(const void* data, Type type, std::int64_t offset) {
  return with_type(type, [&]<class T>(T* /*type*/) {
    return static_cast<double>(static_cast<const T*>(data)[offset]);
  });
}

// A line holds the elements along the axis, at one index of the others.
using Line = std::vector<double>;

inline double sum_of(const Line& line, auto term) {
  double total = 0;
  for (const double value : line) {
    total += term(value);
  }
  return total;
}

inline void transform_line(const Problem& p, Line& line) {
  const auto apply = [&](auto function) { std::ranges::transform(line, line.begin(), function); };
  const auto square = [](double value) { return value * value; };
  const auto count = static_cast<double>(line.size());
  const bool layer_norm = p.op == Op::layer_norm || p.op == Op::add_layer_norm;
  if (p.op == Op::sum) {
    line = {sum_of(line, std::identity{})};
  } else if (p.op == Op::normalize) {
    const double norm = std::max<double>(std::sqrt(sum_of(line, square)), normalize_eps);
    apply([=](double value) { return value / norm; });
  } else if (p.op == Op::softmax) {
    apply([](double value) { return std::exp(value); });
    apply([total = sum_of(line, std::identity{})](double value) { return value / total; });
  } else if (layer_norm) {
    apply([mean = sum_of(line, std::identity{}) / count](double value) { return value - mean; });
    const double deviation = std::sqrt(sum_of(line, square) / count + double{layer_norm_eps});
    apply([=](double value) { return value / deviation; });
  }
  if (layer_norm || p.op == Op::scale_shift) {
    std::int64_t index = 0;
    for (double& value : line) {
      value = value * element(p.w, p.type, index) + element(p.b, p.type, index);
      ++index;
    }
  }
}

inline double combine_inputs(const Problem& p, std::int64_t offset) {
  const double x = element(p.x, p.type, offset);
  const double y = element(p.y, p.type, offset);
  switch (p.op) {
    case Op::add:
    case Op::add_layer_norm:
      return x + y;
    case Op::arithmetic:
      return x * y + x * 2 - y;
    case Op::add_transposed:
      return x + element(p.y, p.type, offset % p.shape[1] * p.shape[1] + offset / p.shape[1]);
    default:
      return x;
  }
}

inline std::vector<float> reference(const Problem& p) {
  std::vector<float> answer(static_cast<std::size_t>(p.out_size()));
  float* const out = answer.data();
  if (p.op == Op::image) {
    for (std::int64_t index = 0, pixels = p.size() / 3; index < 3 * pixels; ++index) {
      const double value = static_cast<const std::uint8_t*>(p.x)[index];
      out[index % 3 * pixels + index / 3] = static_cast<float>(value / 255);
    }
    return answer;
  }
  const std::int64_t length = p.length();
  const std::int64_t inner = p.inner();
  Line line;
  for (std::int64_t number = 0, lines = p.size() / length; number < lines; ++number) {
    const std::int64_t slab = number / inner;
    const std::int64_t first = slab * (length * inner * p.step + p.padding) + number % inner;
    line.clear();
    for (std::int64_t index = 0; index < length; ++index) {
      line.push_back(combine_inputs(p, first + index * inner * p.step));
    }
    transform_line(p, line);
    std::int64_t position = slab * std::ssize(line) * inner + number % inner;
    for (const double value : line) {
      out[position] = static_cast<float>(value);
      position += inner;
    }
  }
  return answer;
}

}  // namespace bench
