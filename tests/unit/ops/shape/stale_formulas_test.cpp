// A formula throws once an element that it reads has been written, and at no other time.
#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

#include "support/arrays.hpp"

#define CHECK_STALE(formula) CHECK_ERROR(nd::eval(formula), nd::Error, "eval", "nd::eval")

namespace stale_formulas {

using test::Equals;
using test::read;
using Floats = test::Array<float>;
using Indices = test::Array<nd::index_t>;
using Pair = nd::Vec<float, 2>;

Floats matrix() { return test::array({3, 2}, {1, 2, 3, 4, 5, 6}); }

Indices indices(const test::Shape& shape, const std::vector<double>& values) {
  return test::array<nd::index_t>(shape, values);
}

// Which elements of a matrix the call leaves stale, each of them read by a formula of its own.
template <class Write>
test::Tensor stale_after(const Floats& x, Write write) {
  std::vector<decltype(-x)> formulas;
  for (nd::index_t row = 0; row < x.shape(0); ++row) {
    for (nd::index_t column = 0; column < x.shape(1); ++column) {
      formulas.push_back(-x.slice(row, column));
    }
  }
  write();
  test::Tensor stale(nd::vectorize(x.shape()), std::vector<double>(formulas.size()));
  for (std::size_t index = 0; index < formulas.size(); ++index) {
    try {
      static_cast<void>(nd::eval(formulas[index]));
    } catch (const nd::Error&) {
      stale.values[index] = 1;
    }
  }
  return stale;
}

struct Copy {
  NDFUSE_FN void operator()(float& to, float from) const { to = from; }
};

struct Swap {
  NDFUSE_FN Pair operator()(const Pair& pair) const { return {pair[1], pair[0]}; }
};

TEST_CASE("a mean that has been subtracted in place is stale") {
  const Floats x = matrix();
  const Floats other = matrix();
  const auto mu = nd::mean(x, 0);
  const auto kept = nd::eval(mu);
  x -= mu;
  CHECK_THAT(read(x), Equals({3, 2}, {-2, -2, 0, 0, 2, 2}));
  CHECK_STALE(other - mu);
  CHECK_ERROR(other -= mu, nd::Error, "subtract", "nd::eval");
  CHECK_THAT(read(other), Equals(read(matrix())));
  CHECK_THAT(read(kept), Equals({2}, {3, 4}));
}

TEST_CASE("a mask that has been used to write is stale") {
  const Floats x = test::array({3}, {-1, 2, -3});
  const auto negative = x < 0;
  nd::masked_put(x, negative, 0);
  CHECK_THAT(read(x), Equals({3}, {0, 2, 0}));
  CHECK_THROWS_AS(nd::count_nonzero(negative), nd::Error);
}

TEST_CASE("a force does not see the positions of the next step") {
  const Floats x = matrix();
  const Floats v = matrix();
  const auto force = -2 * x;
  x += 0.5 * v;
  CHECK_ERROR(v += 0.5 * force, nd::Error, "add", "nd::eval");
  CHECK_THAT(read(v), Equals(read(matrix())));
}

TEST_CASE("whatever is built on a stale formula is stale, before the write or after it") {
  const Floats x = matrix();
  const auto negated = -x;
  const auto copy = negated;
  const auto row = negated.slice(1);
  const auto reshaped = negated.transpose().reshape({6});
  const auto means = nd::mean(x, 0);
  const auto one_mean = means.slice(1);
  x.slice(1, 1).fill(0);
  CHECK_STALE(copy);
  CHECK_STALE(row);
  CHECK_STALE(reshaped);
  CHECK_STALE(one_mean);
  CHECK_STALE(negated.slice(1));
  CHECK_STALE(means.slice(1));
  CHECK_STALE(x - means);
  CHECK_THROWS_AS(one_mean.item(), nd::Error);
  CHECK_THROWS_AS(nd::take(negated, indices({1}, {0}), 0), nd::Error);
  CHECK(nd::vectorize(negated.shape()) == test::Shape{3, 2});
}

TEST_CASE("a write is seen through any handle to the same memory") {
  const Floats x = matrix();
  const auto wrapped = nd::wrap(x.data(), {6}, x.place());
  const auto pairs = nd::as_elements<Pair>(x);
  const nd::DArray any = x;
  CHECK_THAT(stale_after(x, [&] { wrapped.slice(nd::range(1, 3)).fill(0); }),
             Equals({3, 2}, {0, 1, 1, 0, 0, 0}));
  CHECK_THAT(stale_after(x, [&] { pairs.slice(2).fill(0); }), Equals({3, 2}, {0, 0, 0, 0, 1, 1}));
  CHECK_THAT(stale_after(x, [&] { any.set({1, 1}, 7.0F); }), Equals({3, 2}, {0, 0, 0, 1, 0, 0}));
  CHECK_THAT(stale_after(x, [&] { any.slice(nd::all, 0).fill(7.0F); }),
             Equals({3, 2}, {1, 0, 1, 0, 1, 0}));

  const auto first = -pairs.slice(0);
  const auto swapped = nd::map(Swap{}, pairs);
  const auto last_swapped = swapped.slice(2);
  const auto of_wrapped = -Floats(wrapped);
  x.slice(0, 1).fill(9);
  CHECK_STALE(first);
  CHECK_STALE(swapped);
  CHECK_STALE(of_wrapped);
  CHECK_THAT(read(nd::as_scalars(last_swapped)), Equals({2}, {0, 7}));
}

TEST_CASE("writes to other elements, rebinding and an update in place raise no alarm") {
  Floats x = matrix();
  const auto left = -x.slice(nd::all, 0);
  const auto viewed = (-x).slice(nd::all, 0);
  x.slice(nd::all, 1) += 1;
  x.slice(nd::range(0, 0)).fill(0);
  x = -x;
  x.assign(x + 1);
  x.assign(x + 1);
  CHECK_THAT(read(x), Equals({3, 2}, {1, -1, -1, -3, -3, -5}));
  CHECK_THAT(read(left), Equals({3}, {-1, -3, -5}));
  CHECK_THAT(read(viewed), Equals({3}, {-1, -3, -5}));
}

TEST_CASE("a view of a normalisation depends on its own rows, and on all of them") {
  const Floats x = matrix();
  const auto first = nd::layer_norm(x).slice(0, 0);
  const auto second = nd::layer_norm(x).slice(1, 0);
  x.slice(1, 1).fill(0);
  CHECK_THAT(read(first), Equals({}, {-1}, {.absolute = 1e-4}));
  CHECK_STALE(second);
}

TEST_CASE("a scatter leaves stale just the formulas that read what it wrote") {
  const Floats x = matrix();
  const Indices last = indices({1}, {-1});
  const Indices columns = indices({3, 1}, {1, 0, 1});
  const auto check = [&](std::initializer_list<double> expected, auto write) {
    CHECK_THAT(stale_after(x, write), Equals({3, 2}, expected));
  };
  check({0, 0, 0, 1, 1, 1}, [&] { nd::masked_put(x, x > 3, 0); });
  check({0, 0, 1, 1, 0, 0}, [&] { nd::masked_put(x, x.slice(nd::all, 0) > 2, 0); });
  check({0, 0, 0, 0, 1, 1}, [&] { nd::put(x, last, 0, 0); });
  check({0, 1, 0, 1, 0, 1}, [&] { nd::index_add(x, last, 1, 1); });
  check({0, 1, 1, 0, 0, 1}, [&] { nd::put_along_axis(x, columns, 0); });
  check({0, 1, 1, 0, 0, 1}, [&] { nd::scatter_add(x, columns, 1); });
  check({0, 0, 0, 0, 0, 1}, [&] { nd::index_put(x, {last, last}, 0); });
  check({1, 1, 0, 0, 0, 0}, [&] { nd::put(nd::flip(x), last, 0, 0); });
  check({0, 0, 0, 0, 1, 1}, [&] { nd::put(nd::as_elements<Pair>(x), last, 0, 0); });
  check({1, 1, 0, 0, 1, 1}, [&] { nd::put(x, indices({5}, {0, 0, 0, 0, 2}), 0, 0); });

  const auto whole = -x.transpose();
  nd::put(x.slice(0), last, 0, 0);
  CHECK_STALE(whole);
}

TEST_CASE("a scatter that overwrites its own indices goes by what they were") {
  const Indices x = indices({3}, {1, 1, 1});
  const auto written = -x.slice(1);
  const auto spared = -x.slice(2);
  nd::put(x, x, 2, 0);
  CHECK_THAT(read(x), Equals({3}, {1, 2, 1}));
  CHECK_STALE(written);
  CHECK_THAT(read(spared), Equals({}, {-1}));
}

TEST_CASE("for_each leaves stale the formulas that read what its kernel may write") {
  const Floats x = matrix();
  CHECK_THAT(stale_after(x, [&] { nd::for_each(Copy{}, x.slice(0), x.slice(1)); }),
             Equals({3, 2}, {1, 1, 0, 0, 0, 0}));
  CHECK_THAT(stale_after(x, [&] { nd::for_each(Copy{}, x.slice(nd::all, 1), x.slice(0, 0)); }),
             Equals({3, 2}, {0, 1, 0, 1, 0, 1}));

  const auto negated = -x;
  nd::for_each(Copy{}, x, negated);
  CHECK_THAT(read(x), Equals({3, 2}, {-3, -3, -3, -3, -5, -3}));
  CHECK_STALE(negated);
}

TEST_CASE("a call that fails or selects nothing leaves every formula fresh") {
  const Floats x = matrix();
  const auto negated = -x;
  const Floats misfit = test::array({3}, {1, 2, 3});
  CHECK_THROWS_AS(x.assign(misfit), nd::ShapeError);
  CHECK_THROWS_AS(nd::put(x, indices({2}, {0, 3}), 0, 0), nd::IndexError);
  CHECK_THROWS_AS(nd::put(x, indices({1}, {0}), misfit, 0), nd::ShapeError);
  CHECK_THROWS_AS(nd::for_each(Copy{}, x.slice(0), x), nd::ShapeError);
  CHECK_THROWS_AS(nd::DArray(x).set({3, 0}, 1.0F), nd::IndexError);
  nd::masked_put(x, x > 6, 0);
  nd::put(x, indices({0}, {}), 0, 0);
  CHECK_THAT(read(negated), Equals({3, 2}, {-1, -2, -3, -4, -5, -6}));
}

TEST_CASE("a formula that has been moved from is an error") {
  auto moved = -matrix();
  { const auto taken = std::move(moved); }
  // NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  CHECK_ERROR(nd::sum(moved), nd::Error, "eval", "moved from");
  CHECK_ERROR(moved.slice(0), nd::Error, "eval", "moved from");
  CHECK_ERROR(matrix().assign(moved), nd::Error, "eval", "moved from");
  // NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  CHECK(nd::sum(moved = -matrix()) == -21);
}

// A write to a temporary copy would be lost.
#define CHECK_REFUSED(write, operation) \
  CHECK_ERROR(write, nd::Error, operation, "nd::put", "nd::masked_put")

TEST_CASE("a write to a temporary selection is refused") {
  const Floats x = matrix();
  const Indices rows = indices({2}, {0, 2});
  const Indices labels = indices({2}, {1, 0});
  CHECK_REFUSED((nd::index(x, {rows, labels}) -= 1), "subtract");
  CHECK_REFUSED(nd::masked_select(x, x > 4) += 1, "add");
  CHECK_REFUSED(nd::masked_select(x, x.slice(nd::all, 0) > 4) += 1, "add");
  CHECK_REFUSED(nd::take(x, rows).fill(0), "fill");
  CHECK_REFUSED(nd::take(x.transpose(), rows).fill(0), "fill");
  CHECK_REFUSED(nd::take(x, rows, 0).assign(x.slice(0)), "assign");
  CHECK_REFUSED(nd::take_along_axis(x, labels.unsqueeze(0)).fill(0), "fill");
  CHECK_REFUSED(nd::take(nd::as_elements<Pair>(x), rows).fill(0), "fill");
  CHECK_REFUSED(nd::ravel(x.transpose()) += 1, "add");
  CHECK_REFUSED(x.transpose().contiguous().fill(0), "fill");
  CHECK_THAT(read(x), Equals(read(matrix())));
}

TEST_CASE("every function that writes refuses a temporary copy, and any view of one") {
  const Floats x = matrix();
  const Indices first = indices({1}, {0});
  const auto copy = [&] { return nd::take(x, indices({2}, {0, 2}), 0); };
  CHECK_REFUSED(nd::put(copy(), first, 0, 0), "put");
  CHECK_REFUSED(nd::index_add(copy(), first, 1, 0), "index_add");
  CHECK_REFUSED(nd::put_along_axis(copy(), first.unsqueeze(0), 0), "put_along_axis");
  CHECK_REFUSED(nd::scatter_add(copy(), first.unsqueeze(0), 1), "scatter_add");
  CHECK_REFUSED((nd::index_put(copy(), {first, first}, 0)), "index_put");
  CHECK_REFUSED(nd::masked_put(copy(), x.slice(0) > 0, 0), "masked_put");
  CHECK_REFUSED(nd::for_each(Copy{}, copy(), x.slice(0)), "for_each");
  CHECK_REFUSED(nd::for_each(nd::parallel, Copy{}, copy(), x.slice(0)), "for_each");

  CHECK_REFUSED(copy().transpose().unsqueeze(0).squeeze().slice(0).fill(0), "fill");
  CHECK_REFUSED((copy().permute({1, 0}).reshape(nd::DDim{2, 2}).fill(0)), "fill");
  CHECK_REFUSED(nd::diagonal(nd::flip(nd::moveaxis(copy(), 0, 1))).fill(0), "fill");
  CHECK_REFUSED(nd::squeeze(nd::expand_dims(nd::matrix_transpose(copy())), 0).fill(0), "fill");
  CHECK_REFUSED(copy().contiguous().fill(0), "fill");
  CHECK_REFUSED(nd::as_scalars(nd::as_elements<Pair>(copy())).fill(0), "fill");
  CHECK_REFUSED(nd::DArray(copy()).slice(0).contiguous().fill(0.0F), "fill");
  CHECK_REFUSED((nd::DArray(copy()).as<float, nd::DDim, test::Place>().fill(0)), "fill");
  CHECK_REFUSED(nd::DArray(x).transpose().reshape(-1).set({0}, 0.0F), "set");
  CHECK_THAT(read(x), Equals(read(matrix())));
}

TEST_CASE("a copy with a name can be written, and so can a temporary that is no copy") {
  const Floats x = matrix();
  const Indices first = indices({1}, {0});
  const auto copy = [&] { return nd::take(x, indices({2}, {0, 2}), 0); };
  const auto check_named = [&](auto write) {
    const Floats named = copy();
    write(named);
    CHECK_THAT(read(named), Equals({2, 2}, {0, 0, 5, 6}));
  };
  check_named([](const Floats& named) { named.slice(0).fill(0); });
  check_named([](const Floats& named) { named.contiguous().slice(0).fill(0); });
  check_named([](const Floats& named) { nd::as_elements<Pair>(named).slice(0).fill(0); });
  check_named([](const Floats& named) { nd::DArray(named).slice(0).fill(0.0F); });
  check_named([&](const Floats& named) { nd::put(named, first, 0, 0); });
  check_named([&](const Floats& named) { nd::put(Floats(named), first, 0, 0); });

  nd::for_each(Copy{}, x.slice(nd::range(2)), copy());
  nd::ravel(x) += 1;
  CHECK_THAT(read(x), Equals({3, 2}, {2, 3, 6, 7, 6, 7}));
  CHECK_THAT(read(matrix().clone() += 1), Equals({3, 2}, {2, 3, 4, 5, 6, 7}));
}

}  // namespace stale_formulas

#undef CHECK_STALE
#undef CHECK_REFUSED
