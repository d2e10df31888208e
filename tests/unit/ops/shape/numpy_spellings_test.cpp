// The forms of calls that NumPy's users write, and their errors. The values are NumPy's, and
// tests/differential has the breadth.
#include <cstddef>
#include <vector>

#include "support/arrays.hpp"

namespace {

using test::array;
using test::Equals;
using test::read;

test::Array<float> two_by_three() { return array({2, 3}, {1, 2, 3, 4, 5, 6}); }

}  // namespace

TEST_CASE("braces join parts of different ranks and types") {
  const auto a = two_by_three();
  const test::Array<float, nd::Dim<2>> column = array({2, 1}, {7, 8});
  const auto v = a.slice(0);
  CHECK_THAT(read(nd::concatenate({a + a, column}, {.axis = 1})),
             Equals({2, 4}, {2, 4, 6, 7, 8, 10, 12, 8}));
  CHECK_THAT(read(nd::stack({v, v + v}, -1)), Equals({3, 2}, {1, 2, 2, 4, 3, 6}));
  CHECK_THAT(read(nd::hstack({0.5, v, array<test::Index>({}, {9})})),
             Equals({5}, {0.5, 1, 2, 3, 9}));
  CHECK_THAT(read(nd::vstack({a, v})), Equals({3, 3}, {1, 2, 3, 4, 5, 6, 1, 2, 3}));
  CHECK_THAT(read(nd::column_stack({a.slice(nd::all, 2), column})), Equals({2, 2}, {3, 7, 6, 8}));
  CHECK_THAT(read(nd::dstack({v, v})), Equals({1, 3, 2}, {1, 1, 2, 2, 3, 3}));

  CHECK_ERROR(nd::concatenate({a, column}), nd::ShapeError, "concatenate", "(2, 3)", "(2, 1)");
  CHECK_ERROR(nd::hstack({v, a}), nd::ShapeError, "hstack", "(3)", "(2, 3)");
  CHECK_ERROR(nd::stack({a, v}, 2), nd::ShapeError, "stack", "(2, 3)", "(3)");
  CHECK_ERROR(nd::concatenate({v, 1}), nd::ShapeError, "concatenate", "(3)", "()");
}

TEST_CASE("the parts of a split are views") {
  const auto a = two_by_three();
  const auto [left, right] = nd::split(a, {-1}, 1);
  CHECK_THAT(read(left), Equals({2, 2}, {1, 2, 4, 5}));
  right.fill(0);
  const auto [top, bottom] = nd::vsplit<2>(a);
  CHECK_THAT(read(bottom), Equals({1, 3}, {4, 5, 0}));
  CHECK_THAT(read(nd::array_split(a, 2, {.axis = 1})[0]), Equals({2, 2}, {1, 2, 4, 5}));
  CHECK_THAT(read(nd::hsplit(a, array<test::Index>({2}, {1, 2}))[1]), Equals({2, 1}, {2, 5}));

  CHECK_ERROR(nd::split(a, 2, 1), nd::ShapeError, "split", "(2, 3)", "array_split");
  CHECK_ERROR(nd::array_split(a, 0), nd::ValueError, "array_split", "is 0");
  CHECK_ERROR(nd::dsplit(a, 1), nd::IndexError, "dsplit", "axis 2");
}

TEST_CASE("indices may be braces, a vector or a number") {
  const auto a = two_by_three();
  const auto both = array<test::Index>({2}, {0, 1});
  CHECK_THAT(read(nd::take(a, {2, 0}, 1)), Equals({2, 2}, {3, 1, 6, 4}));
  CHECK_THAT(read(nd::take(a, std::vector{-1}, {.axis = 0})), Equals({1, 3}, {4, 5, 6}));
  CHECK_THAT(read(nd::take(a, 1, 1)), Equals({2}, {2, 5}));
  CHECK_THAT(read(nd::take(a, {}, 1)), Equals({2, 0}, {}));
  CHECK_THAT(read(nd::index(a, {both, both + both})), Equals({2}, {1, 6}));
  CHECK_THAT(read(nd::index(a, {1, {2, 0}})), Equals({2}, {6, 4}));
  nd::put(a, {0}, 0, 1);
  nd::index_put(a, {both, 2}, 9);
  CHECK_THAT(read(a), Equals({2, 3}, {0, 2, 9, 0, 5, 9}));

  CHECK_ERROR(nd::take(a, {3}, 1), nd::IndexError, "take", "index 3");
  CHECK_THROWS_AS(nd::take(a, std::vector{~std::size_t{0}}, 1), nd::IndexError);
  CHECK_THROWS_AS(nd::take(a, {0}, 1).fill(0), nd::Error);
}

