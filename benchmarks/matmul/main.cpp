// nd::matmul with BLAS and without, beside direct calls of that BLAS. OMP_NUM_THREADS sets the
// threads of all three. The program fails if any of them gets a wrong answer.
#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include <cblas.h>

#include "../compare.hpp"
#include "built_in.hpp"

namespace bench {
namespace {

using Array = nd::NDArray<float>;

// A MiniLM encoder.
constexpr int hidden = 384;
constexpr int feed_forward = 1536;
constexpr int heads = 12;
constexpr int head_size = hidden / heads;

// Small enough that rounding in a long sum stays within the tolerance of `agree`.
Array factor(const nd::DDim& shape, unsigned seed) { return random_array(shape, seed) / 4; }

int argument(const benchmark::State& state, std::size_t index) {
  return static_cast<int>(state.range(index));
}

// Reports the peer's median time and rate, and the median ratios of the other two to its time.
void beside(benchmark::State& state, const Array& a, const Array& b, const Array& out,
            const Job& peer) {
  const std::array<Job, 3> jobs{peer, [&] { nd::matmul(a, b, out); },
                                [&] { built_in_matmul(a, b, out); }};
  if (!agree(out, jobs[1], peer) || !agree(out, jobs[2], peer)) {
    any_wrong_answer = true;
    state.SkipWithError("ndfuse and its peer disagree");
    return;
  }
  const bool threaded = nd::detail::threads_for(nd::index_t{1} << 40) > 1;
  const int runs = 1 + static_cast<int>((threaded ? 3e-2 : 1e-3) / seconds_per_run(peer, 1));
  std::array<std::vector<double>, 3> times;
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      if (threaded) {
        // Until the last job's pool of threads has stopped spinning.
        std::this_thread::sleep_for(std::chrono::milliseconds(job == 1 ? 120 : 15));
      }
      times[job].push_back(seconds_per_run(jobs[job], runs));
    }
  }
  const double seconds = median(times[0]);
  state.counters["peer_us"] = seconds * 1e6;
  state.counters["peer_gflops"] = 2e-9 * static_cast<double>(out.size() * a.shape(-1)) / seconds;
  const auto ratio = [&](std::vector<double> ours) {
    std::transform(ours.begin(), ours.end(), times[0].begin(), ours.begin(), std::divides<>());
    return median(ours);
  };
  state.counters["with_blas"] = ratio(times[1]);
  state.counters["built_in"] = ratio(times[2]);
}

void square(benchmark::State& state) {
  const int n = argument(state, 0);
  const Array a = factor({n, n}, 1);
  const Array b = factor({n, n}, 2);
  const Array out = nd::zeros<float>({n, n});
  beside(state, a, b, out, [&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, b.data(), n, 0,
                out.data(), n);
  });
}

// Sentences times a weight that is stored as PyTorch stores it, with a row for each output.
void linear(benchmark::State& state) {
  const int batch = argument(state, 0);
  const int tokens = argument(state, 1);
  const int inputs = argument(state, 2);
  const int outputs = argument(state, 3);
  const Array x = factor({batch, tokens, inputs}, 1);
  const Array weight = factor({outputs, inputs}, 2);
  const Array out = nd::zeros<float>({batch, tokens, outputs});
  beside(state, x, weight.transpose(), out, [&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, batch * tokens, outputs, inputs, 1,
                x.data(), inputs, weight.data(), inputs, 0, out.data(), outputs);
  });
}

// A view of (batch, heads, tokens, head_size), in which the heads of a token lie together.
Array split_heads(const benchmark::State& state, unsigned seed) {
  return factor({state.range(0), state.range(1), heads, head_size}, seed).transpose(1, 2);
}

const float* head_of(const Array& x, nd::index_t index) {
  return x.data() + index / heads * x.strides()[0] + index % heads * head_size;
}

