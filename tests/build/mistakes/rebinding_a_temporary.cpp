// First error: discards qualifiers|no viable overloaded|deleted
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

void rebinding_a_temporary(const nd::NDArray<float>& a, const nd::NDArray<float>& b) {
#if defined(MISTAKE)
  a.slice(0) = b;
#else
  a.slice(0).assign(b);
#endif
}
