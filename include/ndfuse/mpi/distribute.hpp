// Makes sharded arrays, and joins them again. Every function here is collective.
#pragma once

#include <exception>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/mpi/attachment.hpp>
#include <ndfuse/mpi/local_work.hpp>
#include <ndfuse/mpi/messages.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

inline void require_rows(const char* operation, const DDim& shape) {
  if (shape.rank() == 0) {
    fail<ShapeError>(operation, ": an array of rank 0 has no axis to split");
  }
}

template <class D>
D with_rows(D shape, index_t rows) {
  shape[0] = rows;
  return shape;
}

template <class T>
CallSignature signature_for(const char* operation) {
  return with_element<T>(CallSignature(operation));
}

template <Array A>
mpi::Shards<A> shards_of(const char* operation, const RowSplit& split, const A& rows) {
  return make_shards(operation, split, rows.shape(), rows.place(), [&] { return rows; });
}

// Gives every rank the rows of the others, in a contiguous array that has its own.
template <class P>
void share_rows(const CallSignature& call, const RowSplit& split, const MessageBuffer<P>& whole) {
  Communicator& ranks = split.ranks();
  const index_t row_bytes = whole.size() / larger<index_t>(split.rows(), 1);
  whole.before_sending(split.own_start() * row_bytes, split.own_count() * row_bytes);
  const bool is_one_part = whole.size() <= ranks.part_bytes;
  std::vector<int> counts;
  std::vector<int> starts;
  for (int rank = 0; is_one_part && rank < ranks.size; ++rank) {
    counts.push_back(static_cast<int>(split.count(rank) * row_bytes));
    starts.push_back(static_cast<int>(split.start(rank) * row_bytes));
  }
  agree(ranks, call);
  if (is_one_part && whole.size() != 0) {
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, whole.data(), counts.data(), starts.data(),
                   MPI_BYTE, ranks.handle);
  }
  for (int rank = 0; !is_one_part && rank < ranks.size; ++rank) {
    for_each_part(ranks, whole.data() + split.start(rank) * row_bytes,
                  split.count(rank) * row_bytes, [&](std::byte* bytes, int count) {
                    MPI_Bcast(bytes, count, MPI_BYTE, rank, ranks.handle);
                  });
  }
  whole.after_receiving();
}

template <class X>
array_for<X> gather_shards(const CallSignature& arguments, const X& x) {
  const char* const operation = arguments.operation();
  const RowSplit& split = split_of(x);
  return collectively(split.ranks(), operation, [&] {
    rethrow_failures(x);
    auto whole = allocate_array<value_of<X>>(operation, x.shape(), x.place());
    shard_of(x).visit([&](const auto& part) {
      const auto own = rows_beside(whole, split, !split.is_replicated);
      own.assign(part);
    });
    const CallSignature call = with_operand(arguments, x);
    if (split.is_replicated) {
      agree(split.ranks(), call);
    } else {
      share_rows(call, split, MessageBuffer<place_of<X>>(operation, whole));
    }
    return whole;
  });
}

}  // namespace detail::inline NDFUSE_BUILD

