// First error: no elements to index.*nd::eval
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto indexing_an_expression(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return (x + 1)(0, 1);
#else
  return nd::eval(x + 1)(0, 1);
#endif
}
