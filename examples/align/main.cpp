// Aligns two point clouds by Kabsch's method: finds the rotation and the shift that take each point
// of one as near as they can to its partner in the other.
#include <cmath>
#include <exception>
#include <iostream>

#include <ndfuse/linalg.hpp>

namespace nd = ndfuse;

namespace {

using Matrix = nd::NDArray<double, nd::Dim<2>>;
using Vector = nd::NDArray<double, nd::Dim<1>>;

struct Motion {
  Matrix rotation;
  Vector shift;

  // The points are rows.
  [[nodiscard]] Matrix apply(const Matrix& points) const {
    return nd::matmul(points, rotation.transpose()) + shift;
  }
};

Motion align(const Matrix& from, const Matrix& to) {
  const Vector from_centre = nd::mean(from, 0);
  const Vector to_centre = nd::mean(to, 0);
  const Matrix covariance = nd::matmul((to - to_centre).transpose(), from - from_centre);
  const auto [u, s, vh] = nd::linalg::svd(covariance);
  // The best orthogonal matrix is u vh. If that is a reflection, turn its weakest direction round.
  if (nd::linalg::det(nd::matmul(u, vh)).item() < 0) {
    u.slice(nd::all, -1) *= -1;
  }
  const Matrix rotation = nd::matmul(u, vh);
  return {rotation, to_centre - nd::matmul(rotation, from_centre)};
}

}  // namespace

int main() try {
  // A cloud, and a noisy copy that is turned by 30 degrees and moved.
  const double cosine = std::sqrt(0.75);
  const Motion truth{{{cosine, -0.5, 0}, {0.5, cosine, 0}, {0, 0, 1}}, {1, 2, 3}};
  nd::Generator random(1);
  const Matrix from = random.normal<double>({1000, 3});
  const Matrix to = truth.apply(from) + random.normal<double>({1000, 3}, 0, 0.01);

  const Motion found = align(from, to);
  std::cout << "rotation\n" << found.rotation << "\nshift " << found.shift << '\n';
  const double error = nd::linalg::vector_norm(found.apply(from) - truth.apply(from));
  std::cout << "root mean square distance from the true motion " << error / std::sqrt(1000) << '\n';
  return error < 0.1 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
