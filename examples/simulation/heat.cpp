// The heat equation on a square plate with insulated edges, by explicit finite differences.
#include <ostream>
#include <utility>

#include "run.hpp"

namespace simulation {

class Plate {
 public:
  using Grid = nd::NDArray<float, nd::Dim<2>, Place>;

  // One quarter starts at 100 degrees, and the rest at 0.
  explicit Plate(int side)
      : now_(nd::zeros<float>({side, side}, Place{})), next_(nd::empty_like(now_)) {
    now_.slice(nd::range(side / 2), nd::range(side / 2)).fill(100);
  }

  void step() {
    constexpr float rate = 0.2F;  // Diffusivity times the time step. Above 0.25 it is unstable.
    const auto u = now_.accessor();
    const auto next = next_.accessor();
    // At an edge a clamped read gives the cell itself, so no heat flows out.
    nd::for_each_index(
        nd::parallel, now_.shape(), now_.place(), [=] NDFUSE_FN(nd::index_t i, nd::index_t j) {
          const float around =
              u.clamped(i - 1, j) + u.clamped(i + 1, j) + u.clamped(i, j - 1) + u.clamped(i, j + 1);
          next(i, j) = u(i, j) + rate * (around - 4 * u(i, j));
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
  return simulation::run<simulation::Plate>(argc, argv, "heat [SIDE [STEPS [temperatures.npy]]]",
                                            256, 10'000);
}
