// A disc of particles of equal mass that attract one another, by leapfrog integration.
#include <cmath>
#include <ostream>

#include "run.hpp"

namespace simulation {

using Vec3 = nd::Vec<float, 3>;

class Disc {
 public:
  using Vectors = nd::NDArray<Vec3, nd::Dim<1>, Place>;

  explicit Disc(int count)
      : position_(nd::empty<Vec3>({count}, Place{})),
        velocity_(nd::empty_like(position_)),
        acceleration_(nd::empty_like(position_)),
        potential_(nd::empty_like<float>(position_)) {
    arrange();
    attract();
  }

  // A sunflower's spiral, slightly warped, that turns about its axis.
  void arrange() {
    const auto position = position_.accessor();
    const auto velocity = velocity_.accessor();
    nd::for_each_index(nd::parallel, position_.shape(), Place{}, [=] NDFUSE_FN(nd::index_t i) {
      constexpr double golden_angle = 2.399963229728653;
      const auto rank = static_cast<double>(i);
      const double radius = std::sqrt((rank + 0.5) / static_cast<double>(position.size()));
      const double x = radius * std::cos(golden_angle * rank);
      const double y = radius * std::sin(golden_angle * rank);
      position(i) = {x, y, 0.2 * x * y};
      velocity(i) = nd::cross(Vec3{0, 0, 1}, position(i));
    });
  }

  // Each particle feels all the others. The total mass and the constant of gravity are 1.
  void attract() {
    constexpr float softening = 0.1F;
    const auto all = position_.accessor();
    const float mass = 1 / static_cast<float>(all.size());
    nd::for_each(
        nd::parallel,
        [=] NDFUSE_FN(Vec3 & acceleration, float& potential, Vec3 here) {
          Vec3 pull{};
          float depth = -1 / softening;  // The loop counts the particle itself.
          for (nd::index_t other = 0; other < all.size(); ++other) {
            const Vec3 apart = all(other) - here;
            const float nearness = 1 / std::sqrt(nd::dot(apart, apart) + softening * softening);
            pull += nearness * nearness * nearness * apart;
            depth += nearness;
          }
          acceleration = mass * pull;
          potential = -mass * depth;
        },
        acceleration_, potential_, position_);
  }

  void step() {
    constexpr float time_step = 0.005F;
    const auto kicked = velocity_ + time_step / 2 * acceleration_;
    nd::tie(velocity_, position_).assign(kicked, position_ + time_step * kicked);
    attract();
    velocity_ += time_step / 2 * acceleration_;
  }

  void report(std::ostream& stream) const {
    // Every pair is in the potential of both its particles.
    stream << "energy " << nd::mean(nd::dot(velocity_, velocity_) + potential_) / 2
           << ", mean radius " << nd::mean(nd::length(position_));
  }

  [[nodiscard]] const Vectors& state() const { return position_; }

 private:
  Vectors position_;
  Vectors velocity_;
  Vectors acceleration_;
  nd::NDArray<float, nd::Dim<1>, Place> potential_;
};

}  // namespace simulation

int main(int argc, char** argv) {
  return simulation::run<simulation::Disc>(argc, argv, "particles [COUNT [STEPS [positions.npy]]]",
                                           1000, 400);
}
