// Discrete Fourier transforms, in the namespace ndfuse::fft. They need FFTW or another library with
// its interface, and cuFFT for Cuda arrays: the CMake target ndfuse::fft brings both.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/backend/cpu/fft/transforms.hpp>
#include <ndfuse/ndfuse.hpp>
#include <ndfuse/ops/fft/frequencies.hpp>
#include <ndfuse/ops/fft/transforms.hpp>

#if NDFUSE_EVALUATES_CUDA
#include <ndfuse/backend/cuda/fft/transforms.hpp>
#endif

#include <ndfuse/core/restore_macros.hpp>
