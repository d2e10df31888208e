// Seeded shapes, axes, layouts and values for property tests.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "support/tensor.hpp"

namespace test {

/// A shape, and the axes that make up its rows.
struct Rows {
  Shape shape;
  Axes axes;
};

enum class Along : std::uint8_t { any_axes, one_axis, last_axes };

/// Multiples of `step` from `low` to `high`, without 0. The default grid is coarse enough that a
/// float holds sums and products exactly, so a test of those needs no tolerance.
struct Grid {
  double low = -4;
  double high = 4;
  double step = 1.0 / 32;
};

/// The same draws on every platform. Set NDFUSE_TEST_SEED to a number to explore other ones.
class Random {
 public:
  explicit Random(std::uint64_t seed);

  /// Both ends are included.
  Index between(Index low, Index high);
  bool one_in(Index chances);

  /// Of rank 0 to 5 or now and then up to 12, with extents that favour the edges of lanes and
  /// tiles.
  Shape shape(int least_rank = 0);
  Shape shape_of_rank(int rank);

  /// A shape that broadcasts to the given one.
  Shape broadcastable(Shape shape);

  Axes axes(int rank, Along along);

  /// `small_count` random cases, and then those on both sides of each length at which a back end
  /// changes its method.
  std::vector<Rows> rows(Along along, int small_count);

  /// Contiguous, or any mixture of permuted, stepped, reversed, padded and misaligned.
  Layout destination(const Shape& shape);

  /// The same, or with a stride of 0.
  Layout source(const Shape& shape);

  Tensor values(const Shape& shape, Grid grid = {});

 private:
  Index extent();

  std::mt19937_64 engine_;
};

}  // namespace test
