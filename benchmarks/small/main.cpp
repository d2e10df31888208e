// Times statements on a few elements, where the cost of the call is all that counts. Each time is
// also given in units of xtensor's smallest add, which runs in turn with it.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <numeric>
#include <thread>
#include <vector>

#include "../compare.hpp"
#include "xtensor.hpp"

namespace bench {
namespace {

constexpr int calls = 5000;

// The least of many turns, since a turn is short enough to be hit by one interruption.
template <class Statement>
void report(const char* name, Statement statement) {
  const Job ours = [&] {
    for (int call = 0; call < calls; ++call) {
      statement();
      benchmark::ClobberMemory();
    }
  };
  const Job unit = [] { any_wrong_answer = add_in_xtensor(calls) != 32 || any_wrong_answer; };
  double our_time = seconds_per_run(ours, 1);
  double unit_time = seconds_per_run(unit, 1);
  for (int turn = 0; turn < 100; ++turn) {
    our_time = std::min(our_time, seconds_per_run(ours, 1));
    unit_time = std::min(unit_time, seconds_per_run(unit, 1));
  }
  std::printf("  %-44s %7.1f ns %6.2f units\n", name, our_time / calls * 1e9, our_time / unit_time);
}

void expect(double actual, double wanted) {
  any_wrong_answer = any_wrong_answer || !(std::abs(actual - wanted) <= 1e-3);
}

template <class Vector, class Matrix>
void report_all(const char* title) {
  std::puts(title);
  const Matrix a = nd::ones<float>({4, 4});
  const Matrix b = a.clone();
  const Matrix y = a.clone();
  report("y.assign(a + b), 4 x 4", [&] { y.assign(a + b); });
  expect(y(3, 3), 2);

  const Vector v = nd::ones<float>({32});
  float dot = 0;
  report("matmul(v, v).item(), 32", [&] { dot = nd::matmul(v, v).item(); });
  expect(dot, 32);
  report("sum(v * v), 32", [&] { dot = nd::sum(v * v); });
  expect(dot, 32);

  const Matrix zeros = nd::zeros<float>({32, 32});
  const Vector column = zeros.slice(nd::all, 3);
  report("v += column * 2, 32, strided", [&] { v += column * 2; });
  report("v += m.slice(all, 5) * 2", [&] { v += zeros.slice(nd::all, 5) * 2; });
  expect(v(31), 1);

  const Matrix r = (nd::arange<float>(256) % 2).reshape({4, 64});
  const Matrix o = r.clone();
  report("o.assign(layer_norm(r)), 4 x 64", [&] { o.assign(nd::layer_norm(r)); });
  expect(o(3, 63), 1);
}

// Here the peer is the same loop on pointers.
template <class Algorithm>
void report_iterators(const char* name, Algorithm algorithm) {
  const nd::NDArray<float> source = random_array(nd::make_dim(100, 1000), 1);
  const nd::NDArray<float> x = source.clone();
  const auto time = [&](const auto& first, const auto& last) {
    const Job job = [&] {
      x.assign(source);
      benchmark::DoNotOptimize(algorithm(first, last));
    };
    return seconds_per_run(job, 1);
  };
  std::vector<double> ratios(21);
  std::ranges::generate(
      ratios, [&] { return time(x.begin(), x.end()) / time(x.data(), x.data() + x.size()); });
  std::printf("  %-44s %7.2f\n", name, median(ratios));
}

}  // namespace
}  // namespace bench

int main() try {
  namespace nd = ndfuse;
  // From here on the C++ runtime takes the process for one with threads.
  std::thread([] {}).join();
  bench::report_all<nd::NDArray<float>, nd::NDArray<float>>("Dynamic rank");
  bench::report_all<nd::NDArray<float, nd::Dim<1>>, nd::NDArray<float, nd::Dim<2>>>("Static rank");
  std::puts("Iterators of a contiguous array, over pointers");
  bench::report_iterators("std::accumulate", [](const auto& first, const auto& last) {
    return std::accumulate(first, last, 0.F);
  });
  bench::report_iterators("std::transform", [](const auto& first, const auto& last) {
    return *(std::transform(first, last, first, [](float x) { return 2 * x; }) - 1);
  });
  bench::report_iterators("std::sort", [](const auto& first, const auto& last) {
    std::sort(first, last);
    return *first;
  });
  return bench::any_wrong_answer ? 1 : 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
