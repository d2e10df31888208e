// A view of a formula has the values of that view of the formula's result.
#include <algorithm>
#include <cmath>
#include <string>

#include "support/arrays.hpp"

namespace formula_views {

using test::Equals;
using test::read;
using Floats = test::Array<float>;
using Triple = nd::Vec<float, 3>;

// A random view that keeps the rank dynamic, and so the type of a formula as it is.
class RandomView {
 public:
  RandomView(test::Random& random, const nd::DDim& shape)
      : kind_(shape.rank() == 0 ? 0 : random.between(0, shape.rank() > 4 ? 4 : 8)),
        axis_(random.between(0, std::max(shape.rank() - 1, 0))),
        extent_(shape.rank() == 0 ? 1 : shape[axis_]),
        position_(random.between(0, std::max<nd::index_t>(extent_ - 1, 0))),
        step_(random.between(1, 3) * (random.one_in(3) ? -1 : 1)) {}

  template <class X>
  auto operator()(const X& x) const {
    if (kind_ == 0) {
      return x.unsqueeze(axis_);
    }
    const auto moved = x.transpose(0, axis_);
    if (kind_ == 1 && extent_ > 0) {
      return moved.slice(position_);
    }
    if (kind_ == 2 && x.rank() > 1) {
      return nd::diagonal(moved, step_ % 2);
    }
    if (kind_ == 3) {
      return nd::flip(moved, 0);
    }
    if (kind_ == 5 && extent_ > 0) {
      return stored_if_array(nd::sliding_window_view(x, position_ + 1, axis_));
    }
    if (kind_ == 6) {
      nd::DDim shape = x.unsqueeze(axis_).shape();
      shape[axis_] = 2;
      return stored_if_array(x.unsqueeze(axis_).broadcast_to(shape));
    }
    const nd::index_t stop = kind_ == 7 ? extent_ - 1 : -extent_ - 1;
    return kind_ == 4 ? moved.slice(nd::range(position_, nd::none, step_))
                      : moved.slice(nd::range(position_, stop, kind_ == 7 ? 1 : -2));
  }

 private:
  template <class X>
  static auto stored_if_array(const X& x) {
    if constexpr (nd::Array<X>) {
      return x.clone();
    } else {
      return x;
    }
  }

  nd::index_t kind_;
  nd::index_t axis_;
  nd::index_t extent_;
  nd::index_t position_;
  nd::index_t step_;
};

template <class X, class A>
void check_chain(test::Random& random, X& view, A& expected) {
  for (nd::index_t steps = random.between(1, 3); steps > 0; --steps) {
    const RandomView next(random, expected.shape());
    static_cast<void>(view = next(view));  // nvcc takes the reference for a discarded formula.
    expected = next(expected);
    CHECK_THAT(read(nd::as_scalars(view)),
               Equals(read(nd::as_scalars(expected)), {.relative = 1e-5, .absolute = 1e-5}));
  }
}

// Views, then a reshape that merges or splits their axes, and then views of that.
template <nd::Expression E>
void check_views(const E& formula) {
  test::Random random(16);
  const auto whole = nd::eval(formula);
  for (int trial = 0; trial < 25; ++trial) {
    CAPTURE(trial);
    auto view = formula.slice(nd::ellipsis);
    auto expected = whole;
    if (trial > 5) {
      check_chain(random, view, expected);
    }
    const nd::index_t rows = expected.size() % 2 == 0 ? 2 : 1;
    const nd::DDim shape{rows, expected.size() / rows};
    auto reshaped = view.reshape(shape);
    expected = expected.reshape(shape);
    check_chain(random, reshaped, expected);
  }
}

struct Operands {
  Floats make(const test::Shape& shape) { return test::sample(random, shape).array; }

  test::Random random{17};
  Floats x = test::array(random.values({3, 4, 6}));
  Floats column = make({4, 1});
};

struct Rotate {
  NDFUSE_FN Triple operator()(const Triple& value, float scale) const {
    return {value[1] * scale, value[2], value[0]};
  }
};

TEST_CASE_METHOD(Operands, "views of elementwise formulas") {
  check_views(x + column);
  check_views(make({3, 4, 6}) + make({6}));
  check_views(nd::tril(x, 1));
}

TEST_CASE_METHOD(Operands, "views of reductions") {
  for (const int axis : {0, 1, 2}) {
    check_views(nd::sum(x, axis));
    check_views(nd::sum(x, axis, nd::keepdims));
    check_views(x - nd::sum(x, axis, nd::keepdims));
  }
  check_views(x - nd::sum(column, 0, nd::keepdims));
  check_views(nd::sum(test::array({3, 0, 6}, {}), 1));
  check_views(nd::argmax(x, 1));
}

TEST_CASE_METHOD(Operands, "views of normalisations") {
  check_views(nd::layer_norm(x));
  check_views(nd::sum(nd::layer_norm(x), 1));
  check_views(nd::group_norm(x, 2));
}

TEST_CASE_METHOD(Operands, "views of formulas of Vec elements, and of a user's loop") {
  const auto triples = nd::as_elements<Triple>(test::array(random.values({4, 5, 3})));
  check_views(triples * column);
  check_views(nd::map(Rotate{}, triples, column));
}

TEST_CASE("a view of a reduction is stored once, however often a formula uses it") {
  const auto sums = nd::sum(test::array({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}), 2).transpose();
  CHECK_THAT(read(sums * sums + sums), Equals({2, 2}, {12, 132, 56, 240}));
  CHECK(nd::explain(sums * sums + sums).find("temporaries: 1") != std::string::npos);
}

TEST_CASE("a loop may feed a view of a formula back into that formula") {
  // Sinkhorn's iteration keeps the cross ratio of 2/3, and ends with rows and columns that sum
  // to 1.
  const Floats start = test::array({2, 2}, {1, 2, 3, 4});
  auto balanced = (start / nd::sum(start, -1, nd::keepdims)).transpose();
  for (int turn = 0; turn < 61; ++turn) {
    balanced = (balanced / nd::sum(balanced, -1, nd::keepdims)).transpose();
  }
  const double corner = std::sqrt(2.0) / (std::sqrt(2.0) + std::sqrt(3.0));
  CHECK(std::abs(static_cast<double>(balanced.slice(0, 0).item()) - corner) < 1e-6);

  constexpr int turns = 3000;
  auto counted = (start + 0).reshape({4});
  for (int turn = 0; turn < turns; ++turn) {
    counted = (counted + 1).reshape({4});
  }
  CHECK_THAT(read(counted), Equals({4}, {turns + 1, turns + 2, turns + 3, turns + 4}));
}

}  // namespace formula_views
