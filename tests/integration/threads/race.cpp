// A kernel whose calls race, which ThreadSanitizer must report.
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

int main() {
  const auto totals = nd::zeros<nd::index_t>({1});
  nd::for_each_index(nd::parallel, {1 << 20}, nd::Cpu{},
                     [total = totals.accessor()](nd::index_t i) { total(i / (1 << 20)) += i; });
}
