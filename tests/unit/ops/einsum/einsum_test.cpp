// einsum: its grammar, layouts, order and errors. tests/differential has the element types.
#include <concepts>
#include <string>
#include <vector>

#include <ndfuse/einsum.hpp>

#include "support/arrays.hpp"

namespace einsum_test {

using test::array;
using test::Equals;
using test::Index;
using test::read;
using Floats = test::Array<float>;

// The definition: the sum of the products, over every value of every letter. Letters start at 'a'.
test::Tensor by_definition(const std::vector<std::string>& terms, const std::string& result,
                           const test::Shape& extents, const std::vector<test::Tensor>& operands) {
  const auto positions_in = [&](const std::string& term, const test::Shape& shape) {
    const test::Shape strides = test::row_major(shape).strides;
    test::Layout layout{extents, test::Shape(extents.size())};
    for (std::size_t axis = 0; axis < term.size(); ++axis) {
      layout.strides[static_cast<std::size_t>(term[axis] - 'a')] +=
          shape[axis] == 1 ? 0 : strides[axis];
    }
    return test::positions(layout);
  };
  test::Tensor products = test::filled({test::count(extents)}, 1);
  for (std::size_t which = 0; which < terms.size(); ++which) {
    auto product = products.values.begin();
    for (const Index position : positions_in(terms[which], operands[which].shape)) {
      *product++ *= operands[which].values[static_cast<std::size_t>(position)];
    }
  }
  test::Shape shape;
  for (const char letter : result) {
    shape.push_back(extents[static_cast<std::size_t>(letter - 'a')]);
  }
  test::Tensor sums = test::filled(shape, 0);
  auto product = products.values.begin();
  for (const Index position : positions_in(result, shape)) {
    sums.values[static_cast<std::size_t>(position)] += *product++;
  }
  return sums;
}

// An axis may have extent 1 in one operand if its letter has come before.
void check_in_random_layouts(test::Random& random, const std::vector<std::string>& terms,
                             const std::string& result, const test::Shape& extents) {
  const bool is_dense = random.one_in(2);
  std::string text;
  std::vector<Floats> arrays;
  std::vector<test::Tensor> values;
  test::Shape used(extents.size(), 1);
  for (const std::string& term : terms) {
    const auto single = static_cast<char>('a' + random.between(0, 20));
    test::Shape shape;
    for (const char letter : term) {
      const auto label = static_cast<std::size_t>(letter - 'a');
      used[label] = extents[label];
      shape.push_back(letter == single && text.find(letter) != std::string::npos ? 1 : used[label]);
    }
    const test::Layout layout = is_dense ? test::row_major(shape) : random.source(shape);
    const auto sample = test::sample(random.values(shape, {-2, 2, 1}), layout);
    UNSCOPED_INFO(sample.layout);
    arrays.push_back(sample.array);
    values.push_back(sample.values);
    text += (arrays.size() == 1 ? "" : ",") + term;
  }
  text += "->" + result;
  INFO(text);
  CHECK_THAT(read(nd::einsum(text, arrays)), Equals(by_definition(terms, result, used, values)));
}

TEST_CASE("einsum agrees with its definition, for any subscripts and layouts") {
  test::Random random(1905);
  for (int turn = 0; turn < 300; ++turn) {
    test::Shape extents(static_cast<std::size_t>(random.between(1, 6)));
    for (Index& extent : extents) {
      extent = random.one_in(40) ? 0 : random.between(1, 4);
    }
    std::vector<std::string> terms(static_cast<std::size_t>(random.between(1, 5)));
    std::string result;
    for (std::string& term : terms) {
      for (Index rank = random.between(0, 4); rank > 0; --rank) {
        term += static_cast<char>('a' + random.between(0, std::ssize(extents) - 1));
        if (random.one_in(3) && result.find(term.back()) == std::string::npos) {
          const auto at = static_cast<std::size_t>(random.between(0, std::ssize(result)));
          result.insert(at, 1, term.back());
        }
      }
    }
    check_in_random_layouts(random, terms, result, extents);
  }
}

TEST_CASE("einsum agrees with its definition at the sizes where it changes its method") {
  test::Random random(1915);
  for (int turn = 0; turn < 4; ++turn) {
    for (const char* result : {"abde", "bdae", "deab", "eadb"}) {
      check_in_random_layouts(random, {"abc", "cde"}, result, {2, 33, 5, 2, 6});
    }
    check_in_random_layouts(random, {"acbd", "dec"}, "abe", {2, 33, 3, 4, 7});
    check_in_random_layouts(random, {"bca", "cda"}, "bda", {3, 9, 8, 7});
    check_in_random_layouts(random, {"bca", "cda"}, "bda", {35, 2, 3, 2});
    check_in_random_layouts(random, {"abc", "abc"}, "b", {2, 17, 70});
    check_in_random_layouts(random, {"ab", "ac"}, turn < 2 ? "abc" : "cba", {33, 5, 9});
    check_in_random_layouts(random, {"ab", "ba"}, "", {5, 70});
    check_in_random_layouts(random, {"ab", "a"}, "b", {3, 260});
    check_in_random_layouts(random, {"abc", "c"}, "ba", {2, 33, 40});
    check_in_random_layouts(random, {"ab", "bc", "cd", "d"}, "a", {12, 11, 13, 10});
  }
}

TEST_CASE("einsum takes diagonals anywhere") {
  const auto x = array({2, 2, 3}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  CHECK_THAT(read(nd::einsum("ii...->...", x)), Equals({3}, {9, 11, 13}));
  CHECK_THAT(read(nd::einsum("ii...->...i", x)), Equals({3, 2}, {0, 9, 1, 10, 2, 11}));
  CHECK_THAT(read(nd::einsum("i...i", x.transpose(1, 2))), Equals({3}, {9, 11, 13}));
  CHECK(nd::einsum("ii", x.slice(nd::ellipsis, 1)).item() == 11);
}

TEST_CASE("einsum's implicit result has the ellipsis, and then the single letters in order") {
  const auto x = array(test::filled({2, 3, 4, 5}, 1));
  CHECK(nd::einsum("k...a", x).shape() == nd::DDim(3, 4, 5, 2));
  CHECK(nd::einsum("aZbA", x).shape() == nd::DDim(5, 3, 2, 4));
  CHECK(nd::einsum(" ... j i ", x).shape() == nd::DDim(2, 3, 5, 4));
  CHECK(nd::einsum("abcd->...", x).item() == 120);
  CHECK(nd::einsum("", x.slice(0, 0, 0, 0)).item() == 1);
}

TEST_CASE("einsum's ellipses broadcast, and line up at their ends") {
  const auto a = array({2, 1, 2}, {1, 2, 3, 4});
  const auto b = array({2, 3}, {1, 0, 2, 0, 1, -1});
  CHECK_THAT(read(nd::einsum("...i,i...", a, b)), Equals({2, 3}, {1, 2, 0, 3, 4, 2}));
  CHECK_THAT(read(nd::einsum("...i,i...->i...", a, b)),
             Equals({2, 2, 3}, {1, 0, 2, 3, 0, 6, 0, 2, -2, 0, 4, -4}));
}

TEST_CASE("einsum takes formulas, numbers and static ranks, and gives a new array") {
  const test::Array<float, nd::Dim<2>> m = array({2, 2}, {1, 2, 3, 4});
  const auto scaled = nd::einsum(",ij,jk", 0.5, m + m, m);
  STATIC_CHECK(std::same_as<decltype(scaled), const Floats>);
  CHECK_THAT(read(scaled), Equals({2, 2}, {7, 10, 15, 22}));
  const auto transposed = nd::einsum("ji", m);
  CHECK(transposed.is_contiguous());
  transposed.fill(0);
  CHECK_THAT(read(m), Equals({2, 2}, {1, 2, 3, 4}));
}

TEST_CASE("einsum takes any number of operands, and never forms a product that it can avoid") {
  const std::vector<Floats> signs(101, array({3}, {-1, 1, -1}));
  std::string text = "i";
  for (int more = 0; more < 100; ++more) {
    text += ",i";
  }
  CHECK(nd::einsum(text, signs).item() == -1);

  // From left to right, this would need 2^50 elements.
  const auto v = array(test::filled({1024}, 1));
  CHECK(nd::einsum("a,b,c,d,e,a,b,c,d,e", std::vector<Floats>(10, v)).item() == 0x1p50F);
}

TEST_CASE("einsum finds the cheapest order where a greedy choice would not") {
  namespace einstein = nd::detail::einstein;
  // The chain of six matrices in Cormen, Leiserson, Rivest and Stein's "Introduction to
  // Algorithms", whose best order takes 15,125 multiplications, with each extent 100 times as long.
  const Index extents[] = {3000, 3500, 1500, 500, 1000, 2000, 2500};
  const Index strides[] = {1, 1};
  std::vector<nd::detail::ArrayRef> matrices;
  matrices.reserve(6);
  for (int first = 0; first < 6; ++first) {
    matrices.push_back({nullptr, {extents + first, 2}, strides, {}});
  }
  const einstein::Subscripts chain("ab,bc,cd,de,ef,fg", matrices);
  std::vector<einstein::LabelSet> labels;
  labels.reserve(11);
  for (const einstein::Tensor& tensor : chain.tensors) {
    labels.push_back(tensor.labels);
  }
  const einstein::LabelSet ends =
      einstein::set_of(chain.result.from_end(0)) | einstein::set_of(chain.result.from_end(1));
  double multiplications = 0;
  for (const auto& step : einstein::OrderSearch::find(chain.tensors, ends, chain.extents)) {
    multiplications += chain.extents.size(labels[step.left] | labels[step.right]);
    labels.push_back(step.kept);
  }
  CHECK(multiplications == 15125e6);
}

TEST_CASE("einsum names the fault in malformed subscripts") {
  const auto m = array(test::filled({2, 3}, 1));
  const auto call = [&](const char* text) { return nd::einsum(text, m); };
  CHECK_ERROR(call("ij,jk"), nd::ValueError, "einsum", "\"ij,jk\"", "2 operands", "has 1");
  CHECK_ERROR(call("i1"), nd::ValueError, "einsum", "no letter", "position 1");
  CHECK_ERROR(call("i\xC3\xA9"), nd::ValueError, "einsum", "no letter", "position 1");
  CHECK_ERROR(call("i..j"), nd::ValueError, "einsum", "not part of an ellipsis", "position 1");
  CHECK_ERROR(call("ij...."), nd::ValueError, "einsum", "not part of an ellipsis", "position 5");
  CHECK_ERROR(call("...i..."), nd::ValueError, "einsum", "second ellipsis", "position 4");
  CHECK_ERROR(call("ij-i"), nd::ValueError, "einsum", "half of", "position 2");
  CHECK_ERROR(call("ij- >i"), nd::ValueError, "einsum", "half of", "position 2");
  CHECK_ERROR(call("ij->i->j"), nd::ValueError, "einsum", "second \"->\"", "position 5");
  CHECK_ERROR(call("ij->i,j"), nd::ValueError, "einsum", "comma", "position 5");
  CHECK_ERROR(call("ij->ii"), nd::ValueError, "einsum", "'i' twice");
  CHECK_ERROR(call("ij->K"), nd::ValueError, "einsum", "'K'", "in no operand");
  CHECK_ERROR(nd::einsum("", std::vector<Floats>{}), nd::ValueError, "einsum", "empty");
}

TEST_CASE("einsum names the operand whose shape does not fit") {
  const auto m = array(test::filled({2, 3}, 1));
  const auto call = [&](const char* text) { return nd::einsum(text, m, m); };
  CHECK_ERROR(call("ij,i"), nd::ShapeError, "einsum", "operand 1", "\"i\"", "(2, 3)");
  CHECK_ERROR(call("ijk...,ij"), nd::ShapeError, "einsum", "operand 0", "\"ijk...\"");
  CHECK_ERROR(call("ij,jk"), nd::ShapeError, "einsum", "'j'", "extent 2 in operand 1", "and 3");
  CHECK_ERROR(call("ij,kk"), nd::ShapeError, "einsum", "diagonal 'k' of operand 1");
  CHECK_ERROR(call("...i,j..."), nd::ShapeError, "einsum", "axis -1 of the ellipsis");
  CHECK_ERROR(call("...i,...i->i"), nd::ShapeError, "einsum", "no ellipsis in the result");
  CHECK_ERROR(call("abcdefghijklm,ij"), nd::ShapeError, "einsum", "more than 12 axes");
  CHECK_ERROR(nd::einsum("ii", m.slice(nd::range(1))), nd::ShapeError, "einsum", "diagonal");

  const auto deep = array(test::filled(test::Shape(7, 1), 1));
  CHECK_ERROR(nd::einsum("abcdefg,hijklmn", deep, deep), nd::ShapeError, "einsum", "12 axes");
  CHECK_ERROR(nd::einsum("...,hijklmn->...hijklm", deep, deep), nd::ShapeError, "einsum",
              "12 axes");
}

}  // namespace einsum_test
