// normalize, layer_norm and softmax, each on its own.
#include <cstddef>
#include <cstdint>
#include <iterator>

#include "support/arrays.hpp"
#include "support/onnx.hpp"
#include "support/reference.hpp"
#include "unit/ops/nn/norms.hpp"

namespace {

namespace onnx = test::onnx;
namespace reference = test::reference;
using test::Along;
using test::array;
using test::assigned;
using test::Equals;
using test::infinity;
using test::load;
using test::not_a_number;
using test::read;
using test::sample;
using test::tight;

constexpr test::Tolerance tight_centred{.relative = 2e-6, .absolute = 2e-6};

// The row, in every row of a matrix with several batches of them.
test::Tensor repeated(const test::Tensor& row) {
  return reference::broadcast_to(row, {37, row.shape[0]});
}

}  // namespace

TEST_CASE("normalize agrees with the reference for any p, axis and strides") {
  constexpr double orders[] = {1, 1, infinity, -infinity, 0, 0.5, 1.5, 3, -1, 100};
  test::Random random(21);
  for (const auto& rows : random.rows(Along::one_axis, 300)) {
    const auto x = sample(random, rows.shape);
    const int axis = rows.axes[0];
    for (const double p : {2.0, orders[random.between(0, std::ssize(orders) - 1)]}) {
      CAPTURE(x.layout, axis, p);
      REQUIRE_THAT(assigned(random, nd::normalize(x.array, {.axis = axis, .p = p})),
                   Equals(reference::normalize(x.values, axis, p), {.relative = 4e-6}));
    }
  }
}

TEST_CASE("normalize is right for rows of any magnitude, side by side") {
  test::Random random(22);
  for (const auto& rows : random.rows(Along::one_axis, 100)) {
    const int axis = rows.axes[0];
    test::Shape one_per_row = rows.shape;
    one_per_row[static_cast<std::size_t>(axis)] = 1;
    const auto scales = reference::exp(random.values(one_per_row, {.low = -80, .high = 86}));
    const auto layout = random.source(rows.shape);
    const auto x = sample(random.values(rows.shape) * scales, layout);
    const auto p = static_cast<double>(random.between(1, 3));
    CAPTURE(x.layout, axis, p);
    REQUIRE_THAT(assigned(random, nd::normalize(x.array, {.axis = axis, .p = p, .eps = 0})),
                 Equals(reference::normalize(x.values, axis, p, 0), {.relative = 4e-6}));
  }
}

TEST_CASE("normalize has DJL's defaults and values") {
  CHECK_THAT(read(nd::normalize(array({2, 3}, {1, 2, 3, 4, 5, 6}))),
             Equals({2, 3}, {0.2673, 0.5345, 0.8018, 0.4558, 0.5698, 0.6838}, {.absolute = 5e-5}));
  CHECK_THAT(read(nd::normalize(array({2}, {3, 4}))), Equals({2}, {0.6, 0.8}, tight));
  CHECK_THAT(read(nd::normalize(array({1, 2, 2}, {3, 0, 4, 2}))),
             Equals({1, 2, 2}, {0.6, 0, 0.8, 1}, tight));
}

TEST_CASE("normalize neither overflows nor underflows on the way") {
  CHECK_THAT(read(nd::normalize(array({2}, {3e25, 4e25}))), Equals({2}, {0.6, 0.8}, tight));
  CHECK_THAT(read(nd::normalize(array({2}, {2.4e38, 3.2e38}))), Equals({2}, {0.6, 0.8}, tight));
  CHECK_THAT(read(nd::normalize(array({2}, {3e-30, 4e-30}), {.eps = 0})),
             Equals({2}, {0.6, 0.8}, tight));
  CHECK_THAT(read(nd::normalize(array({2}, {3, 4}), {.p = 100})), Equals({2}, {0.75, 1}, tight));
}

TEST_CASE("normalize writes a row of zeros") {
  const auto result = array(test::filled({2, 2}, not_a_number));
  result.assign(nd::normalize(array({2, 2}, {0, 0, 3, 4})));
  CHECK_THAT(read(result), Equals({2, 2}, {0, 0, 0.6, 0.8}, tight));
}

