// How a mistake on one rank becomes an error on all of them, and not a hang.
//
// Every collective call first does all that can fail, and then reduces one packet of a fixed size.
// A rank that fails sends its packet from the handler, so the packets always pair up:
//
//   rank 0   compute, allocate ── packet ──┐             ┌── throw
//                                          ├─ Allreduce ─┤
//   rank 1   compute, throw ───── packet ──┘             └── throw
//
// Messages whose sizes depend on shapes come only after the packets have shown that the ranks agree
// on those shapes. A small reduction travels in the packet itself, and needs no other message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ndfuse/mpi/communicator.hpp>
#include <ndfuse/mpi/error_report.hpp>
#include <ndfuse/shape/dim.hpp>

namespace ndfuse::detail {

// A hash, by FNV-1a, of all that the ranks must agree on.
class CallSignature {
 public:
  explicit CallSignature(const char* operation) : operation_(operation) { add_text(operation); }

  CallSignature& add(index_t number) {
    hash_ = (hash_ ^ static_cast<std::uint64_t>(number)) * 0x100000001b3U;
    return *this;
  }

  CallSignature& add_text(std::string_view text) {
    for (const char letter : text) {
      add(letter);
    }
    return *this;
  }

  // The value has no padding: it is a number, or a struct of numbers of one type.
  template <class T>
  CallSignature& add_bytes([[maybe_unused]] const T& value) {
    if constexpr (!std::is_empty_v<T>) {
      add_text({reinterpret_cast<const char*>(&value), sizeof value});
    }
    return *this;
  }

  CallSignature& add_extents(std::span<const index_t> extents) {
    for (const index_t extent : extents) {
      add(extent);
    }
    return add(to_index(extents.size()));
  }

  // The error shows the last shape that is added so.
  CallSignature& add_shape(const DDim& shape) {
    shape_ = shape;
    return add_extents(shape);
  }

  [[nodiscard]] const char* operation() const { return operation_; }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }

  [[noreturn]] void fail_to_agree(int rank) const {
    fail<ShapeError>(operation_, ": the ranks disagree; rank ", rank, " has shape ", shape_,
                     ", and another has a different shape, element type or argument, or has not "
                     "made this call");
  }

 private:
  const char* operation_;
  std::uint64_t hash_ = 0xcbf29ce484222325U;
  DDim shape_;
};

struct AgreementPacket {
  static constexpr int nobody = -1;

  std::int32_t failed_rank = nobody;  // The lowest that failed.
  std::int16_t signatures_differ = 0;
  std::int16_t depth = 0;  // The greatest of the ranks' Communicator::depth.
  std::uint64_t signature = 0;
  std::byte payload[packet_bytes - 16] = {};
};

static_assert(sizeof(AgreementPacket) == packet_bytes);

// Merges the data of lower ranks into that of higher ones.
using MergeBytes = void (*)(const std::byte* earlier, std::byte* later);

inline void merge_nothing(const std::byte* /*earlier*/, std::byte* /*later*/) {}

// An MPI_User_function for one packet.
template <MergeBytes MergePayloads>
void merge_packets(void* lower, void* higher, int* /*count*/, MPI_Datatype* /*type*/) {
  AgreementPacket earlier;
  AgreementPacket later;
  std::memcpy(&earlier, lower, packet_bytes);
  std::memcpy(&later, higher, packet_bytes);
  if (earlier.failed_rank != AgreementPacket::nobody) {
    later.failed_rank = earlier.failed_rank;
  }
  if (earlier.signatures_differ != 0 || earlier.signature != later.signature ||
      earlier.depth != later.depth) {
    later.signatures_differ = 1;
  }
  later.depth = larger(earlier.depth, later.depth);
  if (later.failed_rank == AgreementPacket::nobody && later.signatures_differ == 0) {
    MergePayloads(earlier.payload, later.payload);
  }
  std::memcpy(higher, &later, packet_bytes);
}

// Reduces one item in place. The op is declared not to commute, so MPI keeps the order of the
// ranks.
inline void reduce_in_rank_order(const Communicator& ranks, void* item, MPI_Datatype type,
                                 MPI_User_function* merge) {
  if (ranks.size > 1) {
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create(merge, 0, &op);
    MPI_Allreduce(MPI_IN_PLACE, item, 1, type, op, ranks.handle);
    MPI_Op_free(&op);
  }
}

[[noreturn]] inline void throw_on_every_rank(const Communicator& ranks, const CallSignature& call,
                                             int failed_rank, const std::exception_ptr& failure) {
  if (failed_rank == AgreementPacket::nobody) {
    call.fail_to_agree(ranks.rank);
  }
  ErrorReport report;
  if (failed_rank == ranks.rank) {
    report.describe(failure);
  }
  MPI_Bcast(&report, sizeof report, MPI_BYTE, failed_rank, ranks.handle);
  report.raise(failed_rank);
}

// Reduces the packet. If any rank has failed, all throw the error of the lowest such rank.
inline void exchange_packets(Communicator& ranks, const CallSignature& call,
                             AgreementPacket& packet, MPI_User_function* merge,
                             std::exception_ptr failure = nullptr) {
  if (ranks.unreported) {
    failure = std::exchange(ranks.unreported, nullptr);
  }
  packet.failed_rank = failure ? ranks.rank : AgreementPacket::nobody;
  packet.signature = call.hash();
  packet.depth = static_cast<std::int16_t>(ranks.depth);
  reduce_in_rank_order(ranks, &packet, ranks.packet_type, merge);
  if (packet.failed_rank != AgreementPacket::nobody || packet.signatures_differ != 0) {
    on_exception([&] { throw_on_every_rank(ranks, call, packet.failed_rank, failure); },
                 [&] { ranks.reported = std::current_exception(); });
  }
}

// Returns once every rank has come here with the same signature and no error, or else throws on
// all.
inline void agree(Communicator& ranks, const CallSignature& call,
                  const std::exception_ptr& failure = nullptr) {
  AgreementPacket packet;
  exchange_packets(ranks, call, packet, merge_packets<merge_nothing>, failure);
}

// Ends a block of the user's code. Other ranks may still be inside it, where they may catch an
// error and make further collective calls. This rank answers each of those with its packet, until
// all have left the block. It returns the error that all of them then have, or null.
[[nodiscard]] inline std::exception_ptr wait_for_deeper_ranks(Communicator& ranks,
                                                              const CallSignature& call,
                                                              const std::exception_ptr& failure) {
  while (true) {
    AgreementPacket packet;
    std::exception_ptr shared = capture_exception(
        [&] { exchange_packets(ranks, call, packet, merge_packets<merge_nothing>, failure); });
    if (packet.depth <= ranks.depth) {
      return shared;
    }
  }
}

// Returns body(). If it throws on this rank alone, this rank waits for the next packet of the
// others, and all throw. It sends nothing otherwise.
template <class Body>
auto sharing_errors(Communicator& ranks, const char* operation, const Body& body) {
  return on_exception(body, [&] {
    if (std::current_exception() != ranks.reported && !mpi_has_ended()) {
      agree(ranks, CallSignature(operation), std::current_exception());
    }
  });
}

// Runs the body of a collective call, which exchanges packets. The other ranks have gone on after
// the last exchange, so the body does all that can fail before it.
template <class Body>
auto collectively(Communicator& ranks, const char* operation, const Body& body) {
  if (mpi_has_ended()) {
    fail<Error>(operation, ": MPI_Finalize has been called");
  }
  ranks.reported = nullptr;
  return sharing_errors(ranks, operation, body);
}

}  // namespace ndfuse::detail
