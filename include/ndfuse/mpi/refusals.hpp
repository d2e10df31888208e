// The functions that do not take a sharded array. Calling one is a compile error that says so.
#pragma once

#include <iosfwd>

#include <ndfuse/mpi/sharded.hpp>
#include <ndfuse/ops/common/advice.hpp>

#define NDFUSE_NOT_FOR_SHARDS(name, remedy)                                              \
  template <detail::ShardedExpression X>                                                 \
  void name(const X&, detail::advice::Anything = {}, detail::advice::Anything = {}, ...) \
      NDFUSE_REFUSED(#name " does not take a Sharded; " remedy);

// These can treat each row on its own.
#define NDFUSE_ONLY_WITHIN_SHARDS(name) \
  NDFUSE_NOT_FOR_SHARDS(name, "to apply it to each row use nd::mpi::each_shard, or else gather")

#define NDFUSE_ONLY_WHOLE(name) NDFUSE_NOT_FOR_SHARDS(name, "gather it first, or use its local()")

namespace ndfuse::inline NDFUSE_BUILD {

NDFUSE_ONLY_WITHIN_SHARDS(sort)
NDFUSE_ONLY_WITHIN_SHARDS(argsort)
NDFUSE_ONLY_WITHIN_SHARDS(median)
NDFUSE_ONLY_WITHIN_SHARDS(quantile)
NDFUSE_ONLY_WITHIN_SHARDS(cumulative_sum)
NDFUSE_ONLY_WITHIN_SHARDS(cumulative_prod)
NDFUSE_ONLY_WITHIN_SHARDS(nancumsum)
NDFUSE_ONLY_WITHIN_SHARDS(nancumprod)
NDFUSE_ONLY_WITHIN_SHARDS(nanmedian)
NDFUSE_ONLY_WITHIN_SHARDS(nanquantile)
NDFUSE_ONLY_WITHIN_SHARDS(diff)
NDFUSE_ONLY_WITHIN_SHARDS(gradient)
NDFUSE_ONLY_WITHIN_SHARDS(take)
NDFUSE_ONLY_WITHIN_SHARDS(take_along_axis)
NDFUSE_ONLY_WITHIN_SHARDS(flip)
NDFUSE_ONLY_WITHIN_SHARDS(roll)
NDFUSE_ONLY_WITHIN_SHARDS(repeat)
NDFUSE_ONLY_WITHIN_SHARDS(tile)
NDFUSE_ONLY_WITHIN_SHARDS(pad)
NDFUSE_ONLY_WITHIN_SHARDS(reshape)
NDFUSE_ONLY_WITHIN_SHARDS(squeeze)
NDFUSE_ONLY_WITHIN_SHARDS(expand_dims)
NDFUSE_ONLY_WITHIN_SHARDS(tensordot)
NDFUSE_ONLY_WITHIN_SHARDS(cross)
NDFUSE_ONLY_WITHIN_SHARDS(cdist)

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
NDFUSE_ONLY_WHOLE(searchsorted)
NDFUSE_ONLY_WHOLE(outer)
NDFUSE_ONLY_WHOLE(kron)
NDFUSE_ONLY_WHOLE(trace)
NDFUSE_ONLY_WHOLE(diagonal)
NDFUSE_ONLY_WHOLE(tril)
NDFUSE_ONLY_WHOLE(triu)
NDFUSE_ONLY_WHOLE(split)
NDFUSE_ONLY_WHOLE(array_split)
NDFUSE_ONLY_WHOLE(average)
NDFUSE_ONLY_WHOLE(cov)
NDFUSE_ONLY_WHOLE(corrcoef)
NDFUSE_ONLY_WHOLE(convolve)
NDFUSE_ONLY_WHOLE(array_equal)

template <class A, class B>
void matmul(const A&, const detail::TransposedShards<B>&) NDFUSE_REFUSED(
    "a product with transpose(s) on the right would be split along its columns; compute its "
    "transpose, nd::matmul(s, nd::transpose(a)), or gather s");

template <detail::ShardedExpression X>
void operator<<(std::ostream&, const X&)
    NDFUSE_REFUSED("to print a Sharded, print nd::mpi::gather(s) or s.local()");

}  // namespace ndfuse::inline NDFUSE_BUILD

#undef NDFUSE_NOT_FOR_SHARDS
#undef NDFUSE_ONLY_WITHIN_SHARDS
#undef NDFUSE_ONLY_WHOLE
