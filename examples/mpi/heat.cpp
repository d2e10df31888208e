// The plate of ../simulation/heat.cpp, with its rows split over the ranks of mpiexec.
#include <algorithm>
#include <iostream>
#include <utility>

#include <ndfuse/mpi.hpp>

#include "../simulation/run.hpp"

namespace simulation {

class Plate {
 public:
  using Grid = nd::mpi::Sharded<float, nd::Dim<2>, Place>;

  // One quarter starts at 100 degrees, and the rest at 0.
  explicit Plate(int side)
      : now_(nd::mpi::zeros<float>(MPI_COMM_WORLD, {side, side}, Place{})),
        next_(nd::empty_like(now_)) {
    const auto hot_rows = std::max<nd::index_t>(side / 2 - now_.offset(), 0);
    now_.local().slice(nd::range(hot_rows), nd::range(side / 2)).fill(100);
  }

  void step() {
    constexpr float rate = 0.2F;  // Diffusivity times the time step. Above 0.25 it is unstable.
    // Row i of the shard is row i + 1 of these. At an edge a cell is its own neighbour, so no heat
    // flows out.
    const auto rows = nd::mpi::with_halo(now_, 1, {.mode = nd::PadMode::edge});
    const auto u = rows.accessor();
    const auto next = next_.local().accessor();
    nd::for_each_index(
        nd::parallel, next.shape(), now_.place(), [=] NDFUSE_FN(nd::index_t i, nd::index_t j) {
          const float around =
              u(i, j) + u(i + 2, j) + u.clamped(i + 1, j - 1) + u.clamped(i + 1, j + 1);
          next(i, j) = u(i + 1, j) + rate * (around - 4 * u(i + 1, j));
        });
    std::swap(now_, next_);
  }

  void report(std::ostream& stream) const {
    stream << "mean temperature " << nd::mean(now_) << ", deviation " << nd::stddev(now_);
  }

  [[nodiscard]] const Grid& state() const { return now_; }

 private:
  Grid now_;
  Grid next_;
};

}  // namespace simulation

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) {
    std::cout.setstate(std::ios::failbit);  // Every rank makes each call, and one prints.
    std::cerr.setstate(std::ios::failbit);
  }
  const int status = simulation::run<simulation::Plate>(
      argc, argv, "mpi_heat [SIDE [STEPS [temperatures.npy]]]", 256, 10'000);
  MPI_Finalize();
  return status;
}
