// Moves the elements of arrays between ranks: from either place, and of any length.
#pragma once

#include <cstddef>
#include <vector>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/mpi/communicator.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The bytes of a contiguous array, at an address that MPI can use. Those on a device go through a
// buffer on the host, unless MPI takes device memory.
template <class P>
class MessageBuffer {
 public:
  template <class T, class D>
  MessageBuffer(const char* operation, const NDArray<T, D, P>& array)
      : owner_(Access::owner(array)),
        elements_(const_cast<std::byte*>(reinterpret_cast<const std::byte*>(array.data()))),
        size_(array.size() * size_of<T>),
        place_(array.place()) {
    if constexpr (!std::same_as<P, Cpu>) {
      if (!mpi_takes_device_memory()) {
        staged_ = allocate_array<std::uint8_t>(operation, Dim<1>(size_), Cpu{});
      }
      Backend<P>::synchronize(place_);  // MPI knows nothing of streams.
    }
  }

  [[nodiscard]] index_t size() const { return size_; }

  [[nodiscard]] std::byte* data() const {
    return staged_.size() != 0 ? reinterpret_cast<std::byte*>(staged_.data()) : elements_;
  }

  // Makes some of the array's bytes ready to be sent.
  void before_sending([[maybe_unused]] index_t start, [[maybe_unused]] index_t count) const {
    if constexpr (!std::same_as<P, Cpu>) {
      if (staged_.size() != 0 && count != 0) {
        Backend<P>::transfer(data() + start, Cpu{}, elements_ + start, place_, count);
      }
    }
  }

  // Puts all that was received in the array. This allocates nothing.
  void after_receiving() const {
    if constexpr (!std::same_as<P, Cpu>) {
      if (staged_.size() != 0) {
        Backend<P>::transfer(elements_, place_, data(), Cpu{}, size_);
      }
    }
  }

 private:
  Owner owner_;
  std::byte* elements_;
  index_t size_;
  P place_;
  NDArray<std::uint8_t, Dim<1>> staged_;
};

// Calls action(address, count) for each part of a message, in order.
template <class Action>
void for_each_part(const Communicator& ranks, std::byte* bytes, index_t size, Action action) {
  for (index_t start = 0; start < size; start += ranks.part_bytes) {
    action(bytes + start, static_cast<int>(smaller(ranks.part_bytes, size - start)));
  }
}

// Messages between pairs of ranks. They are listed first, which may throw, and run once the ranks
// have agreed. Those between two ranks pair up in the order of their listing.
template <class P>
class Transfers {
 public:
  Transfers(const char* operation, const Communicator& ranks)
      : operation_(operation), ranks_(ranks) {}

  template <class A>
  void send(const A& array, int receiver) {
    const auto& buffer = sent_.emplace_back(operation_, array.contiguous());
    buffer.before_sending(0, buffer.size());
    add(buffer, receiver, true);
  }

  // The array is contiguous.
  template <class A>
  void receive(const A& array, int sender) {
    add(received_.emplace_back(operation_, array), sender, false);
  }

  void run() {
    MPI_Request* request = requests_.data();
    for (const Part& part : parts_) {
      if (part.is_sent) {
        MPI_Isend(part.bytes, part.count, MPI_BYTE, part.peer, 0, ranks_.handle, request++);
      } else {
        MPI_Irecv(part.bytes, part.count, MPI_BYTE, part.peer, 0, ranks_.handle, request++);
      }
    }
    for (MPI_Request& each : requests_) {
      MPI_Wait(&each, MPI_STATUS_IGNORE);
    }
    for (const MessageBuffer<P>& buffer : received_) {
      buffer.after_receiving();
    }
  }

 private:
  struct Part {
    std::byte* bytes;
    int count;
    int peer;
    bool is_sent;
  };

  void add(const MessageBuffer<P>& buffer, int peer, bool is_sent) {
    for_each_part(ranks_, buffer.data(), buffer.size(), [&](std::byte* bytes, int count) {
      parts_.push_back({bytes, count, peer, is_sent});
      requests_.push_back(MPI_REQUEST_NULL);
    });
  }

  const char* operation_;
  const Communicator& ranks_;
  std::vector<MessageBuffer<P>> sent_;
  std::vector<MessageBuffer<P>> received_;
  std::vector<Part> parts_;
  std::vector<MPI_Request> requests_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
