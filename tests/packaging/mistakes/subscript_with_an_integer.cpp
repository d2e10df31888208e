// First error: an element is a\(i, j\)
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto subscript_with_an_integer(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return x[0][1];
#else
  return x(0, 1);
#endif
}
