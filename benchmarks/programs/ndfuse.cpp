// The programs of in_numpy.py, translated statement for statement. They are what a NumPy user would
// write first, and must stay so: a gain belongs in the engine.
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include <ndfuse/ndfuse.hpp>

#include "problem.hpp"

namespace {

namespace nd = ndfuse;
using nd::all, nd::index_t, nd::newaxis, nd::none, nd::range;

// The array has an owner, as one that ndfuse allocates has, so its views count references.
template <int Rank, class T = double>
auto array_of(const Buffer& buffer) {
  nd::Dim<Rank> shape;
  for (int axis = 0; axis < Rank; ++axis) {
    shape[axis] = buffer.shape[axis];
  }
  const auto array = nd::wrap(static_cast<T*>(buffer.data), shape, std::make_shared<int>());
#if defined(STATIC_RANK)
  return array;
#else
  return nd::NDArray<T>(array);
#endif
}

constexpr auto before = range(-2);
constexpr auto middle = range(1, -1);
constexpr auto after = range(2, none);
constexpr auto but_last = range(-1);
constexpr auto but_first = range(1, none);

}  // namespace

PROGRAM(wave) {
  auto old = array_of<1>(arrays[0]);
  auto now = array_of<1>(arrays[1]);
  for (int step = 0; step < steps; ++step) {
    const auto curvature = now.slice(before) - 2 * now.slice(middle) + now.slice(after);
    old.slice(middle).assign(2 * now.slice(middle) - old.slice(middle) + 0.25 * curvature);
    std::swap(old, now);
  }
}

PROGRAM(maxwell) {
  const auto ex = array_of<2>(arrays[0]);
  const auto ey = array_of<2>(arrays[1]);
  const auto hz = array_of<2>(arrays[2]);
  for (int step = 0; step < steps; ++step) {
    ey.slice(0).fill(std::sin(0.1 * step));
    ey.slice(but_first) -= 0.5 * (hz.slice(but_first) - hz.slice(but_last));
    ex.slice(all, but_first) -= 0.5 * (hz.slice(all, but_first) - hz.slice(all, but_last));
    hz.slice(but_last, but_last) -=
        0.5 * (ex.slice(but_last, but_first) - ex.slice(but_last, but_last) +
               ey.slice(but_first, but_last) - ey.slice(but_last, but_last));
  }
}

PROGRAM(poisson) {
  const auto source = array_of<3, float>(arrays[0]);
  const auto u = array_of<3, float>(arrays[1]);
  for (int step = 0; step < steps; ++step) {
    const auto neighbours = u.slice(before, middle, middle) + u.slice(after, middle, middle) +
                            u.slice(middle, before, middle) + u.slice(middle, after, middle) +
                            u.slice(middle, middle, before) + u.slice(middle, middle, after);
    u.slice(middle, middle, middle).assign((neighbours + source.slice(middle, middle, middle)) / 6);
  }
}

PROGRAM(life) {
  const auto cells = array_of<2, std::uint8_t>(arrays[0]);
  for (int step = 0; step < steps; ++step) {
    const auto columns = nd::eval(cells.slice(before) + cells.slice(middle) + cells.slice(after));
    const auto block = nd::eval(columns.slice(all, before) + columns.slice(all, middle) +
                                columns.slice(all, after));
    const auto inside = cells.slice(middle, middle);
    inside.assign((block == 3) | ((block == 4) & (inside == 1)));
  }
}

PROGRAM(tridiagonal) {
  const auto off = array_of<2>(arrays[0]);
  const auto diagonal = array_of<2>(arrays[1]);
  const auto x = array_of<2>(arrays[2]);
  const index_t length = x.shape(1);
  for (index_t j = 1; j < length; ++j) {
    const auto factor = nd::eval(off.slice(all, j) / diagonal.slice(all, j - 1));
    diagonal.slice(all, j) -= factor * off.slice(all, j);
    x.slice(all, j) -= factor * x.slice(all, j - 1);
  }
  x.slice(all, -1) /= diagonal.slice(all, -1);
  for (index_t j = length - 2; j >= 0; --j) {
    x.slice(all, j).assign((x.slice(all, j) - off.slice(all, j + 1) * x.slice(all, j + 1)) /
                           diagonal.slice(all, j));
  }
}

