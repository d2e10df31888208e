// ndfuse: n-dimensional arrays whose expressions run as one fused pass.
//
// This header brings everything that needs only xsimd.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/array/components.hpp>
#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/factories.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/array/results.hpp>
#include <ndfuse/array/wrap.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/dynamic/functions.hpp>
#include <ndfuse/io/npy/npy.hpp>
#include <ndfuse/io/print/print.hpp>
#include <ndfuse/ops/common/advice.hpp>
#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/custom/atomic.hpp>
#include <ndfuse/ops/custom/for_each.hpp>
#include <ndfuse/ops/custom/for_each_index.hpp>
#include <ndfuse/ops/custom/map.hpp>
#include <ndfuse/ops/custom/vec_arrays.hpp>
#include <ndfuse/ops/elementwise/comparison.hpp>
#include <ndfuse/ops/elementwise/complex.hpp>
#include <ndfuse/ops/elementwise/conversion.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>
#include <ndfuse/ops/elementwise/nan_to_num.hpp>
#include <ndfuse/ops/elementwise/type_facts.hpp>
#include <ndfuse/ops/index/bincount.hpp>
#include <ndfuse/ops/index/indexing.hpp>
#include <ndfuse/ops/index/listed_indices.hpp>
#include <ndfuse/ops/index/masks.hpp>
#include <ndfuse/ops/index/positions.hpp>
#include <ndfuse/ops/linalg/mat_inverse.hpp>
#include <ndfuse/ops/linalg/matmul.hpp>
#include <ndfuse/ops/linalg/products.hpp>
#include <ndfuse/ops/linalg/vec_algebra.hpp>
#include <ndfuse/ops/nn/channel_norms.hpp>
#include <ndfuse/ops/nn/normalization.hpp>
#include <ndfuse/ops/nn/softmax.hpp>
#include <ndfuse/ops/random/random.hpp>
#include <ndfuse/ops/reduce/closeness.hpp>
#include <ndfuse/ops/reduce/cumulative.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>
#include <ndfuse/ops/shape/diagonals.hpp>
#include <ndfuse/ops/shape/joining.hpp>
#include <ndfuse/ops/shape/padding.hpp>
#include <ndfuse/ops/shape/repeating.hpp>
#include <ndfuse/ops/shape/rows.hpp>
#include <ndfuse/ops/shape/sequences.hpp>
#include <ndfuse/ops/shape/splitting.hpp>
#include <ndfuse/ops/shape/triangles.hpp>
#include <ndfuse/ops/sort/order_statistics.hpp>
#include <ndfuse/ops/sort/sets.hpp>
#include <ndfuse/ops/sort/sorting.hpp>
#include <ndfuse/precompiled/dynamic.hpp>
#include <ndfuse/precompiled/heavy.hpp>
#include <ndfuse/precompiled/instantiations.hpp>

#include <ndfuse/core/restore_macros.hpp>