TEST_CASE("a reduction takes its options by name") {
  const auto a = two_by_three();
  CHECK_THAT(read(nd::sum(a, {.axis = 1})), Equals({2}, {6, 15}));
  CHECK_THAT(read(nd::sum(a, {.axis = 0}, nd::keepdims)), Equals({1, 3}, {5, 7, 9}));
  CHECK_THAT(read(nd::sum(a, {.axis = {0, -1}, .keepdims = true})), Equals({1, 1}, {21}));
  CHECK_THAT(read(nd::sum(a, {.keepdims = true})), Equals({1, 1}, {21}));

  CHECK_ERROR(nd::sum(a, {.axis = 2}), nd::IndexError, "sum", "axis 2");
  CHECK_ERROR(nd::sum(a, {.axis = {1, -1}}), nd::IndexError, "sum", "twice");
  CHECK_ERROR(nd::sum(a, {.ddof = 1}), nd::ValueError, "sum", "ddof");
}

TEST_CASE("trace, diag, cross and kron") {
  const auto a = two_by_three();
  CHECK(nd::trace(a, 1) == 8);
  CHECK_THAT(read(nd::diag(nd::diag(a), -1)), Equals({3, 3}, {0, 0, 0, 1, 0, 0, 0, 5, 0}));
  CHECK_THAT(read(nd::cross(a, a.slice(0))), Equals({2, 3}, {0, 0, 0, 3, -6, 3}));
  CHECK_THAT(read(nd::kron(nd::diag(a), nd::transpose(a).slice(0))), Equals({4}, {1, 4, 5, 20}));
  const auto inexact = array({3}, {0.1, 0.3, 0.7});
  CHECK_THAT(read(nd::cross(inexact, inexact)), Equals({3}, {0, 0, 0}));

  CHECK_ERROR(nd::trace(a.unsqueeze(0)), nd::ShapeError, "trace", "(1, 2, 3)");
  CHECK_ERROR(nd::diag(a.unsqueeze(0)), nd::ShapeError, "diag", "(1, 2, 3)");
  CHECK_ERROR(nd::cross(a, a, 0), nd::ShapeError, "cross", "3 components");
  CHECK_THROWS_AS(nd::diag(a).fill(0), nd::Error);
}

TEST_CASE("flatten copies") {
  const auto a = two_by_three();
  const auto flat = a.flatten();
  flat.fill(0);
  CHECK_THAT(read(nd::flatten(a.transpose().unsqueeze(0), 1)), Equals({1, 6}, {1, 4, 2, 5, 3, 6}));
  CHECK_THROWS_AS(a.flatten().fill(0), nd::Error);
  CHECK_ERROR(nd::flatten(a, 1, 0), nd::IndexError, "flatten", "after");
}

TEST_CASE("symmetric and wrapping pads repeat the input as often as they need") {
  const auto v = array({3}, {1, 2, 3});
  CHECK_THAT(read(nd::pad(v, {4, 7}, {.mode = nd::PadMode::symmetric})),
             Equals({14}, {3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1, 2, 3, 3}));
  CHECK_THAT(read(nd::pad(v, {4, 7}, {.mode = nd::PadMode::wrap})),
             Equals({14}, {3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1}));
}

TEST_CASE("argwhere and one_hot") {
  const auto labels = array<test::Index>({2}, {2, 0});
  CHECK_THAT(read(nd::one_hot<float>(labels)), Equals({2, 3}, {0, 0, 1, 1, 0, 0}));
  CHECK_THAT(read(nd::argwhere(array<bool>({2, 2}, {0, 1, 1, 1}))),
             Equals({3, 2}, {0, 1, 1, 0, 1, 1}));
  CHECK_THAT(read(nd::argwhere(array<bool>({}, {1}))), Equals({1, 0}, {}));

  CHECK_ERROR(nd::one_hot<float>(labels, 2), nd::IndexError, "one_hot", "label 2", "2 classes");
  CHECK_ERROR(nd::one_hot<float>(array<test::Index>({1}, {-1})), nd::IndexError, "one_hot", "-1");
  CHECK_ERROR(nd::one_hot<float>(array<test::Index>({0}, {})), nd::ValueError, "one_hot", "(0)");
}

TEST_CASE("nan_to_num replaces what is not finite") {
  const auto x = array({4}, {test::not_a_number, test::infinity, -test::infinity, 2});
  CHECK_THAT(read(nd::nan_to_num(x, {.nan = 5, .neginf = -1})),
             Equals({4}, {5, nd::finfo<float>::max, -1, 2}));
}
