// Users' kernels beside the raw loops that they stand for, and arrays of vectors beside arrays of
// numbers.
#include <algorithm>

#include "compare.hpp"

namespace bench {
namespace {

using nd::index_t;
using Vec3 = nd::Vec<float, 3>;

// The raw loops get every fact that an expert would give the compiler.
[[gnu::noinline]] void raw_blend(float* __restrict out, const float* __restrict x,
                                 const float* __restrict y, float weight, index_t size) {
  for (index_t i = 0; i < size; ++i) {
    out[i] = weight * x[i] + y[i];
  }
}

[[gnu::noinline]] void raw_laplacian(float* __restrict out, const float* __restrict u, index_t rows,
                                     index_t columns) {
  for (index_t i = 1; i < rows - 1; ++i) {
    for (index_t j = 1; j < columns - 1; ++j) {
      const float* const at = u + i * columns + j;
      out[(i - 1) * (columns - 2) + j - 1] = at[-columns] + at[columns] + at[-1] + at[1] - 4 * *at;
    }
  }
}

[[gnu::noinline]] void raw_clamped(float* __restrict out, const float* __restrict u, index_t rows,
                                   index_t columns) {
  for (index_t i = 0; i < rows; ++i) {
    const float* const above = u + std::max<index_t>(i - 1, 0) * columns;
    const float* const here = u + i * columns;
    const float* const below = u + std::min(i + 1, rows - 1) * columns;
    for (index_t j = 0; j < columns; ++j) {
      out[i * columns + j] = above[j] + below[j] + here[std::max<index_t>(j - 1, 0)] +
                             here[std::min(j + 1, columns - 1)] - 4 * here[j];
    }
  }
}

// With the edges taken out of it, the loop vectorises.
[[gnu::noinline]] void raw_peeled(float* __restrict out, const float* __restrict u, index_t rows,
                                  index_t columns) {
  for (index_t i = 0; i < rows; ++i) {
    const float* const above = u + std::max<index_t>(i - 1, 0) * columns;
    const float* const here = u + i * columns;
    const float* const below = u + std::min(i + 1, rows - 1) * columns;
    const auto cell = [&](index_t left, index_t j, index_t right) {
      out[i * columns + j] = above[j] + below[j] + here[left] + here[right] - 4 * here[j];
    };
    cell(0, 0, 1);
    for (index_t j = 1; j < columns - 1; ++j) {
      cell(j - 1, j, j + 1);
    }
    cell(columns - 2, columns - 1, columns - 1);
  }
}

[[gnu::noinline]] void raw_cross(float* __restrict out, const float* __restrict a,
                                 const float* __restrict b, index_t count) {
  for (index_t i = 0; i < 3 * count; i += 3) {
    out[i] = a[i + 1] * b[i + 2] - a[i + 2] * b[i + 1];
    out[i + 1] = a[i + 2] * b[i] - a[i] * b[i + 2];
    out[i + 2] = a[i] * b[i + 1] - a[i + 1] * b[i];
  }
}

struct Grids {
  Grids(index_t rows, index_t columns) : shape(rows, columns) {}
  explicit Grids(const benchmark::State& state) : Grids(state.range(0), state.range(1)) {}

  nd::Dim<2> shape;
  Matrix x = random_array(shape, 1);
  Matrix y = random_array(shape, 2);
  Matrix out = nd::zeros<float>(shape);
};

void for_each_blend(benchmark::State& state) {
  const Grids g(state);
  const float weight = g.x(0, 0);
  compare(state, g.out,
          [&] {
            nd::for_each(
                nd::parallel, [=](float& out, float x, float y) { out = weight * x + y; }, g.out,
                g.x, g.y);
          },
          {[&] { raw_blend(g.out.data(), g.x.data(), g.y.data(), weight, g.x.size()); }});
}

void map_blend(benchmark::State& state) {
  const Grids g(state);
  const float weight = g.x(0, 0);
  compare(
      state, g.out,
      [&] { g.out.assign(nd::map([=](float x, float y) { return weight * x + y; }, g.x, g.y)); },
      {[&] { raw_blend(g.out.data(), g.x.data(), g.y.data(), weight, g.x.size()); }});
}

void for_each_index_stencil(benchmark::State& state) {
  const Grids g(state);
  const Matrix inner = nd::zeros<float>({g.shape[0] - 2, g.shape[1] - 2});
  const auto u = g.x.accessor();
  const auto out = inner.accessor();
  const auto kernel = [=](index_t i, index_t j) {
    out(i, j) = u(i, j + 1) + u(i + 2, j + 1) + u(i + 1, j) + u(i + 1, j + 2) - 4 * u(i + 1, j + 1);
  };
  compare(state, inner, [&] { nd::for_each_index(nd::parallel, inner.shape(), nd::Cpu{}, kernel); },
          {[&] { raw_laplacian(inner.data(), g.x.data(), g.shape[0], g.shape[1]); }});
}

template <auto Peer>
void for_each_index_clamped(benchmark::State& state) {
  const Grids g(state);
  const auto u = g.x.accessor();
  const auto out = g.out.accessor();
  const auto kernel = [=](index_t i, index_t j) {
    out(i, j) = u.clamped(i - 1, j) + u.clamped(i + 1, j) + u.clamped(i, j - 1) +
                u.clamped(i, j + 1) - 4 * u(i, j);
  };
  compare(state, g.out, [&] { nd::for_each_index(nd::parallel, g.shape, nd::Cpu{}, kernel); },
          {[&] { Peer(g.out.data(), g.x.data(), g.shape[0], g.shape[1]); }});
}

struct Vectors : Grids {
  explicit Vectors(const benchmark::State& state) : Grids(state.range(0), 3) {}

  nd::NDArray<Vec3, nd::Dim<1>> a = nd::as_elements<Vec3>(x);
  nd::NDArray<Vec3, nd::Dim<1>> b = nd::as_elements<Vec3>(y);
  nd::NDArray<Vec3, nd::Dim<1>> result = nd::as_elements<Vec3>(out);
};

void for_each_cross(benchmark::State& state) {
  const Vectors v(state);
  const auto kernel = [](Vec3& out, Vec3 a, Vec3 b) { out = nd::cross(a, b); };
  compare(state, v.out, [&] { nd::for_each(nd::parallel, kernel, v.result, v.a, v.b); },
          {[&] { raw_cross(v.out.data(), v.x.data(), v.y.data(), v.a.size()); }});
}

// Here the peer is the same expression on the same memory, as numbers.
void vector_arithmetic(benchmark::State& state) {
  const Vectors v(state);
  compare(state, v.out, [&] { v.result.assign(v.a + 0.5 * v.b); },
          {[&] { v.out.assign(v.x + 0.5 * v.y); }});
}

BENCHMARK(for_each_blend)->Args({64, 768})->Args({4096, 4096});
BENCHMARK(map_blend)->Args({64, 768})->Args({4096, 4096});
BENCHMARK(for_each_index_stencil)->Args({256, 256})->Args({4096, 4096});
BENCHMARK(for_each_index_clamped<raw_clamped>)->Args({256, 256})->Args({4096, 4096});
BENCHMARK(for_each_index_clamped<raw_peeled>)->Args({256, 256})->Args({4096, 4096});
BENCHMARK(for_each_cross)->Arg(1 << 14)->Arg(1 << 22);
BENCHMARK(vector_arithmetic)->Arg(1 << 14)->Arg(1 << 22);

}  // namespace
}  // namespace bench
