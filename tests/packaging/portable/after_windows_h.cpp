// ndfuse survives the macros of <windows.h>, and declares its functions as it does.
#if defined(_WIN32)
#include <windows.h>
#endif

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

int main() {
  nd::save_npy("x.npy", nd::NDArray<float>{1, 2});
  return nd::mmap_npy<float>("x.npy").at(1) == 2 ? 0 : 1;
}
