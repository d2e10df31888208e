// Several results from one statement beside a statement for each, and a nested reduction beside the
// same with its inner results stored.
#include "compare.hpp"

namespace bench {
namespace {

// The two results are the rows of one matrix, so that both are checked.
template <class First, class Second>
void compare_pair(benchmark::State& state, const First& first, const Second& second) {
  const Matrix out = nd::zeros<float>(nd::Dim<2>(2, first().size()));
  const auto a = out.slice(0);
  const auto b = out.slice(1);
  const auto apart = [&] {
    a.assign(first());
    b.assign(second());
  };
  compare(state, out, [&] { nd::tie(a, b).assign(first(), second()); }, {apart});
}

void min_and_max_beside_each_alone(benchmark::State& state) {
  const Matrix x = random_array(nd::Dim<2>(state.range(0), state.range(1)), 1);
  const auto axis = state.range(2);
  compare_pair(state, [&] { return nd::min(x, axis); }, [&] { return nd::max(x, axis); });
}

void mean_and_var_beside_each_alone(benchmark::State& state) {
  const Matrix x = random_array(nd::Dim<2>(state.range(0), state.range(1)), 1);
  const auto axis = state.range(2);
  compare_pair(state, [&] { return nd::mean(x, axis); }, [&] { return nd::var(x, axis); });
}

void two_maps_beside_each_alone(benchmark::State& state) {
  const auto u = random_array(nd::make_dim(state.range(0)), 1);
  const auto v = random_array(u.shape(), 2);
  compare_pair(state, [&] { return u + 0.01F * v; }, [&] { return v - 0.01F * u; });
}

void nearest_centre_beside_stored_distances(benchmark::State& state) {
  const auto points = random_array(nd::Dim<3>(state.range(0), 1, state.range(2)), 1);
  const auto centres = random_array(nd::Dim<3>(1, state.range(1), state.range(2)), 2);
  const auto out = nd::zeros<float>(nd::make_dim(state.range(0)));
  const auto distances = [&] { return nd::sum(nd::square(points - centres), -1); };
  compare(state, out, [&] { out.assign(nd::argmin(distances(), 1)); },
          {[&] { out.assign(nd::argmin(nd::eval(distances()), 1)); }});
}

BENCHMARK(min_and_max_beside_each_alone)->ArgsProduct({{256, 65536}, {768}, {0, 1}});
BENCHMARK(mean_and_var_beside_each_alone)->ArgsProduct({{256, 65536}, {768}, {0, 1}});
BENCHMARK(two_maps_beside_each_alone)->Arg(16)->Arg(4096)->Arg(8192)->Arg(1 << 16)->Arg(1 << 24);
BENCHMARK(nearest_centre_beside_stored_distances)
    ->ArgsProduct({{2000, 100'000}, {8, 256}, {2, 3, 128}});

}  // namespace
}  // namespace bench
