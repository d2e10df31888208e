// Lets nanobind pass arrays as arguments and results.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <ndfuse/interop/python/binding.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The Binder of binding.hpp.
struct Nanobind {
  using Exception = nanobind::python_error;

  static void translate_errors() {
    [[maybe_unused]] static const bool is_registered = [] {
      nanobind::register_exception_translator(
          [](const std::exception_ptr& error, void* /*payload*/) { raise_in_python(error); });
      return true;
    }();
  }

  static PythonObject numpy_view(const DArray& array, PyObject* owner) {
    nanobind::object view =
        array.is_writable() ? view_as(array, owner) : view_as<nanobind::ro>(array, owner);
    return PythonObject::take(view.release().ptr());
  }

 private:
  template <class... Qualifiers>
  static nanobind::object view_as(const DArray& array, nanobind::handle owner) {
    std::array<std::size_t, max_rank> shape{};
    std::transform(array.shape().begin(), array.shape().end(), shape.begin(), to_size);
    const DLDataType type = dlpack_type(array.dtype());
    return nanobind::cast(nanobind::ndarray<nanobind::numpy, Qualifiers...>(
        const_cast<void*>(array.data()), to_size(array.rank()), shape.data(), owner,
        array.strides().data(), {type.code, type.bits, type.lanes}));
  }
};

// Converts results. A is the array that an X evaluates to.
template <class X, class A>
struct NanobindResult {
  // NOLINTNEXTLINE(readability-identifier-naming): nanobind's name.
  static constexpr auto Name =
      nanobind::detail::io_name(describe_in_signature<nanobind::detail::descr, A>().text,
                                describe_in_signature<nanobind::detail::descr, A, true>().text);

  // It must not throw, so on failure it sets a Python exception and returns a null handle.
  static nanobind::handle from_cpp(const X& result, nanobind::rv_policy policy,
                                   nanobind::detail::cleanup_list* cleanup) noexcept {
    try {
      return export_result<Nanobind>(result, policy,
                                     cleanup == nullptr ? nullptr : cleanup->self());
    } catch (nanobind::python_error& error) {
      error.restore();
    } catch (...) {
      raise_any_in_python(std::current_exception());
    }
    return {};
  }
};

template <class A>
struct NanobindCaster : NanobindResult<A, A>, ArrayArgument<Nanobind, A> {
  using Value = A;

  template <class Wanted>
  using Cast = nanobind::detail::movable_cast_t<Wanted>;

  bool from_python(nanobind::handle source, std::uint32_t flags,
                   nanobind::detail::cleanup_list* /*cleanup*/) noexcept {
    constexpr auto convert = static_cast<std::uint32_t>(nanobind::detail::cast_flags::convert);
    return this->take(source.ptr(), (flags & convert) != 0);
  }

  template <class Wanted>
  [[nodiscard]] bool can_cast() const noexcept {
    return !this->has_failed();
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

// NOLINTBEGIN(readability-identifier-naming): nanobind's names.
namespace nanobind::detail {

template <class T, class D, class P>
struct type_caster<ndfuse::NDArray<T, D, P>>
    : ndfuse::detail::NanobindCaster<ndfuse::NDArray<T, D, P>> {};

template <>
struct type_caster<ndfuse::DArray> : ndfuse::detail::NanobindCaster<ndfuse::DArray> {};

// An expression can only be returned.
template <class Tree, class D, class P>
struct type_caster<ndfuse::detail::Lazy<Tree, D, P>>
    : ndfuse::detail::NanobindResult<ndfuse::detail::Lazy<Tree, D, P>,
                                     ndfuse::NDArray<typename Tree::Root::value_type, D, P>> {};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)
