// The functions that do not take a sharded array. Calling one is a compile error that says so.
//
// Those of nn.hpp, einsum.hpp, linalg.hpp and fft.hpp are refused by name, so this file includes
// none of those headers, and they may come before it or after it.
#pragma once

#include <iosfwd>
#include <tuple>
#include <vector>

#include <ndfuse/mpi/any_arguments.hpp>
#include <ndfuse/mpi/products.hpp>

// Refuses the calls for which the condition holds. It may name the types of the arguments, from A
// to F. The first pack takes any template arguments that the caller gives.
#define NDFUSE_REFUSE_IF(name, message, ...)                                                       \
  template <class..., class A = detail::AnyBraces, class B = detail::AnyBraces,                    \
            class C = detail::AnyBraces, class D = detail::AnyBraces, class E = detail::AnyBraces, \
            class F = detail::AnyBraces>                                                           \
    requires(__VA_ARGS__)                                                                          \
  void name(const A&, const B& = {}, const C& = {}, const D& = {}, const E& = {}, const F& = {},   \
            ...) NDFUSE_REFUSED(#name " " message);

#define NDFUSE_NOT_FOR_SHARDS(name, remedy)                  \
  NDFUSE_REFUSE_IF(name, "does not take a Sharded; " remedy, \
                   detail::AnyHoldsShards<A, B, C, D, E, F>)

// These can treat each row on its own.
#define NDFUSE_ONLY_WITHIN_SHARDS(name) \
  NDFUSE_NOT_FOR_SHARDS(name, "to apply it to each row use nd::mpi::each_shard, or else gather")

#define NDFUSE_ONLY_WHOLE(name) NDFUSE_NOT_FOR_SHARDS(name, "gather it first, or use its local()")

// The last two overloads are more specialised than the ordinary one, which takes any list.
#define NDFUSE_NO_JOINING(name)                                             \
  template <class..., class B = detail::AnyBraces>                          \
  void name(detail::ListWithShards, const B& = {}) NDFUSE_NOT_JOINED(name); \
  template <detail::ShardedExpression X, class B = detail::AnyBraces>       \
  void name(const std::vector<X>&, const B& = {}) NDFUSE_NOT_JOINED(name);  \
  template <class... Xs, class B = detail::AnyBraces>                       \
    requires detail::AnySharded<Xs...>                                      \
  void name(const std::tuple<Xs...>&, const B& = {}) NDFUSE_NOT_JOINED(name);

#define NDFUSE_NOT_JOINED(name) \
  NDFUSE_REFUSED(#name " does not take a Sharded; use nd::mpi::each_shard, or else gather")

// The number of parts may be a template argument.
#define NDFUSE_NO_SPLITTING(name)                                                 \
  NDFUSE_ONLY_WHOLE(name)                                                         \
  template <auto Parts, detail::ShardedExpression X, class B = detail::AnyBraces> \
  void name(const X&, const B& = {})                                              \
      NDFUSE_REFUSED(#name " does not take a Sharded; gather it first");

#define NDFUSE_ONLY_IF_FIRST_IS_SHARDED(name)                                         \
  NDFUSE_REFUSE_IF(name, "of a plain array does not take a Sharded; gather it first", \
                   !detail::ShardedExpression<A> && detail::AnySharded<B, C, D, E>)

#define NDFUSE_ONLY_ALONE(name, remedy)                                             \
  NDFUSE_REFUSE_IF(name, "does not take a Sharded with further arguments; " remedy, \
                   detail::AnySharded<A, B, C, D, E, F> && !std::same_as<B, detail::AnyBraces>)

namespace ndfuse {
inline namespace NDFUSE_BUILD {

NDFUSE_ONLY_WITHIN_SHARDS(sort)
NDFUSE_ONLY_WITHIN_SHARDS(argsort)
NDFUSE_ONLY_WITHIN_SHARDS(median)
NDFUSE_ONLY_WITHIN_SHARDS(quantile)
NDFUSE_ONLY_WITHIN_SHARDS(nanmedian)
NDFUSE_ONLY_WITHIN_SHARDS(nanquantile)
NDFUSE_ONLY_WITHIN_SHARDS(average)
NDFUSE_ONLY_WITHIN_SHARDS(cumulative_sum)
NDFUSE_ONLY_WITHIN_SHARDS(cumulative_prod)
NDFUSE_ONLY_WITHIN_SHARDS(nancumsum)
NDFUSE_ONLY_WITHIN_SHARDS(nancumprod)
NDFUSE_ONLY_WITHIN_SHARDS(diff)
NDFUSE_ONLY_WITHIN_SHARDS(gradient)
NDFUSE_ONLY_WITHIN_SHARDS(trapezoid)
NDFUSE_ONLY_WITHIN_SHARDS(interp)
NDFUSE_ONLY_WITHIN_SHARDS(digitize)
NDFUSE_ONLY_WITHIN_SHARDS(searchsorted)
NDFUSE_ONLY_WITHIN_SHARDS(cdist)
NDFUSE_ONLY_WITHIN_SHARDS(take)
NDFUSE_ONLY_WITHIN_SHARDS(take_along_axis)
NDFUSE_ONLY_WITHIN_SHARDS(index)
NDFUSE_ONLY_WITHIN_SHARDS(one_hot)
NDFUSE_ONLY_WITHIN_SHARDS(flip)
NDFUSE_ONLY_WITHIN_SHARDS(roll)
NDFUSE_ONLY_WITHIN_SHARDS(repeat)
NDFUSE_ONLY_WITHIN_SHARDS(tile)
NDFUSE_ONLY_WITHIN_SHARDS(pad)
NDFUSE_ONLY_WITHIN_SHARDS(reshape)
NDFUSE_ONLY_WITHIN_SHARDS(squeeze)
NDFUSE_ONLY_WITHIN_SHARDS(expand_dims)
NDFUSE_ONLY_WITHIN_SHARDS(moveaxis)
NDFUSE_ONLY_WITHIN_SHARDS(permute_dims)
NDFUSE_ONLY_WITHIN_SHARDS(matrix_transpose)
NDFUSE_ONLY_WITHIN_SHARDS(broadcast_to)
NDFUSE_ONLY_WITHIN_SHARDS(sliding_window_view)
NDFUSE_ONLY_WITHIN_SHARDS(as_elements)
NDFUSE_ONLY_WITHIN_SHARDS(as_scalars)
NDFUSE_ONLY_WITHIN_SHARDS(tensordot)
NDFUSE_ONLY_WITHIN_SHARDS(cross)
NDFUSE_ONLY_WITHIN_SHARDS(dot)
NDFUSE_ONLY_WITHIN_SHARDS(length)
NDFUSE_ONLY_WITHIN_SHARDS(determinant)
NDFUSE_ONLY_WITHIN_SHARDS(inverse)
NDFUSE_ONLY_WITHIN_SHARDS(einsum)

NDFUSE_ONLY_WITHIN_SHARDS(linear)
NDFUSE_ONLY_WITHIN_SHARDS(conv1d)
NDFUSE_ONLY_WITHIN_SHARDS(conv2d)
NDFUSE_ONLY_WITHIN_SHARDS(max_pool1d)
NDFUSE_ONLY_WITHIN_SHARDS(max_pool2d)
NDFUSE_ONLY_WITHIN_SHARDS(avg_pool1d)
NDFUSE_ONLY_WITHIN_SHARDS(avg_pool2d)
NDFUSE_ONLY_WITHIN_SHARDS(adaptive_max_pool1d)
NDFUSE_ONLY_WITHIN_SHARDS(adaptive_max_pool2d)
NDFUSE_ONLY_WITHIN_SHARDS(adaptive_avg_pool1d)
NDFUSE_ONLY_WITHIN_SHARDS(adaptive_avg_pool2d)
NDFUSE_ONLY_WITHIN_SHARDS(interpolate)
NDFUSE_ONLY_WITHIN_SHARDS(scaled_dot_product_attention)

NDFUSE_ONLY_WHOLE(ravel)
NDFUSE_ONLY_WHOLE(flatten)
NDFUSE_ONLY_WHOLE(nonzero)
NDFUSE_ONLY_WHOLE(argwhere)
NDFUSE_ONLY_WHOLE(flatnonzero)
NDFUSE_ONLY_WHOLE(masked_select)
NDFUSE_ONLY_WHOLE(unique_values)
NDFUSE_ONLY_WHOLE(unique_counts)
NDFUSE_ONLY_WHOLE(unique_inverse)
NDFUSE_ONLY_WHOLE(unique_all)
NDFUSE_ONLY_WHOLE(bincount)
NDFUSE_ONLY_WHOLE(outer)
NDFUSE_ONLY_WHOLE(kron)
NDFUSE_ONLY_WHOLE(trace)
NDFUSE_ONLY_WHOLE(diag)
NDFUSE_ONLY_WHOLE(diagonal)
NDFUSE_ONLY_WHOLE(tril)
NDFUSE_ONLY_WHOLE(triu)
NDFUSE_ONLY_WHOLE(unstack)
NDFUSE_ONLY_WHOLE(rows)
NDFUSE_ONLY_WHOLE(broadcast_arrays)
NDFUSE_ONLY_WHOLE(meshgrid)
NDFUSE_ONLY_WHOLE(cov)
NDFUSE_ONLY_WHOLE(corrcoef)
NDFUSE_ONLY_WHOLE(convolve)
NDFUSE_ONLY_WHOLE(correlate)
NDFUSE_ONLY_WHOLE(array_equal)
NDFUSE_ONLY_WHOLE(save_csv)
NDFUSE_ONLY_WHOLE(to_dlpack)
NDFUSE_ONLY_WHOLE(to_dlpack_legacy)
NDFUSE_ONLY_WHOLE(to_mdspan)
NDFUSE_ONLY_WHOLE(for_each)
NDFUSE_ONLY_WHOLE(put)
NDFUSE_ONLY_WHOLE(put_along_axis)
NDFUSE_ONLY_WHOLE(index_put)
NDFUSE_ONLY_WHOLE(index_add)
NDFUSE_ONLY_WHOLE(scatter_add)
NDFUSE_ONLY_WHOLE(masked_put)
NDFUSE_ONLY_WHOLE(tie)

NDFUSE_NO_SPLITTING(split)
NDFUSE_NO_SPLITTING(array_split)
NDFUSE_NO_SPLITTING(hsplit)
NDFUSE_NO_SPLITTING(vsplit)
NDFUSE_NO_SPLITTING(dsplit)

NDFUSE_NO_JOINING(concatenate)
NDFUSE_NO_JOINING(concat)
NDFUSE_NO_JOINING(stack)
NDFUSE_NO_JOINING(hstack)
NDFUSE_NO_JOINING(vstack)
NDFUSE_NO_JOINING(dstack)
NDFUSE_NO_JOINING(column_stack)

// These take a Sharded in other forms.
NDFUSE_ONLY_IF_FIRST_IS_SHARDED(layer_norm)
NDFUSE_ONLY_IF_FIRST_IS_SHARDED(rms_norm)
NDFUSE_ONLY_IF_FIRST_IS_SHARDED(group_norm)
NDFUSE_ONLY_IF_FIRST_IS_SHARDED(instance_norm)
NDFUSE_ONLY_IF_FIRST_IS_SHARDED(batch_norm)
NDFUSE_ONLY_IF_FIRST_IS_SHARDED(histogram)
NDFUSE_REFUSE_IF(histogram, "does not take a Sharded for its bins; gather them first",
                 detail::ShardedExpression<A>&& detail::ShardedExpression<B>)
NDFUSE_ONLY_ALONE(eval, "evaluate each on its own")
NDFUSE_ONLY_ALONE(explain, "explain each on its own")
NDFUSE_ONLY_ALONE(transpose, "use nd::mpi::each_shard")
NDFUSE_REFUSE_IF(matmul, "into an array does not take a Sharded; assign the product",
                 detail::AnyHoldsShards<A, B, C> && !std::same_as<C, detail::AnyBraces>)

template <detail::Scalar Sum, class A, class B>
  requires detail::AnyHoldsShards<A, B>
void matmul(const A&, const B&) NDFUSE_REFUSED(
    "matmul with a type for its sums does not take a Sharded; use nd::mpi::each_shard");

template <class A, class B>
void matmul(const A&, const detail::TransposedShards<B>&) NDFUSE_REFUSED(
    "a product with transpose(s) on the right would be split along its columns; compute its "
    "transpose, nd::matmul(s, nd::transpose(a)), or gather s");

template <detail::ShardedExpression X>
void asarray(const X&) NDFUSE_REFUSED("asarray does not take a Sharded; use nd::mpi::gather");

template <detail::ShardedExpression X>
void operator<<(std::ostream&, const X&)
    NDFUSE_REFUSED("to print a Sharded, print nd::mpi::gather(s) or s.local()");

}  // namespace NDFUSE_BUILD

namespace linalg {

// If linalg.hpp came first, its using-declarations saw none of the overloads for shards.
using ndfuse::cross;
using ndfuse::diagonal;
using ndfuse::matmul;
using ndfuse::matrix_transpose;
using ndfuse::norm;
using ndfuse::outer;
using ndfuse::tensordot;
using ndfuse::vecdot;

inline namespace NDFUSE_BUILD {

NDFUSE_ONLY_WITHIN_SHARDS(solve)
NDFUSE_ONLY_WITHIN_SHARDS(inv)
NDFUSE_ONLY_WITHIN_SHARDS(det)
NDFUSE_ONLY_WITHIN_SHARDS(slogdet)
NDFUSE_ONLY_WITHIN_SHARDS(matrix_power)
NDFUSE_ONLY_WITHIN_SHARDS(lstsq)
NDFUSE_ONLY_WITHIN_SHARDS(pinv)
NDFUSE_ONLY_WITHIN_SHARDS(matrix_rank)
NDFUSE_ONLY_WITHIN_SHARDS(cholesky)
NDFUSE_ONLY_WITHIN_SHARDS(qr)
NDFUSE_ONLY_WITHIN_SHARDS(eig)
NDFUSE_ONLY_WITHIN_SHARDS(eigh)
NDFUSE_ONLY_WITHIN_SHARDS(eigvals)
NDFUSE_ONLY_WITHIN_SHARDS(eigvalsh)
NDFUSE_ONLY_WITHIN_SHARDS(svd)
NDFUSE_ONLY_WITHIN_SHARDS(svdvals)
NDFUSE_ONLY_WITHIN_SHARDS(vector_norm)
NDFUSE_ONLY_WITHIN_SHARDS(matrix_norm)
NDFUSE_ONLY_WITHIN_SHARDS(trace)

}  // namespace NDFUSE_BUILD
}  // namespace linalg

namespace fft::inline NDFUSE_BUILD {

NDFUSE_ONLY_WITHIN_SHARDS(fft)
NDFUSE_ONLY_WITHIN_SHARDS(ifft)
NDFUSE_ONLY_WITHIN_SHARDS(rfft)
NDFUSE_ONLY_WITHIN_SHARDS(irfft)
NDFUSE_ONLY_WITHIN_SHARDS(hfft)
NDFUSE_ONLY_WITHIN_SHARDS(ihfft)
NDFUSE_ONLY_WITHIN_SHARDS(fft2)
NDFUSE_ONLY_WITHIN_SHARDS(ifft2)
NDFUSE_ONLY_WITHIN_SHARDS(rfft2)
NDFUSE_ONLY_WITHIN_SHARDS(irfft2)
NDFUSE_ONLY_WITHIN_SHARDS(fftn)
NDFUSE_ONLY_WITHIN_SHARDS(ifftn)
NDFUSE_ONLY_WITHIN_SHARDS(rfftn)
NDFUSE_ONLY_WITHIN_SHARDS(irfftn)
NDFUSE_ONLY_WITHIN_SHARDS(fftshift)
NDFUSE_ONLY_WITHIN_SHARDS(ifftshift)

}  // namespace fft::inline NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_REFUSE_IF
#undef NDFUSE_NOT_FOR_SHARDS
#undef NDFUSE_ONLY_WITHIN_SHARDS
#undef NDFUSE_ONLY_WHOLE
#undef NDFUSE_NO_JOINING
#undef NDFUSE_NOT_JOINED
#undef NDFUSE_NO_SPLITTING
#undef NDFUSE_ONLY_IF_FIRST_IS_SHARDED
#undef NDFUSE_ONLY_ALONE
