// Clusters the rows of a matrix by k-means, from the seeds of k-means++.
#include <charconv>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

// In float, times or map coordinates would round to one point.
using Matrix = nd::NDArray<double, nd::Dim<2>>;
using Labels = nd::NDArray<nd::index_t, nd::Dim<1>>;

// The differences go straight into the sum. In NumPy, they would all be stored first.
auto squared_distance(const auto& a, const auto& b) { return nd::sum(nd::square(a - b), -1); }

// Draws each seed in proportion to its squared distance from the nearest earlier one.
Matrix choose_seeds(const Matrix& points, int count) {
  nd::Generator generator(0);
  const Matrix seeds = nd::empty<double>({count, points.shape(1)});
  const auto weights = nd::ones<double>({points.shape(0)});
  for (int seed = 0; seed < count; ++seed) {
    const auto totals = nd::cumulative_sum(weights);
    const double drawn = generator.uniform<double>({}).item() * totals(-1);
    seeds.slice(seed).assign(points.slice(nd::searchsorted(totals, drawn)));
    const auto distances = squared_distance(points, seeds.slice(seed));
    weights.assign(nd::where(seed == 0, distances, nd::minimum(weights, distances)));
  }
  return seeds;
}

// Lloyd's step: each centre moves to the mean of its points, or stays if it has none.
void move_centres(const Matrix& centres, const Matrix& points, const Labels& labels) {
  const auto sums = nd::zeros_like(centres);
  nd::index_add(sums, labels, points, 0);
  const auto counts = nd::bincount(labels, centres.shape(0)).unsqueeze(1);
  centres.assign(nd::where(counts > 0, sums / counts, centres));
}

Labels cluster(const Matrix& points, int count) {
  constexpr int most_steps = 300;
  const Matrix centres = choose_seeds(points, count);
  // Shapes (N, 1, D) and (K, D) give N x K distances, which go straight into the argmin.
  const auto nearest = [&] {
    return nd::argmin(squared_distance(points.unsqueeze(1), centres), 1);
  };
  Labels labels = nearest();
  bool settled = false;
  for (int step = 0; step < most_steps && !settled; ++step) {
    move_centres(centres, points, labels);
    const Labels next = nearest();
    settled = nd::array_equal(next, labels);
    labels = next;
  }
  std::cout << (settled ? "Settled" : "Stopped before settling") << ". Points in each cluster:\n"
            << nd::bincount(labels, count) << '\n';
  return labels;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string word = argc == 4 ? argv[2] : "";
  int count = 0;
  const char* const end = word.data() + word.size();
  if (std::from_chars(word.data(), end, count).ptr != end || count < 1) {
    std::cerr << "usage: ndfuse_kmeans POINTS.npy CLUSTERS LABELS.npy\n";
    return 2;
  }
  try {
    const Matrix points = nd::load_npy<double, nd::Dim<2>>(argv[1]);
    if (points.shape(0) < count || !nd::all(nd::isfinite(points))) {
      throw std::invalid_argument("the points must be finite, and no fewer than the clusters");
    }
    nd::save_npy(argv[3], cluster(points, count));
  } catch (const std::exception& error) {
    std::cerr << "kmeans: " << error.what() << '\n';
    return 1;
  }
}
