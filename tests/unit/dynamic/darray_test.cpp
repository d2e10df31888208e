#include <complex>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

#include "support/matchers.hpp"

namespace nd = ndfuse;
using nd::DType;

namespace {

std::vector<double> values(const nd::DArray& array) {
  std::vector<double> result;
  result.reserve(static_cast<std::size_t>(array.size()));
  for (nd::index_t index = 0; index < array.size(); ++index) {
    result.push_back(array.get<double>(nd::unravel(index, array.shape())));
  }
  return result;
}

void check_close(const nd::DArray& array, DType dtype, const std::vector<double>& expected,
                 double tolerance) {
  CHECK(array.dtype() == dtype);
  const std::vector<double> actual = values(array);
  REQUIRE(actual.size() == expected.size());
  for (std::size_t index = 0; index < actual.size(); ++index) {
    CHECK(std::abs(actual[index] - expected[index]) <= tolerance);
  }
}

}  // namespace

static_assert(nd::dtype_of<const long long> == DType::int64);
static_assert(nd::itemsize(DType::complex128) == 16);
static_assert(!std::is_assignable_v<nd::DArray, nd::DArray>);

TEST_CASE("a DArray shares an NDArray's elements") {
  nd::NDArray<std::int16_t, nd::Dim<2>> typed = {{1, 2, 3}, {4, 5, 6}};
  nd::DArray array = typed;
  CHECK(array.dtype() == DType::int16);
  CHECK(array.shape() == nd::make_ddim({2, 3}));
  CHECK(array.place() == nd::Cpu{});
  CHECK(array.as<std::int16_t, nd::Dim<2>>().data() == typed.data());
  CHECK(array.to(nd::Cpu{}).data() == typed.data());
  array.set({-1, 0}, 40);
  CHECK(typed(1, 0) == 40);

  typed = {};
  const nd::DArray moved = std::move(array);
  CHECK(values(moved) == std::vector<double>{1, 2, 3, 40, 5, 6});
  CHECK(nd::DArray().size() == 0);
  CHECK(nd::DArray(typed).size() == 0);

  CHECK_ERROR(moved.as<float>(), nd::TypeError, "as", "int16", "float32", "astype");
  CHECK_ERROR((moved.as<std::int16_t, nd::DDim, nd::Cuda>()), nd::TypeError, "as", "on Cpu");
  CHECK_THROWS_AS((moved.as<std::int16_t, nd::Dim<1>>()), nd::ShapeError);
  CHECK_ERROR(moved.to(nd::Cuda{}), nd::CudaError, "to", "nvcc");
}

TEST_CASE("a DArray is made from a shape and a value") {
  CHECK(nd::DArray({2}, 1.5f).dtype() == DType::float32);
  check_close(nd::DArray({1, 2}, 3, DType::bfloat16), DType::bfloat16, {3, 3}, 0);
  CHECK(nd::DArray({}, true).get<bool>({}));
  CHECK(nd::DArray({0, 4}, 1.0).size() == 0);
  CHECK(nd::DArray({3}, 2.0, DType::complex64).get<std::complex<double>>({2}) == 2.0);
  CHECK_ERROR(nd::DArray({2}, 0.5, DType::int32), nd::TypeError, "DArray", "int32");
  CHECK_ERROR(nd::DArray({2}, 300, DType::uint8), nd::TypeError, "DArray", "300");
  CHECK_THROWS_AS(nd::DArray({-1}, 0.5), nd::ShapeError);
}

TEST_CASE("a DArray's elements are checked") {
  const nd::DArray array({2, 3}, std::int64_t{1} << 40);
  CHECK_ERROR(array.get<double>({2, 0}), nd::IndexError, "get", "2");
  CHECK_ERROR(array.get<double>({0}), nd::IndexError, "get", "(2, 3)");
  CHECK_ERROR(array.get<int>({0, 0}), nd::TypeError, "get", "1099511627776");
  CHECK_ERROR(array.set({0, 0}, 0.5), nd::TypeError, "set", "int64");
  CHECK(array.get<std::int64_t>({0, 0}) == std::int64_t{1} << 40);
}

