// ndfuse's side of layer_calls.py.
#include <ndfuse/nn.hpp>

#include "repeated.hpp"

extern "C" void ndfuse_linear(std::int64_t count, const Borrowed* out, const Borrowed* operands,
                              std::int64_t is_bfloat16) {
  const auto x = operands[0].as<float>();
  const auto bias = operands[2].as<float>();
  const auto run = [&](const auto& weight) {
    repeat(count, *out, [&] { return nd::linear(x, weight, bias); });
  };
  if (is_bfloat16 != 0) {
    run(operands[1].as<nd::bfloat16>());
  } else {
    run(operands[1].as<float>());
  }
}

extern "C" void ndfuse_bytes(std::int64_t count, const Borrowed* out, const Borrowed* operands) {
  const auto a = operands[0].as<std::int8_t>();
  const auto b = operands[1].as<std::int8_t>();
  repeat(count, *out, [&] { return nd::matmul<std::int32_t>(a, b); });
}

extern "C" void ndfuse_conv2d(std::int64_t count, const Borrowed* out, const Borrowed* operands,
                              std::int64_t stride, std::int64_t padding, std::int64_t groups) {
  const auto x = operands[0].as<float>();
  const auto weight = operands[1].as<float>();
  repeat(count, *out, [&] {
    return nd::conv2d(x, weight, {.stride = stride, .padding = padding, .groups = groups});
  });
}

extern "C" void ndfuse_attention(std::int64_t count, const Borrowed* out, const Borrowed* operands,
                                 std::int64_t is_causal, std::int64_t has_mask) {
  const auto query = operands[0].as<float>();
  const auto key = operands[1].as<float>();
  const auto value = operands[2].as<float>();
  repeat(count, *out, [&] {
    return has_mask != 0
               ? nd::scaled_dot_product_attention(query, key, value, operands[3].as<bool>())
               : nd::scaled_dot_product_attention(query, key, value, {.is_causal = is_causal != 0});
  });
}

extern "C" void ndfuse_pool(std::int64_t count, const Borrowed* out, const Borrowed* operands,
                            std::int64_t size, std::int64_t stride, std::int64_t is_max) {
  const auto x = operands[0].as<float>();
  const std::int64_t padding = (size - 1) / 2;
  repeat(count, *out, [&] {
    return is_max != 0 ? nd::max_pool2d(x, size, {.stride = stride, .padding = padding})
                       : nd::avg_pool2d(x, size, {.stride = stride, .padding = padding});
  });
}

extern "C" void ndfuse_resize(std::int64_t count, const Borrowed* out, const Borrowed* operands,
                              std::int64_t size, std::int64_t method) {
  const auto x = operands[0].as<float>();
  const auto mode = method == 0 ? nd::Interpolation::nearest : nd::Interpolation::bilinear;
  repeat(count, *out, [&] {
    return method == 2 ? nd::adaptive_avg_pool2d(x, size)
                       : nd::interpolate(x, {.size = size, .mode = mode});
  });
}
