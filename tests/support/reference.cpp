#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>

#include "support/reference.hpp"

namespace test {
namespace {

using Operation = double (*)(double, double);

Shape with_rank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

// A row-major `from`, repeated to fill `to`.
Layout stretched(const Shape& from, const Shape& to) {
  Layout layout = row_major(with_rank(from, to.size()));
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    if (layout.shape[axis] == 1) {
      layout.strides[axis] = 0;
    } else if (layout.shape[axis] != to[axis]) {
      throw std::logic_error("the test's shapes do not broadcast");
    }
  }
  return {to, layout.strides};
}

Tensor combine(const Tensor& a, const Tensor& b, Operation operation) {
  const std::size_t rank = std::max(a.shape.size(), b.shape.size());
  Shape shape = with_rank(a.shape, rank);
  const Shape other = with_rank(b.shape, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    shape[axis] = shape[axis] == 1 ? other[axis] : shape[axis];
  }
  Tensor result = reference::broadcast_to(a, shape);
  const Tensor right = reference::broadcast_to(b, shape);
  for (std::size_t index = 0; index < result.values.size(); ++index) {
    result.values[index] = operation(result.values[index], right.values[index]);
  }
  return result;
}

Tensor apply(Tensor x, double (*function)(double)) {
  std::ranges::transform(x.values, x.values.begin(), function);
  return x;
}

Tensor fold(const Tensor& x, const Axes& axes, double identity, Operation operation) {
  Shape shape = x.shape;
  for (const int axis : axes) {
    shape.at(static_cast<std::size_t>(axis)) = 1;
  }
  Tensor result = filled(shape, identity);
  auto value = x.values.begin();
  for (const Index position : positions(stretched(shape, x.shape))) {
    double& total = result.values[static_cast<std::size_t>(position)];
    total = operation(total, *value++);
  }
  return result;
}

double row_length(const Tensor& x, const Axes& axes) {
  double length = 1;
  for (const int axis : axes) {
    length *= static_cast<double>(x.shape.at(static_cast<std::size_t>(axis)));
  }
  return length;
}

double plus(double a, double b) { return a + b; }
double greater(double a, double b) { return std::isnan(a) || a > b ? a : b; }
double lesser(double a, double b) { return std::isnan(a) || a < b ? a : b; }
double power(double a, double b) { return std::pow(a, b); }

Tensor norm(const Tensor& x, int axis, double p) {
  const Tensor sizes = apply(x, [](double value) { return std::abs(value); });
  if (std::isinf(p)) {
    return p > 0 ? reference::max(sizes, {axis}) : reference::min(sizes, {axis});
  }
  if (p == 0) {
    return reference::sum(apply(x, [](double value) { return value == 0 ? 0.0 : 1.0; }), {axis});
  }
  return combine(reference::sum(combine(sizes, p, power), {axis}), 1 / p, power);
}

}  // namespace

Tensor operator+(const Tensor& a, const Tensor& b) { return combine(a, b, plus); }

Tensor operator-(const Tensor& a, const Tensor& b) {
  return combine(a, b, [](double x, double y) { return x - y; });
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  return combine(a, b, [](double x, double y) { return x * y; });
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  return combine(a, b, [](double x, double y) { return x / y; });
}

namespace reference {

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  return x.shape == shape ? x : gather(x, stretched(x.shape, shape));
}

Tensor without_axes(Tensor x, const Axes& axes) {
  for (const int axis : axes) {
    x.shape.at(static_cast<std::size_t>(axis)) = -1;
  }
  std::erase(x.shape, -1);
  return x;
}

Tensor maximum(const Tensor& a, const Tensor& b) { return combine(a, b, greater); }
Tensor minimum(const Tensor& a, const Tensor& b) { return combine(a, b, lesser); }

Tensor sqrt(const Tensor& x) {
  return apply(x, [](double value) { return std::sqrt(value); });
}

Tensor exp(const Tensor& x) {
  return apply(x, [](double value) { return std::exp(value); });
}

Tensor sum(const Tensor& x, const Axes& axes) { return fold(x, axes, 0, plus); }
Tensor mean(const Tensor& x, const Axes& axes) { return sum(x, axes) / row_length(x, axes); }
Tensor max(const Tensor& x, const Axes& axes) { return fold(x, axes, -infinity, greater); }
Tensor min(const Tensor& x, const Axes& axes) { return fold(x, axes, infinity, lesser); }

Tensor var(const Tensor& x, const Axes& axes, double ddof) {
  const Tensor centred = x - mean(x, axes);
  return sum(centred * centred, axes) / std::max(row_length(x, axes) - ddof, 0.0);
}

Tensor normalize(const Tensor& x, int axis, double p, double eps) {
  return x / maximum(norm(x, axis, p), eps);
}

Tensor layer_norm(const Tensor& x, const Axes& axes, double eps) {
  return (x - mean(x, axes)) / sqrt(var(x, axes) + eps);
}

Tensor softmax(const Tensor& x, int axis) {
  const Tensor weights = exp(x - max(x, {axis}));
  return weights / sum(weights, {axis});
}

}  // namespace reference
}  // namespace test
