// The operations by their definitions, in double precision, one whole tensor at a time.
//
// Axes are never negative, and reductions keep them at extent 1.
#pragma once

#include "support/tensor.hpp"

namespace test {

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);

namespace reference {

Tensor broadcast_to(const Tensor& x, const Shape& shape);
Tensor without_axes(Tensor x, const Axes& axes);

Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
Tensor sqrt(const Tensor& x);
Tensor exp(const Tensor& x);

Tensor sum(const Tensor& x, const Axes& axes);
Tensor mean(const Tensor& x, const Axes& axes);
Tensor var(const Tensor& x, const Axes& axes, double ddof = 0);
Tensor max(const Tensor& x, const Axes& axes);
Tensor min(const Tensor& x, const Axes& axes);

Tensor normalize(const Tensor& x, int axis, double p = 2, double eps = 1e-12);
Tensor layer_norm(const Tensor& x, const Axes& axes, double eps = 1e-5);
Tensor softmax(const Tensor& x, int axis);

}  // namespace reference
}  // namespace test
