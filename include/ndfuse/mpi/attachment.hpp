// Attaches ndfuse's communicator to the user's, and keeps it answering until the program ends.
#pragma once

#include <memory>

#include <ndfuse/mpi/agreement.hpp>

namespace ndfuse::detail {

// A rank may leave out a collective call and go on to MPI_Finalize, as it does after an error that
// it alone has thrown. There it answers the others' packets, so that they throw and do not wait.
// MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, while messages still work.
//
// Only the world's communicator does this. The ranks may free the others at different times, and
// could not agree on an order in which to wait for them.
inline void answer_packets_in_finalize(Communicator& world) {
  const auto answer = [](MPI_Comm /*self*/, int /*key*/, void* attribute, void* /*state*/) {
    Communicator& ranks = *static_cast<Communicator*>(attribute);
    ranks.depth = -1;
    static_cast<void>(wait_for_deeper_ranks(ranks, CallSignature("MPI_Finalize"), nullptr));
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, answer, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &world);
  MPI_Comm_free_keyval(&key);
}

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
    if (users == MPI_COMM_WORLD) {
      answer_packets_in_finalize(**static_cast<Shared*>(attribute));
    }
  }
  return *static_cast<Shared*>(attribute);
}

}  // namespace ndfuse::detail
