// The element types and static ranks of results. tests/differential checks their values.
#include <complex>
#include <concepts>
#include <cstdint>
#include <tuple>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

using nd::bfloat16;
using nd::float16;
using nd::index_t;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

// Declared only: these appear in decltype.
template <class T = float, int Rank = 3>
const nd::NDArray<T, nd::Dim<Rank>>& array();

template <class E, class T, int Rank>
constexpr bool has_form = std::same_as<typename E::value_type, T> && E::static_rank == Rank;

}  // namespace

#define CHECK_FORM(T, rank, ...) STATIC_CHECK(has_form<decltype(__VA_ARGS__), T, rank>)

TEST_CASE("16-bit and complex types promote as in PyTorch") {
  STATIC_CHECK(std::same_as<nd::result_type<float16, bfloat16>, float>);
  STATIC_CHECK(std::same_as<nd::result_type<std::int64_t, float16>, float16>);
  STATIC_CHECK(std::same_as<nd::result_type<complex64, bool, double>, complex128>);
  CHECK_FORM(bfloat16, 3, array<bfloat16>() * 0.5);
  CHECK_FORM(complex64, 3, array<float16>() * complex128(0, 1));
  CHECK_FORM(float, 3, nd::abs(array<complex64>()));
  CHECK_FORM(float, 3, nd::where(array<bool>(), 1.F, 0));
}

TEST_CASE("facts about element types are those of the array API standard") {
  STATIC_CHECK(nd::can_cast<std::uint8_t, std::int16_t> &&
               !nd::can_cast<std::uint8_t, std::int8_t>);
  STATIC_CHECK(nd::can_cast<float, complex64> && !nd::can_cast<double, complex64>);
  STATIC_CHECK(!nd::can_cast<std::uint8_t, bool>);
  STATIC_CHECK(nd::finfo<complex64>::bits == 32);
  STATIC_CHECK(nd::finfo<float16>::min == -65504);
  STATIC_CHECK(nd::iinfo<std::int8_t>::min == -128);
  STATIC_CHECK(nd::isdtype<bfloat16>("real floating") && !nd::isdtype<bool>("integral"));
  CHECK_THROWS_AS(nd::isdtype<float>("float"), nd::ValueError);
}

TEST_CASE("a result keeps a static rank wherever it can be known") {
  CHECK_FORM(index_t, 2, nd::argmax(array(), 1));
  CHECK_FORM(index_t, 1, nd::argmin(array(), {0, 2}));
  CHECK_FORM(bool, 1, nd::all(array(), {0, 2}));
  CHECK_FORM(bool, 3, nd::all(array(), {}));
  CHECK_FORM(float, 3, nd::median(array(), 0, nd::keepdims));
  CHECK_FORM(float, 1, nd::quantile(array(), 0.1, {0, 1}));
  CHECK_FORM(float, 3, nd::group_norm(array(), 2, array<float, 1>()));
  CHECK_FORM(float, 3, nd::batch_norm(array(), array<float, 1>(), array<float, 1>()));
  CHECK_FORM(float, 2, nd::cosine_similarity(array(), array<float, 1>()));
  CHECK_FORM(float, 4, nd::take(array(), array<int, 2>(), 1));
  CHECK_FORM(float, 3, nd::take_along_axis(array(), array<int>()));
  CHECK_FORM(index_t, 3, nd::topk(array(), 1).indices);
  CHECK_FORM(index_t, 3, nd::unique_all(array()).inverse_indices);
  CHECK_FORM(index_t, 1, nd::flatnonzero(array()));
  CHECK_FORM(index_t, 3, nd::cumulative_sum(array<bool>(), 0));
  CHECK_FORM(float, 4, nd::stack({array(), array()}));
  CHECK_FORM(double, 3, nd::concat(std::tuple(array(), array<double>() + 1)));
  CHECK_FORM(float, 2, nd::diagonal(array() + 1));
  CHECK_FORM(float, 3,
             nd::pad(nd::roll(nd::repeat(nd::diff(nd::sort(nd::tril(array()))), 2, 0), 1), 1));
}
