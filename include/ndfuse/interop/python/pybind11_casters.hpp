// Lets pybind11 pass arrays as arguments and results.
#pragma once

#include <exception>
#include <utility>
#include <vector>

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <ndfuse/interop/python/binding.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The Binder of binding.hpp.
struct Pybind11 {
  using Exception = pybind11::error_already_set;

  static void translate_errors() {
    [[maybe_unused]] static const bool is_registered = [] {
      // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11's signature.
      const auto translate = [](std::exception_ptr error) { raise_in_python(error); };
      pybind11::register_exception_translator(translate);
      return true;
    }();
  }

  static PythonObject numpy_view(const DArray& array, PyObject* owner) {
    std::vector<pybind11::ssize_t> byte_strides;
    byte_strides.reserve(to_size(array.rank()));
    for (const index_t stride : array.strides()) {
      byte_strides.push_back(stride * itemsize(array.dtype()));
    }
    pybind11::array view(numpy_dtype(array.dtype()), array.shape(), std::move(byte_strides),
                         array.data(), owner);
    if (!array.is_writable()) {
      pybind11::detail::array_proxy(view.ptr())->flags &=
          ~pybind11::detail::npy_api::NPY_ARRAY_WRITEABLE_;
    }
    return PythonObject::take(view.release().ptr());
  }

 private:
  static pybind11::dtype numpy_dtype(DType dtype) {
    return with_element_type(dtype, [&]<class T>() {
      if constexpr (Half<T>) {
        return pybind11::dtype(facts_of(dtype_of<T>).name);  // pybind11 has no such C++ type.
      } else {
        return pybind11::dtype::of<T>();
      }
    });
  }
};

// Converts results. A is the array that an X evaluates to.
template <class X, class A>
struct Pybind11Result {
  static constexpr auto name = describe_in_signature<pybind11::detail::descr, A>();

  static pybind11::handle cast(const X& result, pybind11::return_value_policy policy,
                               pybind11::handle self) {
    return export_result<Pybind11>(result, policy, self.ptr());
  }
};

template <class A>
struct Pybind11Caster : Pybind11Result<A, A>, ArrayArgument<Pybind11, A> {
  template <class Wanted>
  using cast_op_type = pybind11::detail::movable_cast_op_type<Wanted>;

  bool load(pybind11::handle source, bool may_convert) {
    return source && this->take(source.ptr(), may_convert);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

// NOLINTBEGIN(readability-identifier-naming): pybind11's names.
namespace pybind11::detail {

template <class T, class D, class P>
struct type_caster<ndfuse::NDArray<T, D, P>>
    : ndfuse::detail::Pybind11Caster<ndfuse::NDArray<T, D, P>> {};

template <>
struct type_caster<ndfuse::DArray> : ndfuse::detail::Pybind11Caster<ndfuse::DArray> {};

// An expression can only be returned.
template <class Tree, class D, class P>
struct type_caster<ndfuse::detail::Lazy<Tree, D, P>>
    : ndfuse::detail::Pybind11Result<ndfuse::detail::Lazy<Tree, D, P>,
                                     ndfuse::NDArray<typename Tree::Root::value_type, D, P>> {};

}  // namespace pybind11::detail
// NOLINTEND(readability-identifier-naming)
