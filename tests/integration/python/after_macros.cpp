// nanobind.hpp compiles after the macros of other libraries, and leaves them as they were.

// clang-format off
#include "packaging/system_macros.hpp"
#include <ndfuse/nanobind.hpp>
#include "packaging/macros_survive.hpp"
// clang-format on
