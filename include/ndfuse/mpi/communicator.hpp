// ndfuse's own copy of a user's communicator, so that their messages never meet.
#pragma once

#include <exception>
#include <memory>
#include <utility>

#include <mpi.h>

#include <ndfuse/core/error.hpp>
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
  // The error of a write that failed on this rank, until the next collective call reports it.
  std::exception_ptr unreported;
  // The error that all the ranks have thrown together, if they have since the last call began.
  std::exception_ptr reported;
};

// The copy is made by the first call, which is therefore collective, and is kept as an attribute of
// the user's communicator.
inline std::shared_ptr<Communicator> communicator_of(const char* operation, MPI_Comm users) {
  using Shared = std::shared_ptr<Communicator>;
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0 || mpi_has_ended()) {
    fail<Error>(operation, ": MPI is not running; call this between MPI_Init and MPI_Finalize");
  }
  int joins_two_groups = 0;
  if (users != MPI_COMM_NULL) {
    MPI_Comm_test_inter(users, &joins_two_groups);
  }
  if (users == MPI_COMM_NULL || joins_two_groups != 0) {
    fail<ValueError>(operation, ": the communicator is null, or is an intercommunicator");
  }
  static const int key = [] {
    const auto release = [](MPI_Comm /*users*/, int /*key*/, void* attribute, void* /*state*/) {
      delete static_cast<Shared*>(attribute);
      return int{MPI_SUCCESS};
    };
    int created = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &created, nullptr);
    return created;
  }();
  void* attribute = nullptr;
  int found = 0;
  MPI_Comm_get_attr(users, key, &attribute, &found);
  if (found == 0) {
    attribute = new Shared(std::make_shared<Communicator>(users));
    MPI_Comm_set_attr(users, key, attribute);
  }
  return *static_cast<Shared*>(attribute);
}

}  // namespace ndfuse::detail
