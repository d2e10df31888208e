// One .npy file that all the ranks read and write.
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>

#include <sys/resource.h>

#include "ranks.hpp"

namespace sharded {

// An empty folder for this number of ranks.
std::filesystem::path new_folder() {
  std::filesystem::path folder = "files_of_" + std::to_string(rank_count());
  MPI_Barrier(MPI_COMM_WORLD);
  if (own_rank() == 0) {
    std::filesystem::remove_all(folder);
    std::filesystem::create_directory(folder);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return folder;
}

bool holds_bytes_of(const std::filesystem::path& path, const nd::NDArray<float>& array) {
  std::ostringstream found;
  std::ostringstream wanted;
  found << std::ifstream(path, std::ios::binary).rdbuf();
  nd::save_npy(wanted, array);
  return found.str() == wanted.str();
}

TEST_CASE("a parallel save writes the bytes of an ordinary one") {
  const auto path = new_folder() / "x.npy";
  for (const index_t rows : {13, 0}) {
    const auto x = random_floats({rows, 3, 2}, 1);
    nd::mpi::save_npy(path, split(x, 2));
    CHECK(holds_bytes_of(path, x));
    CHECK(matches(nd::mpi::load_npy<float>(MPI_COMM_WORLD, path), x));
  }
  const auto total = nd::sum(split(random_floats({5, 3}, 1), 2), 0);
  nd::save_npy(path, total);
  CHECK(holds_bytes_of(path, total.local()));
}

TEST_CASE("a load takes Fortran order and another dtype") {
  const auto path = new_folder() / "x.npy";
  const auto x = random_floats({2, 3, 7}, 1).transpose();
  nd::mpi::together(MPI_COMM_WORLD, [&] {
    if (own_rank() == 0) {
      nd::save_npy(path, x);
    }
  });
  const auto s = nd::mpi::load_npy<double>(MPI_COMM_WORLD, path);
  const auto own = s.local();
  CHECK(s.shape() == x.shape());
  CHECK(std::equal(own.begin(), own.end(), x.begin() + s.offset() * 6));
  CHECK_THROWS_AS(nd::mpi::load_npy<float>(MPI_COMM_WORLD, is_last_rank() ? "missing.npy" : path),
                  nd::IoError);
}

TEST_CASE("a save that fails on one rank leaves the old file, and no other") {
  const auto folder = new_folder();
  const auto old = random_floats({4, 2}, 1);
  nd::mpi::save_npy(folder / "x.npy", split(old, 2));
  const auto s = split(random_floats({100, 50}, 2), 0);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{is_last_rank() ? 1000 : usual.rlim_cur, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  bool failed = false;
  try {
    nd::mpi::save_npy(folder / "x.npy", s);
  } catch (const nd::IoError&) {
    failed = true;
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(failed);
  CHECK_THROWS_AS(nd::mpi::save_npy(folder / "missing" / "x.npy", s), nd::IoError);
  CHECK(holds_bytes_of(folder / "x.npy", old));
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 1);
}

TEST_CASE("ranks that save arrays with different splits leave the old file") {
  const auto path = new_folder() / "x.npy";
  const auto old = random_floats({4, 2}, 1);
  const auto on_last = split(old, 0);
  const auto on_first = split(old, 1);
  nd::mpi::save_npy(path, on_last);
  if (rank_count() > 1) {
    CHECK_THROWS_AS(nd::mpi::save_npy(path, is_last_rank() ? on_first : on_last), nd::ShapeError);
  }
  CHECK(holds_bytes_of(path, old));
}

// The test of examples/mpi/nearest.cpp reads these files.
TEST_CASE("points on a spiral", "[.spiral]") {
  const auto points = nd::empty<float>({42, 2});
  const float queries[] = {1.32F, 3.97F};
  for (index_t row = 0; row < 42; ++row) {
    const float angle = row < 40 ? static_cast<float>(row) / 10 : queries[row - 40];
    points(row, 0) = (1 + angle) * std::cos(angle);
    points(row, 1) = (1 + angle) * std::sin(angle);
  }
  CHECK_NOTHROW(nd::save_npy("spiral.npy", points.slice(nd::range(40))));
  CHECK_NOTHROW(nd::save_npy("queries.npy", points.slice(nd::range(40, 42))));
}

}  // namespace sharded
