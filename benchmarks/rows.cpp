// ndfuse beside itself: a formula beside the built-in function, two threads beside one, and a large
// array beside its parts.
#if defined(_OPENMP)
#include <omp.h>
#endif

#include "compare.hpp"

namespace bench {
namespace {

struct Workload {
  explicit Workload(const benchmark::State& state) : shape(state.range(0), state.range(1)) {}

  nd::Dim<2> shape;
  Matrix x = random_array(shape, 1);
  Matrix out = nd::zeros<float>(shape);
  nd::NDArray<float, nd::Dim<1>> weight = random_array(nd::make_dim(shape[1]), 3);
  nd::NDArray<float, nd::Dim<1>> bias = random_array(nd::make_dim(shape[1]), 4);
};

void layer_norm_from_mean_and_sqrt(benchmark::State& state) {
  const Workload w(state);
  const auto formula = [&] {
    const auto centred = w.x - nd::mean(w.x, -1, nd::keepdims);
    const auto variance = nd::mean(centred * centred, -1, nd::keepdims);
    w.out.assign(centred / nd::sqrt(variance + 1e-5) * w.weight + w.bias);
  };
  compare(state, w.out, formula, {[&] { w.out.assign(nd::layer_norm(w.x, w.weight, w.bias)); }});
}

void softmax_on_two_threads(benchmark::State& state) {
#if defined(_OPENMP)
  const Workload w(state);
  const auto on = [&](int threads) {
    return [&, threads] {
      omp_set_num_threads(threads);
      w.out.assign(nd::softmax(w.x));
      omp_set_num_threads(1);
    };
  };
  compare(state, w.out, on(2), {on(1)});
#else
  state.SkipWithMessage("built without OpenMP");
#endif
}

void layer_norm_beside_its_tenths(benchmark::State& state) {
  const Workload w(state);
  const auto in_parts = [&](nd::index_t parts) {
    return [&, rows = w.shape[0] / parts] {
      for (nd::index_t first = 0; first < w.shape[0]; first += rows) {
        const auto part = nd::range(first, first + rows);
        w.out.slice(part).assign(nd::layer_norm(w.x.slice(part), w.weight, w.bias));
      }
    };
  };
  compare(state, w.out, in_parts(1), {in_parts(10)});
}

BENCHMARK(layer_norm_beside_its_tenths)->Args({163840, 768});
BENCHMARK(layer_norm_from_mean_and_sqrt)->Args({64, 768})->Args({16384, 768});
BENCHMARK(softmax_on_two_threads)->ArgsProduct({{4, 64, 128, 1024}, {768}});

}  // namespace
}  // namespace bench
