// The programs of in_numpy.py as the plain loops that a C++ programmer would write first. They have
// no blocking and no intrinsics, and make no array that a loop does not need.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "problem.hpp"

namespace {

using Index = std::int64_t;

template <class T = double>
T* elements_of(const Buffer& buffer) {
  return static_cast<T*>(buffer.data);
}

template <class T>
std::vector<T> zeros(Index count) {
  return std::vector<T>(static_cast<std::size_t>(count));
}

double dot(const double* a, const double* b, Index count, Index step = 1) {
  double sum = 0;
  for (Index i = 0; i < count; ++i) {
    sum += a[i * step] * b[i * step];
  }
  return sum;
}

}  // namespace

PROGRAM(wave) {
  double* old = elements_of(arrays[0]);
  double* now = elements_of(arrays[1]);
  const Index n = arrays[0].shape[0];
  for (int step = 0; step < steps; ++step) {
    for (Index i = 1; i < n - 1; ++i) {
      old[i] = 2 * now[i] - old[i] + 0.25 * (now[i - 1] - 2 * now[i] + now[i + 1]);
    }
    std::swap(old, now);
  }
}

PROGRAM(maxwell) {
  double* const ex = elements_of(arrays[0]);
  double* const ey = elements_of(arrays[1]);
  double* const hz = elements_of(arrays[2]);
  const Index rows = arrays[0].shape[0];
  const Index n = arrays[0].shape[1];
  for (int step = 0; step < steps; ++step) {
    std::fill_n(ey, n, std::sin(0.1 * step));
    for (Index at = n; at < rows * n; ++at) {
      ey[at] -= 0.5 * (hz[at] - hz[at - n]);
    }
    for (Index i = 0; i < rows; ++i) {
      for (Index at = i * n + 1; at < i * n + n; ++at) {
        ex[at] -= 0.5 * (hz[at] - hz[at - 1]);
      }
    }
    for (Index i = 0; i < rows - 1; ++i) {
      for (Index at = i * n; at < i * n + n - 1; ++at) {
        hz[at] -= 0.5 * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
      }
    }
  }
}

PROGRAM(poisson) {
  const float* const source = elements_of<float>(arrays[0]);
  auto* const u = elements_of<float>(arrays[1]);
  const Index n = arrays[0].shape[0];
  for (int step = 0; step < steps; ++step) {
    const std::vector<float> copy(u, u + n * n * n);
    const float* const old = copy.data();
    for (Index i = 1; i < n - 1; ++i) {
      for (Index j = 1; j < n - 1; ++j) {
        const Index row = (i * n + j) * n;
        for (Index at = row + 1; at < row + n - 1; ++at) {
          const float neighbours = old[at - n * n] + old[at + n * n] + old[at - n] + old[at + n] +
                                   old[at - 1] + old[at + 1];
          u[at] = (neighbours + source[at]) / 6;
        }
      }
    }
  }
}

PROGRAM(life) {
  auto* const cells = elements_of<std::uint8_t>(arrays[0]);
  const Index n = arrays[0].shape[0];
  for (int step = 0; step < steps; ++step) {
    const std::vector<std::uint8_t> copy(cells, cells + n * n);
    const std::uint8_t* const old = copy.data();
    const auto column = [&](Index at) { return old[at - n] + old[at] + old[at + n]; };
    for (Index i = 1; i < n - 1; ++i) {
      for (Index at = i * n + 1; at < i * n + n - 1; ++at) {
        const auto block = static_cast<std::uint8_t>(column(at - 1) + column(at) + column(at + 1));
        cells[at] = static_cast<std::uint8_t>(int{block == 3} | (int{block == 4} & old[at]));
      }
    }
  }
}

PROGRAM(tridiagonal) {
  const Index n = arrays[0].shape[1];
  for (Index row = 0; row < arrays[0].shape[0]; ++row) {
    const double* const off = elements_of(arrays[0]) + row * n;
    double* const diagonal = elements_of(arrays[1]) + row * n;
    double* const x = elements_of(arrays[2]) + row * n;
    for (Index j = 1; j < n; ++j) {
      const double factor = off[j] / diagonal[j - 1];
      diagonal[j] -= factor * off[j];
      x[j] -= factor * x[j - 1];
    }
    x[n - 1] /= diagonal[n - 1];
    for (Index j = n - 2; j >= 0; --j) {
      x[j] = (x[j] - off[j + 1] * x[j + 1]) / diagonal[j];
    }
  }
}

PROGRAM(cholesky) {
  double* const a = elements_of(arrays[0]);
  const Index n = arrays[0].shape[0];
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double rest = a[i * n + j] - dot(a + i * n, a + j * n, j);
      a[i * n + j] = j < i ? rest / a[j * n + j] : std::sqrt(rest);
    }
  }
}