namespace mpi::inline NDFUSE_BUILD {

/// The array whose rows are those of every rank, in rank order. It shares the elements of `rows`. A
/// rank may have any number of rows, or none, but the other extents must agree.
template <Expression X>
[[nodiscard]] auto from_local(MPI_Comm communicator, const X& rows) {
  constexpr const char* name = "from_local";
  const auto ranks = detail::communicator_of(name, communicator);
  return detail::collectively(*ranks, name, [&] {
    detail::require_rows(name, rows.shape());
    const auto own = ndfuse::eval(rows);
    const auto partition = std::make_shared<detail::RowPartition>(
        detail::RowPartition{ranks, std::vector<index_t>(detail::to_size(ranks->size + 1))});
    detail::agree(*ranks, detail::signature_for<detail::value_of<X>>(name).add_shape(
                              detail::with_rows(own.shape(), 0)));
    std::vector<index_t>& starts = partition->starts;
    const index_t count = own.shape(0);
    MPI_Allgather(&count, sizeof count, MPI_BYTE, &starts[1], sizeof count, MPI_BYTE,
                  ranks->handle);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return detail::shards_of(name, {partition}, own);
  });
}

/// Zeros, split evenly. `shape` is that of the whole array.
template <class T, class D = DDim, detail::Place P = Cpu>
[[nodiscard]] Sharded<T, D, P> zeros(MPI_Comm communicator, const detail::IntegerList& shape,
                                     const P& place = {}) {
  const auto ranks = detail::communicator_of("zeros", communicator);
  return detail::collectively(*ranks, "zeros", [&] {
    detail::require_rows("zeros", shape.values);
    detail::bytes_of_array<T>("zeros", shape.values);
    const auto split = detail::RowSplit::even(ranks, shape.values[0]);
    const auto own = ndfuse::zeros<T>(D(detail::with_rows(shape.values, split.own_count())), place);
    detail::agree(*ranks, detail::signature_for<T>("zeros").add_shape(shape.values));
    return detail::shards_of("zeros", split, own);
  });
}

/// Splits the root's array evenly, into new arrays. The other ranks pass an array of the same type,
/// such as an empty one, which gives only their place.
template <Expression X>
[[nodiscard]] auto scatter(MPI_Comm communicator, const X& whole, int root = 0) {
  constexpr const char* name = "scatter";
  using T = detail::value_of<X>;
  const auto ranks = detail::communicator_of(name, communicator);
  return detail::collectively(*ranks, name, [&] {
    if (root < 0 || root >= ranks->size) {
      detail::fail<ValueError>(name, ": the root is ", root, ", of ", ranks->size, " ranks");
    }
    const auto call = detail::signature_for<T>(name).add(root);
    DDim shape = whole.shape();
    detail::agree(*ranks, call);
    MPI_Bcast(&shape, sizeof shape, MPI_BYTE, root, ranks->handle);
    detail::require_rows(name, shape);

    const auto split = detail::RowSplit::even(ranks, shape[0]);
    const auto own = detail::allocate_array<T>(
        name, detail::dim_of<X>(detail::with_rows(shape, split.own_count())), whole.place());
    detail::Transfers<detail::place_of<X>> transfers(name, *ranks);
    if (ranks->rank == root) {
      const auto source = detail::evaluate_for_reading(whole);
      for (int rank = 0; rank < ranks->size; ++rank) {
        const auto rows = detail::narrow_view(source, 0, split.start(rank), split.count(rank));
        if (rank == root) {
          own.assign(rows);
        } else {
          transfers.send(rows, rank);
        }
      }
    } else {
      transfers.receive(own, root);
    }
    detail::agree(*ranks, call);
    transfers.run();
    return detail::shards_of(name, split, own);
  });
}

/// The whole array, as a new NDArray on every rank.
template <detail::ShardedExpression X>
[[nodiscard]] auto gather(const X& x) {
  return detail::gather_shards(detail::CallSignature("gather"), x);
}

/// Every rank holds a plain array already, so this only evaluates it.
template <Expression X>
[[nodiscard]] auto gather(const X& x) {
  return ndfuse::eval(x);
}

/// Throws on every rank if an error is waiting on any: in this value, or from a write.
template <detail::ShardedExpression X>
void check(const X& x) {
  detail::Communicator& ranks = detail::split_of(x).ranks();
  detail::collectively(ranks, "check", [&] {
    detail::agree(ranks, detail::CallSignature("check"), detail::shard_of(x).failure);
  });
}

/// Runs your own code on each rank, and returns its result. If it throws on any, this throws on
/// all.
template <std::invocable Function>
auto together(MPI_Comm communicator, Function function) {
  const auto ranks = detail::communicator_of("together", communicator);
  const auto leave = [&](const std::exception_ptr& failure) {
    --ranks->depth;
    const detail::CallSignature call("together");
    if (const std::exception_ptr shared = detail::wait_for_deeper_ranks(*ranks, call, failure)) {
      std::rethrow_exception(shared);
    }
  };
  const auto run = [&] {
    ++ranks->depth;
    return detail::on_exception([&] { return function(); },
                                [&] { leave(std::current_exception()); });
  };
  if constexpr (std::is_void_v<decltype(function())>) {
    run();
    leave(nullptr);
  } else {
    auto result = run();
    leave(nullptr);
    return result;
  }
}

}  // namespace mpi::inline NDFUSE_BUILD
}  // namespace ndfuse
