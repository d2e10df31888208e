// Gives an array to NumPy, to PyTorch or to any consumer of DLPack.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include <nanobind/ndarray.h>

#include <ndfuse/interop/python/producer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline bool numpy_can_hold(const DArray& array) {
  return !array.place().is_cuda() && array.dtype() != DType::bfloat16;
}

inline Framework default_framework(const DArray& array) {
  return numpy_can_hold(array) ? Framework::numpy : Framework::dlpack;
}

// Shares the array through the buffer protocol, because NumPy before 2.1 makes every array that it
// imports through DLPack read-only.
template <class... Qualifiers>
nanobind::object numpy_view_as(const DArray& array, nanobind::handle owner) {
  std::array<std::size_t, max_rank> shape{};
  std::transform(array.shape().begin(), array.shape().end(), shape.begin(), to_size);
  const DLDataType type = dlpack_type(array.dtype());
  return nanobind::cast(nanobind::ndarray<nanobind::numpy, Qualifiers...>(
      const_cast<void*>(array.data()), to_size(array.rank()), shape.data(), owner,
      array.strides().data(), {type.code, type.bits, type.lanes}));
}

inline nanobind::object numpy_view(const DArray& array, nanobind::handle owner) {
  return array.is_writable() ? numpy_view_as(array, owner)
                             : numpy_view_as<nanobind::ro>(array, owner);
}

inline nanobind::capsule owner_in_python(const DArray& array) {
  auto kept = std::make_unique<Owner>(Access::owner(array));
  nanobind::capsule owner(kept.get(),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  std::ignore = kept.release();  // NOLINT(bugprone-unused-return-value): the capsule has it.
  return owner;
}

// Whether the array wraps memory that it does not own. That could be freed while Python uses it.
inline bool lacks_owner(const DArray& array) {
  return Access::owner(array) == nullptr && array.size() != 0;
}

// Returns a view of the same elements that keeps `parent`, their real owner, alive.
inline DArray owned_by(const DArray& array, nanobind::handle parent) {
  const Owner owner(parent.inc_ref().ptr(),
                    [](PyObject* object) { release_in_python([object] { Py_XDECREF(object); }); });
  return Access::make<DArray>(array.dtype(), array.data(), owner, layout_of(array), array.place(),
                              array.is_writable());
}

template <class B = Build>
nanobind::object export_to_torch(const DArray& array) {
  // PyTorch gets a copy in two cases. It ignores the read-only flag, and so could write into a
  // mapped file, for example. And it aborts on a negative stride.
  if (!array.is_writable() || runs_backward(array.shape(), array.strides())) {
    return export_to_torch<B>(array.clone<B>());
  }
  const Torch& torch = Torch::load();
  if (torch.table() == nullptr) {
    return nanobind::module_::import_("torch").attr("from_dlpack")(Producer<B>::make(array));
  }
  Consumer consumer{.may_use_any_stream = true};
  if (array.place().is_cuda()) {
    consumer.stream = torch.current_stream(array.place().cuda().device);
  }
  void* tensor = nullptr;
  if (torch.table()->managed_tensor_to_py_object_no_sync(
          ExportedTensor<DLManagedTensorVersioned>::make("to_python", array, consumer), &tensor) !=
      0) {
    nanobind::raise_python_error();
  }
  return nanobind::steal(static_cast<PyObject*>(tensor));
}

template <class B = Build>
nanobind::object export_object(const DArray& array, Framework framework) {
  if (framework == Framework::dlpack) {
    return Producer<B>::make(array);
  }
  if (framework == Framework::torch) {
    return export_to_torch<B>(array);
  }
  if (!numpy_can_hold(array)) {
    fail<TypeError>("to_python: NumPy cannot hold an array ",
                    array.place().is_cuda() ? "on Cuda" : "of bfloat16");
  }
  return numpy_view(array, owner_in_python(array));
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
