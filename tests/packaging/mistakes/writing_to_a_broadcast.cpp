// First error: read-only
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

void writing_to_a_broadcast(const nd::NDArray<float>& row) {
#if defined(MISTAKE)
  row.broadcast_to({2, 3}).assign(row);
#else
  row.broadcast_to({2, 3}).clone().assign(row);
#endif
}
