#include "support/onnx.hpp"

namespace test::onnx {

std::span<const Case> layer_normalization() {
  static constexpr Case cases[] = {
      {.name = "layer_normalization_2d_axis0", .axis = 0},
      {.name = "layer_normalization_2d_axis1", .axis = 1},
      {.name = "layer_normalization_2d_axis_negative_1", .axis = -1},
      {.name = "layer_normalization_2d_axis_negative_2", .axis = -2},
      {.name = "layer_normalization_3d_axis0_epsilon", .axis = 0, .epsilon = 0.1},
      {.name = "layer_normalization_3d_axis1_epsilon", .axis = 1, .epsilon = 0.1},
      {.name = "layer_normalization_3d_axis2_epsilon", .axis = 2, .epsilon = 0.1},
      {.name = "layer_normalization_3d_axis_negative_1_epsilon", .axis = -1, .epsilon = 0.1},
      {.name = "layer_normalization_3d_axis_negative_2_epsilon", .axis = -2, .epsilon = 0.1},
      {.name = "layer_normalization_3d_axis_negative_3_epsilon", .axis = -3, .epsilon = 0.1},
      {.name = "layer_normalization_4d_axis0", .axis = 0},
      {.name = "layer_normalization_4d_axis1", .axis = 1},
      {.name = "layer_normalization_4d_axis2", .axis = 2},
      {.name = "layer_normalization_4d_axis3", .axis = 3},
      {.name = "layer_normalization_4d_axis_negative_1", .axis = -1},
      {.name = "layer_normalization_4d_axis_negative_2", .axis = -2},
      {.name = "layer_normalization_4d_axis_negative_3", .axis = -3},
      {.name = "layer_normalization_4d_axis_negative_4", .axis = -4},
      {.name = "layer_normalization_default_axis"},
  };
  return cases;
}

std::span<const Case> lp_normalization() {
  static constexpr Case cases[] = {
      {.name = "l1normalization_axis_0", .axis = 0, .p = 1},
      {.name = "l1normalization_axis_1", .axis = 1, .p = 1},
      {.name = "l1normalization_axis_last", .axis = -1, .p = 1},
      {.name = "l2normalization_axis_0", .axis = 0},
      {.name = "l2normalization_axis_1", .axis = 1},
      {.name = "lpnormalization_default"},
  };
  return cases;
}

std::span<const Case> softmax() {
  static constexpr Case cases[] = {
      {.name = "softmax_axis_0", .axis = 0},
      {.name = "softmax_axis_1", .axis = 1},
      {.name = "softmax_axis_2", .axis = 2},
      {.name = "softmax_default_axis"},
      {.name = "softmax_example"},
      {.name = "softmax_large_number"},
      {.name = "softmax_negative_axis", .axis = -1},
  };
  return cases;
}

std::span<const Case> rms_normalization() {
  static constexpr Case cases[] = {
      {.name = "rms_normalization_2d_axis0", .axis = 0},
      {.name = "rms_normalization_2d_axis1", .axis = 1},
      {.name = "rms_normalization_2d_axis_negative_1", .axis = -1},
      {.name = "rms_normalization_2d_axis_negative_2", .axis = -2},
      {.name = "rms_normalization_3d_axis0_epsilon", .axis = 0, .epsilon = 0.1},
      {.name = "rms_normalization_3d_axis1_epsilon", .axis = 1, .epsilon = 0.1},
      {.name = "rms_normalization_3d_axis2_epsilon", .axis = 2, .epsilon = 0.1},
      {.name = "rms_normalization_3d_axis_negative_1_epsilon", .axis = -1, .epsilon = 0.1},
      {.name = "rms_normalization_3d_axis_negative_2_epsilon", .axis = -2, .epsilon = 0.1},
      {.name = "rms_normalization_3d_axis_negative_3_epsilon", .axis = -3, .epsilon = 0.1},
      {.name = "rms_normalization_4d_axis0", .axis = 0},
      {.name = "rms_normalization_4d_axis1", .axis = 1},
      {.name = "rms_normalization_4d_axis2", .axis = 2},
      {.name = "rms_normalization_4d_axis3", .axis = 3},
      {.name = "rms_normalization_4d_axis_negative_1", .axis = -1},
      {.name = "rms_normalization_4d_axis_negative_2", .axis = -2},
      {.name = "rms_normalization_4d_axis_negative_3", .axis = -3},
      {.name = "rms_normalization_4d_axis_negative_4", .axis = -4},
      {.name = "rms_normalization_default_axis"},
  };
  return cases;
}

std::span<const Case> group_normalization() {
  static constexpr Case cases[] = {
      {.name = "group_normalization_epsilon", .epsilon = 0.01, .groups = 2},
      {.name = "group_normalization_example", .groups = 2},
  };
  return cases;
}

std::span<const Case> instance_normalization() {
  static constexpr Case cases[] = {
      {.name = "instancenorm_epsilon", .epsilon = 0.01},
      {.name = "instancenorm_example"},
  };
  return cases;
}

std::span<const Case> log_softmax() {
  static constexpr Case cases[] = {
      {.name = "logsoftmax_axis_0", .axis = 0},
      {.name = "logsoftmax_axis_1", .axis = 1},
      {.name = "logsoftmax_axis_2", .axis = 2},
      {.name = "logsoftmax_default_axis"},
      {.name = "logsoftmax_example_1"},
      {.name = "logsoftmax_large_number"},
      {.name = "logsoftmax_negative_axis", .axis = -1},
  };
  return cases;
}

std::string path(const Case& node, const char* array) {
  return (ndfuse::test::OutsideData::folder() / "onnx" / node.name / array).string() + ".npy";
}

}  // namespace test::onnx
