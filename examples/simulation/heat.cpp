// The heat equation on a square plate with insulated edges, by explicit finite differences.
//
// With SIMULATE_ON_MPI, the plate's rows are split over the ranks of mpiexec.
#include <algorithm>
#include <ostream>
#include <utility>

#if defined(SIMULATE_ON_MPI)
#include <ndfuse/mpi.hpp>

#include "../mpi/session.hpp"
#endif

#include "run.hpp"

namespace simulation {

using Rows = nd::NDArray<float, nd::Dim<2>, Place>;

// One quarter of the plate starts at 100 degrees, and the rest at 0. These are its rows from
// `first`.
inline void heat_corner(const Rows& rows, nd::index_t first) {
  const nd::index_t half = rows.shape(1) / 2;
  rows.slice(nd::range(std::max<nd::index_t>(half - first, 0)), nd::range(half)).fill(100);
}

// One step in time. `before` has the rows of `after`, and `Halo` more on each side.
template <int Halo>
void spread_heat(const Rows& before, const Rows& after) {
  constexpr float rate = 0.2F;  // Diffusivity times the time step. Above 0.25 it is unstable.
  const auto u = before.accessor();
  const auto next = after.accessor();
  // At an edge a clamped read gives the cell itself, so no heat flows out.
  nd::for_each_index(
      nd::parallel, after.shape(), after.place(), [=] NDFUSE_FN(nd::index_t row, nd::index_t j) {
        const nd::index_t i = row + Halo;
        const float around =
            u.clamped(i - 1, j) + u.clamped(i + 1, j) + u.clamped(i, j - 1) + u.clamped(i, j + 1);
        next(row, j) = u(i, j) + rate * (around - 4 * u(i, j));
      });
}

class Plate {
 public:
#if defined(SIMULATE_ON_MPI)
  using Grid = nd::mpi::Sharded<float, nd::Dim<2>, Place>;

  explicit Plate(int side) : now_(nd::mpi::zeros<float>(MPI_COMM_WORLD, {side, side}, Place{})) {
    nd::mpi::check(next_);  // A rank may have had no memory for it.
    heat_corner(now_.local(), now_.offset());
  }

  void step() {
    spread_heat<1>(nd::mpi::with_halo(now_, 1, {.mode = nd::PadMode::edge}), next_.local());
    std::swap(now_, next_);
  }
#else
  using Grid = Rows;

  explicit Plate(int side) : now_(nd::zeros<float>({side, side}, Place{})) { heat_corner(now_, 0); }

  void step() {
    spread_heat<0>(now_, next_);
    std::swap(now_, next_);
  }
#endif

  void report(std::ostream& stream) const {
    stream << "mean temperature " << nd::mean(now_) << ", deviation " << nd::stddev(now_);
  }

  [[nodiscard]] const Grid& state() const { return now_; }

 private:
  Grid now_;
  Grid next_ = nd::empty_like(now_);
};

}  // namespace simulation

int main(int argc, char** argv) {
#if defined(SIMULATE_ON_MPI)
  const MpiSession session(argc, argv);
#endif
  return simulation::run<simulation::Plate>(argc, argv, "heat [SIDE [STEPS [temperatures.npy]]]",
                                            256, 10'000);
}
