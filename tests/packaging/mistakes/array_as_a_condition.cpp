// First error: deleted function
// Its note: Use nd::all, nd::any or nd::array_equal
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto array_as_a_condition(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return x == 0 ? 1 : 2;
#else
  return nd::all(x == 0) ? 1 : 2;
#endif
}