TEST_CASE("a DArray has an NDArray's views") {
  const nd::DArray array = nd::NDArray<double>{{0, 1, 2}, {3, 4, 5}};
  CHECK(values(array.slice(nd::all, nd::range(2, nd::none, -2))) ==
        std::vector<double>{2, 0, 5, 3});
  CHECK(values(array.permute({1, 0}).reshape({-1})) == std::vector<double>{0, 3, 1, 4, 2, 5});
  CHECK(array.reshape({3, 2}).data() == array.data());
  CHECK(array.unsqueeze(0).squeeze().shape() == array.shape());
  CHECK(array.transpose().contiguous().is_contiguous());

  const nd::DArray copy = array.clone();
  array.slice(nd::all, 1).fill(9);
  CHECK(values(array) == std::vector<double>{0, 9, 2, 3, 9, 5});
  CHECK(values(copy) == std::vector<double>{0, 1, 2, 3, 4, 5});
}

TEST_CASE("what was read-only stays so in a DArray") {
  const nd::NDArray<float> typed = {1, 2};
  for (const nd::DArray& array : {nd::DArray(nd::NDArray<const float>(typed)),
                                  nd::DArray(typed).broadcast_to({3, 2}).slice(0)}) {
    CHECK_FALSE(array.is_writable());
    CHECK_ERROR(array.set({0}, 5), nd::TypeError, "set", "read-only");
    CHECK_ERROR(array.as<float>(), nd::TypeError, "as", "read-only");
    CHECK_ERROR(nd::visit([](const auto&) {}, array), nd::TypeError, "visit", "read-only");
    CHECK(array.as<const float>()(1) == 2);
    CHECK(nd::visit_const([](const auto& a) { return sizeof(a(0)); }, array) == 4);
    CHECK(array.clone().is_writable());
  }
}

TEST_CASE("a DArray converts, visits and prints") {
  const nd::DArray array = nd::NDArray<double>{-1.75, 2.5};
  CHECK(array.astype<int>()(0) == -1);
  CHECK(array.astype<double>().data() != array.data());
  check_close(array.astype(DType::float16), DType::float16, {-1.75, 2.5}, 0);
  check_close(array.astype(DType::bool_), DType::bool_, {1, 1}, 0);

  nd::visit([](const auto& a) { a(0) = a(1); }, array);
  std::ostringstream text;
  text << array << ' ' << array.dtype() << ' ' << nd::DArray({2}, true);
  CHECK(text.str() == "[2.5 2.5] float64 [ True  True]");
}

TEST_CASE("add promotes DArrays as it does typed arrays") {
  const nd::DArray bytes = nd::NDArray<std::uint8_t>{200, 100};
  const nd::DArray column = nd::NDArray<std::int8_t>{{-1}, {100}};
  check_close(bytes + bytes, DType::uint8, {144, 200}, 0);
  check_close(nd::add(bytes, column), DType::int16, {199, 99, 300, 200}, 0);
  check_close(bytes + nd::NDArray<float>{0.5f}, DType::float32, {200.5, 100.5}, 0);
  check_close(bytes + 1, DType::uint8, {201, 101}, 0);
  check_close(bytes + 0.1, DType::float64, {200.1, 100.1}, 0);
  // 2049 is no float16, so rounding it before the sum would give 2048.
  check_close(nd::DArray({1}, 2049) + nd::DArray({1}, nd::float16(1)), DType::float16, {2050}, 0);
  CHECK_ERROR(bytes + nd::DArray({3}, 1), nd::ShapeError, "add", "(2)", "(3)");
}

TEST_CASE("the norms take DArrays") {
  const nd::DArray x = nd::NDArray<std::int16_t>{{3, 4}, {8, 6}};
  check_close(nd::normalize(x), DType::float64, {0.6, 0.8, 0.8, 0.6}, 1e-6);
  check_close(nd::normalize(x, {.axis = 0, .p = 1}), DType::float64, {3 / 11., 0.4, 8 / 11., 0.6},
              1e-6);
  check_close(nd::layer_norm(x, {.eps = 0}), DType::float64, {-1, 1, 1, -1}, 1e-6);
  check_close(nd::layer_norm(x, nd::NDArray<double>{2, 3}, nd::DArray({2}, 10), {.eps = 0}),
              DType::float64, {8, 13, 12, 7}, 1e-14);
  CHECK_ERROR(nd::normalize(nd::DArray({2}, std::complex<float>(1))), nd::TypeError, "normalize",
              "complex64");
}
