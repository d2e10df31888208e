// Functions that take NumPy arrays and PyTorch tensors, of any strides, with no copy.
#include <cstdint>
#include <optional>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <ndfuse/nanobind.hpp>

namespace nb = nanobind;
namespace nd = ndfuse;
using namespace nb::literals;

namespace {

using Input = nd::NDArray<const float>;
using Row = nd::NDArray<const float, nd::Dim<1>>;

// The elements are not const, so only a writable array is accepted, and the caller sees the result.
template <class T>
void add_one(const nd::NDArray<T>& x) {
  x += 1;
}

nb::object layer_norm(const Input& x, const Row& weight, const Row& bias,
                      const std::optional<Input>& residual, double eps) {
  nd::NDArray<float> y;
  {
    const nb::gil_scoped_release others_may_run;
    if (residual) {
      y = nd::layer_norm(x + *residual, weight, bias, {.eps = eps});
    } else {
      y = nd::layer_norm(x, weight, bias, {.eps = eps});
    }
  }
  // Returning y itself would always give a NumPy array.
  return nd::to_python(y, nd::framework_of(x));
}

}  // namespace

NB_MODULE(_native, module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  module.def("add_one", add_one<float>, "x"_a, without_gil, "Adds 1 to each element, in place.");
  module.def("add_one", add_one<double>, "x"_a, without_gil);
  module.def("add_one", add_one<std::int32_t>, "x"_a, without_gil);
  module.def("add_one", add_one<std::int64_t>, "x"_a, without_gil);

  module.def("layer_norm", layer_norm, "x"_a, "weight"_a, "bias"_a, nb::kw_only(),
             "residual"_a = nb::none(), "eps"_a = 1e-5,
             "Normalises the last axis of x + residual in one pass, into an array of x's kind.");

#if defined(NDFUSE_INSTRUCTION_SET)
  // ndfuse_dispatch compiles this file several times, and names each variant in this macro.
  module.attr("instruction_set") = NDFUSE_INSTRUCTION_SET;
#endif
}