TEST_CASE("normalize divides by eps when the norm is smaller") {
  CHECK_THAT(read(nd::normalize(array({2}, {3, 4}), {.eps = 10})), Equals({2}, {0.3, 0.4}, tight));
  CHECK_THAT(read(nd::normalize(array({2}, {3e-20, 4e-20}))), Equals({2}, {3e-8, 4e-8}, tight));
}

TEST_CASE("normalize takes p of inf, -inf and 0") {
  const test::Tensor row({3}, {2, -5, 0});
  const auto x = array(row);
  CHECK_THAT(read(nd::normalize(x, {.p = infinity})), Equals(row / 5, tight));
  CHECK_THAT(read(nd::normalize(x, {.p = -infinity})), Equals(row / 1e-12, tight));
  CHECK_THAT(read(nd::normalize(x, {.p = 0})), Equals(row / 2, tight));
}

TEST_CASE("layer_norm agrees with the reference on any last axes and strides") {
  test::Random random(23);
  for (const auto& rows : random.rows(Along::last_axes, 200)) {
    const auto x = sample(random, rows.shape);
    const int axis = rows.axes[0];
    const double eps = random.one_in(2) ? 1e-5 : 0.5;
    const auto w = sample(random, random.broadcastable(rows.shape), {.low = -1, .high = 1});
    const auto b = sample(random, random.broadcastable(rows.shape));
    CAPTURE(x.layout, w.layout, b.layout, axis, eps);
    const auto y = nd::layer_norm(x.array, w.array, b.array, {.axis = axis, .eps = eps});
    REQUIRE_THAT(assigned(random, y),
                 Equals(reference::layer_norm(x.values, rows.axes, eps) * w.values + b.values,
                        {.relative = 2e-6, .absolute = 1e-5}));
  }
}

TEST_CASE("layer_norm of doubles has their precision, in place too") {
  test::Random random(24);
  for (const auto& rows : random.rows(Along::last_axes, 80)) {
    const auto layout = random.destination(rows.shape);
    const auto x = sample<double>(random.values(rows.shape), layout);
    CAPTURE(x.layout, rows.axes);
    x.array.assign(nd::layer_norm(x.array, {.axis = rows.axes[0]}));
    REQUIRE_THAT(read(x.array),
                 Equals(reference::layer_norm(x.values, rows.axes), {.absolute = 1e-10}));
  }
}

TEST_CASE("layer_norm has DJL's values") {
  CHECK_THAT(read(nd::layer_norm(array({2, 2}, {1, 3, 2, 4}))),
             Equals({2, 2}, {-0.999995, 0.999995, -0.999995, 0.999995}, tight));
}

TEST_CASE("layer_norm does not cancel far from zero") {
  const test::Tensor row({3}, {50000, 50002, 50004});
  const test::Tensor expected({3}, {-1.2247426, 0, 1.2247426});
  CHECK_THAT(read(nd::layer_norm(array(row))), Equals(expected, tight_centred));
  CHECK_THAT(read(nd::layer_norm(array(repeated(row)))), Equals(repeated(expected), tight_centred));
}

TEST_CASE("layer_norm of a constant row is zero") {
  for (const test::Index length : {1, 3, 257, 1025, 16385, 140001}) {
    CAPTURE(length);
    CHECK_THAT(read(nd::layer_norm(array(test::filled({length}, 777.7)))),
               Equals(test::filled({length}, 0)));
  }
}

TEST_CASE("layer_norm takes a weight with no bias, whose rank picks the axes") {
  CHECK_THAT(read(nd::layer_norm(array({2}, {1, 3}), array({2}, {2, 5}))),
             Equals({2}, {-1.99999, 4.999975}, tight));
  const test::Tensor x({2, 1, 2}, {1, 2, 4, 8});
  CHECK_THAT(read(nd::layer_norm(array(x), array(test::filled({2, 1, 2}, 1)))),
             Equals(reference::layer_norm(x, {0, 1, 2}), tight_centred));
}

