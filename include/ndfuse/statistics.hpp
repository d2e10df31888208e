// Statistics and small tools for signals: NaN-skipping reductions, histograms, covariance,
// interpolation, convolution, distances and windows. This header needs only xsimd.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/ndfuse.hpp>
#include <ndfuse/ops/statistics/average.hpp>
#include <ndfuse/ops/statistics/calculus.hpp>
#include <ndfuse/ops/statistics/cdist.hpp>
#include <ndfuse/ops/statistics/convolve.hpp>
#include <ndfuse/ops/statistics/covariance.hpp>
#include <ndfuse/ops/statistics/histogram.hpp>
#include <ndfuse/ops/statistics/interp.hpp>
#include <ndfuse/ops/statistics/nan_reductions.hpp>
#include <ndfuse/ops/statistics/quantiles.hpp>
#include <ndfuse/ops/statistics/windows.hpp>

#include <ndfuse/core/restore_macros.hpp>
