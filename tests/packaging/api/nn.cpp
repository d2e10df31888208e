// The record of nn.hpp.
#include <cstdint>

#include <ndfuse/nn.hpp>

#include "packaging/api/record.hpp"

namespace record::nn {

extern Array<float, 3> signals;
extern Array<float, 4> images;
extern Array<nd::bfloat16, 2> narrow;
extern Array<std::int8_t, 2> bytes;

GIVES(nd::linear(x, x), Array<float, 2>);
GIVES(nd::linear(v, narrow, v), Array<float, 1>);
GIVES(nd::matmul<std::int32_t>(bytes, bytes), Array<std::int32_t, 2>);

GIVES(nd::conv1d(signals, signals, v, {.stride = 1, .padding = 0, .dilation = 1, .groups = 1}),
      Array<float, 3>);
GIVES(nd::conv2d(images, images, nd::ConvOptions{.padding = "same"}), Array<float, 4>);
GIVES(nd::conv2d(images, images, {.stride = {1, 2}, .padding = {0, 1}}), Array<float, 4>);

GIVES(nd::max_pool1d(signals, 2, nd::MaxPoolOptions{.dilation = 2}), Array<float, 3>);
GIVES(nd::max_pool2d(signals, 2, {.stride = 2, .padding = 1, .ceil_mode = true}), Array<float, 3>);
GIVES(nd::avg_pool1d(signals, 2, nd::AvgPoolOptions{.stride = 1, .padding = 1}), Array<float, 3>);
GIVES(nd::avg_pool2d(signals, {1, 2},
                     {.ceil_mode = true, .count_include_pad = false, .divisor_override = 1}),
      Array<float, 3>);
GIVES(nd::adaptive_max_pool1d(signals, 2), Array<float, 3>);
GIVES(nd::adaptive_max_pool2d(signals, {2, 3}), Array<float, 3>);
GIVES(nd::adaptive_avg_pool1d(signals, 2), Array<float, 3>);
GIVES(nd::adaptive_avg_pool2d(signals, 1), Array<float, 3>);

GIVES(nd::interpolate(images, {.size = {2, 3}, .mode = nd::Interpolation::nearest}),
      Array<float, 4>);
GIVES(nd::interpolate(images, {.scale_factor = {2, 0.5}, .mode = nd::Interpolation::nearest_exact}),
      Array<float, 4>);
GIVES(nd::interpolate(images,
                      {.size = 2, .mode = nd::Interpolation::bilinear, .align_corners = true}),
      Array<float, 4>);
GIVES(nd::interpolate(signals,
                      nd::InterpolateOptions{.scale_factor = 2, .mode = nd::Interpolation::linear}),
      Array<float, 3>);

GIVES(nd::scaled_dot_product_attention(images, images, images, {.is_causal = true}),
      Array<float, 4>);
GIVES(nd::scaled_dot_product_attention(x, x, dynamic, mask, nd::AttentionOptions{.scale = 1}),
      Array<float, any_rank>);

}  // namespace record::nn