TEST_CASE("layer_norm takes more rows than one side of a CUDA grid") {
  const auto rows = [](double first, double second) {
    return reference::broadcast_to({{2}, {first, second}}, {65537, 2});
  };
  CHECK_THAT(read(nd::layer_norm(array(rows(1, 3)))), Equals(rows(-0.999995, 0.999995), tight));
}

TEST_CASE("layer_norm gives the same result with any operand off alignment") {
  test::Random random(25);
  for (const test::Index length : {64, 768, 4096}) {
    const auto x = random.values({5, length});
    const auto w = random.values({length}, {.low = -1, .high = 1});
    const auto b = random.values({length});
    const auto with_shifted = [&](int shifted) {
      const auto layout = [&](const test::Tensor& values, int operand) {
        test::Layout dense = test::row_major(values.shape);
        dense.offset = operand == shifted ? 1 : 0;
        return dense;
      };
      const test::Destination<float> output(layout(x, 3));
      output.array().assign(nd::layer_norm(sample(x, layout(x, 0)).array,
                                           sample(w, layout(w, 1)).array,
                                           sample(b, layout(b, 2)).array));
      return output.values();
    };
    const auto aligned = with_shifted(-1);
    CHECK_THAT(aligned, Equals(reference::layer_norm(x, {1}) * w + b, tight_centred));
    for (const int shifted : {0, 1, 2, 3}) {
      CAPTURE(length, shifted);
      CHECK_THAT(with_shifted(shifted), Equals(aligned));
    }
  }
}

TEST_CASE("softmax agrees with the reference on any axis and strides") {
  test::Random random(26);
  for (const auto& rows : random.rows(Along::one_axis, 200)) {
    // The exponentials of the far ones overflow, or vanish, unless each row is shifted first.
    const auto centre = static_cast<double>(1000 * random.between(-1, 1));
    const auto x = sample(random, rows.shape, {.low = centre - 8, .high = centre + 8});
    CAPTURE(x.layout, rows.axes, centre);
    REQUIRE_THAT(assigned(random, nd::softmax(x.array, rows.axes[0])),
                 Equals(reference::softmax(x.values, rows.axes[0]), {.relative = 2e-6}));
  }
}

TEST_CASE("softmax of nothing but -inf is NaN at every length") {
  for (test::Index length = 1; length <= 130; ++length) {
    CHECK_THAT(read(nd::softmax(array(test::filled({length}, -infinity)))),
               Equals(test::filled({length}, not_a_number)));
  }
}

TEST_CASE("softmax gives a masked element no weight, however long the mask") {
  for (const test::Index length : {3, 130, 1025, 16385, 140001}) {
    test::Tensor x = test::filled({length}, -infinity);
    test::Tensor expected = test::filled({length}, 0);
    x.values.back() = -5;
    expected.values.back() = 1;
    CHECK_THAT(read(nd::softmax(array(x))), Equals(expected));
  }
}

TEST_CASE("softmax stays within a strided row") {
  const auto x = array({2, 3}, {0, 0, 9, 1, 1, 9}).slice(nd::all, nd::range(2));
  CHECK_THAT(read(nd::softmax(x)), Equals(test::filled({2, 2}, 0.5)));
}

TEST_CASE("a NaN spoils its own row and no other") {
  test::Random random(27);
  for (const test::Index length : {3, 37, 300}) {
    test::Tensor values = random.values({19, length});
    values.values[static_cast<std::size_t>(5 * length + random.between(0, length - 1))] =
        not_a_number;
    const auto x = array(values);
    CAPTURE(length);
    CHECK_THAT(read(nd::layer_norm(x)), Equals(reference::layer_norm(values, {1}), tight_centred));
    for (const int axis : {0, 1}) {
      CAPTURE(axis);
      CHECK_THAT(read(nd::softmax(x, axis)),
                 Equals(reference::softmax(values, axis), tight_centred));
      for (const double p : {1.0, 2.0, 3.0, infinity}) {
        CAPTURE(p);
        CHECK_THAT(read(nd::normalize(x, {.axis = axis, .p = p})),
                   Equals(reference::normalize(values, axis, p), tight_centred));
      }
    }
  }
}

