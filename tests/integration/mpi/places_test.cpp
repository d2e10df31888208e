// What touches a place's memory: messages, and the states of a reduction. It also runs on CUDA.
#include "ranks.hpp"

namespace sharded {

// Messages then go in parts of a few bytes, as those of over 2^31 bytes always do.
class ShortMessages {
 public:
  explicit ShortMessages(bool shortens)
      : bytes_(nd::detail::communicator_of("test", MPI_COMM_WORLD)->part_bytes), usual_(bytes_) {
    bytes_ = shortens ? 40 : usual_;
  }
  ShortMessages(const ShortMessages&) = delete;
  ShortMessages& operator=(const ShortMessages&) = delete;
  ~ShortMessages() { bytes_ = usual_; }

 private:
  index_t& bytes_;
  index_t usual_;
};

TEST_CASE("scatter and gather keep every row") {
  for (const index_t rows : {0, 3, 11}) {
    const ShortMessages parts(rows == 11);
    const Plain<float> whole = random_floats({3, rows}, 1).transpose();
    const auto s =
        nd::mpi::scatter(MPI_COMM_WORLD, is_last_rank() ? whole : Plain<float>(), rank_count() - 1);
    const index_t share = rows / rank_count() + (own_rank() < rows % rank_count() ? 1 : 0);
    CHECK(s.shape() == whole.shape());
    CHECK(matches(s.local(), whole.slice(nd::range(s.offset(), s.offset() + share))));
    CHECK(matches(s, whole));
  }
}

TEST_CASE("a halo has the rows of the padded array") {
  using enum nd::PadMode;
  const auto whole = random_floats({6, 5}, 2);
  int seed = 0;
  for (const nd::PadMode mode : {constant, edge, reflect, symmetric, wrap}) {
    const ShortMessages parts(mode == wrap);
    const auto s = split(whole, seed++);
    for (const index_t width : {0, 1, 13}) {
      CAPTURE(seed, width);
      const auto padded =
          nd::pad(whole.to(nd::Cpu{}), {{width, width}, {0, 0}}, {.mode = mode, .value = 7});
      const index_t end = s.offset() + s.local().shape(0) + 2 * width;
      CHECK(matches(nd::mpi::with_halo(s, width, {.mode = mode, .value = 7}),
                    padded.slice(nd::range(s.offset(), end))));
      CHECK(matches(nd::mpi::halo(s, width, {.mode = mode, .value = 7}).after,
                    padded.slice(nd::range(end - width, end))));
    }
  }
}

TEST_CASE("a variance merges the states of uneven and empty shards") {
  for (int seed = 0; seed < 4; ++seed) {
    const ShortMessages parts(seed == 3);
    // The mean is so far from 0 that merging sums of squares would lose every digit.
    const Plain<float> whole = random_floats({seed == 2 ? 2000 : 23, 19, 2}, seed) + 4096.F;
    const auto s = split(whole, seed);
    for (const nd::DDim& axes : {nd::DDim(0), nd::DDim(0, 2), nd::DDim(0, 1, 2), nd::DDim(1)}) {
      CAPTURE(seed, axes);
      const auto variance = nd::var(s, axes, nd::ddof{1});
      CHECK(variance.is_replicated() == (axes[0] == 0));
      CHECK(matches(variance, nd::var(whole, axes, nd::ddof{1}), 1e-5));
      CHECK(has_same_bits_on_all_ranks(nd::mpi::gather(variance)));
    }
  }
}

}  // namespace sharded
