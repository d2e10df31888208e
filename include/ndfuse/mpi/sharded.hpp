// Sharded: an array whose rows are split over the ranks of a communicator.
#pragma once

#include <utility>

#include <ndfuse/mpi/shard.hpp>
#include <ndfuse/ops/common/advice.hpp>
#include <ndfuse/ops/common/operands.hpp>

namespace ndfuse {
namespace mpi {

template <class Local>
class Shards;

}  // namespace mpi

namespace detail {

template <class T>
inline constexpr bool is_sharded = false;

template <class Local>
inline constexpr bool is_sharded<mpi::Shards<Local>> = true;

template <class T>
concept ShardedExpression = is_sharded<std::remove_cvref_t<T>>;

template <class... Xs>
concept AnySharded = (ShardedExpression<Xs> || ...);

// Whatever has a shape: an array or a formula, sharded or not.
template <class T>
concept AnyExpression = ShardedExpression<T> || Expression<T>;

// The left side of matmul(transpose(a), b). It is split along its columns, so it has no other use.
template <class X>
struct TransposedShards {
  X original;
};

inline namespace NDFUSE_BUILD {

// local_work.hpp defines it.
template <class Local, class X, class Write>
void write_shard(const char* operation, const mpi::Shards<Local>& target, const X& source,
                 Write write);

}  // namespace NDFUSE_BUILD
}  // namespace detail

namespace mpi {

/// An array or a formula that is split along axis 0, in the order of the ranks. `Local` is the type
/// of one rank's part. The result of a call that joins the shards, such as `nd::sum(s, 0)`, is
/// replicated instead: every rank holds all of it.
///
/// As with NDArray, a copy shares the elements, `=` rebinds, and `assign` writes.
template <class Local>
class Shards {
  using Stored = typename detail::Shard<Local>::Stored;

 public:
  using value_type = detail::value_of<Local>;
  using dim_type = detail::dim_of<Local>;
  using place_type = detail::place_of<Local>;

  static constexpr int static_rank = dim_type::static_rank;

  Shards() = default;

  /// Evaluates a formula, or shares the elements of an array, as NDArray's constructors do.
  template <class Other, class B = detail::Build>
    requires Array<Local> && (!std::same_as<Other, Local>) && std::convertible_to<Other, Local>
  Shards(const Shards<Other>& other)
      : handle_(detail::attempt_shard<Local>(
            other.handle_.split, other.handle_.guess(), other.place(), [&](auto& shard) {
              shard.hold("eval", other.handle_.visit([](const auto& part) {
                if constexpr (std::convertible_to<decltype(part), Local>) {
                  return Local(part);
                } else {
                  return Local(detail::copy_as<value_type>(part));
                }
              }));
            })) {}

  /// Of the whole array.
  [[nodiscard]] dim_type shape() const { return handle_.shape; }

  [[nodiscard]] index_t shape(detail::Extent axis) const {
    return handle_.shape[detail::checked_axis("shape", axis, rank())];
  }

  /// The number of axes, and not MPI's rank.
  [[nodiscard]] int rank() const { return handle_.shape.rank(); }
  [[nodiscard]] index_t size() const { return product(handle_.shape); }
  [[nodiscard]] place_type place() const { return handle_.place; }
  [[nodiscard]] MPI_Comm communicator() const { return handle_.split.ranks().original; }
  [[nodiscard]] bool is_replicated() const { return handle_.split.is_replicated; }

  /// The row of the whole array at which `local()` starts.
  [[nodiscard]] index_t offset() const { return is_replicated() ? 0 : handle_.split.own_start(); }

  /// This rank's rows. An array shares them, and a formula computes them. It throws, on this rank
  /// alone, any error that is waiting for a collective call.
  template <class B = detail::Build>
  [[nodiscard]] Stored local() const {
    if (const std::exception_ptr& failure = handle_.split.ranks().unreported) {
      std::rethrow_exception(failure);
    }
    return handle_.array();
  }

  /// The value of a replicated array of size 1.
  template <class B = detail::Build>
  [[nodiscard]] value_type item() const {
    if (!is_replicated()) {
      detail::fail<ShapeError>("item: the array is split over the ranks; gather it first");
    }
    return local().item();
  }

  /// The same shards, each on the place that its own rank names.
  template <detail::Place Q, class B = detail::Build>
  [[nodiscard]] auto to(const Q& place) const {
    return with_part("to", place, [&] { return handle_.array().to(place); });
  }

