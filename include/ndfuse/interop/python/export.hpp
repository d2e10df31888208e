// Gives an array to NumPy, to PyTorch or to any consumer of DLPack.
#pragma once

#include <cstdint>
#include <memory>
#include <tuple>

#include <ndfuse/interop/python/producer.hpp>

namespace ndfuse {

/// A kind of Python array.
enum class Framework : std::uint8_t {
  numpy,
  torch,
  dlpack  ///< An object for any library's `from_dlpack`.
};

namespace detail::inline NDFUSE_BUILD {

inline bool numpy_can_hold(const DArray& array) {
  return !array.place().is_cuda() && array.dtype() != DType::bfloat16;
}

inline Framework default_framework(const DArray& array) {
  return numpy_can_hold(array) ? Framework::numpy : Framework::dlpack;
}

// Returns a capsule that keeps the array's elements alive.
inline PythonObject owner_in_python(const DArray& array) {
  auto kept = std::make_unique<Owner>(Access::owner(array));
  PythonObject capsule = PythonObject::take(PyCapsule_New(kept.get(), nullptr, [](PyObject* self) {
    delete static_cast<Owner*>(PyCapsule_GetPointer(self, nullptr));
  }));
  std::ignore = kept.release();  // NOLINT(bugprone-unused-return-value): the capsule has it.
  return capsule;
}

// Whether the array wraps memory that it does not own. That could be freed while Python uses it.
inline bool lacks_owner(const DArray& array) {
  return Access::owner(array) == nullptr && array.size() != 0;
}

// Returns a view of the same elements that keeps `parent`, their real owner, alive.
inline DArray owned_by(const DArray& array, PyObject* parent) {
  const Owner owner(PythonObject::borrow(parent).release(),
                    [](PyObject* object) { clean_up_in_python([object] { Py_XDECREF(object); }); });
  return Access::make<DArray>(array.dtype(), array.data(), owner, layout_of(array), array.place(),
                              array.is_writable());
}

template <class B = Build>
PythonObject export_to_torch(const DArray& array) {
  // PyTorch gets a copy in two cases. It ignores the read-only flag, and so could write into a
  // mapped file, for example. And it aborts on a negative stride.
  if (!array.is_writable() || runs_backward(array.shape(), array.strides())) {
    return export_to_torch<B>(array.clone<B>());
  }
  const Torch& torch = Torch::load();
  if (torch.table() == nullptr) {
    return torch.from_dlpack(Producer<B>::make(array));
  }
  Consumer consumer{.may_use_any_stream = true};
  if (array.place().is_cuda()) {
    consumer.stream = torch.current_stream(array.place().cuda().device);
  }
  void* tensor = nullptr;
  if (torch.table()->managed_tensor_to_py_object_no_sync(
          ExportedTensor<DLManagedTensorVersioned>::make("to_python", array, consumer), &tensor) !=
      0) {
    throw PythonError();
  }
  return PythonObject::take(static_cast<PyObject*>(tensor));
}

// NumPy gets the binding library's own view and not a DLPack tensor, because before 2.1 it makes
// every array that it imports through DLPack read-only.
template <class Binder, class B = Build>
PythonObject export_object(const DArray& array, Framework framework) {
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
  return Binder::numpy_view(array, owner_in_python(array).get());
}

}  // namespace detail::inline NDFUSE_BUILD
}  // namespace ndfuse
