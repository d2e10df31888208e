#include "call.hpp"

#define REDUCTION(name, types) GIVES(#name, types, nd::name(x, c.list(1)))

void differential::add_reductions() {
  const auto numbers =
      Types<float, complex128>{} + Types<double, float16, int8_t, bool, complex64>{};
  const auto reals = Types<float>{} + Types<double, bfloat16, uint8_t, int64_t>{};
  const auto inexact = Types<float>{} + Types<float16, complex64>{};
  const auto truths = Types<bool>{} + Types<float, int16_t>{};

  REDUCTION(sum, numbers);
  REDUCTION(prod, (Types<float>{} + Types<int8_t, complex128>{}));
  REDUCTION(mean, (Types<float16>{} + Types<float, int32_t, complex64>{}));
  REDUCTION(max, reals);
  REDUCTION(min, reals);
  GIVES("var", inexact, nd::var(x, c.list(1), nd::ddof{1}));
  REDUCTION(stddev, inexact);
  REDUCTION(logsumexp, (Types<float>{} + Types<double, float16>{}));
  REDUCTION(any, truths);
  REDUCTION(all, truths);
  REDUCTION(count_nonzero, truths);
  GIVES("argmax", (Types<float, int64_t>{} + Types<double, float16, int8_t, bool>{}),
        nd::argmax(x, c.integer(1)));
  GIVES("argmin", reals, nd::argmin(x, c.integer(1), nd::keepdims), nd::argmin(x));
  REDUCTION(median, (Types<float>{} + Types<float16, int32_t>{}));
  GIVES("quantile", (Types<float>{} + Types<double>{}),
        nd::quantile(x, c.real(2), c.list(1), nd::keepdims));
  ENTRY("named_options", Types<float>{}, const nd::index_t axis = c.integer(1);
        const nd::ReduceOptions options{.axis = c.list(2), .keepdims = c.flag(3)};
        c.give(nd::max(x, {.axis = axis}), nd::max(x, options), nd::all(x, options),
               nd::median(x, options), nd::argmin(x, {.axis = axis, .keepdims = c.flag(3)}),
               nd::var(x, {.axis = axis, .ddof = 1})));

  const auto totals = Types<float>{} + Types<float16, int8_t, bool, complex64>{};
  GIVES("cumulative_sum", totals,
        nd::cumulative_sum(x, {.axis = c.integer(1), .include_initial = c.flag(2)}));
  GIVES("cumulative_prod", totals,
        nd::cumulative_prod(x, {.axis = c.integer(1), .include_initial = c.flag(2)}));
  GIVES("diff", totals, nd::diff(x, {.axis = c.integer(1), .n = c.integer(2)}));
}
