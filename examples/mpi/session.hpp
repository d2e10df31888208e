// Starts and ends MPI for an example. Every rank makes each call, and only the first prints.
#pragma once

#include <iostream>

#include <mpi.h>

class MpiSession {
 public:
  MpiSession(int& argc, char**& argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0) {
      std::cout.setstate(std::ios::failbit);
      std::cerr.setstate(std::ios::failbit);
    }
  }

  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;

  ~MpiSession() { MPI_Finalize(); }
};
