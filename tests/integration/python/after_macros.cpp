// The headers for Python compile after the macros of other libraries, and leave them as they were.

// clang-format off
#include "packaging/system_macros.hpp"
#include <ndfuse/nanobind.hpp>
#include "packaging/macros_survive.hpp"
#include <ndfuse/pybind11.hpp>
#include "packaging/macros_survive.hpp"  // NOLINT(readability-duplicate-include)
// clang-format on
