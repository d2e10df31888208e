// A program that uses the mpi component, as the only rank.
#include <exception>
#include <iostream>

#include <ndfuse/mpi.hpp>

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const auto s = ndfuse::mpi::from_local(MPI_COMM_WORLD, ndfuse::NDArray<float>{1, 2, 3});
  MPI_Finalize();
  return s.shape(0) == 3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
