#include <ndfuse/nn.hpp>

#include "call.hpp"

namespace {

nd::detail::AxisSizes sizes_at(const differential::Call& call, int index) {
  const nd::DDim list = call.list(index);
  if (list.rank() == 2) {
    return {list[0], list[1]};
  }
  return list[0];
}

nd::ConvOptions conv_options(const differential::Call& call) {
  nd::ConvOptions options{
      .stride = sizes_at(call, 3), .dilation = sizes_at(call, 5), .groups = call.integer(6)};
  const nd::DDim padding = call.list(4);
  if (padding.rank() == 0) {
    options.padding = "same";
  } else if (padding.rank() == 1) {
    options.padding = padding[0];
  } else {
    options.padding = {padding[0], padding[1]};
  }
  return options;
}

nd::MaxPoolOptions max_options(const differential::Call& call) {
  return {.stride = sizes_at(call, 2),
          .padding = sizes_at(call, 3),
          .dilation = sizes_at(call, 4),
          .ceil_mode = call.flag(5)};
}

nd::AvgPoolOptions average_options(const differential::Call& call) {
  nd::AvgPoolOptions options{.stride = sizes_at(call, 2),
                             .padding = sizes_at(call, 3),
                             .ceil_mode = call.flag(4),
                             .count_include_pad = call.flag(5)};
  if (call.flag(6)) {
    options.divisor_override = call.integer(6);
  }
  return options;
}

nd::InterpolateOptions resize_options(const differential::Call& call) {
  nd::InterpolateOptions options{.mode = static_cast<nd::Interpolation>(call.integer(3)),
                                 .align_corners = call.flag(4)};
  if (call.list(1).rank() == 0) {
    options.scale_factor = call.real(2);
  } else {
    options.size = sizes_at(call, 1);
  }
  return options;
}

}  // namespace

void differential::add_networks() {
  const Types<float> single;
  const auto floats = single + Types<float16>{};

  GIVES("linear", floats, nd::linear(x, c.array<float16>(1), like(x, c, 2)));
  GIVES("matmul_of_bytes", Types<int8_t>{}, nd::matmul<int32_t>(x, c.array<uint8_t>(1)));
  GIVES("conv1d", single, nd::conv1d(x, like(x, c, 1), like(x, c, 2), conv_options(c)));
  GIVES("conv2d", single + Types<double>{},
        nd::conv2d(x, like(x, c, 1), like(x, c, 2), conv_options(c)));
  GIVES("max_pool1d", single, nd::max_pool1d(x, sizes_at(c, 1), max_options(c)));
  GIVES("max_pool2d", single + Types<int8_t>{}, nd::max_pool2d(x, sizes_at(c, 1), max_options(c)));
  GIVES("avg_pool1d", single, nd::avg_pool1d(x, sizes_at(c, 1), average_options(c)));
  GIVES("avg_pool2d", floats, nd::avg_pool2d(x, sizes_at(c, 1), average_options(c)));
  GIVES("adaptive_max_pool1d", single, nd::adaptive_max_pool1d(x, sizes_at(c, 1)));
  GIVES("adaptive_max_pool2d", single, nd::adaptive_max_pool2d(x, sizes_at(c, 1)));
  GIVES("adaptive_avg_pool1d", single, nd::adaptive_avg_pool1d(x, sizes_at(c, 1)));
  GIVES("adaptive_avg_pool2d", single, nd::adaptive_avg_pool2d(x, sizes_at(c, 1)));
  GIVES("interpolate", (single + Types<double, uint8_t>{}), nd::interpolate(x, resize_options(c)));
  GIVES("attention", (single + Types<double, float16>{}),
        nd::scaled_dot_product_attention(x, like(x, c, 1), like(x, c, 2),
                                         {.is_causal = c.flag(4), .scale = c.real(5)}),
        nd::scaled_dot_product_attention(x, like(x, c, 1), like(x, c, 2), like(x, c, 3)),
        nd::scaled_dot_product_attention(x, like(x, c, 1), like(x, c, 2), c.array<bool>(6)));
}
