// First error: conver
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

void different_static_ranks(const nd::NDArray<float, nd::Dim<2>>& matrix) {
#if defined(MISTAKE)
  const nd::NDArray<float, nd::Dim<3>> converted = matrix;
#else
  const nd::NDArray<float, nd::Dim<3>> converted = matrix.unsqueeze(0);
#endif
}
