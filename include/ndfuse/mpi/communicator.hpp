// ndfuse's own copy of a user's communicator, so that their messages never meet.
#pragma once

#include <exception>

#include <mpi.h>

#include <ndfuse/core/integers.hpp>

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace ndfuse::detail {

// The size of the message that opens every collective call; see agreement.hpp.
inline constexpr int packet_bytes = 128;

inline bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

// Whether the MPI library says that it can send from, and receive into, a CUDA device's memory.
inline bool mpi_takes_device_memory() {
#if defined(MPIX_GPU_SUPPORT_CUDA) || defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

struct Communicator {
  // A failure of MPI itself ends the whole job, since the other ranks could not be told of it.
  explicit Communicator(MPI_Comm users) : original(users) {
    MPI_Comm_dup(users, &handle);
    MPI_Comm_set_errhandler(handle, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(handle, &rank);
    MPI_Comm_size(handle, &size);
    MPI_Type_contiguous(packet_bytes, MPI_BYTE, &packet_type);
    MPI_Type_commit(&packet_type);
  }

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  // An array may outlive MPI_Finalize, as a local variable of main does.
  ~Communicator() {
    if (!mpi_has_ended()) {
      MPI_Type_free(&packet_type);
      MPI_Comm_free(&handle);
    }
  }

  MPI_Comm original;
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Datatype packet_type = MPI_DATATYPE_NULL;
  int rank = 0;
  int size = 1;
  // Before MPI 4 a count is an int, so longer messages go in parts of this size.
  index_t part_bytes = index_t{1} << 30;
  // How many calls of `together` this rank is inside. It is -1 in MPI_Finalize.
  int depth = 0;
  // The error of a write that failed on this rank, until the next collective call reports it.
  std::exception_ptr unreported;
  // The error that all the ranks have thrown together, if they have since the last call began.
  std::exception_ptr reported;
};

}  // namespace ndfuse::detail
