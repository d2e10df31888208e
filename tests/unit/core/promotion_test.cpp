// Result types, seen through the public operators. No kernel is compiled here.
#include <complex>
#include <concepts>
#include <cstdint>
#include <utility>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::same_as;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

template <class T>
const nd::NDArray<T> array;

template <class E>
using Element = typename E::value_type;

template <class A, class B, class Result>
constexpr bool promotes = same_as<Element<decltype(array<A> + array<B>)>, Result> &&
                          same_as<Element<decltype(array<B> + array<A>)>, Result>;

template <class A, class Scalar, class Result>
constexpr bool with_scalar = same_as<Element<decltype(array<A> * Scalar{})>, Result> &&
                             same_as<Element<decltype(Scalar{} * array<A>)>, Result>;

template <class A, class Result>
constexpr bool becomes_real = same_as<Element<decltype(array<A> / 2)>, Result> &&
                              same_as<Element<decltype(nd::sqrt(array<A>))>, Result> &&
                              same_as<Element<decltype(nd::exp(array<A>))>, Result> &&
                              same_as<Element<decltype(nd::mean(array<A>, 0))>, Result> &&
                              same_as<Element<decltype(nd::var(array<A>, 0))>, Result> &&
                              same_as<Element<decltype(nd::softmax(array<A>))>, Result> &&
                              same_as<Element<decltype(nd::normalize(array<A>))>, Result> &&
                              same_as<Element<decltype(nd::layer_norm(array<A>))>, Result>;

template <class A, class Result>
constexpr bool sums_in = same_as<Element<decltype(nd::sum(array<A>, 0))>, Result> &&
                         same_as<Element<decltype(nd::prod(array<A>, 0))>, Result> &&
                         same_as<Element<decltype(nd::max(array<A>, 0))>, A>;

}  // namespace

TEST_CASE("two arrays of one kind promote as the array API standard says") {
  STATIC_CHECK(promotes<bool, bool, bool>);
  STATIC_CHECK(promotes<int8_t, int8_t, int8_t>);
  STATIC_CHECK(promotes<int8_t, int32_t, int32_t>);
  STATIC_CHECK(promotes<uint8_t, uint64_t, uint64_t>);
  STATIC_CHECK(promotes<uint8_t, int8_t, int16_t>);
  STATIC_CHECK(promotes<uint8_t, int16_t, int16_t>);
  STATIC_CHECK(promotes<uint16_t, int8_t, int32_t>);
  STATIC_CHECK(promotes<uint16_t, int16_t, int32_t>);
  STATIC_CHECK(promotes<uint32_t, int8_t, int64_t>);
  STATIC_CHECK(promotes<uint32_t, int64_t, int64_t>);
  STATIC_CHECK(promotes<float, double, double>);
  STATIC_CHECK(promotes<const float, float, float>);
}

TEST_CASE("uint64 with a signed integer gives double, as in NumPy") {
  STATIC_CHECK(promotes<uint64_t, int8_t, double>);
  STATIC_CHECK(promotes<uint64_t, int64_t, double>);
}

TEST_CASE("arrays of two kinds give the later kind's type, as in PyTorch") {
  STATIC_CHECK(promotes<bool, uint8_t, uint8_t>);
  STATIC_CHECK(promotes<bool, float, float>);
  STATIC_CHECK(promotes<int64_t, float, float>);
  STATIC_CHECK(promotes<int8_t, double, double>);
}

TEST_CASE("a scalar never widens an array of its kind") {
  STATIC_CHECK(with_scalar<float, double, float>);
  STATIC_CHECK(with_scalar<float, int64_t, float>);
  STATIC_CHECK(with_scalar<uint8_t, int, uint8_t>);
  STATIC_CHECK(with_scalar<int16_t, bool, int16_t>);
  STATIC_CHECK(with_scalar<bool, int, int64_t>);
}

TEST_CASE("beside integers, only a float scalar gives float, and only up to 16 bits") {
  STATIC_CHECK(with_scalar<bool, double, double> && with_scalar<uint8_t, double, double>);
  STATIC_CHECK(with_scalar<bool, float, float> && with_scalar<int16_t, float, float>);
  STATIC_CHECK(with_scalar<int32_t, float, double>);
  STATIC_CHECK(with_scalar<uint8_t, std::complex<float>, std::complex<float>>);
  STATIC_CHECK(with_scalar<uint8_t, std::complex<double>, std::complex<double>>);
  STATIC_CHECK(with_scalar<nd::float16, std::complex<double>, std::complex<float>>);
  STATIC_CHECK(same_as<decltype(nd::Vec<uint8_t, 3>{} / 255), nd::Vec<double, 3>>);
  STATIC_CHECK(same_as<decltype(nd::Vec<uint8_t, 3>{} / 255.F), nd::Vec<float, 3>>);
}

TEST_CASE("a real result from integers is double") {
  STATIC_CHECK(becomes_real<uint8_t, double>);
  STATIC_CHECK(becomes_real<int16_t, double>);
  STATIC_CHECK(becomes_real<int32_t, double>);
  STATIC_CHECK(becomes_real<uint64_t, double>);
  STATIC_CHECK(becomes_real<float, float>);
  STATIC_CHECK(becomes_real<double, double>);
}

TEST_CASE("integers are summed in 64 bits of their own sign") {
  STATIC_CHECK(sums_in<bool, int64_t>);
  STATIC_CHECK(sums_in<int8_t, int64_t>);
  STATIC_CHECK(sums_in<uint16_t, uint64_t>);
  STATIC_CHECK(sums_in<float, float>);
}

TEST_CASE("layer_norm promotes with its weight and its bias") {
  STATIC_CHECK(same_as<Element<decltype(nd::layer_norm(array<int32_t>, array<float>))>, float>);
  STATIC_CHECK(same_as<Element<decltype(nd::layer_norm(array<float>, array<float>, array<double>))>,
                       double>);
}
