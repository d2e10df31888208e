// Runs the test cases on every rank, in the same order.
#include <catch2/catch_session.hpp>
#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Catch::Session session;
  session.configData().runOrder = Catch::TestRunOrder::Declared;
  const int status = session.run(argc, argv);
  MPI_Finalize();
  return status;
}
