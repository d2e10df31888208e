// Times sharded arrays beside plain ones. On one rank it shows what sharding itself costs. On more,
// it shows the gain in speed, and what a reduction adds to its local part and a bare MPI_Allreduce.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <exception>
#include <functional>
#include <stdexcept>

#include <ndfuse/mpi.hpp>

namespace nd = ndfuse;

namespace {

using Matrix = nd::NDArray<float, nd::Dim<2>>;
using Job = std::function<void()>;

int own_rank = 0;
int rank_count = 1;

// One rank never waits, so its processor time serves, and leaves out other programs' turns.
double now() {
  timespec time{};
  clock_gettime(rank_count == 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

// The jobs take turns. A turn lasts until the slowest rank is done, and the shortest turn counts.
void compare(const char* name, const Job& first, const Job& second) {
  constexpr int turns = 200;
  double least[2] = {1e30, 1e30};
  for (int turn = 0; turn < 2 * turns; ++turn) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    (turn % 2 == 0 ? first : second)();
    double time = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    least[turn % 2] = std::min(least[turn % 2], time);
  }
  if (own_rank == 0) {
    std::printf("| %s | %.1f | %.1f | %.3f |\n", name, least[0], least[1], least[0] / least[1]);
  }
}

void heading(const char* first, const char* second) {
  if (own_rank == 0) {
    std::printf("\n| %d rank(s) | %s, µs | %s, µs | Ratio |\n|---|---|---|---|\n", rank_count,
                first, second);
  }
}

void require_close(const nd::NDArray<float>& found, const nd::NDArray<float>& wanted) {
  if (!nd::allclose(found, wanted, {.rtol = 1e-4, .atol = 1e-3})) {
    throw std::runtime_error("a sharded result differs from the plain one");
  }
}

template <class X>
auto main_job(const X& x, const X& r, const nd::NDArray<float>& w) {
  return nd::normalize(nd::layer_norm(x + r, w, w));
}

template <class X>
auto heavy_job(const X& x) {
  return nd::erf(nd::sin(x)) * nd::tanh(nd::cos(x));
}

void run() {
  nd::Generator generator(1);
  const Matrix x = generator.normal<float>({2048, 768});
  const Matrix r = generator.normal<float>({2048, 768});
  const nd::NDArray<float> w = generator.normal<float>({768});
  const auto sx = nd::mpi::scatter(MPI_COMM_WORLD, x);
  const auto sr = nd::mpi::scatter(MPI_COMM_WORLD, r);
  const auto sy = nd::empty_like(sx);
  const Matrix rows = sx.local();
  sy.assign(main_job(sx, sr, w));
  require_close(nd::mpi::gather(sy), main_job(x, r, w));
  require_close(nd::mpi::gather(nd::var(sx, 0)), nd::var(x, 0));

  // The plain jobs use the shards' own memory, so that both sides have the same pages.
  if (rank_count == 1) {
    const Matrix residual = sr.local();
    const Matrix y = sy.local();
    heading("Sharded", "Plain");
    compare(
        "`normalize(layer_norm(x + r, w, b))`", [&] { sy.assign(main_job(sx, sr, w)); },
        [&] { y.assign(main_job(rows, residual, w)); });
    compare(
        "`erf(sin(x)) * tanh(cos(x))`", [&] { sy.assign(heavy_job(sx)); },
        [&] { y.assign(heavy_job(rows)); });
  } else {
    const Matrix y = nd::empty_like(x);
    heading("Plain, on one", "Sharded");
    const auto alone = [&] {
      if (own_rank == 0) {
        y.assign(heavy_job(x));
      }
    };
    compare("`erf(sin(x)) * tanh(cos(x))`", alone, [&] { sy.assign(heavy_job(sx)); });
  }

  const auto add_up = [](float* values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  };
  float total = 0;
  heading("Sharded", "Local and `MPI_Allreduce`");
  compare(
      "`sum(x)`", [&] { total = nd::sum(sx); },
      [&] {
        total = nd::sum(rows);
        add_up(&total, 1);
      });
  compare(
      "`sum(x, 0)`", [&] { static_cast<void>(nd::sum(sx, 0)); },
      [&] { add_up(nd::eval(nd::sum(rows, 0)).data(), 768); });
  compare(
      "`var(x, 0)`", [&] { static_cast<void>(nd::var(sx, 0)); },
      [&] { add_up(nd::eval(nd::var(rows, 0)).data(), 768); });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  try {
    run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
