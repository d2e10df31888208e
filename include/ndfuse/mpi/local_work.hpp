// Runs an ordinary function on each rank's own rows, with no message.
//
// Operands broadcast by the shapes of the whole arrays. A plain or a replicated operand that has
// all the rows is cut to this rank's:
//
//   sharded (1000, 8)  +  plain (1000, 1)  +  plain (8)      as the user sees it
//   local    (250, 8)  +  view   (250, 1)  +  plain (8)      as one of four ranks computes it
#pragma once

#include <type_traits>

#include <ndfuse/array/view_methods.hpp>
#include <ndfuse/mpi/sharded.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class X, class... Rest>
const auto& first_sharded([[maybe_unused]] const X& x, [[maybe_unused]] const Rest&... rest) {
  if constexpr (ShardedExpression<X>) {
    return x;
  } else {
    return first_sharded(rest...);
  }
}

template <class X>
bool is_split([[maybe_unused]] const X& x) {
  if constexpr (ShardedExpression<X>) {
    return !x.is_replicated();
  } else {
    return false;
  }
}

// Throws the error of the first operand that carries one.
template <class... Xs>
void rethrow_failures(const Xs&... operands) {
  const auto check = []<class X>([[maybe_unused]] const X& x) {
    if constexpr (ShardedExpression<X>) {
      if (shard_of(x).failure) {
        std::rethrow_exception(shard_of(x).failure);
      }
    }
  };
  (check(operands), ...);
}

template <class X>
bool has_right_rank([[maybe_unused]] const X& x) {
  if constexpr (ShardedExpression<X>) {
    return shard_of(x).has_right_rank;
  } else {
    return true;
  }
}

// Returns decide(), which reads the arguments that say whether a call communicates, such as its
// axis. If they are wrong, or an operand's number of axes is in doubt, this rank cannot tell
// whether the others are waiting for it. So it does not keep the error for later, but shares it.
template <class Decide, class... Xs>
auto deciding(const char* operation, const Decide& decide, const Xs&... operands) {
  Communicator& ranks = split_of(first_sharded(operands...)).ranks();
  if (!(has_right_rank(operands) && ...)) {
    collectively(ranks, operation, [&] { rethrow_failures(operands...); });
  }
  return sharing_errors(ranks, operation, decide);
}

// A result of such operands would have no split, and so could not carry the error.
inline void require_same_split(const char* operation, const RowSplit& a, const RowSplit& b) {
  if (a.partition == b.partition) {
    return;
  }
  sharing_errors((a.partition ? a : b).ranks(), operation, [&] {
    if (&a.ranks() != &b.ranks()) {
      fail<ValueError>(operation, ": the operands have different communicators");
    }
    if (a.partition->starts != b.partition->starts) {
      fail<ShapeError>(operation, ": the operands, of ", a.rows(), " and ", b.rows(),
                       " rows, are not split alike over the ranks");
    }
  });
}

template <class... Xs>
const RowSplit& common_split(const char* operation, const Xs&... operands) {
  const RowSplit* common = &split_of(first_sharded(operands...));
  const auto join = [&]<class X>([[maybe_unused]] const X& x) {
    if constexpr (ShardedExpression<X>) {
      if (common->is_replicated) {
        common = &split_of(x);
      } else if (is_split(x)) {
        require_same_split(operation, *common, split_of(x));
      }
    }
  };
  (join(operands), ...);
  return *common;
}

// The shape of the operand with the most axes. If some are split, only those count.
template <class... Xs>
ShapeGuess leading_shape(const Xs&... operands) {
  const bool some_are_split = (is_split(operands) || ...);
  ShapeGuess guess{{}, (has_right_rank(operands) && ...)};
  const auto consider = [&]<class X>([[maybe_unused]] const X& x) {
    if constexpr (AnyExpression<X>) {
      if (is_split(x) == some_are_split && x.rank() > guess.shape.rank()) {
        guess.shape = x.shape();
      }
    }
  };
  (consider(operands), ...);
  return guess;
}

// Checks that the whole operands broadcast together, and that this leaves the split axis as it is.
template <class... Xs>
void require_aligned(const char* operation, const Xs&... operands) {
  rethrow_failures(operands...);
  DDim shape;
  const auto join = [&]<class X>([[maybe_unused]] const X& x) {
    if constexpr (AnyExpression<X>) {
      shape = broadcast_shapes(operation, shape, DDim(x.shape()));
    }
  };
  const auto check = [&]<class X>([[maybe_unused]] const X& x) {
    if constexpr (ShardedExpression<X>) {
      if (is_split(x) && (x.rank() != shape.rank() || x.shape(0) != shape[0])) {
        fail<ShapeError>(operation, ": shape ", x.shape(), " is split along its first axis, and ",
                         "cannot broadcast to ", shape, "; gather it first");
      }
    }
  };
  (join(operands), ...);
  (check(operands), ...);
}

// Whether an operand's type may hold an array in the place of its formula, and whether it does.
template <class X>
inline constexpr bool has_two_forms = false;

template <class Local>
inline constexpr bool has_two_forms<mpi::Shards<Local>> = may_be_precomputed<Local>;

template <class X>
bool is_precomputed([[maybe_unused]] const X& x) {
  if constexpr (has_two_forms<X>) {
    return shard_of(x).precomputed.has_value();
  } else {
    return false;
  }
}

