// First error: nd::eval
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

void writing_to_an_expression(const nd::NDArray<float>& a, const nd::NDArray<float>& b) {
#if defined(MISTAKE)
  auto y = a + b;
#else
  auto y = nd::eval(a + b);
#endif
  y += 1;
}
