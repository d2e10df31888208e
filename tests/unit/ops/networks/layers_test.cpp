// Linear layers, convolutions and attention, against their definitions. tests/differential has the
// other element types.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include <ndfuse/nn.hpp>

#include "support/products.hpp"

namespace {

using test::array;
using test::Equals;
using test::Index;
using test::read;
using test::Shape;
using test::Tensor;

// With these values, every order of summing gives the same result.
constexpr test::Grid whole_numbers{-4, 4, 1};

template <class T = float>
test::Sample<T> often_contiguous(test::Random& random, const Shape& shape,
                                 test::Grid grid = whole_numbers) {
  const test::Layout layout = random.one_in(3) ? random.source(shape) : test::row_major(shape);
  return test::sample<T>(random.values(shape, grid), layout);
}

double& element_of(Tensor& tensor, const std::array<Index, 4>& index) {
  Index position = 0;
  for (std::size_t axis = 0; axis < 4; ++axis) {
    position = position * tensor.shape[axis] + index[axis] % tensor.shape[axis];
  }
  return tensor.values[static_cast<std::size_t>(position)];
}

std::vector<std::array<Index, 4>> indices_of(const Shape& shape) {
  std::vector<std::array<Index, 4>> indices;
  indices.reserve(static_cast<std::size_t>(test::count(shape)));
  for (Index at = 0; at < test::count(shape); ++at) {
    indices.push_back({at / shape[3] / shape[2] / shape[1], at / shape[3] / shape[2] % shape[1],
                       at / shape[3] % shape[2], at % shape[3]});
  }
  return indices;
}

Tensor times_transpose(const Tensor& x, const Tensor& weight) {
  const Index depth = weight.shape[1];
  return test::matrix_product(x, test::gather(weight, {{depth, weight.shape[0]}, {1, depth}}));
}

struct ConvolutionAxis {
  Index inputs;
  Index size;
  Index stride;
  Index padding;
  Index dilation;

  [[nodiscard]] Index outputs() const {
    return (inputs + 2 * padding - dilation * (size - 1) - 1) / stride + 1;
  }
};

Tensor convolved(Tensor x, Tensor weight, ConvolutionAxis down, ConvolutionAxis across) {
  const Index channels = weight.shape[1];
  const Index filters = weight.shape[0] / (x.shape[1] / channels);
  Tensor result = test::filled({x.shape[0], weight.shape[0], down.outputs(), across.outputs()}, 0);
  const auto taps = indices_of({1, channels, down.size, across.size});
  for (const auto& at : indices_of(result.shape)) {
    double& sum = element_of(result, at);
    for (const auto& [first, channel, tap_row, tap] : taps) {
      const Index row = at[2] * down.stride - down.padding + tap_row * down.dilation;
      const Index column = at[3] * across.stride - across.padding + tap * across.dilation;
      if (row >= 0 && row < down.inputs && column >= 0 && column < across.inputs) {
        sum += element_of(weight, {at[1], channel, tap_row, tap}) *
               element_of(x, {at[0], at[1] / filters * channels + channel, row, column});
      }
    }
  }
  return result;
}

void check_convolution(test::Random& random, Index images, Index groups, Index channels,
                       Index filters, ConvolutionAxis down, ConvolutionAxis across,
                       bool is_channels_last = false) {
  const Shape shape{images, groups * channels, down.inputs, across.inputs};
  const test::Layout channels_last{
      shape, {shape[2] * shape[3] * shape[1], 1, shape[3] * shape[1], shape[1]}};
  const auto x = is_channels_last ? test::sample(random.values(shape, whole_numbers), channels_last)
                                  : often_contiguous(random, shape);
  const auto weight =
      often_contiguous(random, {groups * filters, channels, down.size, across.size});
  CAPTURE(x.layout, weight.layout, down.stride, down.padding, down.dilation, across.stride,
          across.padding, across.dilation);
  CHECK_THAT(read(nd::conv2d(x.array, weight.array,
                             {.stride = {down.stride, across.stride},
                              .padding = {down.padding, across.padding},
                              .dilation = {down.dilation, across.dilation},
                              .groups = groups})),
             Equals(convolved(x.values, weight.values, down, across)));
}

// The mask is added to the scores, and its axes of extent 1 repeat.
Tensor attended(Tensor query, Tensor key, Tensor value, Tensor mask, bool is_causal) {
  const Index group = query.shape[1] / key.shape[1];
  const Index features = query.shape[3];
  Tensor result = test::filled({query.shape[0], query.shape[1], query.shape[2], value.shape[3]}, 0);
  for (const auto& [item, head, row, first] :
       indices_of({query.shape[0], query.shape[1], query.shape[2], 1})) {
    std::vector<double> weights;
    double total = 0;
    for (Index other = 0; other < key.shape[2] && (!is_causal || other <= row); ++other) {
      const double* const left = &element_of(query, {item, head, row, 0});
      const double* const right = &element_of(key, {item, head / group, other, 0});
      const double score = std::inner_product(left, left + features, right, 0.0);
      total += weights.emplace_back(std::exp(score / std::sqrt(static_cast<double>(features)) +
                                             element_of(mask, {item, head, row, other})));
    }
    double* const sums = &element_of(result, {item, head, row, 0});
    for (Index other = 0; total > 0 && other < std::ssize(weights); ++other) {
      const double* const added = &element_of(value, {item, head / group, other, 0});
      for (Index output = 0; output < value.shape[3]; ++output) {
        sums[output] += weights[static_cast<std::size_t>(other)] / total * added[output];
      }
    }
  }
  return result;
}

}  // namespace

