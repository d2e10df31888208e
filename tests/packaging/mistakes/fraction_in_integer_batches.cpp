// First error: would be truncated.*nd::cast<float>
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto fraction_in_integer_batches(const nd::NDArray<int>& x) {
  const auto halve = [](auto batch) { return (batch + 1) * 0.5; };
#if defined(MISTAKE)
  return nd::eval(nd::map_simd(halve, x));
#else
  return nd::map_simd(halve, nd::cast<float>(x));
#endif
}
