// matmul and its relatives: layouts, overlap and errors. tests/differential has the element types.
#include <cmath>
#include <concepts>
#include <numeric>

#include "support/products.hpp"

namespace {

using test::array;
using test::Equals;
using test::Index;
using test::read;

}  // namespace

TEST_CASE("matmul takes stacks that broadcast, in any layout") {
  test::Random random(71);
  test::check_small_products(random);
}

TEST_CASE("matmul takes a vector as a row on the left and a column on the right") {
  const auto m = array({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto v = array({3}, {1, 0, -2});
  CHECK_THAT(read(nd::matmul(m, v)), Equals({2}, {-5, -8}));
  CHECK_THAT(read(nd::matmul(v, m.transpose())), Equals({2}, {-5, -8}));
  CHECK_THAT(read(nd::matmul(v, m.unsqueeze(-1))), Equals({2, 1}, {-5, -8}));
  CHECK_THAT(read(nd::matmul(m * m, v)), Equals({2}, {-17, -56}));
  CHECK(nd::matmul(v, v).rank() == 0);
  CHECK(nd::matmul(v, v).item() == 5);

  const test::Array<float, nd::Dim<2>> fixed_m = m;
  const test::Array<float, nd::Dim<1>> fixed_v = v;
  STATIC_CHECK(decltype(nd::matmul(fixed_m.unsqueeze(0), fixed_m))::static_rank == 3);
  STATIC_CHECK(decltype(nd::matmul(fixed_m, fixed_v))::static_rank == 1);
  STATIC_CHECK(decltype(nd::matmul(fixed_v, fixed_v))::static_rank == 0);
  STATIC_CHECK(decltype(nd::matmul(fixed_m, m))::static_rank == nd::dynamic_rank);
  STATIC_CHECK(decltype(nd::tensordot(fixed_m, fixed_m, {0}, {0}))::static_rank == 2);
  CHECK(nd::matmul(fixed_v, fixed_v).item() == 5);
}

TEST_CASE("matmul over an empty axis is zero, and of an empty stack is empty") {
  const auto x = array(test::filled({2, 3, 3}, test::not_a_number));
  const auto none = nd::range(0);
  const auto out = x.clone();
  nd::matmul(x.slice(nd::ellipsis, none), x.slice(nd::all, none), out);
  CHECK_THAT(read(out), Equals(test::filled({2, 3, 3}, 0)));
  CHECK(nd::matmul(x.slice(none), x.slice(0)).shape() == nd::DDim(0, 3, 3));
  CHECK(nd::matmul(x, x.slice(0, nd::all, none)).shape() == nd::DDim(2, 3, 0));
  CHECK(nd::matmul(x.slice(0, 0, none), x.slice(0, 0, none)).item() == 0);
}

TEST_CASE("matmul reads its operands before it writes over them") {
  test::Random random(72);
  for (const Index n : {3, 20}) {
    const test::Tensor values = random.values({n, n});
    const auto x = array(values);
    nd::matmul(x, x, x);
    CHECK_THAT(read(x), Equals(test::matrix_product(values, values)));

    const auto y = array(values);
    const auto row = y.slice(nd::range(1, 2));
    const test::Tensor expected = test::matrix_product(values, read(row.transpose()));
    nd::matmul(y, row.transpose(), row.transpose());
    CHECK_THAT(read(row.transpose()), Equals(expected));
  }
}

TEST_CASE("an infinity or a NaN reaches its own row and column of a product, and no others") {
  for (const Index n : {3, 19}) {
    auto a = test::filled({n, n}, 1);
    auto b = test::filled({n, n}, 0);
    a.values.back() = test::infinity;
    b.values.front() = test::not_a_number;
    CHECK_THAT(read(nd::matmul(array(a), array(b))), Equals(test::matrix_product(a, b)));
  }
}

TEST_CASE("the products name the shapes that they refuse") {
  const auto x = array(test::filled({2, 3, 4}, 1));
  const auto m = x.slice(0);
  const auto out = array(test::filled({3, 3}, 7));
  CHECK_ERROR(nd::matmul(m, m), nd::ShapeError, "matmul", "(3, 4)", "4 columns", "3 rows");
  CHECK_ERROR(nd::matmul(m, m.slice(nd::all, nd::range(1)).transpose()), nd::ShapeError, "matmul",
              "(1, 3)");
  CHECK_ERROR(nd::matmul(x, x.reshape(nd::DDim(3, 4, 2))), nd::ShapeError, "matmul", "(2, 3, 4)",
              "(3, 4, 2)");
  CHECK_ERROR(nd::matmul(m, m.slice(0, 0)), nd::ShapeError, "matmul", "()");
  CHECK_ERROR(nd::matmul(x, m.transpose(), out), nd::ShapeError, "matmul", "(2, 3, 3)", "(3, 3)");
  CHECK_ERROR(nd::matmul(m, m.transpose(), test::view(out, {{3, 3}, {0, 1}})), nd::ShapeError,
              "matmul", "broadcast");
  CHECK_THAT(read(out), Equals(test::filled({3, 3}, 7)));

  CHECK_ERROR(nd::vecdot(m, m.slice(nd::all, nd::range(1))), nd::ShapeError, "vecdot", "(3, 1)");
  CHECK_ERROR(nd::vecdot(m, m.slice(nd::range(2))), nd::ShapeError, "vecdot", "(2, 4)");
  CHECK_ERROR(nd::vecdot(x, m, 1), nd::IndexError, "vecdot", "from the end");
  CHECK_ERROR(nd::vecdot(x, m, -3), nd::IndexError, "vecdot", "-3");
  CHECK_ERROR(nd::tensordot(m, x), nd::ShapeError, "tensordot", "(3, 4)", "(2, 3, 4)");
  CHECK_ERROR(nd::tensordot(m, x, 3), nd::IndexError, "tensordot", "3 axes");
  CHECK_ERROR(nd::tensordot(m, m, {0, -2}, {0, 1}), nd::IndexError, "tensordot", "twice");
}

TEST_CASE("matmul of two vectors takes any strides and lengths") {
  test::Random random(73);
  for (const Index length : {1, 3, 8, 31, 32, 45, 129, 513, 1025, 32'768, 32'769}) {
    for (int round = 0; round < 4; ++round) {
      const auto a = test::sample<float>(random, {length}, {-4, 4, 1});
      const auto b = test::sample<float>(random, {length}, {-4, 4, 1});
      const double expected = std::inner_product(a.values.values.begin(), a.values.values.end(),
                                                 b.values.values.begin(), 0.0);
      CAPTURE(a.layout, b.layout);
      CHECK(nd::matmul(a.array, b.array).item() == expected);
      CHECK(nd::matmul(array(a.values), array(b.values)).item() == expected);
    }
  }
}

TEST_CASE("a dot product does not drift at any stride") {
  const auto tenths = array(test::filled({2000, 2}, 0.1));
  const auto ones = array(test::filled({2000}, 1));
  // Added in turn, they would come to 200.003.
  CHECK(std::abs(nd::matmul(tenths.slice(nd::all, 0), ones).item() - 200) < 1e-4F);
  CHECK(std::abs(nd::matmul(tenths.slice(nd::all, 0).clone(), ones).item() - 200) < 1e-4F);
}

TEST_CASE("small dense matrices multiply at every width, transposed or not") {
  test::Random random(74);
  for (Index columns = 1; columns <= 33; ++columns) {
    const Index rows = columns % 3 == 0 ? 1 : random.between(2, 33);
    const Index depth = random.between(1, 33);
    const test::Tensor a = random.values({rows, depth}, {-4, 4, 1});
    const test::Tensor b = random.values({depth, columns}, {-4, 4, 1});
    const Equals is_product(test::matrix_product(a, b));
    const auto by_columns = array(b).transpose().clone().transpose();
    CAPTURE(rows, depth, columns);
    CHECK_THAT(read(nd::matmul(array(a), array(b))), is_product);
    CHECK_THAT(read(nd::matmul(array(a), by_columns)), is_product);
    CHECK_THAT(read(nd::matmul(array(b).transpose(), array(a).transpose()).transpose()),
               is_product);
  }
}

TEST_CASE("matmul writes to its out as any other write does") {
  const auto m = array({2, 2}, {1, 2, 3, 4});
  const auto out = m.clone();
  const auto before = out * 2;
  const auto unrelated = m * 2;
  nd::matmul(m, m, out);
  CHECK_ERROR(nd::eval(before), nd::Error, "eval", "written after");
  CHECK_THAT(read(unrelated), Equals({2, 2}, {2, 4, 6, 8}));

  CHECK_ERROR(nd::matmul(m, m, out.transpose().contiguous()), nd::Error, "matmul", "copy");
  nd::matmul(m, m, out.transpose());
  CHECK_THAT(read(out), Equals({2, 2}, {7, 15, 10, 22}));
}
