// For each query, finds the nearest rows of a .npy file by cosine similarity. The file may be
// larger than any one machine, since each rank of mpiexec reads and searches only its share.
#include <exception>
#include <iostream>

#include <ndfuse/mpi.hpp>

#include "session.hpp"

namespace nd = ndfuse;

namespace {

void search(const char* vectors_path, const char* queries_path) {
  const auto vectors = nd::mpi::load_npy<float, nd::Dim<2>>(MPI_COMM_WORLD, vectors_path);
  const auto queries = nd::mpi::together(MPI_COMM_WORLD, [&] {
    return nd::eval(nd::normalize(nd::load_npy<float, nd::Dim<2>>(queries_path)));
  });

  vectors.assign(nd::normalize(vectors));
  const auto scores = nd::matmul(vectors, queries.transpose());
  const auto best = nd::topk(scores, vectors.shape(0) < 3 ? vectors.shape(0) : 3, {.axis = 0});

  const auto rows = nd::mpi::gather(best.indices);
  const auto similarities = nd::mpi::gather(best.values);
  for (nd::index_t query = 0; query < queries.shape(0); ++query) {
    std::cout << "query " << query << ":";
    for (nd::index_t place = 0; place < rows.shape(0); ++place) {
      std::cout << " row " << rows(place, query) << " (" << similarities(place, query) << ")";
    }
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  const MpiSession session(argc, argv);
  if (argc != 3) {
    std::cerr << "usage: mpi_nearest vectors.npy queries.npy\n";
    return 2;
  }
  try {
    std::cout.precision(3);
    search(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
