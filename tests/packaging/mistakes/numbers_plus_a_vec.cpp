// First error: nd::as_elements
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto numbers_plus_a_vec(const nd::NDArray<float>& points) {
  const nd::Vec<float, 3> shift{10, 20, 30};
#if defined(MISTAKE)
  return points + shift;
#else
  return nd::as_elements<nd::Vec<float, 3>>(points) + shift;
#endif
}
