// The two binding libraries under common names, so that probe.cpp binds each function once.
#pragma once

#include <utility>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <ndfuse/nanobind.hpp>
#include <ndfuse/pybind11.hpp>

namespace probe {

struct Nanobind {
  using Module = nanobind::module_;
  using Handle = nanobind::handle;
  using Policy = nanobind::rv_policy;
  using WithoutGil = nanobind::call_guard<nanobind::gil_scoped_release>;
  using Enum = nanobind::enum_<ndfuse::Framework>;

  template <class T, class View>
  static auto class_with_property(Module& module, const char* name, View view) {
    return nanobind::class_<T>(module, name).def(nanobind::init<>()).def_prop_ro("internal", view);
  }

  static auto function(auto callable) { return nanobind::cpp_function(std::move(callable)); }
  static auto pair(auto first, auto second) { return nanobind::make_tuple(first, second); }

  static auto to_python(const ndfuse::DArray& x, ndfuse::Framework framework) {
    return ndfuse::with_nanobind::to_python(x, framework);
  }
};

struct Pybind11 {
  using Module = pybind11::module_;
  using Handle = pybind11::handle;
  using Policy = pybind11::return_value_policy;
  using WithoutGil = pybind11::call_guard<pybind11::gil_scoped_release>;
  using Enum = pybind11::enum_<ndfuse::Framework>;

  template <class T, class View>
  static auto class_with_property(Module& module, const char* name, View view) {
    pybind11::class_<T> bound(module, name);
    return bound.def(pybind11::init<>()).def_property_readonly("internal", view);
  }

  static auto function(auto callable) { return pybind11::cpp_function(std::move(callable)); }
  static auto pair(auto first, auto second) { return pybind11::make_tuple(first, second); }

  static auto to_python(const ndfuse::DArray& x, ndfuse::Framework framework) {
    return ndfuse::with_pybind11::to_python(x, framework);
  }
};

}  // namespace probe
