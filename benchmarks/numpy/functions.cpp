// ndfuse's side of beside_numpy.py: each function on float32 matrices that NumPy owns.
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

template <class Result>
void write(void* out, const Result& result) {
  if constexpr (nd::Expression<Result>) {
    nd::wrap(static_cast<typename Result::value_type*>(out), result.shape()).assign(result);
  } else {
    *static_cast<Result*>(out) = result;
  }
}

}  // namespace

#define EXPORT(symbol, ...)                                                           \
  extern "C" void ndfuse_##symbol(const float* first, const float* second, void* out, \
                                  nd::index_t rows, nd::index_t columns) {            \
    const auto x = nd::wrap(first, {rows, columns});                                  \
    const auto y = nd::wrap(second, {rows, columns});                                 \
    write(out, __VA_ARGS__);                                                          \
  }

#define UNARY(name) EXPORT(name, nd::name(x))
#define BINARY(name) EXPORT(name, nd::name(x, y))
#define REDUCTION(name) \
  UNARY(name) EXPORT(name##_0, nd::name(x, 0)) EXPORT(name##_1, nd::name(x, 1))

UNARY(abs)
UNARY(negative)
UNARY(positive)
UNARY(sign)
UNARY(floor)
UNARY(ceil)
UNARY(trunc)
UNARY(round)
UNARY(square)
UNARY(reciprocal)
UNARY(sqrt)
UNARY(cbrt)
UNARY(exp)
UNARY(exp2)
UNARY(expm1)
UNARY(log)
UNARY(log2)
UNARY(log10)
UNARY(log1p)
UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(atan)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
UNARY(isnan)
UNARY(isinf)
UNARY(isfinite)
UNARY(signbit)
UNARY(logical_not)

BINARY(add)
BINARY(subtract)
BINARY(multiply)
BINARY(divide)
BINARY(floor_divide)
BINARY(remainder)
BINARY(maximum)
BINARY(minimum)
BINARY(copysign)
BINARY(nextafter)
BINARY(pow)
BINARY(hypot)
BINARY(logaddexp)
BINARY(atan2)
BINARY(equal)
BINARY(not_equal)
BINARY(less)
BINARY(less_equal)
BINARY(greater)
BINARY(greater_equal)
BINARY(logical_and)
BINARY(logical_or)
BINARY(logical_xor)

EXPORT(clip, nd::clip(x, -0.5, 0.5))
EXPORT(where, nd::where(x < y, x, y))

REDUCTION(sum)
REDUCTION(prod)
REDUCTION(max)
REDUCTION(min)
REDUCTION(mean)
REDUCTION(var)
REDUCTION(stddev)
REDUCTION(argmax)
REDUCTION(argmin)
REDUCTION(any)
REDUCTION(all)
REDUCTION(count_nonzero)