TEST_CASE("row functions keep the shape of an empty axis") {
  const auto x = array({2, 0}, {});
  const test::Tensor nothing = test::filled({2, 0}, 0);
  CHECK_THAT(read(nd::normalize(x)), Equals(nothing));
  CHECK_THAT(read(nd::normalize(x, {.p = infinity})), Equals(nothing));
  CHECK_THAT(read(nd::layer_norm(x)), Equals(nothing));
  CHECK_THAT(read(nd::softmax(x)), Equals(nothing));
}

TEST_CASE("row functions keep a static rank, and make integers real") {
  const test::Array<std::uint8_t, nd::Dim<2>> bytes = array<std::uint8_t>({1, 2}, {150, 200});
  const auto y = nd::eval(nd::normalize(bytes, {.axis = std::size_t{1}}));
  STATIC_CHECK(std::same_as<decltype(y), const test::Array<double, nd::Dim<2>>>);
  CHECK_THAT(read(y), Equals({1, 2}, {0.6, 0.8}, tight));
  STATIC_CHECK(decltype(nd::softmax(y))::static_rank == 2);
  STATIC_CHECK(decltype(nd::layer_norm(y, test::Array<float>{}))::static_rank == 2);
}

TEST_CASE("a bad axis, option or weight of a row function is an error") {
  const auto x = array(test::filled({2, 3}, 1));
  const auto three = array(test::filled({3}, 1));
  const auto four = array(test::filled({4}, 1));
  CHECK_ERROR(nd::normalize(x, {.axis = 2}), nd::IndexError, "normalize", "axis 2", "rank 2");
  CHECK_ERROR(nd::layer_norm(x, {.axis = -3}), nd::IndexError, "layer_norm", "axis -3", "rank 2");
  CHECK_ERROR(nd::softmax(x, 5), nd::IndexError, "softmax", "axis 5", "rank 2");
  CHECK_ERROR(nd::softmax(array(1.0)), nd::IndexError, "softmax", "rank 0");
  CHECK_ERROR(nd::normalize(x, {.p = not_a_number}), nd::ValueError, "normalize", "nan");
  CHECK_ERROR(nd::normalize(x, {.eps = -1}), nd::ValueError, "normalize", "eps", "-1");
  CHECK_ERROR(nd::layer_norm(x, {.eps = -1}), nd::ValueError, "layer_norm", "eps", "-1");
  CHECK_ERROR(nd::layer_norm(x, four), nd::ShapeError, "layer_norm", "weight", "(4)", "(2, 3)");
  CHECK_ERROR(nd::layer_norm(x, three, four), nd::ShapeError, "layer_norm", "bias", "(4)");
  CHECK_ERROR(nd::layer_norm(x, three.unsqueeze(0)), nd::ShapeError, "layer_norm", "(1, 3)");
  CHECK_ERROR(nd::layer_norm(three, x), nd::ShapeError, "layer_norm", "(2, 3)", "(3)");
}

TEST_CASE_ON_OUTSIDE_DATA("layer_norm passes ONNX's LayerNormalization cases") {
  for (const auto& node : onnx::layer_normalization()) {
    CAPTURE(node.name);
    const auto x = load(node, "input_0");
    const auto y = nd::layer_norm(x, load(node, "input_1"), load(node, "input_2"),
                                  {.axis = node.axis, .eps = node.epsilon});
    CHECK_THAT(read(y), Equals(read(load(node, "output_0")), onnx::tolerance));
  }
}

TEST_CASE_ON_OUTSIDE_DATA("normalize passes ONNX's LpNormalization cases") {
  for (const auto& node : onnx::lp_normalization()) {
    CAPTURE(node.name);
    const auto x = load(node, "input_0");
    CHECK_THAT(read(nd::normalize(x, {.axis = node.axis, .p = node.p})),
               Equals(read(load(node, "output_0")), onnx::tolerance));
  }
}

TEST_CASE_ON_OUTSIDE_DATA("softmax passes ONNX's Softmax cases") {
  for (const auto& node : onnx::softmax()) {
    CAPTURE(node.name);
    const auto x = load(node, "input_0");
    CHECK_THAT(read(nd::softmax(x, {.axis = node.axis})),
               Equals(read(load(node, "output_0")), onnx::tolerance));
  }
}
