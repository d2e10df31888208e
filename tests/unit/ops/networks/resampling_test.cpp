// Pooling and resizing at their edges. tests/differential has random shapes and options.
#include <ndfuse/nn.hpp>

#include "support/arrays.hpp"

namespace {

using test::array;
using test::Equals;
using test::read;

}  // namespace

// Up to three windows in a row are taken one at a time, and more in the lanes of a batch.
TEST_CASE("in ceil mode an overhang is not counted, and a window past the input is dropped") {
  const auto x = array({1, 1, 7}, {1, 2, 3, 4, 5, 6, 7});
  const auto start = x.slice(nd::ellipsis, nd::range(3));
  CHECK_THAT(read(nd::avg_pool2d(x, {1, 2}, {.ceil_mode = true})),
             Equals({1, 1, 4}, {1.5, 3.5, 5.5, 7}));
  CHECK_THAT(read(nd::avg_pool2d(start, {1, 2}, {.ceil_mode = true})), Equals({1, 1, 2}, {1.5, 3}));
  CHECK_THAT(read(nd::avg_pool1d(x, 2, {.padding = 1, .ceil_mode = true})),
             Equals({1, 1, 4}, {0.5, 2.5, 4.5, 6.5}));
  CHECK_THAT(read(nd::max_pool1d(start, 2, {.padding = 1, .ceil_mode = true})),
             Equals({1, 1, 2}, {1, 3}));
  // The last window has the 7, one place of padding, and two past that.
  CHECK_THAT(read(nd::avg_pool1d(x.slice(nd::ellipsis, nd::range(2, 7)), 4,
                                 {.stride = 5, .padding = 1, .ceil_mode = true})),
             Equals({1, 1, 2}, {3, 3.5}));
  CHECK_THAT(read(nd::avg_pool1d(x, 2, {.padding = 1, .count_include_pad = false})),
             Equals({1, 1, 4}, {1, 2.5, 4.5, 6.5}));
  CHECK_THAT(read(nd::avg_pool1d(x, 3, {.divisor_override = 1})), Equals({1, 1, 2}, {6, 15}));
}

TEST_CASE("padding never wins a maximum, and a NaN always does") {
  const double nan = test::not_a_number;
  const auto x = array({1, 2, 5}, {-1, -2, -3, -4, nan, -6, -7, -8, -9, -10});
  CHECK_THAT(read(nd::max_pool2d(x, 3, {.stride = {2, 1}, .padding = 1})),
             Equals({1, 1, 5}, {-1, -1, -2, nan, nan}));
  CHECK_THAT(read(nd::max_pool2d(x, 2, {.stride = 2, .padding = 1, .ceil_mode = true})),
             Equals({1, 2, 3}, {-1, -2, nan, -6, -7, -9}));
  CHECK_THAT(read(nd::max_pool1d(array<int>({1, 2}, {-5, -7}), 2, {.padding = 1})),
             Equals({1, 2}, {-5, -7}));
}

TEST_CASE("adaptive windows cover the input, and may overlap") {
  const auto x = array({1, 1, 5}, {1, 2, 6, 4, 2});
  CHECK_THAT(read(nd::adaptive_avg_pool1d(x, 3)), Equals({1, 1, 3}, {1.5, 4, 3}));
  CHECK_THAT(read(nd::adaptive_max_pool2d(x, {2, 2})), Equals({1, 2, 2}, {6, 6, 6, 6}));
  CHECK_THAT(read(nd::adaptive_avg_pool2d(x, 1)), Equals({1, 1, 1}, {3}));
}

