// What unit.cpp offers, once for each set of flags that it is built with.
#pragma once

#include <string>
#include <vector>

#include <ndfuse/ndfuse.hpp>

namespace mixed {

using Array = ndfuse::NDArray<float>;

/// One of the ways in which a user's call reaches a kernel.
struct Operation {
  const char* name;
  Array (*run)(const Array& matrix);
};

struct Unit {
  std::vector<Operation> operations;
  std::string (*explain)(const Array& matrix);
};

Unit sse2_unit();
Unit avx2_unit();

}  // namespace mixed
