// First error: Cpu and Cuda arrays do not mix
#include <ndfuse/cuda.hpp>

namespace nd = ndfuse;

nd::DDim mixing_places(const nd::NDArray<float, nd::DDim, nd::Cuda>& on_device,
                       [[maybe_unused]] const nd::NDArray<float>& on_host) {
#if defined(MISTAKE)
  return (on_device + on_host).shape();
#else
  return (on_device + on_device).shape();
#endif
}
