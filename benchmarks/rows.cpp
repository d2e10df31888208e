// Fused row operations, as a user writes them, beside hand-written xsimd loops.
#include "compare.hpp"
#include "hand_written.hpp"

namespace bench {
namespace {

struct Workload {
  explicit Workload(const benchmark::State& state) : shape(state.range(0), state.range(1)) {}

  template <class Peer>
  void run(benchmark::State& state, const Job& ours, Peer peer) const {
    compare(state, out, ours,
            {[&] { peer(HandWritten<false>{shape[0], shape[1]}); },
             [&] { peer(HandWritten<true>{shape[0], shape[1]}); }});
  }

  nd::Dim<2> shape;
  Matrix x = random_array(shape, 1);
  Matrix y = random_array(shape, 2);
  Matrix out = nd::zeros<float>(shape);
  nd::NDArray<float, nd::Dim<1>> weight = random_array(nd::make_dim(shape[1]), 3);
  nd::NDArray<float, nd::Dim<1>> bias = random_array(nd::make_dim(shape[1]), 4);
  nd::NDArray<float, nd::Dim<1>> scratch = nd::zeros<float>({shape[1]});
};

void add(benchmark::State& state) {
  const Workload w(state);
  w.run(
      state, [&] { w.out.assign(w.x + w.y); },
      [&](auto loops) { loops.add(w.x.data(), w.y.data(), w.out.data()); });
}

void normalize(benchmark::State& state) {
  const Workload w(state);
  w.run(
      state, [&] { w.out.assign(nd::normalize(w.x)); },
      [&](auto loops) { loops.normalize(w.x.data(), w.out.data()); });
}

void layer_norm(benchmark::State& state) {
  const Workload w(state);
  w.run(
      state, [&] { w.out.assign(nd::layer_norm(w.x, w.weight, w.bias)); },
      [&](auto loops) {
        loops.layer_norm(w.x.data(), w.weight.data(), w.bias.data(), w.out.data());
      });
}

void add_layer_norm(benchmark::State& state) {
  const Workload w(state);
  w.run(
      state, [&] { w.out.assign(nd::layer_norm(w.x + w.y, w.weight, w.bias)); },
      [&](auto loops) {
        loops.add_layer_norm(w.x.data(), w.y.data(), w.weight.data(), w.bias.data(),
                             w.scratch.data(), w.out.data());
      });
}

void softmax(benchmark::State& state) {
  const Workload w(state);
  w.run(
      state, [&] { w.out.assign(nd::softmax(w.x)); },
      [&](auto loops) { loops.softmax(w.x.data(), w.scratch.data(), w.out.data()); });
}

// Here the peer is ndfuse's own layer_norm.
void layer_norm_from_mean_and_sqrt(benchmark::State& state) {
  const Workload w(state);
  const auto formula = [&] {
    const auto centred = w.x - nd::mean(w.x, -1, nd::keepdims);
    const auto variance = nd::mean(centred * centred, -1, nd::keepdims);
    w.out.assign(centred / nd::sqrt(variance + 1e-5) * w.weight + w.bias);
  };
  compare(state, w.out, formula, {[&] { w.out.assign(nd::layer_norm(w.x, w.weight, w.bias)); }});
}

BENCHMARK(add)->Args({64, 768})->Args({16384, 768});
BENCHMARK(normalize)->Args({64, 768})->Args({16384, 768});
BENCHMARK(layer_norm)->Args({64, 768})->Args({16384, 768})->Args({8192, 64});
BENCHMARK(add_layer_norm)->Args({64, 768})->Args({16384, 768});
BENCHMARK(softmax)->Args({64, 768})->Args({16384, 768});
BENCHMARK(layer_norm_from_mean_and_sqrt)->Args({64, 768})->Args({16384, 768});

}  // namespace
}  // namespace bench
