// A Python extension that is bound with pybind11.
#include <ndfuse/pybind11.hpp>

namespace nd = ndfuse;

PYBIND11_MODULE(extension, module) {
  module.def("doubled", [](const nd::NDArray<const float>& x) { return x + x; });
}
