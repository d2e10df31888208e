// A DArray's tables of kernels, for each dtype and each pair of them. Expected values come from
// arithmetic on doubles, for elements that every dtype holds exactly.
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

using Complex = std::complex<double>;

std::vector<nd::DType> every_dtype() {
  std::vector<nd::DType> dtypes;
  for (int number = 0; number <= static_cast<int>(nd::DType::complex128); ++number) {
    dtypes.push_back(static_cast<nd::DType>(number));
  }
  return dtypes;
}

// Whole numbers below 11, or below 2 for bool, which are set one by one.
nd::DArray pattern(nd::DType dtype, const nd::DDim& shape) {
  const nd::DArray array(shape, 0, dtype);
  for (nd::index_t index = 0; index < array.size(); ++index) {
    array.set(nd::unravel(index, shape), (index * 7 + 1) % (dtype == nd::DType::bool_ ? 2 : 11));
  }
  return array;
}

std::vector<Complex> elements_of(const nd::DArray& array) {
  std::vector<Complex> elements(static_cast<std::size_t>(array.size()));
  nd::index_t index = 0;
  for (Complex& element : elements) {
    element = array.get<Complex>(nd::unravel(index++, array.shape()));
  }
  return elements;
}

std::vector<Complex> held_as(nd::DType dtype, std::vector<Complex> elements) {
  for (Complex& element : elements) {
    element = dtype == nd::DType::bool_ && element != 0.0 ? 1 : element;
  }
  return elements;
}

void check_sum(const nd::DArray& a, const nd::DArray& b) {
  const nd::DArray sum = a + b;
  std::vector<Complex> expected = elements_of(a.broadcast_to(sum.shape()));
  const std::vector<Complex> right = elements_of(b.broadcast_to(sum.shape()));
  for (std::size_t index = 0; index < expected.size(); ++index) {
    expected[index] += right[index];
  }
  CAPTURE(a.dtype(), b.dtype(), a.shape(), b.shape());
  CHECK(elements_of(sum) == held_as(sum.dtype(), expected));
}

template <class T>
bool has_the_bits_of(const nd::DArray& actual, const nd::NDArray<T>& expected) {
  return actual.dtype() == nd::dtype_of<T> && actual.shape() == expected.shape() &&
         std::memcmp(actual.data(), expected.data(),
                     sizeof(T) * static_cast<std::size_t>(expected.size())) == 0;
}

}  // namespace

TEST_CASE("DArrays of each pair of dtypes convert and add") {
  for (const nd::DType from : every_dtype()) {
    const nd::DArray array = pattern(from, {67});
    for (const nd::DType to : every_dtype()) {
      CAPTURE(from, to);
      const nd::DArray converted = array.astype(to);
      CHECK(converted.dtype() == to);
      CHECK(elements_of(converted) == held_as(to, elements_of(array)));
      check_sum(array, pattern(to, {68}).slice(nd::range(1, nd::none)));
    }
  }
}

TEST_CASE("DArrays of each dtype add at any strides, and broadcast") {
  for (const nd::DType dtype : every_dtype()) {
    const nd::DArray wide = pattern(dtype, {2, 1100});
    const nd::DArray bytes = pattern(nd::DType::uint8, {2, 1});
    check_sum(wide, wide.slice(nd::all, nd::range(1)));
    check_sum(bytes, wide.slice(0));
    const nd::DArray narrow = pattern(dtype, {70, 3});
    check_sum(narrow, narrow.slice(0));
    check_sum(narrow.transpose(), narrow.slice(nd::all, 1));
    check_sum(narrow.slice(0, 0), narrow.slice(0, 1));
    check_sum(narrow.slice(nd::range(0)), narrow.slice(0));

    std::vector<Complex> expected = elements_of(narrow);
    CHECK(elements_of(narrow.transpose().clone().transpose()) == expected);
    for (Complex& element : expected) {
      element += 3;
    }
    CHECK(elements_of(narrow + 3) == expected);
  }
}

TEST_CASE("a DArray's conversions extend signs, saturate and round once") {
  const nd::DArray negative({70}, std::int8_t{-3});
  CHECK(negative.astype<std::uint32_t>()(1) == 0xFFFF'FFFDU);
  CHECK(negative.astype(nd::DType::float16).get<double>({1}) == -3);
  CHECK((negative + nd::DArray({70}, std::uint8_t{255})).get<int>({1}) == 252);
  CHECK(nd::DArray({70}, std::int16_t{256}).astype<bool>()(1));
  CHECK(nd::DArray({70}, 1e10F).astype<std::int16_t>()(1) == 32'767);
  CHECK(nd::DArray({70}, std::numeric_limits<double>::quiet_NaN()).astype<int>()(1) == 0);
  CHECK(nd::DArray({70}, Complex(0, 1)).astype<bool>()(1));
  CHECK(nd::DArray({70}, Complex(2.5, 1)).astype<int>()(1) == 2);
  // By way of a float, each would land on a tie and round down.
  CHECK(nd::DArray({70}, 2049.000001).astype<nd::float16>()(1) == 2050.0F);
  CHECK(nd::DArray({70}, (1 << 30) + (1 << 22) + 1).astype<nd::bfloat16>()(1) == 0x1.02p30F);

  const nd::DArray z({70}, std::complex<float>(1, 2));
  CHECK((z + z).get<Complex>({69}) == Complex(2, 4));
  CHECK((z + Complex(0, 1)).get<Complex>({69}) == Complex(1, 3));
}

TEST_CASE("the norms of DArrays have the bits of the typed ones") {
  const nd::NDArray<float> x = pattern(nd::DType::float32, {37, 100}).as<float>() / 3;
  const nd::NDArray<nd::bfloat16> halves = nd::cast<nd::bfloat16>(x);
  const auto weight = halves.slice(1);
  CHECK(has_the_bits_of<float>(nd::normalize(nd::DArray(x), {.axis = 0}),
                               nd::normalize(x, {.axis = 0})));
  CHECK(has_the_bits_of<float>(nd::layer_norm(nd::DArray(x), weight), nd::layer_norm(x, weight)));
  CHECK(has_the_bits_of<nd::bfloat16>(nd::layer_norm(nd::DArray(halves), weight, weight),
                                      nd::layer_norm(halves, weight, weight)));
}