PROGRAM(cholesky) {
  const auto a = array_of<2>(arrays[0]);
  for (index_t i = 0; i < a.shape(0); ++i) {
    for (index_t j = 0; j <= i; ++j) {
      const double rest = a(i, j) - nd::matmul(a.slice(i, range(j)), a.slice(j, range(j))).item();
      a(i, j) = j < i ? rest / a(j, j) : std::sqrt(rest);
    }
  }
}

PROGRAM(gram_schmidt) {
  const auto a = array_of<2>(arrays[0]);
  for (index_t k = 0; k < a.shape(1); ++k) {
    const auto q = a.slice(all, k);
    q /= std::sqrt(nd::matmul(q, q).item());
    for (index_t j = k + 1; j < a.shape(1); ++j) {
      a.slice(all, j) -= q * nd::matmul(q, a.slice(all, j)).item();
    }
  }
}

PROGRAM(elimination) {
  const auto a = array_of<2>(arrays[0]);
  for (index_t k = 0; k < a.shape(0); ++k) {
    const auto rest = range(k + 1, none);
    a.slice(rest, k) /= a(k, k);
    a.slice(rest, rest) -= a.slice(rest, k, newaxis) * a.slice(k, rest);
  }
}

PROGRAM(shortest_paths) {
  const auto d = array_of<2, std::int32_t>(arrays[0]);
  for (index_t k = 0; k < d.shape(0); ++k) {
    d.assign(nd::minimum(d, d.slice(all, k, newaxis) + d.slice(k)));
  }
}

PROGRAM(gravity) {
  const auto mass = array_of<1>(arrays[0]);
  const auto position = array_of<2>(arrays[1]);
  const auto velocity = array_of<2>(arrays[2]);
  for (int step = 0; step < steps; ++step) {
    const auto dx = nd::eval(position.slice(0) - position.slice(0, all, newaxis));
    const auto dy = nd::eval(position.slice(1) - position.slice(1, all, newaxis));
    const auto squared = nd::eval(dx * dx + dy * dy + 0.01);
    const auto pull = nd::eval(mass / (squared * nd::sqrt(squared)));
    velocity.slice(0) += 0.001 * nd::sum(dx * pull, 1);
    velocity.slice(1) += 0.001 * nd::sum(dy * pull, 1);
    position += 0.001 * velocity;
  }
}

PROGRAM(conjugate_gradient) {
  const auto residual = array_of<1>(arrays[0]);
  const auto x = array_of<1>(arrays[1]);
  const auto direction = residual.clone();
  double size = nd::matmul(residual, residual).item();
  for (int step = 0; step < steps; ++step) {
    const auto image = nd::eval(2.01 * direction);
    image.slice(but_first) -= direction.slice(but_last);
    image.slice(but_last) -= direction.slice(but_first);
    const double length = size / nd::matmul(direction, image).item();
    x += length * direction;
    residual -= length * image;
    const double previous = std::exchange(size, nd::matmul(residual, residual).item());
    direction.assign(residual + size / previous * direction);
  }
}

PROGRAM(levinson) {
  const auto correlation = array_of<1>(arrays[0]);
  const auto filter = array_of<1>(arrays[1]);
  double error = 1;
  for (index_t k = 0; k < filter.size(); ++k) {
    const auto known = filter.slice(range(k));
    const auto reversed = known.slice(range(none, none, -1));
    const double predicted = nd::sum(correlation.slice(range(k)) * reversed);
    const double reflection = -(correlation(k) + predicted) / error;
    known += reflection * reversed;
    filter(k) = reflection;
    error *= 1 - reflection * reflection;
  }
}

PROGRAM(logistic_regression) {
  const auto x = array_of<2>(arrays[0]);
  const auto labels = array_of<1>(arrays[1]);
  const auto weights = array_of<1>(arrays[2]);
  for (int step = 0; step < steps; ++step) {
    const auto chances = 1 / (1 + nd::exp(-nd::matmul(x, weights)));
    weights -= 0.001 * nd::matmul(chances - labels, x);
  }
}
