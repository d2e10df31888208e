// First error: deleted
// Its note: To write elements, use assign
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

void rebinding_a_temporary(const nd::NDArray<float>& a, const nd::NDArray<float>& b) {
#if defined(MISTAKE)
  a.slice(0) = b;
#else
  a.slice(0).assign(b);
#endif
}
