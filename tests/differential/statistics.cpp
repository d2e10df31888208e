#include <ndfuse/statistics.hpp>

#include "call.hpp"

#define SKIPPING(name, types) GIVES(#name, types, nd::name(x, c.list(1)))

void differential::add_statistics() {
  const auto floats = Types<float>{};
  const auto with_double = floats + Types<double>{};
  const auto with_complex = floats + Types<complex64>{};

  SKIPPING(nansum, (floats + Types<complex64, int8_t>{}));
  SKIPPING(nanprod, floats);
  SKIPPING(nanmean, (floats + Types<float16, complex64>{}));
  GIVES("nanvar", (Types<double>{} + Types<float>{}), nd::nanvar(x, c.list(1), nd::ddof{1}));
  SKIPPING(nanstd, with_complex);
  SKIPPING(nanmax, (floats + Types<int64_t>{}));
  SKIPPING(nanmin, (floats + Types<bfloat16>{}));
  GIVES("nanargmax", with_double, nd::nanargmax(x, c.integer(1)), nd::nanargmax(x));
  GIVES("nanargmin", with_double, nd::nanargmin(x, c.integer(1)), nd::nanargmin(x));
  GIVES("nancumsum", floats, nd::nancumsum(x, c.integer(1)), nd::nancumsum(x));
  GIVES("nancumprod", floats, nd::nancumprod(x, c.integer(1)), nd::nancumprod(x));

  SKIPPING(nanmedian, (floats + Types<int32_t>{}));
  GIVES("nanquantile", with_double, nd::nanquantile(x, c.array<double>(2), c.list(1)),
        nd::nanquantile(x, 0.3, c.list(1), nd::keepdims));
  GIVES("quantiles", with_double, nd::quantile(x, c.array<double>(2), c.list(1)),
        nd::quantile(x, {0.3}, c.list(1), nd::keepdims));
  GIVES("average", (floats + Types<int32_t>{}), nd::average(x, like(x, c, 1), c.list(2)));

  const auto binned = floats + Types<int32_t>{};
  ENTRY("histogram", binned, {
    const auto [counts, edges] = nd::histogram(x, c.integer(1));
    c.give(counts, edges,
           nd::histogram(x, c.integer(1), {.range = {-1, 3}, .density = true}).counts,
           nd::histogram(x, c.integer(1), c.array<double>(2)).counts);
  });
  GIVES("histogram_edges", binned, nd::histogram(x, like(x, c, 1)).counts);
  GIVES("digitize", binned, nd::digitize(x, like(x, c, 1), {.right = c.flag(2)}));

  GIVES("cov", with_complex, nd::cov(x, {.rowvar = c.flag(1), .bias = c.flag(2)}));
  GIVES(
      "cov_weighted", floats,
      nd::cov(x, like(x, c, 1),
              {.ddof = c.integer(2), .fweights = c.array<int64_t>(3), .aweights = like(x, c, 4)}));
  GIVES("corrcoef", (floats + Types<float16, complex64>{}), nd::corrcoef(x, {.rowvar = c.flag(1)}));

  GIVES("interp", (with_double + Types<int64_t>{}), nd::interp(x, like(x, c, 1), like(x, c, 2)),
        nd::interp(x, like(x, c, 1), like(x, c, 2), {.left = -7, .right = 9}),
        nd::interp(x, like(x, c, 1), like(x, c, 2), {.period = 4096}));
  GIVES("interp_complex", floats, nd::interp(x, like(x, c, 1), c.array<complex64>(2), {.left = 1}));
  GIVES("gradient", (floats + Types<uint8_t>{}), nd::gradient(x, 0.5, {.edge_order = c.integer(3)}),
        nd::gradient(x, like(x, c, 1), {.axis = c.integer(2), .edge_order = c.integer(3)}));
  GIVES("trapezoid", (floats + Types<int32_t>{}), nd::trapezoid(x, {.dx = 3, .axis = c.integer(2)}),
        nd::trapezoid(x, like(x, c, 1), {.axis = c.integer(2)}));

  const auto signals = with_complex + Types<double, int8_t, bool>{};
  GIVES("convolve", signals,
        nd::convolve(x, like(x, c, 1), {.mode = static_cast<nd::ConvolveMode>(c.integer(2))}));
  GIVES("correlate", signals,
        nd::correlate(x, like(x, c, 1), {.mode = static_cast<nd::ConvolveMode>(c.integer(2))}));
  GIVES("cdist", (with_double + Types<uint8_t>{}),
        nd::cdist(x, like(x, c, 1), {.metric = static_cast<nd::Metric>(c.integer(2))}),
        nd::cdist(x, like(x, c, 1), {.p = c.real(3)}));

  ENTRY("windows", (with_double + Types<float16>{}), {
    using T = typename std::remove_cvref_t<decltype(x)>::value_type;
    const nd::WindowOptions options{.sym = c.flag(1)};
    c.give(nd::hanning<T>(x.size(), options, x.place()), nd::hann<T>(x.size(), options, x.place()),
           nd::hamming<T>(x.size(), options, x.place()),
           nd::blackman<T>(x.size(), options, x.place()),
           nd::bartlett<T>(x.size(), options, x.place()),
           nd::kaiser<T>(x.size(), c.real(2), options, x.place()));
  });
}
