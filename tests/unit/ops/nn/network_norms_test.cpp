// rms_norm, norm, log_softmax and the norms of channels: hard cases, fusion and ONNX's cases.
#include <string>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/onnx.hpp"
#include "support/reference.hpp"
#include "unit/ops/nn/norms.hpp"

namespace {

namespace onnx = test::onnx;
namespace reference = test::reference;
using Catch::Matchers::ContainsSubstring;
using test::array;
using test::centred;
using test::Equals;
using test::infinity;
using test::load;
using test::not_a_number;
using test::read;
using test::tight;

template <class E>
void check_output(const onnx::Case& node, const E& expression) {
  CAPTURE(node.name);
  CHECK_THAT(read(expression), Equals(read(load(node, "output_0")), onnx::tolerance));
}

// With the channels of each group side by side in one axis, it is a layer norm.
test::Tensor group_norm(const test::Tensor& x, test::Index groups) {
  const test::Index rows = x.shape[0] * groups;
  const test::Tensor matrix({rows, test::count(x.shape) / rows}, x.values);
  return {x.shape, reference::layer_norm(matrix, {1}).values};
}

}  // namespace

TEST_CASE("16-bit rows are normalised as floats") {
  CHECK_THAT(read(nd::rms_norm(array<nd::float16>({2}, {300, -400}))),
             Equals({2}, {0.8486, -1.1318}, {.absolute = 1e-4}));
  CHECK_THAT(read(nd::normalize(array<nd::float16>({2}, {0, 0}))), Equals({2}, {0, 0}));
}

TEST_CASE("rms_norm adds eps under the root, and takes rows of any magnitude") {
  CHECK_THAT(read(nd::rms_norm(array({2}, {1e-3, -1e-3}), {.eps = 1e-5})),
             Equals({2}, {0.3015113, -0.3015113}, tight));
  CHECK_THAT(read(nd::rms_norm(array({2, 2}, {3e38, -3e38, 1e-35, 1e-35}), {.eps = 0})),
             Equals({2, 2}, {1, -1, 1, 1}, tight));
  CHECK(read(nd::rms_norm(array({2, 0}, {}))).shape == test::Shape{2, 0});
}

TEST_CASE("norm takes the special orders, and elements whose powers overflow") {
  const auto x = array({3}, {2, -5, 0});
  CHECK(nd::norm(x, {.p = infinity}).item() == 5);
  CHECK(nd::norm(x, {.p = -infinity}).item() == 0);
  CHECK(nd::norm(x, {.p = 0}).item() == 2);
  CHECK_THAT(read(nd::norm(array({2}, {3, 4}), {.p = 100})), Equals({}, {4}, tight));
  CHECK_THAT(read(nd::norm(array({2, 2}, {3e25, 4e25, 3e-25, 4e-25}), {.axis = 1})),
             Equals({2}, {5e25, 5e-25}, tight));
  CHECK_THAT(read(nd::norm(array({2, 0}, {}), {.axis = 1})), Equals({2}, {0, 0}));
  CHECK_ERROR(nd::norm(array({0}, {}), {.p = -1}), nd::ShapeError, "norm", "(0)");
}

TEST_CASE("log_softmax does not underflow, and an infinite peak makes its row NaN") {
  const auto x = array({3, 2}, {0, -1000, -infinity, -infinity, 1, infinity});
  CHECK_THAT(read(nd::log_softmax(x)),
             Equals({3, 2}, {0, -1000, not_a_number, not_a_number, not_a_number, not_a_number}));
}

TEST_CASE("logsumexp of a row that holds an infinity is infinite, at any length") {
  for (const test::Index length : {2, 37, 40000}) {
    test::Tensor x = test::filled({length}, 500);
    x.values.back() = infinity;
    CHECK_THAT(read(nd::logsumexp(array(x), 0, nd::keepdims)), Equals({1}, {infinity}));
  }
}

TEST_CASE("gelu of a layer norm of a sum is one pass in bfloat16") {
  const auto x = array<nd::bfloat16>({1, 2}, {1, 3});
  const auto formula = nd::gelu(nd::layer_norm(x + x));
  STATIC_CHECK(std::same_as<decltype(formula)::value_type, nd::bfloat16>);
  CHECK_THAT(nd::explain(formula), ContainsSubstring("passes: 1\ntemporaries: 0\n"));
  CHECK_THAT(read(formula), Equals({1, 2}, {-0.1586553, 0.8413447}, {.relative = 0x1p-8}));
}

TEST_CASE("group_norm fuses with its producer and its consumer") {
  test::Random random(41);
  const test::Shape shape{2, 6, 5, 7};
  const test::Tensor values = random.values(shape);
  const auto x = array(values);
  const auto r = test::sample(random, {6, 1, 7});
  const auto formula = nd::group_norm(x + r.array, 3) * r.array;
  CHECK_THAT(nd::explain(formula), ContainsSubstring("passes: 1\ntemporaries: 0\n"));
  CHECK_THAT(test::assigned(random, formula),
             Equals(group_norm(values + r.values, 3) * r.values, centred));
}

TEST_CASE("group_norm is right beside another grouping and under a reduction") {
  test::Random random(42);
  const auto x = test::sample(random, {2, 6, 9});
  const auto twice = nd::group_norm(nd::group_norm(x.array, 2), 3);
  CHECK_THAT(read(twice), Equals(group_norm(group_norm(x.values, 2), 3), centred));
  const auto means = nd::mean(nd::group_norm(x.array, 2), 0);
  CHECK_THAT(
      read(nd::group_norm(x.array, 3) - means),
      Equals(group_norm(x.values, 3) - reference::mean(group_norm(x.values, 2), {0}), centred));
  CHECK_ERROR(nd::group_norm(x.array, 4), nd::ShapeError, "group_norm", "4 groups", "(2, 6, 9)");
}

TEST_CASE_ON_OUTSIDE_DATA("ONNX's cases of RMS, group and instance norms and of LogSoftmax pass") {
  for (const auto& node : onnx::rms_normalization()) {
    check_output(node, nd::rms_norm(load(node, "input_0"), load(node, "input_1"),
                                    {.axis = node.axis, .eps = node.epsilon}));
  }
  for (const auto& node : onnx::group_normalization()) {
    check_output(node, nd::group_norm(load(node, "input_0"), node.groups, load(node, "input_1"),
                                      load(node, "input_2"), {.eps = node.epsilon}));
  }
  for (const auto& node : onnx::instance_normalization()) {
    check_output(node, nd::instance_norm(load(node, "input_0"), load(node, "input_1"),
                                         load(node, "input_2"), {.eps = node.epsilon}));
  }
  for (const auto& node : onnx::log_softmax()) {
    check_output(node, nd::log_softmax(load(node, "input_0"), node.axis));
  }
}

TEST_CASE("the norms of networks keep the shape of an empty axis") {
  const auto x = array({2, 0}, {});
  const auto no_channels = array({0}, {});
  const test::Tensor nothing = test::filled({2, 0}, 0);
  CHECK_THAT(read(nd::rms_norm(x)), Equals(nothing));
  CHECK_THAT(read(nd::log_softmax(x)), Equals(nothing));
  CHECK_THAT(read(nd::group_norm(x, 1)), Equals(nothing));
  CHECK_THAT(read(nd::batch_norm(x, no_channels, no_channels)), Equals(nothing));
  CHECK_THAT(read(nd::instance_norm(x.unsqueeze(0))), Equals(test::filled({1, 2, 0}, 0)));
}
