// The record of statistics.hpp.
#include <vector>

#include <ndfuse/statistics.hpp>

#include "packaging/api/record.hpp"

namespace record::statistics {

GIVES(nd::nansum(x), float);
GIVES(nd::nansum(n), index_t);
GIVES(nd::nanprod(x), float);
GIVES(nd::nanmean(n), double);
GIVES(nd::nanstd(n), double);
GIVES(nd::nanmin(n), int);
GIVES(nd::nanargmax(x), index_t);
GIVES(nd::nanargmin(n), index_t);
GIVES(nd::nanmedian(x), float);
GIVES_LAZY(nd::nanmean(x, 0), float, 1);
GIVES_LAZY(nd::nanvar(x, 0, nd::keepdims, nd::ddof{1}), float, 2);
GIVES_LAZY(nd::nanmax(x, {0, 1}), float, 0);
GIVES(nd::nanargmax(x, 1), Array<index_t, 1>);
GIVES(nd::nancumsum(x), Array<float, 1>);
GIVES(nd::nancumprod(n, 1), Array<index_t, 2>);
GIVES(nd::nancumsum(x, {.axis = 1, .include_initial = true}), Array<float, 2>);

GIVES(nd::nanquantile(x, 0.5), float);
GIVES(nd::quantile(x, 0.5, 1), Array<float, 1>);
GIVES(nd::quantile(x, {0.5}), Array<float, 1>);
GIVES(nd::quantile(x, {0.25, 1}, 1), Array<float, 2>);
GIVES(nd::quantile(x, v, {0, 1}, nd::keepdims), Array<float, 3>);
GIVES(nd::nanquantile(dynamic, std::vector{0.5}, 0), Array<float, any_rank>);

GIVES(nd::quantile(x, {0.25, 1}, {.axis = 1}), Array<float, 2>);
GIVES(nd::nanquantile(x, v, {.axis = {0, 1}, .keepdims = true}), Array<float, any_rank>);
GIVES(nd::nanquantile(x, 0.5, {.axis = 1}), Array<float, 1>);
GIVES_LAZY(nd::nanstd(x, {.axis = 1, .ddof = 1}), float, any_rank);

GIVES(nd::average(n), double);
GIVES_LAZY(nd::average(x, v, {.axis = 1}), float, 1);
GIVES_LAZY(nd::average(x, {.axis = 1}), float, 1);
GIVES(nd::average(x, x), float);
GIVES_LAZY(nd::average(x, 1), float, 1);
GIVES_LAZY(nd::average(x, v, 1), float, 1);
GIVES_LAZY(nd::average(x, x, {0, 1}, nd::keepdims), float, 2);

GIVES(nd::histogram(x), nd::HistogramResult<Array<index_t, 1>, Array<float, 1>>);
GIVES(nd::histogram(n, 100, nd::HistogramOptions{.range = {0, 1}}).edges, Array<double, 1>);
GIVES(nd::histogram(x, {.range = {0, 1}}).counts, Array<index_t, 1>);
GIVES(nd::histogram(x, 100, nd::DensityOptions{.density = true}).counts, Array<double, 1>);
GIVES(nd::histogram(x, {0, 0.5, 2}).edges, Array<double, 1>);
GIVES(nd::histogram(x, std::vector{0, 1}).edges, Array<int, 1>);
GIVES(nd::histogram(x, v, x).counts, Array<double, 1>);
GIVES(nd::histogram(x, 9, x, {.range = {0, 1}, .density = true}).counts, Array<double, 1>);
GIVES(nd::digitize(x, v, nd::DigitizeOptions{.right = true}), Array<index_t, 2>);
GIVES(nd::digitize(0.5, {0, 1}), index_t);

GIVES(nd::cov(v), Array<float, 0>);
GIVES(nd::cov(v, v), Array<float, 2>);
GIVES(nd::cov(x,
              nd::CovOptions{
                  .rowvar = false, .bias = true, .ddof = 1, .fweights = i, .aweights = v}),
      Array<float, 2>);
GIVES(nd::corrcoef(n, nd::CorrcoefOptions{.rowvar = false}), Array<double, 2>);

GIVES(nd::interp(x, v, v, nd::InterpOptions{.left = 0, .right = 1, .period = 2}), Array<float, 2>);
GIVES(nd::interp(0.5, i, v), double);
GIVES(nd::gradient(v, 0.5), Array<float, 1>);
GIVES(nd::gradient(x, v, nd::GradientOptions{.axis = 0, .edge_order = 2}), Array<float, any_rank>);
GIVES_LAZY(nd::trapezoid(x, nd::TrapezoidOptions{.dx = 2, .axis = 0}), float, 1);
GIVES_LAZY(nd::trapezoid(v, i), double, 0);

GIVES(nd::convolve(v, v, nd::ConvolveOptions{.mode = nd::ConvolveMode::same}), Array<float, 1>);
GIVES(nd::correlate(v, i, nd::CorrelateOptions{.mode = nd::ConvolveMode::full}), Array<float, 1>);
static_assert(nd::CorrelateOptions{}.mode == nd::ConvolveMode::valid);

GIVES(nd::cdist(x, x, nd::CdistOptions{.metric = nd::Metric::minkowski, .p = 3}), Array<float, 2>);
[[maybe_unused]] constexpr nd::Metric metrics[] = {
    nd::Metric::euclidean, nd::Metric::sqeuclidean, nd::Metric::cityblock, nd::Metric::chebyshev,
    nd::Metric::cosine,    nd::Metric::correlation, nd::Metric::hamming};

GIVES(nd::hanning(8), Array<double, 1>);
GIVES(nd::hann<float>(8, nd::WindowOptions{.sym = false}), Array<float, 1>);
GIVES(nd::hamming(8, nd::Cpu{}), Array<double, 1>);
GIVES(nd::blackman(8), Array<double, 1>);
GIVES(nd::bartlett(8), Array<double, 1>);
GIVES(nd::kaiser(8, 14), Array<double, 1>);

}  // namespace record::statistics
