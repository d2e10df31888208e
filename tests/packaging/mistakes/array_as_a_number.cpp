// First error: deleted function
// Its note: is its .item
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

double array_as_a_number(const nd::NDArray<double>& v) {
#if defined(MISTAKE)
  return static_cast<double>(nd::matmul(v, v));
#else
  return nd::matmul(v, v).item();
#endif
}
