// ndfuse: n-dimensional arrays whose expressions run as one fused pass.
//
// This header brings everything that needs only xsimd.
#pragma once

// Some platforms define these as macros, which the standard library's headers do not survive.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <ndfuse/array/components.hpp>
#include <ndfuse/array/darray.hpp>
#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/factories.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/array/wrap.hpp>
#include <ndfuse/io/npy.hpp>
#include <ndfuse/io/print.hpp>
#include <ndfuse/ops/atomic.hpp>
#include <ndfuse/ops/bincount.hpp>
#include <ndfuse/ops/channel_norms.hpp>
#include <ndfuse/ops/closeness.hpp>
#include <ndfuse/ops/comparison.hpp>
#include <ndfuse/ops/complex.hpp>
#include <ndfuse/ops/conversion.hpp>
#include <ndfuse/ops/cumulative.hpp>
#include <ndfuse/ops/dynamic.hpp>
#include <ndfuse/ops/elementwise.hpp>
#include <ndfuse/ops/for_each.hpp>
#include <ndfuse/ops/for_each_index.hpp>
#include <ndfuse/ops/indexing.hpp>
#include <ndfuse/ops/joining.hpp>
#include <ndfuse/ops/map.hpp>
#include <ndfuse/ops/masks.hpp>
#include <ndfuse/ops/matmul.hpp>
#include <ndfuse/ops/normalization.hpp>
#include <ndfuse/ops/order_statistics.hpp>
#include <ndfuse/ops/padding.hpp>
#include <ndfuse/ops/products.hpp>
#include <ndfuse/ops/random.hpp>
#include <ndfuse/ops/reductions.hpp>
#include <ndfuse/ops/repeating.hpp>
#include <ndfuse/ops/sequences.hpp>
#include <ndfuse/ops/sets.hpp>
#include <ndfuse/ops/softmax.hpp>
#include <ndfuse/ops/sorting.hpp>
#include <ndfuse/ops/triangles.hpp>
#include <ndfuse/ops/type_facts.hpp>
#include <ndfuse/ops/vec_algebra.hpp>
#include <ndfuse/ops/vec_arrays.hpp>
#include <ndfuse/ops/views.hpp>

#pragma pop_macro("max")
#pragma pop_macro("min")
