// ndfuse's side of beside_scipy.py: each function of statistics.hpp, on arrays that NumPy owns.
#include <algorithm>
#include <span>

#include <ndfuse/statistics.hpp>

namespace nd = ndfuse;

namespace {

// A contiguous array. beside_scipy.py has the same layout.
struct RawArray {
  const void* data;
  nd::index_t rank;
  const nd::index_t* shape;
};

template <class T>
nd::NDArray<const T> view(const RawArray& raw) {
  return nd::wrap(static_cast<const T*>(raw.data),
                  std::span(raw.shape, static_cast<std::size_t>(raw.rank)));
}

// Each call allocates its result, as NumPy's does. If `out` is given, it gets the elements.
template <class T, class Function>
void repeat(const RawArray* arguments, nd::index_t repeats, double* out, Function function) {
  const auto x = view<T>(arguments[0]);
  const auto y = view<T>(arguments[1]);
  const auto z = view<T>(arguments[2]);
  for (nd::index_t done = 0; done < repeats; ++done) {
    const auto result = nd::asarray(function(x, y, z));
    if (out != nullptr) {
      std::copy_n(result.data(), result.size(), out);
    }
  }
}

}  // namespace

#define EXPORT(symbol, T, ...)                                                                   \
  extern "C" void ndfuse_##symbol(const RawArray* arguments, nd::index_t repeats, double* out) { \
    repeat<T>(arguments, repeats, out,                                                           \
              []([[maybe_unused]] const auto& x, [[maybe_unused]] const auto& y,                 \
                 [[maybe_unused]] const auto& z) { return __VA_ARGS__; });                       \
  }

#define REDUCTION(name)                   \
  EXPORT(name, float, nd::name(x))        \
  EXPORT(name##_0, float, nd::name(x, 0)) \
  EXPORT(name##_1, float, nd::name(x, 1))

REDUCTION(nansum)
REDUCTION(nanprod)
REDUCTION(nanmean)
REDUCTION(nanvar)
REDUCTION(nanstd)
REDUCTION(nanmin)
REDUCTION(nanmax)
REDUCTION(nanargmin)
REDUCTION(nanargmax)
REDUCTION(nanmedian)
REDUCTION(nancumsum)

EXPORT(nanquantile, float, nd::nanquantile(x, 0.9, 1))
EXPORT(quantiles, float, nd::quantile(x, {0.25, 0.5, 0.75}))
EXPORT(average, float, nd::average(x, y, 0))
EXPORT(histogram, double, nd::histogram(x, 100).counts)
EXPORT(histogram_weights, double, nd::histogram(x, 100, y).counts)
EXPORT(histogram_edges, float, nd::histogram(x, y).counts)
EXPORT(digitize, float, nd::digitize(x, y))
EXPORT(cov, double, nd::cov(x))
EXPORT(cov_columns, double, nd::cov(x, {.rowvar = false}))
EXPORT(corrcoef, double, nd::corrcoef(x))
EXPORT(interp, double, nd::interp(x, y, z))
EXPORT(gradient, float, nd::gradient(x))
EXPORT(gradient_at, double, nd::gradient(x, y))
EXPORT(trapezoid, double, nd::trapezoid(x, y))
EXPORT(convolve, float, nd::convolve(x, y))
EXPORT(correlate, double, nd::correlate(x, y))
EXPORT(cdist, double, nd::cdist(x, y))
EXPORT(cdist_cityblock, double, nd::cdist(x, y, {.metric = nd::Metric::cityblock}))
EXPORT(cdist_cosine, double, nd::cdist(x, y, {.metric = nd::Metric::cosine}))
EXPORT(cdist_minkowski, double, nd::cdist(x, y, {.p = 3}))
EXPORT(hanning, double, nd::hanning(x.size()))
EXPORT(kaiser, double, nd::kaiser(x.size(), 8.6))
