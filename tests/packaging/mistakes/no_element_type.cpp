// First error: name the element type
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto no_element_type() {
#if defined(MISTAKE)
  return nd::zeros({2, 3});
#else
  return nd::zeros<float>({2, 3});
#endif
}
