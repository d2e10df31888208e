// What the tests of the row functions share.
#pragma once

#include "support/arrays.hpp"
#include "support/onnx.hpp"

namespace test {

inline constexpr Tolerance tight{.relative = 1e-6};

/// For results of order 1, after a subtraction.
inline constexpr Tolerance centred{.relative = 1e-5, .absolute = 1e-5};

inline Array<float> load(const onnx::Case& node, const char* name) {
  return nd::load_npy<float>(onnx::path(node, name)).to(Place{});
}

}  // namespace test
