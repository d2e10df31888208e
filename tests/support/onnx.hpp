// The ONNX node tests, whose arrays are found through NDFUSE_TEST_DATA.
#pragma once

#include <span>
#include <string>

#include "support/matchers.hpp"
#include "support/outside_data.hpp"

namespace test::onnx {

/// A case and its attributes, with ONNX's defaults.
struct Case {
  const char* name;
  int axis = -1;
  int p = 2;
  double epsilon = 1e-5;
  int groups = 1;
};

inline constexpr Tolerance tolerance{.relative = 1e-3, .absolute = 1e-7};

std::span<const Case> layer_normalization();
std::span<const Case> lp_normalization();
std::span<const Case> softmax();
std::span<const Case> rms_normalization();
std::span<const Case> group_normalization();
std::span<const Case> instance_normalization();
std::span<const Case> log_softmax();

/// The path of one of a case's arrays, such as "input_0", for a TEST_CASE_ON_OUTSIDE_DATA.
std::string path(const Case& node, const char* array);

}  // namespace test::onnx
