// An extension for the tests on a GPU. The host compiler builds this file, and nvcc kernels.cu.
#include <cstdint>

#include <nanobind/nanobind.h>

#include <ndfuse/nanobind.hpp>

#include "kernels.hpp"

namespace nb = nanobind;
namespace nd = ndfuse;
using kernels::Input;

NB_MODULE(ndfuse_device_probe, module) {
  nd::translate_errors();
  module.def("layer_norm", [](const Input& x, const Input& weight, const Input& bias) {
    return nd::to_python(kernels::layer_norm(x, weight, bias), nd::framework_of(x));
  });
  module.def("doubled", kernels::doubled);
  module.def("add_one", kernels::add_one);
  module.def("noise_like", kernels::noise_like);
  module.def("too_large", kernels::too_large);
  module.def("rows_of_product", kernels::rows_of_product);
  module.def("synchronize", kernels::synchronize);
  module.def("empty_cache", kernels::empty_cache);
  module.def("stream_of",
             [](const Input& x) { return reinterpret_cast<std::uintptr_t>(x.place().stream); });
  module.def("add_one_on_stream", [](nb::handle x, std::uintptr_t stream) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const nd::DArray array = nd::from_python(x, {.stream = reinterpret_cast<CUstream_st*>(stream)});
    kernels::add_one(array.as<float, nd::DDim, nd::Cuda>());
  });
}