TEST_CASE("linear multiplies by a transposed weight of any precision") {
  test::Random random(201);
  // On both sides of a tile, a block of the depth, a slab, and the rows that repay packing.
  for (const auto& [rows, inputs, outputs] :
       std::initializer_list<std::array<Index, 3>>{{1, 3, 2},
                                                   {1, 70, 61},
                                                   {2, 1030, 7},
                                                   {7, 64, 67},
                                                   {16, 65, 70},
                                                   {30, 65, 90},
                                                   {9, 2100, 60},
                                                   {33, 130, 4300}}) {
    const auto x = often_contiguous(random, {rows, inputs});
    const Tensor weight = random.values({outputs, inputs}, whole_numbers);
    const Equals is_product(times_transpose(x.values, weight));
    for (const test::Layout& layout :
         {test::row_major(weight.shape), {weight.shape, {1, outputs}}}) {
      CAPTURE(x.layout, layout);
      CHECK_THAT(read(nd::linear(x.array, test::sample(weight, layout).array)), is_product);
      CHECK_THAT(read(nd::linear(x.array, test::sample<nd::bfloat16>(weight, layout).array)),
                 is_product);
    }
  }
}

TEST_CASE("linear adds its bias, and checks its shapes") {
  const auto weight = array({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto x = array({3}, {1, 0, -2});
  const auto bias = array({2}, {10, 20});
  CHECK_THAT(read(nd::linear(x, weight, bias)), Equals({2}, {5, 12}));
  CHECK_THAT(read(nd::linear(x.unsqueeze(0).unsqueeze(0), weight, bias)),
             Equals({1, 1, 2}, {5, 12}));
  const auto none = nd::range(0);
  CHECK_THAT(read(nd::linear(x.slice(none), weight.slice(nd::all, none), bias)),
             Equals({2}, {10, 20}));
  CHECK_ERROR(nd::linear(bias, weight), nd::ShapeError, "linear", "(2, 3)");
  CHECK_ERROR(nd::linear(x, weight, x), nd::ShapeError, "linear", "bias");
}

TEST_CASE("matmul sums bytes in 32 bits") {
  test::Random random(202);
  for (const auto& [rows, depth, columns] : std::initializer_list<std::array<Index, 3>>{
           {2, 3, 4}, {1, 150, 31}, {5, 77, 60}, {40, 70, 65}}) {
    const auto a = often_contiguous<std::uint8_t>(random, {rows, depth}, {1, 255, 1});
    const Tensor b = random.values({columns, depth}, {-128, 127, 1});
    CHECK_THAT(read(nd::matmul<std::int32_t>(a.array, array<std::int8_t>(b).transpose())),
               Equals(times_transpose(a.values, b)));
  }
}

TEST_CASE("bytes are multiplied in any layout, and at any depth") {
  test::Random random(205);
  // On both sides of a word, a batch, a panel, a block of the depth, and the rows that repay
  // packing.
  for (const auto& [stack, rows, depth, columns] :
       std::initializer_list<std::array<Index, 4>>{{1, 1, 1, 17},
                                                   {2, 3, 67, 19},
                                                   {1, 7, 258, 70},
                                                   {1, 70, 131, 1},
                                                   {1, 35, 9, 5},
                                                   {3, 14, 40, 85},
                                                   {1, 13, 1543, 16},
                                                   {1, 2, 4133, 16}}) {
    const Tensor a = random.values({stack, rows, depth}, {-128, 127, 1});
    const Tensor b = random.values({stack, depth, columns}, {-128, 127, 1});
    const auto left = test::sample<std::int8_t>(a, random.source(a.shape));
    for (const test::Layout& layout : {test::row_major(b.shape),
                                       {b.shape, {depth * columns, 1, depth}},
                                       random.source(b.shape)}) {
      const auto right = test::sample<std::int8_t>(b, layout);
      CAPTURE(left.layout, layout);
      CHECK_THAT(read(nd::matmul<std::int32_t>(array<std::int8_t>(a), right.array)),
                 Equals(test::matrix_product(a, right.values)));
      CHECK_THAT(read(nd::matmul<std::int32_t>(left.array, right.array)),
                 Equals(test::matrix_product(left.values, right.values)));
    }
  }
}

TEST_CASE("conv2d takes any stride, padding, dilation, groups and layout") {
  test::Random random(203);
  const auto axis = [&](Index most) {
    ConvolutionAxis drawn{0, random.between(1, 3), random.between(1, 3), random.between(0, 3),
                          random.between(1, 2)};
    drawn.inputs = drawn.dilation * (drawn.size - 1) + random.between(1, most);
    return drawn;
  };
  for (int round = 0; round < 50; ++round) {
    const ConvolutionAxis down = axis(5);
    const ConvolutionAxis across = axis(round % 2 == 0 ? 4 : 40);
    check_convolution(random, random.between(1, 2), 1 + round % 3, 1 + round % 4 / 2, 1 + round % 7,
                      down, across);
  }
  // Blocks of the depth that end inside a channel, several of windows, and several tiles of rows.
  check_convolution(random, 1, 1, 47, 13, {7, 3, 1, 1, 1}, {7, 3, 1, 1, 1});
  check_convolution(random, 1, 1, 1, 3, {1, 1, 1, 0, 1}, {800, 401, 1, 0, 1});
  check_convolution(random, 1, 2, 1, 1, {70, 3, 2, 1, 1}, {37, 3, 2, 1, 1});
  // Depthwise, with enough channels to take the lanes, and then with several tiles of windows.
  for (int round = 0; round < 12; ++round) {
    const ConvolutionAxis down = axis(5);
    const ConvolutionAxis across = axis(9);
    check_convolution(random, 1 + round % 2, 9 + 2 * round, 1, 1, down, across);
  }
  check_convolution(random, 1, 9, 1, 1, {13, 2, 2, 1, 1}, {301, 2, 3, 1, 2});
}

TEST_CASE("conv2d takes images whose channels are last in memory") {
  test::Random random(207);
  const auto check = [&](Index images, Index groups, Index channels, Index filters,
                         ConvolutionAxis down, ConvolutionAxis across) {
    check_convolution(random, images, groups, channels, filters, down, across, true);
  };
  check(2, 1, 3, 4, {9, 3, 2, 1, 1}, {37, 3, 2, 1, 1});
  check(1, 3, 1, 1, {5, 3, 1, 2, 2}, {20, 2, 1, 0, 1});
  check(2, 35, 1, 1, {6, 3, 1, 0, 1}, {7, 2, 2, 0, 2});
  // Several tiles of rows, and then of one row. Some lie wholly in the padding.
  check(1, 2, 20, 3, {60, 2, 1, 1, 1}, {61, 1, 1, 0, 1});
  check(1, 1, 50, 1, {1, 1, 1, 1, 1}, {2700, 2, 2, 1, 1});
}

TEST_CASE("conv1d pads 'same' at the end, and a group may have more outputs than inputs") {
  const auto x = array({1, 4}, {1, 2, 3, 4});
  const auto weight = array({1, 1, 2}, {1, 10});
  CHECK_THAT(read(nd::conv1d(x, weight, {.padding = "same"})), Equals({1, 4}, {21, 32, 43, 4}));
  CHECK_THAT(read(nd::conv1d(x, weight, {.padding = "valid"})), Equals({1, 3}, {21, 32, 43}));
  CHECK_THAT(read(nd::conv1d(array({1, 2, 2}, {1, 2, 3, 4}), array({4, 1, 1}, {1, 10, 100, 1000}),
                             array({4}, {0, 0, 0, 5}), {.groups = 2})),
             Equals({1, 4, 2}, {1, 2, 10, 20, 300, 400, 3005, 4005}));
  CHECK(nd::conv1d(x.unsqueeze(0).slice(nd::range(0)), weight).shape() == nd::DDim(0, 1, 3));
}

TEST_CASE("a convolution refuses shapes and options that do not fit") {
  const auto x = array(test::filled({4, 5}, 1));
  const auto weight = array(test::filled({2, 4, 3}, 1));
  CHECK_ERROR(nd::conv2d(x, weight), nd::ShapeError, "conv2d", "(4, 5)");
  CHECK_ERROR(nd::conv1d(x, weight, {.groups = 2}), nd::ShapeError, "conv1d", "(2, 4, 3)");
  CHECK_ERROR(nd::conv1d(x, weight, {.dilation = 3}), nd::ShapeError, "conv1d", "spans 7");
  CHECK_ERROR(nd::conv1d(x, weight, x.slice(0)), nd::ShapeError, "conv1d", "bias");
  CHECK_ERROR(nd::conv1d(x, weight, {.stride = 0}), nd::ValueError, "conv1d", "stride is 0");
  CHECK_ERROR(nd::conv1d(x, weight, {.groups = 0}), nd::ValueError, "conv1d", "groups is 0");
  CHECK_ERROR(nd::conv1d(x, weight, {.padding = {1, 1}}), nd::ValueError, "conv1d", "padding");
  CHECK_ERROR(nd::conv1d(x, weight, {.stride = 2, .padding = "same"}), nd::ValueError, "conv1d",
              "same");
  CHECK_ERROR(nd::conv1d(x, weight, {.padding = "full"}), nd::ValueError, "padding", "full");
}

TEST_CASE("attention takes masks, and fewer key heads than query heads") {
  test::Random random(204);
  const test::Grid small{-2, 2, 1.0 / 32};
  const test::Tolerance tolerance{0, 4e-6};
  // On both sides of a batch, a panel of queries, and a block of keys.
  for (const auto& [heads, key_heads, queries, keys, features, outputs] :
       std::initializer_list<std::array<Index, 6>>{{1, 1, 1, 1, 1, 1},
                                                   {4, 2, 1, 33, 16, 7},
                                                   {1, 1, 2, 1030, 5, 18},
                                                   {6, 3, 17, 9, 3, 13},
                                                   {2, 1, 40, 97, 8, 2},
                                                   {1, 1, 131, 120, 6, 5}}) {
    const auto query = often_contiguous(random, {2, heads, queries, features}, small);
    const auto key = often_contiguous(random, {2, key_heads, keys, features}, small);
    const auto value = often_contiguous(random, {1, key_heads, keys, outputs}, small);
    const auto added = often_contiguous(random, {1, heads, queries, keys}, small);
    Tensor allowed = random.values({2, 1, random.one_in(2) ? 1 : queries, keys});
    Tensor hidden = allowed;
    for (std::size_t index = 0; index < allowed.values.size(); ++index) {
      allowed.values[index] = allowed.values[index] > 0 ? 1 : 0;
      hidden.values[index] = std::log(allowed.values[index]);
    }
    const auto check = [&](const Tensor& mask, bool is_causal, const auto&... given) {
      CHECK_THAT(
          read(nd::scaled_dot_product_attention(query.array, key.array, value.array, given...,
                                                {.is_causal = is_causal})),
          Equals(attended(query.values, key.values, value.values, mask, is_causal), tolerance));
    };
    CAPTURE(query.layout, key.layout, value.layout, added.layout);
    check(test::filled({1, 1, 1, 1}, 0), true);
    check(added.values, false, added.array);
    check(hidden, queries == 17, array<bool>(allowed));
  }
}

TEST_CASE("attention has no overflow, gives zeros where it sees no key, and keeps a NaN") {
  for (const Index queries : {1, 20}) {
    const auto ones = array(test::filled({queries, 8}, 1));
    // The first 1,100 keys are far below the rest, and the last is far above.
    Tensor keys = test::filled({1200, 8}, 0);
    std::fill_n(keys.values.begin(), 1100 * 8, -1e30);
    std::fill_n(keys.values.rbegin(), 8, 5);
    const auto key = array(keys);
    const auto attention = [&](const auto&... rest) {
      return read(nd::scaled_dot_product_attention(ones, key, key, rest..., {.scale = 1000}));
    };
    CHECK_THAT(attention(), Equals(test::filled({queries, 8}, 5)));
    CHECK_THAT(attention(array<bool>({1}, {0})), Equals(test::filled({queries, 8}, 0)));
    Tensor mask = test::filled({1200}, -test::infinity);
    mask.values[1150] = 0;
    CHECK_THAT(attention(array(mask)), Equals(test::filled({queries, 8}, 0)));
    mask.values[3] = test::not_a_number;
    CHECK_THAT(attention(array(mask)), Equals(test::filled({queries, 8}, test::not_a_number)));
    const auto no_keys = key.slice(nd::range(0));
    CHECK_THAT(read(nd::scaled_dot_product_attention(ones, no_keys, no_keys)),
               Equals(test::filled({queries, 8}, 0)));
  }
}

TEST_CASE("attention refuses shapes that do not fit") {
  constexpr const char* name = "scaled_dot_product_attention";
  const auto x = array(test::filled({3, 4, 5}, 1));
  const auto two_heads = x.slice(nd::range(2));
  CHECK_ERROR(nd::scaled_dot_product_attention(x, two_heads, two_heads), nd::ShapeError, name,
              "heads");
  CHECK_ERROR(nd::scaled_dot_product_attention(x, x.transpose(1, 2), x), nd::ShapeError, name,
              "(3, 5, 4)");
  CHECK_ERROR(nd::scaled_dot_product_attention(x, x, x, x), nd::ShapeError, name, "mask");
}

#if defined(NDFUSE_TEST_CUDA)
// Arrays that outgrow a device's real limits are too large for a test, so it lowers them.
TEST_CASE("a device takes convolutions by tiles, and attention by blocks of queries") {
  namespace detail = nd::detail;
  using detail::borrow;
  test::Random random(205);
  const auto x = test::sample(random, {3, 2, 5, 4}, {-2, 2, 1});
  const Tensor filters = random.values({10, 1, 2, 2}, whole_numbers);
  const auto weight = array(filters);
  const detail::Spatial input("conv2d", 2, borrow(x.array));
  for (const Index elements : {1, 40, 200}) {
    const auto out = array(test::filled({3, 10, 4, 3}, test::not_a_number));
    const detail::ConvolutionPlan plan{
        .input = input.images<void>(),
        .weights = weight.data(),
        .result = out.data(),
        .places = {},
        .windows = detail::convolution_windows(input, borrow(weight), {.groups = 2}),
        .groups = 2,
        .filters = 5};
    detail::Library<detail::ConvolutionPlan, nd::Cuda>::run<float>(plan, elements);
    CHECK_THAT(read(out), Equals(convolved(x.values, filters, {5, 2, 1, 0, 1}, {4, 2, 1, 0, 1})));
  }
  const auto mask = test::sample(random, {1, 2, 5, 5});
  for (const bool is_causal : {false, true}) {
    const auto out = array(test::filled(x.values.shape, test::not_a_number));
    const auto plan = detail::plan_attention(
        {borrow(x.array), borrow(x.array), borrow(x.array), borrow(mask.array), borrow(out)},
        {.is_causal = is_causal});
    detail::Library<detail::AttentionPlan, nd::Cuda>::run<float>(plan, is_causal ? 10 : 60);
    CHECK_THAT(read(out),
               Equals(attended(x.values, x.values, x.values, mask.values, is_causal), {0, 4e-6}));
  }
}
#endif
