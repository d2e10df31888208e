// ndfuse: n-dimensional arrays whose expressions run as one fused pass.
//
// This header brings everything that needs only xsimd.
#pragma once

#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/factories.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/array/wrap.hpp>
#include <ndfuse/io/npy.hpp>
#include <ndfuse/io/print.hpp>
#include <ndfuse/ops/elementwise.hpp>
#include <ndfuse/ops/normalization.hpp>
#include <ndfuse/ops/reductions.hpp>
#include <ndfuse/ops/sequences.hpp>
