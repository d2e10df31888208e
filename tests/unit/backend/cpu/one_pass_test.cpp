// That expressions fuse: by their own account, and by a count of what they take from the heap.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"
#include "unit/backend/cpu/heap.hpp"

namespace {

namespace reference = test::reference;
using Catch::Matchers::ContainsSubstring;
using test::Equals;
using test::read;

constexpr test::Index rows = 512;
constexpr test::Index columns = 768;
constexpr std::size_t full_size = rows * columns * sizeof(float);
constexpr test::Tolerance centred{.relative = 1e-5, .absolute = 1e-5};

struct HeapUse {
  std::size_t count;
  std::size_t bytes;
};

// It starts with no freed memory kept, which would hide an allocation.
template <class Function>
HeapUse heap_use(const Function& function, std::size_t cache_limit = 0) {
  const auto usual_limit = nd::set_memory_cache_limit(0);
  nd::set_memory_cache_limit(cache_limit);
  const HeapUse before{test::heap.allocations, test::heap.bytes};
  function();
  nd::set_memory_cache_limit(usual_limit);
  return {test::heap.allocations - before.count, test::heap.bytes - before.bytes};
}

struct Operands {
  test::Sample<float> make(const test::Shape& shape) {
    return test::sample(random.values(shape), test::row_major(shape));
  }

  test::Random random{61};
  test::Sample<float> x = make({rows, columns});
  test::Sample<float> r = make({rows, columns});
  test::Sample<float> w = make({columns});
  test::Sample<float> b = make({columns});
  nd::NDArray<float> y = make({rows, columns}).array;
};

template <nd::Expression X>
auto written_layer_norm(const X& x) {
  const auto offsets = x - nd::mean(x, -1, nd::keepdims);
  return offsets / nd::sqrt(nd::mean(offsets * offsets, -1, nd::keepdims) + 1e-5);
}

template <nd::Expression E>
void check_one_pass(const E& expression, const char* work) {
  CHECK_THAT(nd::explain(expression), ContainsSubstring("passes: 1\ntemporaries: 0\n"));
  CHECK_THAT(nd::explain(expression), ContainsSubstring(work));
}

}  // namespace

TEST_CASE_METHOD(Operands, "normalize of layer_norm of a sum is one pass with no temporary") {
  const auto build = [&] {
    return nd::normalize(nd::layer_norm(x.array + r.array, w.array, b.array));
  };
  check_one_pass(build(), "arrays read: 4, fused reductions: 2\n");
  CHECK(heap_use([&] { y.assign(build()); }).count == 0);
  const auto inner = reference::layer_norm(x.values + r.values, {1}) * w.values + b.values;
  CHECK_THAT(read(y), Equals(reference::normalize(inner, 1), {.absolute = 2e-7}));

  const HeapUse evaluation = heap_use([&] { y = nd::eval(build()); });
  CHECK(evaluation.count == 1);
  CHECK(evaluation.bytes >= full_size);
  CHECK(evaluation.bytes < full_size + 1024);

  CHECK(heap_use([&] { x.array.assign(build()); }).count == 0);
  CHECK_THAT(read(x.array), Equals(read(y)));
}

TEST_CASE_METHOD(Operands, "a layer norm written from mean and sqrt is one pass") {
  const auto expression = written_layer_norm(x.array);
  check_one_pass(expression, "arrays read: 1, fused reductions: 2\n");
  CHECK(heap_use([&] { y.assign(expression); }).count == 0);
  CHECK_THAT(read(y), Equals(reference::layer_norm(x.values, {1}), centred));
}

TEST_CASE_METHOD(Operands, "two stacked layer norms compute each of their reductions once") {
  const auto expression = written_layer_norm(written_layer_norm(x.array) * w.array);
  check_one_pass(expression, "arrays read: 2, fused reductions: 4\n");
  CHECK(heap_use([&] { y.assign(expression); }).bytes < full_size / 16);
  const auto inner = reference::layer_norm(x.values, {1}) * w.values;
  CHECK_THAT(read(y), Equals(reference::layer_norm(inner, {1}), centred));
}

