#include <string>

#include <ndfuse/cuda.hpp>

#include "device.hpp"

namespace nd = ndfuse;

namespace mixed {

bool has_device() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

DeviceArray upload(const Array& x) { return x.to(nd::Cuda{}); }

Array download_doubled(const DeviceArray& x) { return nd::eval(x + x).to(nd::Cpu{}); }

DeviceArray last_row(const DeviceArray& x) { return x.slice(-1); }

std::string explain_doubled(const DeviceArray& x) { return nd::explain(x + x); }

}  // namespace mixed