// An operand as this rank holds it. With `AsArray`, one that has two forms is given as an array.
template <bool AsArray, class X>
decltype(auto) local_part(const X& x) {
  if constexpr (!ShardedExpression<X>) {
    return (x);
  } else if constexpr (AsArray && has_two_forms<X>) {
    return shard_of(x).array();
  } else {
    return shard_of(x).formula();
  }
}

// The rows of an expression that lie beside this rank's rows of the split, if `cuts`; else all of
// it.
template <Expression E>
auto rows_beside(const E& whole, const RowSplit& split, [[maybe_unused]] bool cuts) {
  if constexpr (E::static_rank == 0) {
    return whole;
  } else if constexpr (Array<E>) {
    return cuts ? narrow_view(whole, 0, split.own_start(), split.own_count()) : whole;
  } else {
    const index_t start = split.own_start();
    return cuts ? whole.slice(range(start, start + split.own_count())) : whole.slice(ellipsis);
  }
}

// What this rank needs of an operand, for a result that has `rank` axes.
template <bool AsArray, class X>
auto own_rows(const X& x, [[maybe_unused]] const RowSplit& split, [[maybe_unused]] int rank) {
  if constexpr (!AnyExpression<X>) {
    return x;
  } else {
    const bool cuts = !split.is_replicated && !is_split(x) && x.rank() == rank && rank > 0 &&
                      x.shape(0) == split.rows();
    if constexpr (has_two_forms<X> && !AsArray) {
      // A view would undo the fusion of its rows, so one that must be cut comes as an array.
      return local_part<false>(x);
    } else {
      return rows_beside(local_part<AsArray>(x), split, cuts);
    }
  }
}

template <class X>
bool must_be_array([[maybe_unused]] const X& x, [[maybe_unused]] const RowSplit& split) {
  return has_two_forms<X> && (is_precomputed(x) || is_split(x) == split.is_replicated);
}

// Calls use(as_array) with std::true_type if an operand that has two forms must be an array.
template <class Use, class... Xs>
void in_fitting_form([[maybe_unused]] const RowSplit& split, Use use,
                     [[maybe_unused]] const Xs&... operands) {
  if constexpr ((has_two_forms<Xs> || ...)) {
    if ((must_be_array(operands, split) || ...)) {
      use(std::true_type{});
      return;
    }
  }
  use(std::false_type{});
}

// The sharded result of make(as_array, split), which computes this rank's part.
template <class Make, class... Xs>
auto compute_locally(const char* operation, const ShapeGuess& guess, Make make,
                     const Xs&... operands) {
  const RowSplit& split = common_split(operation, operands...);
  using Local = decltype(make(std::false_type{}, split));
  return fill_shards<Local>(split, guess, first_sharded(operands...).place(), [&](auto& shard) {
    const auto hold = [&](auto as_array) { shard.hold(operation, make(as_array, split)); };
    in_fitting_form(split, hold, operands...);
  });
}

// Applies a function whose operands broadcast together.
template <class Function, class... Xs>
auto broadcast_locally(const char* operation, Function function, const Xs&... operands) {
  const ShapeGuess guess = leading_shape(operands...);
  const auto make = [&]<class AsArray>(AsArray /*form*/, const RowSplit& split) {
    require_aligned(operation, operands...);
    return function(own_rows<AsArray::value>(operands, split, guess.shape.rank())...);
  };
  return compute_locally(operation, guess, make, operands...);
}

// Applies a function that takes plain operands whole, and treats each row on its own.
template <class Function, class... Xs>
auto call_with_guess(const char* operation, const ShapeGuess& guess, Function function,
                     const Xs&... operands) {
  const auto make = [&]<class AsArray>(AsArray /*form*/, const RowSplit& /*split*/) {
    return function(local_part<AsArray::value>(operands)...);
  };
  return compute_locally(operation, guess, make, operands...);
}

// The same for a function that keeps the shape of `x`.
template <class Function, class X, class... Rest>
auto call_locally(const char* operation, Function function, const X& x, const Rest&... rest) {
  return call_with_guess(operation, shard_of(x).guess(), function, x, rest...);
}

// Calls write(rows of the target, rows of the source). There is no result to carry an error, so the
// communicator keeps it.
template <class Local, class X, class Write>
void write_shard(const char* operation, const mpi::Shards<Local>& target, const X& source,
                 Write write) {
  const RowSplit& split = common_split(operation, target, source);
  Communicator& ranks = split.ranks();
  if (target.is_replicated() && is_split(source)) {
    sharing_errors(ranks, operation, [&] {
      fail<ShapeError>(operation, ": the target is replicated, and the source is split; gather it");
    });
  }
  const std::exception_ptr failure = capture_exception([&] {
    require_aligned(operation, target, source);
    if constexpr (AnyExpression<X>) {
      require_broadcasts(operation, source.shape(), target.shape());
    }
    const auto write_rows = [&]<class AsArray>(AsArray /*form*/) {
      write(shard_of(target).formula(), own_rows<AsArray::value>(source, split, target.rank()));
    };
    in_fitting_form(split, write_rows, source);
  });
  if (failure && !ranks.unreported) {
    ranks.unreported = failure;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