TEST_CASE_METHOD(Operands, "a reduction across the rows costs a temporary of its own size alone") {
  const auto expression = nd::layer_norm(x.array - nd::mean(x.array, 0, nd::keepdims));
  CHECK_THAT(nd::explain(expression),
             ContainsSubstring("passes: 2\ntemporaries: 1 (3072 bytes)\n"));
  CHECK(heap_use([&] { y.assign(expression); }).bytes < full_size / 16);
  const auto offsets = x.values - reference::mean(x.values, {0});
  CHECK_THAT(read(y), Equals(reference::layer_norm(offsets, {1}), centred));
}

TEST_CASE_METHOD(Operands, "strided, transposed and broadcast operands need no temporary") {
  const auto transposed = make({columns, rows}).array.transpose();
  const auto reversed = w.array.slice(nd::range(nd::none, nd::none, -1));
  check_one_pass(transposed + reversed, "arrays read: 2");
  CHECK(heap_use([&] { y.assign(transposed + reversed); }).count == 0);
}

TEST_CASE_METHOD(Operands, "only an unsafe overlap costs a copy") {
  const auto upside_down = y.slice(nd::range(nd::none, nd::none, -1));
  CHECK(heap_use([&] { y += x.array; }).count == 0);
  CHECK(heap_use([&] { y.slice(0) += y.slice(1); }).count == 0);
  const auto even = y.slice(nd::all, nd::range(0, nd::none, 2));
  CHECK(heap_use([&] { even += y.slice(nd::all, nd::range(1, nd::none, 2)); }).count == 0);
  const auto tall = y.reshape(nd::DDim{-1, 2});
  CHECK(heap_use([&] { tall.slice(nd::all, 0) += tall.slice(nd::all, 1); }).count == 0);
  CHECK(heap_use([&] { y += upside_down; }).bytes >= full_size);
}

TEST_CASE("freed memory serves new arrays of like size, up to the limit") {
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  const auto make = [](std::size_t bytes) { return nd::empty<std::uint8_t>({bytes}); };
  const auto mebibytes_taken = [&](const auto& turn, std::size_t limit) {
    const auto five_turns = [&] {
      for (int count = 0; count < 5; ++count) {
        turn();
      }
    };
    return heap_use(five_turns, limit).bytes / mebibyte;
  };
  const auto two_at_once = [&] {
    const auto first = make(mebibyte);
    CHECK(make(mebibyte).data() != first.data());
  };
  CHECK(mebibytes_taken(two_at_once, 0) == 10);
  CHECK(mebibytes_taken(two_at_once, 3 * mebibyte / 2) == 6);
  CHECK(mebibytes_taken(two_at_once, 3 * mebibyte) == 2);

  const auto shrinking = [&] {
    for (const std::size_t bytes : {2 * mebibyte, 2 * mebibyte - 1000, mebibyte}) {
      static_cast<void>(make(bytes));
    }
  };
  CHECK(mebibytes_taken(shrinking, 8 * mebibyte) == 3);

  // It keeps 31 blocks, however small.
  const auto many = [&] {
    std::vector<nd::NDArray<std::uint8_t>> arrays(39);
    std::ranges::generate(arrays, [&] { return make(mebibyte / 8); });
  };
  CHECK(mebibytes_taken(many, 64 * mebibyte) == (39 + 4 * 8) / 8);
  CHECK_ERROR(nd::set_memory_cache_limit(-1), nd::ValueError, "set_memory_cache_limit", "-1");
}

TEST_CASE("wrap, views and copies of a handle allocate nothing") {
  std::vector<float> memory{0, 1, 2, 3, 4, 5};
  nd::NDArray<float> view;
  const HeapUse use = heap_use([&] {
    const nd::NDArray<float> whole = nd::wrap(memory.data(), {2, 3});
    view = nd::eval(whole).reshape({3, 2}).transpose().slice(1);
    view += nd::wrap(memory).slice(nd::range(1, nd::none, 2));
  });
  CHECK(use.count == 0);
  CHECK(memory == std::vector<float>{0, 2, 2, 6, 4, 10});
}
