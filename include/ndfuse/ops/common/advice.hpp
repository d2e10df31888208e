// The functions and operators that users of NumPy and PyTorch guess, and that ndfuse spells
// otherwise. Calling one is a compile error that gives the right spelling.
#pragma once

#include <initializer_list>

#include <ndfuse/array/concepts.hpp>

namespace ndfuse {

// A using-directive brings these names into `ndfuse`. So argument-dependent lookup never finds them
// beside a user's own functions, and a real function of the same name hides them.
namespace detail::advice {

// Any argument. The conversion is a poor match, so every other overload is preferred.
struct Anything {
  template <class... Xs>
  Anything(const Xs&... /*anything*/) {}
  Anything(std::initializer_list<Anything> /*braces*/) {}
};

#define NDFUSE_NO_FUNCTION(name, advice) \
  template <class...>                    \
  void name(Anything, Anything = {}, ...) NDFUSE_REFUSED(advice);

// Creating arrays.
NDFUSE_NO_FUNCTION(array, "write nd::NDArray<float> a = {{1, 2}, {3, 4}}, or nd::asarray(range)")
NDFUSE_NO_FUNCTION(tensor, "write nd::NDArray<float> a = {{1, 2}, {3, 4}}, or nd::asarray(range)")
NDFUSE_NO_FUNCTION(identity, "write nd::eye<float>(n)")
NDFUSE_NO_FUNCTION(logspace, "write nd::pow(10, nd::linspace(start, stop, count))")
NDFUSE_NO_FUNCTION(rand, "write nd::Generator(seed).uniform<float>({2, 3})")
NDFUSE_NO_FUNCTION(randn, "write nd::Generator(seed).normal<float>({2, 3})")
NDFUSE_NO_FUNCTION(randint, "write nd::Generator(seed).integers({2, 3}, low, high)")
NDFUSE_NO_FUNCTION(randperm, "write nd::Generator(seed).permutation(n)")
NDFUSE_NO_FUNCTION(default_rng, "write nd::Generator(seed)")
NDFUSE_NO_FUNCTION(load, "write nd::load_npy<float>(path)")
NDFUSE_NO_FUNCTION(save, "write nd::save_npy(path, a)")
NDFUSE_NO_FUNCTION(loadtxt, "write nd::load_csv<double>(path), from <ndfuse/csv.hpp>")
NDFUSE_NO_FUNCTION(savetxt, "write nd::save_csv(path, a), from <ndfuse/csv.hpp>")

// Shapes and indices.
NDFUSE_NO_FUNCTION(cat, "write nd::concatenate({a, b}, axis)")
NDFUSE_NO_FUNCTION(append, "write nd::hstack({a, b}) or nd::concatenate({a, b}, axis)")
NDFUSE_NO_FUNCTION(block, "write nd::vstack({nd::hstack({a, b}), nd::hstack({c, d})})")
NDFUSE_NO_FUNCTION(chunk, "write nd::array_split(a, count, axis)")
NDFUSE_NO_FUNCTION(unsqueeze, "write a.unsqueeze(axis) or nd::expand_dims(a, axis)")
NDFUSE_NO_FUNCTION(atleast_2d, "write a.reshape({-1, a.shape(-1)}), or a.unsqueeze(0) for a vector")
NDFUSE_NO_FUNCTION(swapaxes, "write nd::transpose(a, i, j)")
NDFUSE_NO_FUNCTION(flipud, "write nd::flip(a, 0)")
NDFUSE_NO_FUNCTION(fliplr, "write nd::flip(a, 1)")
NDFUSE_NO_FUNCTION(ascontiguousarray, "write a.contiguous()")
NDFUSE_NO_FUNCTION(fill_diagonal, "write nd::diagonal(a).fill(value)")
NDFUSE_NO_FUNCTION(index_select, "write nd::take(a, indices, axis)")
NDFUSE_NO_FUNCTION(gather, "write nd::take_along_axis(a, indices, axis)")
NDFUSE_NO_FUNCTION(compress, "write nd::take(a, nd::flatnonzero(mask), axis)")
NDFUSE_NO_FUNCTION(unique, "write nd::unique_values, unique_counts, unique_inverse or unique_all")
NDFUSE_NO_FUNCTION(isin, "write nd::any(a.unsqueeze(-1) == values, -1)")
NDFUSE_NO_FUNCTION(argpartition, "write nd::topk(a, k).indices")

// Arithmetic and reductions.
NDFUSE_NO_FUNCTION(power, "write nd::pow")
NDFUSE_NO_FUNCTION(absolute, "write nd::abs")
NDFUSE_NO_FUNCTION(mod, "write a % b or nd::remainder")
NDFUSE_NO_FUNCTION(clamp, "write nd::clip")
NDFUSE_NO_FUNCTION(rint, "write nd::round")
NDFUSE_NO_FUNCTION(arcsin, "write nd::asin")
NDFUSE_NO_FUNCTION(arccos, "write nd::acos")
NDFUSE_NO_FUNCTION(arctan, "write nd::atan")
NDFUSE_NO_FUNCTION(arctan2, "write nd::atan2")
NDFUSE_NO_FUNCTION(deg2rad, "write a * (std::numbers::pi / 180)")
NDFUSE_NO_FUNCTION(rad2deg, "write a * (180 / std::numbers::pi)")
NDFUSE_NO_FUNCTION(cumsum, "write nd::cumulative_sum(a, axis)")
NDFUSE_NO_FUNCTION(cumprod, "write nd::cumulative_prod(a, axis)")
NDFUSE_NO_FUNCTION(amax, "write nd::max")
NDFUSE_NO_FUNCTION(amin, "write nd::min")
NDFUSE_NO_FUNCTION(ptp, "write nd::max(a, axis) - nd::min(a, axis)")
NDFUSE_NO_FUNCTION(percentile, "write nd::quantile(a, q), with q from 0 to 1")
NDFUSE_NO_FUNCTION(mm, "write nd::matmul")
NDFUSE_NO_FUNCTION(bmm, "write nd::matmul")
NDFUSE_NO_FUNCTION(inner, "write nd::vecdot for vectors, or nd::tensordot(a, b, -1, -1)")

// The other headers.
NDFUSE_NO_FUNCTION(inv, "write nd::linalg::inv, from <ndfuse/linalg.hpp>")
NDFUSE_NO_FUNCTION(det, "write nd::linalg::det, from <ndfuse/linalg.hpp>")
NDFUSE_NO_FUNCTION(solve, "write nd::linalg::solve, from <ndfuse/linalg.hpp>")
NDFUSE_NO_FUNCTION(svd, "write nd::linalg::svd, from <ndfuse/linalg.hpp>")
NDFUSE_NO_FUNCTION(rfft, "write nd::fft::rfft, from <ndfuse/fft.hpp>")
NDFUSE_NO_FUNCTION(einsum, "include <ndfuse/einsum.hpp>")
NDFUSE_NO_FUNCTION(average, "include <ndfuse/statistics.hpp>")
NDFUSE_NO_FUNCTION(convolve, "include <ndfuse/statistics.hpp>")
NDFUSE_NO_FUNCTION(corrcoef, "include <ndfuse/statistics.hpp>")
NDFUSE_NO_FUNCTION(cov, "include <ndfuse/statistics.hpp>")
NDFUSE_NO_FUNCTION(histogram, "include <ndfuse/statistics.hpp>")
NDFUSE_NO_FUNCTION(interp, "include <ndfuse/statistics.hpp>")
NDFUSE_NO_FUNCTION(nanmean, "include <ndfuse/statistics.hpp>")
NDFUSE_NO_FUNCTION(nansum, "include <ndfuse/statistics.hpp>")

// A name before :: never means a function, so this one does not hide the namespace.
#if defined(NDFUSE_HAS_UNAVAILABLE)
NDFUSE_NO_FUNCTION(std, "write nd::stddev")
#endif
#undef NDFUSE_NO_FUNCTION

}  // namespace detail::advice

using namespace detail::advice;

template <detail::ExpressionOrScalar A, detail::ExpressionOrScalar B>
  requires Expression<A> || Expression<B>
void operator&&(const A&, const B&)
    NDFUSE_REFUSED("masks are combined by &, as in (a > 0) & (b > 0), or by nd::logical_and");

template <detail::ExpressionOrScalar A, detail::ExpressionOrScalar B>
  requires Expression<A> || Expression<B>
void operator||(const A&, const B&)
    NDFUSE_REFUSED("masks are combined by |, as in (a > 0) | (b > 0), or by nd::logical_or");

inline namespace NDFUSE_BUILD {

template <Expression X>
void where(const X&) NDFUSE_REFUSED("the positions of a mask are nd::nonzero or nd::argwhere");

template <Expression X>
void round(const X&, detail::Extent)
    NDFUSE_REFUSED("for two decimals, write nd::round(a * 100) / 100");

template <Expression X, detail::Scalar S>
void norm(const X&, S) NDFUSE_REFUSED("name the option: nd::norm(a, {.axis = 1}) or {.p = 1}");

template <Expression X>
  requires detail::Scalar<detail::value_of<X>>
void inverse(const X&) NDFUSE_REFUSED("this is for Mat elements; write nd::linalg::inv");

#define NDFUSE_SHAPE_IN_BRACES(name)              \
  template <class T = void, detail::Integer... I> \
  void name(detail::Extent, detail::Extent, I...) \
      NDFUSE_REFUSED("a shape goes in braces: nd::" #name "<float>({2, 3})");
NDFUSE_SHAPE_IN_BRACES(empty)
NDFUSE_SHAPE_IN_BRACES(zeros)
NDFUSE_SHAPE_IN_BRACES(ones)
#undef NDFUSE_SHAPE_IN_BRACES

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