  template <class B = detail::Build>
    requires Array<Local>
  [[nodiscard]] auto clone() const {
    return with_part("clone", place(), [&] { return handle_.array().clone(); });
  }

  /// Writes a sharded or a plain expression, or a scalar, broadcast to the shape of the whole.
  template <class X, class B = detail::Build>
    requires Array<Local>
  void assign(const X& source) const {
    detail::write_shard("assign", *this, source,
                        [](const Local& target, const auto& part) { target.assign(part); });
  }

  template <class B = detail::Build>
    requires Array<Local>
  void fill(const value_type& value) const {
    detail::write_shard("fill", *this, 0, [&](const Local& target, int) { target.fill(value); });
  }

  [[nodiscard]] detail::TransposedShards<Shards> transpose() const { return {*this}; }

#define NDFUSE_NO_MEMBER(name, remedy)                                         \
  void name(detail::advice::Anything = {}, detail::advice::Anything = {}, ...) \
      const NDFUSE_REFUSED(remedy);
#define NDFUSE_NO_VIEW(name) \
  NDFUSE_NO_MEMBER(name, "a Sharded has no views; use s.local(), or nd::mpi::each_shard")
#define NDFUSE_NO_ELEMENTS(name) \
  NDFUSE_NO_MEMBER(name, "the elements of a Sharded are in s.local(), or in nd::mpi::gather(s)")
  NDFUSE_NO_VIEW(slice)
  NDFUSE_NO_VIEW(reshape)
  NDFUSE_NO_VIEW(permute)
  NDFUSE_NO_VIEW(squeeze)
  NDFUSE_NO_VIEW(unsqueeze)
  NDFUSE_NO_VIEW(broadcast_to)
  NDFUSE_NO_ELEMENTS(operator())
  NDFUSE_NO_ELEMENTS(at)
  NDFUSE_NO_ELEMENTS(accessor)
#undef NDFUSE_NO_MEMBER
#undef NDFUSE_NO_VIEW
#undef NDFUSE_NO_ELEMENTS

 private:
  template <class>
  friend class Shards;
  friend struct detail::Access;

  Shards(detail::Access /*key*/, detail::Shard<Local> shard) : handle_(std::move(shard)) {}

  template <class Q, class Make>
  [[nodiscard]] auto with_part(const char* operation, const Q& place, Make make) const {
    using Result = decltype(make());
    return detail::Access::make<Shards<Result>>(
        detail::attempt_shard<Result>(handle_.split, handle_.guess(), place,
                                      [&](auto& shard) { shard.hold(operation, make()); }));
  }

  detail::Shard<Local> handle_;
};

/// A sharded array of `T`. The parameters are NDArray's.
template <class T, class D = DDim, class P = Cpu>
using Sharded = Shards<NDArray<T, D, P>>;

}  // namespace mpi

namespace detail::inline NDFUSE_BUILD {

// Promotion then treats a sharded operand as it does a plain one.
template <ShardedExpression X>
struct ElementOf<X> : std::type_identity<value_of<X>> {};

template <class Local>
const Shard<Local>& shard_of(const mpi::Shards<Local>& x) {
  return Access::handle(x);
}

template <class Local>
const RowSplit& split_of(const mpi::Shards<Local>& x) {
  return shard_of(x).split;
}

template <class T>
CallSignature with_element(CallSignature call) {
  return call.add_text(element_name<T>()).add(size_of<T>);
}

// Adds what the ranks must agree on about an operand.
template <AnyExpression X>
CallSignature with_operand(const CallSignature& call, const X& x) {
  CallSignature result = with_element<value_of<X>>(call).add_shape(x.shape());
  if constexpr (ShardedExpression<X>) {
    split_of(x).sign(result);
  }
  return result;
}

template <class Local, class Fill>
mpi::Shards<Local> fill_shards(const RowSplit& split, const ShapeGuess& guess,
                               const place_of<Local>& place, Fill fill) {
  return Access::make<mpi::Shards<Local>>(attempt_shard<Local>(split, guess, place, fill));
}

// The sharded value whose part on this rank is make(). It never throws, but keeps the error.
// `likely_shape` has the right number of axes.
template <class P, class Make>
auto make_shards(const char* operation, const RowSplit& split, const DDim& likely_shape,
                 const P& place, Make make) {
  return fill_shards<decltype(make())>(split, {likely_shape}, place,
                                       [&](auto& shard) { shard.hold(operation, make()); });
}

}  // namespace detail::inline NDFUSE_BUILD
}  // namespace ndfuse
