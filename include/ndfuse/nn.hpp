// The layers of neural networks, for inference, with PyTorch's meanings: linear layers,
// convolutions, pooling, resizing and attention. This header needs only xsimd.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/ndfuse.hpp>
#include <ndfuse/ops/networks/attention.hpp>
#include <ndfuse/ops/networks/convolution.hpp>
#include <ndfuse/ops/networks/interpolate.hpp>
#include <ndfuse/ops/networks/linear.hpp>
#include <ndfuse/ops/networks/pooling.hpp>

#if NDFUSE_EVALUATES_CUDA
#include <ndfuse/backend/cuda/nn/attention.hpp>
#include <ndfuse/backend/cuda/nn/convolution.hpp>
#endif

#include <ndfuse/core/restore_macros.hpp>