PROGRAM(gram_schmidt) {
  double* const a = elements_of(arrays[0]);
  const Index rows = arrays[0].shape[0];
  const Index n = arrays[0].shape[1];
  for (Index k = 0; k < n; ++k) {
    const double length = std::sqrt(dot(a + k, a + k, rows, n));
    for (Index i = 0; i < rows; ++i) {
      a[i * n + k] /= length;
    }
    for (Index j = k + 1; j < n; ++j) {
      const double overlap = dot(a + k, a + j, rows, n);
      for (Index i = 0; i < rows; ++i) {
        a[i * n + j] -= a[i * n + k] * overlap;
      }
    }
  }
}

PROGRAM(elimination) {
  double* const a = elements_of(arrays[0]);
  const Index n = arrays[0].shape[0];
  for (Index k = 0; k < n; ++k) {
    for (Index i = k + 1; i < n; ++i) {
      const double factor = a[i * n + k] /= a[k * n + k];
      for (Index j = k + 1; j < n; ++j) {
        a[i * n + j] -= factor * a[k * n + j];
      }
    }
  }
}

PROGRAM(shortest_paths) {
  auto* const d = elements_of<std::int32_t>(arrays[0]);
  const Index n = arrays[0].shape[0];
  for (Index k = 0; k < n; ++k) {
    for (Index i = 0; i < n; ++i) {
      const std::int32_t first_leg = d[i * n + k];
      for (Index j = 0; j < n; ++j) {
        d[i * n + j] = std::min(d[i * n + j], first_leg + d[k * n + j]);
      }
    }
  }
}

PROGRAM(gravity) {
  const double* const mass = elements_of(arrays[0]);
  double* const position = elements_of(arrays[1]);
  double* const velocity = elements_of(arrays[2]);
  const Index n = arrays[0].shape[0];
  for (int step = 0; step < steps; ++step) {
    for (Index i = 0; i < n; ++i) {
      double ax = 0;
      double ay = 0;
      for (Index j = 0; j < n; ++j) {
        const double dx = position[j] - position[i];
        const double dy = position[n + j] - position[n + i];
        const double squared = dx * dx + dy * dy + 0.01;
        const double pull = mass[j] / (squared * std::sqrt(squared));
        ax += dx * pull;
        ay += dy * pull;
      }
      velocity[i] += 0.001 * ax;
      velocity[n + i] += 0.001 * ay;
    }
    for (Index i = 0; i < 2 * n; ++i) {
      position[i] += 0.001 * velocity[i];
    }
  }
}

PROGRAM(conjugate_gradient) {
  double* const residual = elements_of(arrays[0]);
  double* const x = elements_of(arrays[1]);
  const Index n = arrays[0].shape[0];
  std::vector<double> padded = zeros<double>(n + 2);
  std::vector<double> images = zeros<double>(n);
  double* const direction = padded.data() + 1;
  double* const image = images.data();
  std::copy_n(residual, n, direction);
  double size = dot(residual, residual, n);
  for (int step = 0; step < steps; ++step) {
    for (Index i = 0; i < n; ++i) {
      image[i] = 2.01 * direction[i] - direction[i - 1] - direction[i + 1];
    }
    const double length = size / dot(direction, image, n);
    for (Index i = 0; i < n; ++i) {
      x[i] += length * direction[i];
      residual[i] -= length * image[i];
    }
    const double previous = std::exchange(size, dot(residual, residual, n));
    for (Index i = 0; i < n; ++i) {
      direction[i] = residual[i] + size / previous * direction[i];
    }
  }
}

PROGRAM(levinson) {
  const double* const correlation = elements_of(arrays[0]);
  double* const filter = elements_of(arrays[1]);
  const Index n = arrays[0].shape[0];
  std::vector<double> copy = zeros<double>(n);
  double* const reversed = copy.data();
  double error = 1;
  for (Index k = 0; k < n; ++k) {
    std::reverse_copy(filter, filter + k, reversed);
    const double reflection = -(correlation[k] + dot(correlation, reversed, k)) / error;
    for (Index i = 0; i < k; ++i) {
      filter[i] += reflection * reversed[i];
    }
    filter[k] = reflection;
    error *= 1 - reflection * reflection;
  }
}

PROGRAM(logistic_regression) {
  const double* const x = elements_of(arrays[0]);
  const double* const labels = elements_of(arrays[1]);
  double* const weights = elements_of(arrays[2]);
  const Index n = arrays[0].shape[1];
  for (int step = 0; step < steps; ++step) {
    std::vector<double> sums = zeros<double>(n);
    double* const gradient = sums.data();
    for (Index i = 0; i < arrays[0].shape[0]; ++i) {
      const double miss = 1 / (1 + std::exp(-dot(x + i * n, weights, n))) - labels[i];
      for (Index j = 0; j < n; ++j) {
        gradient[j] += miss * x[i * n + j];
      }
    }
    for (Index j = 0; j < n; ++j) {
      weights[j] -= 0.001 * gradient[j];
    }
  }
}