void attention_scores(benchmark::State& state) {
  const int tokens = argument(state, 1);
  const Array queries = split_heads(state, 1);
  const Array keys = split_heads(state, 2);
  const Array out = nd::zeros<float>({state.range(0), heads, tokens, tokens});
  beside(state, queries, nd::matrix_transpose(keys), out, [&] {
    for (nd::index_t index = 0; index < state.range(0) * heads; ++index) {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, tokens, tokens, head_size, 1,
                  head_of(queries, index), hidden, head_of(keys, index), hidden, 0,
                  out.data() + index * tokens * tokens, tokens);
    }
  });
}

void attention_values(benchmark::State& state) {
  const int tokens = argument(state, 1);
  const Array scores = factor({state.range(0), heads, tokens, tokens}, 1);
  const Array values = split_heads(state, 2);
  const Array out = nd::zeros<float>(values.shape());
  beside(state, scores, values, out, [&] {
    for (nd::index_t index = 0; index < state.range(0) * heads; ++index) {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, tokens, head_size, tokens, 1,
                  scores.data() + index * tokens * tokens, tokens, head_of(values, index), hidden,
                  0, out.data() + index * tokens * head_size, head_size);
    }
  });
}

void matrix_times_vector(benchmark::State& state) {
  const int rows = argument(state, 0);
  const Array a = factor({rows, hidden}, 1);
  const Array x = factor({hidden}, 2);
  const Array out = nd::zeros<float>({rows});
  beside(state, a, x, out, [&] {
    cblas_sgemv(CblasRowMajor, CblasNoTrans, rows, hidden, 1, a.data(), hidden, x.data(), 1, 0,
                out.data(), 1);
  });
}

void vector_times_matrix(benchmark::State& state) {
  const int columns = argument(state, 0);
  const Array x = factor({hidden}, 1);
  const Array b = factor({hidden, columns}, 2);
  const Array out = nd::zeros<float>({columns});
  beside(state, x, b, out, [&] {
    cblas_sgemv(CblasRowMajor, CblasTrans, hidden, columns, 1, b.data(), columns, x.data(), 1, 0,
                out.data(), 1);
  });
}

// Nobody calls a BLAS for these, so the peer is a loop on one thread that knows the size.
void stack_of_3_by_3(benchmark::State& state) {
  const Array a = factor({state.range(0), 3, 3}, 1);
  const Array b = factor(a.shape(), 2);
  const Array out = nd::zeros<float>(a.shape());
  beside(state, a, b, out, [size = a.size(), &a, &b, &out] {
    const float* __restrict const x = a.data();
    const float* __restrict const y = b.data();
    float* __restrict const z = out.data();
    for (nd::index_t at = 0; at < size; at += 9) {
      for (nd::index_t row = at; row < at + 9; row += 3) {
        for (nd::index_t column = 0; column < 3; ++column) {
          z[row + column] = x[row] * y[at + column] + x[row + 1] * y[at + 3 + column] +
                            x[row + 2] * y[at + 6 + column];
        }
      }
    }
  });
}

BENCHMARK(square)->RangeMultiplier(2)->Range(256, 2048)->UseRealTime();
BENCHMARK(linear)
    ->ArgsProduct({{1, 32}, {32}, {hidden}, {hidden, feed_forward}})
    ->ArgsProduct({{1, 32}, {32}, {feed_forward}, {hidden}})
    ->UseRealTime();
BENCHMARK(attention_scores)->Args({1, 32})->Args({32, 32})->UseRealTime();
BENCHMARK(attention_values)->Args({1, 32})->Args({32, 32})->UseRealTime();
BENCHMARK(matrix_times_vector)->Arg(feed_forward)->Arg(100'000)->UseRealTime();
BENCHMARK(vector_times_matrix)->Arg(feed_forward)->UseRealTime();
BENCHMARK(stack_of_3_by_3)->Arg(100'000)->UseRealTime();

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
#if defined(OPENBLAS_VERSION)
  benchmark::AddCustomContext("BLAS", openblas_get_config());  // It names the kernels in use.
#endif
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return bench::any_wrong_answer ? 1 : 0;
}
