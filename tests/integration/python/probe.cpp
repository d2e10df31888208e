// Two extensions, for nanobind and for pybind11, that let the Python tests reach each path of the
// casters. Their Cuda place is the emulator's. In one file, they compile each kernel once.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

#include <cuda_emulator.hpp>

#include <ndfuse/cuda.hpp>

#include "binders.hpp"

namespace nd = ndfuse;

namespace {

using Floats = nd::NDArray<float>;
using DeviceFloats = nd::NDArray<float, nd::DDim, nd::Cuda>;

struct Holder {
  float memory[3] = {1, 2, 3};
};

// It is destroyed after the interpreter, unless a test empties it.
nd::DArray& kept() {
  static nd::DArray array;
  return array;
}

// Its count tells how many of the arrays from `counted` are alive.
const std::shared_ptr<int>& token() {
  static const auto shared = std::make_shared<int>();
  return shared;
}

Floats counted() {
  struct Memory {
    std::shared_ptr<int> held = token();
    float values[3] = {1, 2, 3};
  };
  const auto memory = std::make_shared<Memory>();
  return nd::wrap(memory->values, {3}, memory);
}

nd::Cuda on_stream(std::uintptr_t number) {
  return {0, reinterpret_cast<cudaStream_t>(number)};  // NOLINT(performance-no-int-to-ptr)
}

template <class Binder>
void bind_arguments(typename Binder::Module& module) {
  using Handle = typename Binder::Handle;
  module.def("address",
             [](const nd::DArray& x) { return reinterpret_cast<std::uintptr_t>(x.data()); });
  module.def("dtype", [](const nd::DArray& x) { return nd::to_string(x.dtype()); });
  module.def("as_floats", [](Handle x) { return nd::from_python(x).template as<float>(); });
  module.def("write_corner", [](const nd::NDArray<float, nd::Dim<2>>& x) { x.at(0, 0) = 7; });
  module.def("overloaded", [](const Floats& /*x*/, double /*scale*/) { return "writable"; });
  module.def("overloaded",
             [](const nd::NDArray<const float>& /*x*/, double /*scale*/) { return "read-only"; });
  module.def("overloaded", [](Handle /*x*/, const std::string& /*name*/) { return "other"; });
  module.def("fill_if", [](const nd::DArray& x, bool writes) {
    if (writes) {
      x.as<float>().slice(0).fill(7);
    }
    return x;
  });
  module.def("fill_object_if", [](Handle x, bool writes) {
    const Floats array = nd::from_python(x).template as<float>();
    if (writes) {
      array.fill(7);
    }
  });
  module.def("optional", [](const std::optional<Floats>& x) { return x ? x->size() : -1; });
  module.def("keep", [](const nd::DArray& x) { kept() = x; });
  module.def("kept", [] { return kept(); });
  module.def(
      "drop_on_another_thread", [] { std::thread([] { kept() = {}; }).join(); },
      typename Binder::WithoutGil());
  module.def("load", [](const std::string& path) { return nd::mmap_npy<float>(path); });
}

template <class Binder>
void bind_results(typename Binder::Module& module) {
  using Handle = typename Binder::Handle;
  typename Binder::Enum(module, "Framework")
      .value("numpy", nd::Framework::numpy)
      .value("torch", nd::Framework::torch)
      .value("dlpack", nd::Framework::dlpack);
  module.def("same", [](const nd::DArray& x) { return x; });
  module.def("copied", [](const nd::DArray& x) { return x; }, Binder::Policy::copy);
  module.def("give",
             [](const nd::DArray& x, nd::Framework kind) { return Binder::to_python(x, kind); });
  module.def("framework_of_view",
             [](const nd::DArray& x) { return nd::framework_of(x.transpose()); });
  module.def("doubled", [](const Floats& x) { return x + x; });
  module.def("call_with_ownerless", [](Handle callback) {
    float memory[] = {1, 2, 3};
    return callback(nd::wrap(memory, {3}));
  });
  module.def("counted", counted);
  module.def("count", [] { return token().use_count() - 1; });

  const auto view = [](Holder& holder) { return nd::wrap(holder.memory, {3}); };
  Binder::template class_with_property<Holder>(module, "Holder", view)
      .def("first", [](const Holder& holder) { return holder.memory[0]; })
      .def("ownerless", view)
      .def("borrowed", view, Binder::Policy::reference);
}

template <class Binder>
void bind_elements(typename Binder::Module& module) {
  using Vector = nd::Vec<float, 3>;
  using Matrices = nd::NDArray<nd::Mat<float, 3, 4>, nd::Dim<2>>;
  module.def("set_components", [](const nd::NDArray<Vector>& x, float value) {
    nd::for_each(nd::parallel, [=] NDFUSE_FN(Vector & vector) { vector[1] = value; }, x);
  });
  module.def("doubled_vectors",
             [](const nd::NDArray<const Vector, nd::Dim<1>>& x) { return x + x; });
  module.def("transposed_grid", [](const Matrices& x) { return x.transpose(); });
  module.def("component", [](const Matrices& x, int i, int j, int row, int column) {
    return x.at(i, j)(row, column);
  });
}

template <class Binder>
void bind_device(typename Binder::Module& module) {
  using Handle = typename Binder::Handle;
  module.def("new_stream", [] {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return reinterpret_cast<std::uintptr_t>(stream);
  });
  module.def("destroy_stream",
             [](std::uintptr_t stream) { cudaStreamDestroy(on_stream(stream).stream); });
  module.def("doubled_on_device", [](const Floats& x, std::uintptr_t stream) {
    const DeviceFloats device = x.to(on_stream(stream));
    return device + device;
  });
  module.def("to_host", [](const DeviceFloats& x) { return x.to(nd::Cpu{}); });
  module.def("on_stream", [](Handle x, std::uintptr_t stream) {
    return nd::from_python(x, {.stream = on_stream(stream).stream});
  });
  module.def("place_of", [](const DeviceFloats& x) {
    return Binder::pair(x.place().device, reinterpret_cast<std::uintptr_t>(x.place().stream));
  });
  module.def("device_doubled", [](const DeviceFloats& x) { return x + x; });
  module.def("add_one_on", [](Handle x, std::uintptr_t stream) {
    nd::from_python(x, {.stream = on_stream(stream).stream})
        .template as<float, nd::DDim, nd::Cuda>() += 1;
  });
  module.def("device_ones", [](nd::index_t size, int device) {
    DeviceFloats ones = nd::ones<float>(nd::DDim{size}, nd::Cuda{device});
    nd::synchronize(ones.place());
    return ones;
  });
  module.def("synchronize", [](std::uintptr_t stream) { nd::synchronize(on_stream(stream)); });
  module.def("empty_caches", [] {
    nd::empty_cache(nd::Cuda{0});
    nd::empty_cache(nd::Cuda{1});
  });
  // As another library copies: by a plain call, on a stream that ndfuse knows nothing of.
  module.def("copy_unseen", [](const DeviceFloats& to, std::uintptr_t from, std::uintptr_t stream) {
    const auto* const source = reinterpret_cast<void*>(from);  // NOLINT(performance-no-int-to-ptr)
    return cudaMemcpyAsync(to.data(), source, sizeof(float) * static_cast<std::size_t>(to.size()),
                           cudaMemcpyDefault, on_stream(stream).stream) == cudaSuccess;
  });
  // As torch.cuda.graph does. It gives a function that launches the graph, and holds it.
  module.def("record", [](std::uintptr_t number, Handle function) {
    auto* const stream = on_stream(number).stream;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    function();
    if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) {
      throw std::runtime_error("the capture was spoilt");
    }
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphDestroy(graph);
    const std::shared_ptr<CUgraphExec_st> held(executable, cudaGraphExecDestroy);
    return Binder::function([held, stream] { cudaGraphLaunch(held.get(), stream); });
  });
  module.def("one_plus", [](const DeviceFloats& x) {
    return DeviceFloats(nd::ones<float>(x.shape(), nd::Cuda{}) + x);
  });
  module.def("device_allocations", [] { return cuda_emulator::counters().live_allocations; });
  module.def("synchronizations", [] { return cuda_emulator::counters().synchronizations; });
}

template <class Binder>
void bind_all(typename Binder::Module& module) {
  bind_arguments<Binder>(module);
  bind_results<Binder>(module);
  bind_elements<Binder>(module);
  bind_device<Binder>(module);
}

}  // namespace

NB_MODULE(ndfuse_probe, module) {
  nd::with_nanobind::translate_errors();
  bind_all<probe::Nanobind>(module);
}

PYBIND11_MODULE(ndfuse_probe_pybind11, module) {
  nd::with_pybind11::translate_errors();
  bind_all<probe::Pybind11>(module);
}
