#include <concepts>
#include <cstdint>
#include <stdexcept>

#include <ndfuse/ndfuse.hpp>

#include "support/matchers.hpp"

namespace nd = ndfuse;

TEST_CASE("every error derives from Error, and that from runtime_error") {
  STATIC_CHECK(std::derived_from<nd::Error, std::runtime_error>);
  STATIC_CHECK(std::derived_from<nd::ShapeError, nd::Error>);
  STATIC_CHECK(std::derived_from<nd::IndexError, nd::Error>);
  STATIC_CHECK(std::derived_from<nd::TypeError, nd::Error>);
  STATIC_CHECK(std::derived_from<nd::ValueError, nd::Error>);
  STATIC_CHECK(std::derived_from<nd::IoError, nd::Error>);
  STATIC_CHECK(std::derived_from<nd::CudaError, nd::Error>);
}

TEST_CASE("a scalar is refused just past the range of the elements, and named as a number") {
  const nd::NDArray<std::int8_t> small;
  CHECK_NOTHROW(small + 127);
  CHECK_NOTHROW(small + -128);
  CHECK_ERROR(small + -129, nd::TypeError, "add", "-129", "int8");
  CHECK_ERROR(small + std::uint8_t{128}, nd::TypeError, "add", "128", "int8");

  CHECK_NOTHROW(nd::NDArray<std::uint64_t>{} + UINT64_MAX);
  CHECK_ERROR(nd::NDArray<std::uint64_t>{} + -1, nd::TypeError, "add", "-1", "uint64");
  CHECK_ERROR(nd::NDArray<std::int64_t>{} + UINT64_MAX, nd::TypeError, "add",
              "18446744073709551615", "int64");
}

TEST_CASE("an error's text spells integers of every size, floats, characters and lists") {
  const std::int8_t list[] = {-128, 0, 127};
  CHECK(nd::detail::concatenate_text(INT64_MIN, ' ', UINT64_MAX, " ", true, ' ', 0.1F, ' ', list) ==
        "-9223372036854775808 18446744073709551615 1 0.1 (-128, 0, 127)");
}
