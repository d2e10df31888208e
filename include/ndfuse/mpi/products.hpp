// Matrix products with a sharded operand. One that keeps the split axis sends nothing. One that
// sums over it is collective: each rank multiplies its own rows, and the ranks add their products.
#pragma once

#include <ndfuse/mpi/reductions.hpp>
#include <ndfuse/ops/linalg/matmul.hpp>
#include <ndfuse/ops/linalg/products.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// transpose(a) @ b, for vectors or matrices with the same number of rows.
template <class HostBlas, class A, class B>
auto contract_rows(const A& a, const B& b) {
  constexpr const char* name = "matmul";
  using T = product_t<A, B>;
  using D = dim_t<matmul_rank(A::static_rank, B::static_rank)>;
  const RowSplit& split = common_split(name, a, b);
  const auto place = first_sharded(a, b).place();
  const auto total = collectively(split.ranks(), name, [&] {
    rethrow_failures(a, b);
    if (smaller(a.rank(), b.rank()) < 1 || larger(a.rank(), b.rank()) > 2 ||
        a.shape(0) != b.shape(0)) {
      fail<ShapeError>(name, ": to sum over the rows of shapes ", a.shape(), " and ", b.shape(),
                       ", they must be vectors or matrices with the same number of rows");
    }
    const auto left = evaluate_for_reading(own_rows<true>(a, split, a.rank())).transpose();
    const auto right = evaluate_for_reading(own_rows<true>(b, split, b.rank()));
    const auto own = product_as<compute_t<T>, HostBlas>(left, right);
    // If both are replicated, every rank has the whole product, and only the first gives it.
    if (split.is_replicated && split.ranks().rank != 0) {
      own.fill(0);
    }
    return sum_across(split.ranks(), with_operand(with_operand(CallSignature(name), b), a), own);
  });
  return make_shards(name, split.replicated(), total.shape(), place,
                     [&] { return NDArray<T, D>(ndfuse::cast<T>(total)).to(place); });
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// It is only for the left side of matmul.
template <detail::ShardedExpression X>
[[nodiscard]] auto transpose(const X& x) {
  return x.transpose();
}

/// `transpose(a) @ b`, which is replicated.
template <class A, detail::AnyExpression B, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto matmul(const detail::TransposedShards<A>& a, const B& b) {
  return detail::contract_rows<HostBlas>(a.original, b);
}

/// The product of sharded rows with a matrix or a vector that every rank holds is split as they
/// are. That of a sharded vector is a sum over the shards, and is replicated.
template <detail::ShardedExpression A, detail::AnyExpression B,
          class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto matmul(const A& a, const B& b) {
  const auto sums_over_shards = [&] {
    return a.rank() == 1 && (detail::is_split(a) || detail::is_split(b));
  };
  if (detail::deciding("matmul", sums_over_shards, a, b)) {
    return detail::contract_rows<HostBlas>(a, b);
  }
  if constexpr (detail::ShardedExpression<B>) {
    if (a.is_replicated() && detail::is_split(b)) {
      const auto transposed = [](const auto& whole) { return ndfuse::eval(whole).transpose(); };
      return detail::contract_rows<HostBlas>(detail::call_locally("matmul", transposed, a), b);
    }
  }
  const auto multiply = [&](const auto& left, const auto& right) {
    if (detail::is_split(b) || (detail::is_split(a) && b.rank() > 2)) {
      detail::fail<ShapeError>("matmul: each shard of shape ", a.shape(), " needs all of shape ",
                               b.shape(), ", as a matrix or a vector that every rank holds");
    }
    return detail::product_as<detail::product_t<A, B>, HostBlas>(left, right);
  };
  // A product with a vector loses its last axis. Any `b` but a vector or a matrix is a mistake,
  // which does not show what the other ranks have.
  const detail::AxisSet lost = detail::last_axes(b.rank() == 1 ? 1 : 0);
  const detail::ShapeGuess guess{detail::reduced_shape(a.shape(), lost, false),
                                 b.rank() == 1 || b.rank() == 2};
  return detail::call_with_guess("matmul", guess, multiply, a, b);
}

/// The product of a vector or a matrix that every rank holds with sharded rows is replicated.
template <Expression A, detail::ShardedExpression B, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto matmul(const A& a, const B& b) {
  return detail::contract_rows<HostBlas>(a.transpose(), b);
}

/// It runs at once, as the reductions of sharded arrays do.
template <detail::AnyExpression A, detail::AnyExpression B>
  requires detail::AnySharded<A, B>
[[nodiscard]] auto vecdot(const A& a, const B& b, const VecdotOptions& options = {}) {
  const auto find_axis = [&] {
    return detail::shared_axis("vecdot", a.shape(), b.shape(), options.axis.value_or(-1));
  };
  const int axis = detail::deciding("vecdot", find_axis, a, b);
  const auto multiply = [&](const auto& left, const auto& right) {
    detail::check_vecdot(a, b, axis);
    if constexpr (detail::ComplexNumber<detail::value_of<A>>) {
      return ndfuse::conj(left) * right;
    } else {
      return left * right;
    }
  };
  return ndfuse::astype<detail::product_t<A, B>>(
      ndfuse::sum(detail::broadcast_locally("vecdot", multiply, a, b), axis));
}

template <detail::AnyExpression A, detail::AnyExpression B, detail::Integer Axis>
  requires detail::AnySharded<A, B>
[[nodiscard]] auto vecdot(const A& a, const B& b, Axis axis) {
  return ndfuse::vecdot(a, b, {.axis = axis});
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