// Many channels take a lane each. One alone takes the paths that are tested above.
TEST_CASE("pooling or resizing many channels is doing so to each one") {
  test::Random random(206);
  for (const test::Shape& shape : {test::Shape{2, 9, 7, 5}, {2, 19, 11, 14}, {1, 9, 23, 170}}) {
    const test::Index channels = shape[1];
    const test::Layout channels_last{
        shape, {shape[2] * shape[3] * channels, 1, shape[3] * channels, channels}};
    for (const test::Layout& layout : {test::row_major(shape), channels_last}) {
      const auto x = test::sample(random.values(shape, {-99, 99, 1}), layout).array;
      const auto check = [&](const auto& pool) {
        const auto all = pool(x);
        for (test::Index channel = 0; channel < channels; ++channel) {
          const auto one = nd::range(channel, channel + 1);
          CHECK_THAT(read(all.slice(nd::all, one)), Equals(read(pool(x.slice(nd::all, one)))));
        }
      };
      CAPTURE(layout);
      check([](const auto& images) {
        return nd::max_pool2d(
            images, 3, {.stride = {2, 3}, .padding = 1, .dilation = {2, 1}, .ceil_mode = true});
      });
      check([](const auto& images) {
        return nd::avg_pool2d(images, {2, 3}, {.padding = 1, .ceil_mode = true});
      });
      check([](const auto& images) { return nd::adaptive_avg_pool2d(images, {9, 4}); });
      check([](const auto& images) { return nd::max_pool2d(images, 1, {.stride = 3}); });
      check([](const auto& images) { return nd::interpolate(images, {.size = {24, 171}}); });
      check([](const auto& images) {
        return nd::interpolate(images,
                               {.scale_factor = {0.7, 1.3}, .mode = nd::Interpolation::bilinear});
      });
    }
  }
}

TEST_CASE("interpolate places its samples by their edges or by their centres") {
  using enum nd::Interpolation;
  const auto x = array({1, 1, 3}, {0, 4, 8});
  CHECK_THAT(read(nd::interpolate(x, {.size = 2})), Equals({1, 1, 2}, {0, 4}));
  CHECK_THAT(read(nd::interpolate(x, {.size = 2, .mode = nearest_exact})),
             Equals({1, 1, 2}, {0, 8}));
  CHECK_THAT(read(nd::interpolate(x, {.scale_factor = 2, .mode = linear})),
             Equals({1, 1, 6}, {0, 1, 3, 5, 7, 8}));
  const auto image = array({1, 1, 2, 2}, {0, 4, 8, test::infinity});
  CHECK_THAT(
      read(nd::interpolate(image, {.size = {2, 3}, .mode = bilinear, .align_corners = true})),
      Equals({1, 1, 2, 3}, {0, 2, 4, 8, test::infinity, test::infinity}));
}

TEST_CASE("pooling and interpolate refuse shapes and options that do not fit") {
  const auto x = array(test::filled({1, 4, 4}, 1));
  CHECK_ERROR(nd::max_pool2d(x, 5), nd::ShapeError, "max_pool2d", "spans 5");
  CHECK_ERROR(nd::max_pool2d(x, 0), nd::ValueError, "max_pool2d", "size is 0");
  CHECK_ERROR(nd::avg_pool2d(x, 3, {.padding = 2}), nd::ValueError, "avg_pool2d", "half");
  CHECK_ERROR(nd::avg_pool2d(x, 2, {.divisor_override = 0}), nd::ValueError, "avg_pool2d",
              "divisor");
  CHECK_ERROR(nd::adaptive_max_pool2d(x.slice(nd::all, nd::range(0)), 1), nd::ShapeError,
              "adaptive_max_pool2d", "empty");
  CHECK_ERROR(nd::interpolate(x, {}), nd::ValueError, "interpolate", "scale_factor");
  CHECK_ERROR(nd::interpolate(x, {.scale_factor = 0.1}), nd::ValueError, "interpolate", "is 0");
  CHECK_ERROR(nd::interpolate(x, {.size = 2, .align_corners = true}), nd::ValueError, "interpolate",
              "align_corners");
  CHECK_ERROR(nd::interpolate(x, {.size = 2, .mode = nd::Interpolation::bilinear}), nd::ShapeError,
              "interpolate", "(1, 4, 4)");
}
