// A reduction across shards. Each rank runs the reducer's own kernel but keeps its states, and MPI
// then joins those with the reducer's `merge`, as a back end joins the chunks of a long row.
//
//   rank 0: accumulate ─┐
//   rank 1: accumulate ─┴─ merge ─┐
//   rank 2: accumulate ───────────┴─ merge ── finish, on every rank
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>
#include <ndfuse/mpi/sharded.hpp>
#include <ndfuse/ops/common/apply.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The reducer whose results are the states of another.
template <class Reducer>
struct Unfinished : Reducer {
  static constexpr int results = Reducer::states;

  template <class State>
  NDFUSE_FN State finish(State state, index_t /*count*/) const {
    return state;
  }
};

// A reducer with one state is a sum, or finishes by doing nothing. Those need no new kernel.
template <class Reducer>
auto unfinished(const Reducer& reducer) {
  if constexpr (std::derived_from<Reducer, math::Sum<typename Reducer::Input>>) {
    return math::Sum<typename Reducer::Input>{};
  } else if constexpr (Reducer::states == 1) {
    return reducer;
  } else {
    return Unfinished<Reducer>{reducer};
  }
}

// The states of a reduction over some axes, on the host: a row for each field of the state, and a
// column for each result.
template <class Reducer, Expression X>
NDArray<typename Reducer::Input, Dim<2>> local_states(const char* operation, const Reducer& reducer,
                                                      const X& x, AxisSet axes) {
  using T = typename Reducer::Input;
  const DDim shape = reduced_shape(x.shape(), axes, true);
  const auto states =
      allocate_array<T>(operation, Dim<2>(Reducer::states, product(shape)), x.place());
  const auto tree =
      make_reduction(unfinished(reducer), to_input<T>(operation, x), x.shape(), axes, true);
  require_fresh(operation, *tree.node);
  // A pass stores a reduction's further results after the first.
  Region first;
  first.describe_dense(states.data(), size_of<T>, shape);
  evaluate_node(*tree.node, erased<place_of<X>>(tree).evaluate, {first, stored_place(x.place())});
  return states.to(Cpu{});
}

// The states of some results as a message: a header, and then each field for all the results.
template <class Reducer>
class StateMessage {
 public:
  using Lane = lane_t<typename Reducer::Input>;
  using State = math::Values<Lane, Reducer::states>;

  struct Header {
    index_t count;  // The number of elements that each state stands for.
    index_t results;
    Reducer reducer;
  };

  static constexpr index_t bytes(index_t results) {
    return size_of<Header> + results * size_of<State>;
  }

  // The fields in `states` are `stride` apart.
  static void write(std::byte* message, const Header& header, const Lane* states, index_t stride) {
    std::memcpy(message, &header, sizeof header);
    for (int field = 0; field < Reducer::states && header.results != 0; ++field) {
      std::memcpy(message + position(header, field, 0), states + field * stride,
                  to_size(header.results) * sizeof(Lane));
    }
  }

  // An empty shard is skipped, since not every reducer can merge the state of no elements.
  static void merge(const std::byte* earlier, std::byte* later) {
    const auto first = read<Header>(earlier);
    const auto second = read<Header>(later);
    if (second.count == 0) {
      std::memcpy(later, earlier, to_size(bytes(first.results)));
    } else if (first.count != 0) {
      for (index_t result = 0; result < first.results; ++result) {
        const State merged = first.reducer.merge(state(earlier, first, result), first.count,
                                                 state(later, first, result), second.count);
        for (int field = 0; field < Reducer::states; ++field) {
          std::memcpy(later + position(first, field, result), &merged[field], sizeof(Lane));
        }
      }
      const Header both{first.count + second.count, first.results, first.reducer};
      std::memcpy(later, &both, sizeof both);
    }
  }

  static void finish(const std::byte* message, Lane* results, index_t stride) {
    const auto header = read<Header>(message);
    for (index_t result = 0; result < header.results; ++result) {
      const auto values = header.reducer.finish(state(message, header, result), header.count);
      for (int field = 0; field < Reducer::results; ++field) {
        std::memcpy(results + field * stride + result, &values[field], sizeof(Lane));
      }
    }
  }

 private:
  template <class T>
  static T read(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  static index_t position(const Header& header, int field, index_t result) {
    return size_of<Header> + (field * header.results + result) * size_of<Lane>;
  }

  static State state(const std::byte* message, const Header& header, index_t result) {
    State fields;
    for (int field = 0; field < Reducer::states; ++field) {
      fields[field] = read<Lane>(message + position(header, field, result));
    }
    return fields;
  }
};

// An MPI_User_function for one message.
template <MergeBytes Merge>
void merge_messages(void* lower, void* higher, int* /*count*/, MPI_Datatype* /*type*/) {
  Merge(static_cast<const std::byte*>(lower), static_cast<std::byte*>(higher));
}

// Merges every rank's states, each of which stands for `count` elements, and finishes them. The
// results have a row for each of the reducer's. It is called inside `collectively`.
template <class Reducer>
NDArray<typename Reducer::Input, Dim<2>> merge_across(
    Communicator& ranks, CallSignature call, const Reducer& reducer,
    const NDArray<typename Reducer::Input, Dim<2>>& states, index_t count) {
  using T = typename Reducer::Input;
  using Message = StateMessage<Reducer>;
  const index_t size = states.shape()[1];
  const auto results = allocate_array<T>(call.operation(), Dim<2>(Reducer::results, size), Cpu{});
  call.add(static_cast<int>(dtype_of<T>)).add(size);

  AgreementPacket packet;
  if (Message::bytes(size) <= size_of<decltype(packet.payload)>) {
    Message::write(packet.payload, {count, size, reducer}, lanes_in(states), size);
    exchange_packets(ranks, call, packet, merge_packets<Message::merge>);
    Message::finish(packet.payload, lanes_in(results), size);
    return results;
  }

  // MPI takes a whole message as one item, and allocates room for a few. So they are kept short.
  const index_t most_bytes = smaller(ranks.part_bytes, index_t{1} << 20);
  const index_t most = larger<index_t>(most_bytes / size_of<typename Message::State>, 1);
  std::vector<std::byte> message(to_size(Message::bytes(smaller(size, most))));
  agree(ranks, call);
  for (index_t start = 0; start < size; start += most) {
    const index_t part = smaller(most, size - start);
    Message::write(message.data(), {count, part, reducer}, lanes_in(states) + start, size);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(static_cast<int>(Message::bytes(part)), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    reduce_in_rank_order(ranks, message.data(), type, merge_messages<Message::merge>);
    MPI_Type_free(&type);
    Message::finish(message.data(), lanes_in(results) + start, size);
  }
  return results;
}

// The same, from this rank's elements.
template <class Reducer, Expression X>
auto reduce_across(Communicator& ranks, const CallSignature& call, const Reducer& reducer,
                   const X& x, AxisSet axes) {
  return merge_across(ranks, call, reducer, local_states(call.operation(), reducer, x, axes),
                      reduced_count(x.shape(), axes));
}

// The sum of every rank's array, on the host, in a type in which kernels add.
template <Expression X>
auto sum_across(Communicator& ranks, const CallSignature& call, const X& x) {
  using T = compute_t<total_t<value_of<X>>>;
  const NDArray<T, Dim<2>> states = copy_as<T>(x).to(Cpu{}).reshape(DDim(1, x.size()));
  return merge_across(ranks, call, math::Sum<T>{}, states, 1).reshape(DDim(x.shape()));
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
