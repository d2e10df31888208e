// The paths that widen, narrow or shuffle whole batches, against the same done element by element.
#include <bit>
#include <cmath>
#include <cstdint>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"

namespace {

// Any NaN will do for another.
bool same_float(float a, float b) {
  return std::isnan(a) ? std::isnan(b)
                       : std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b);
}

template <class T>
nd::NDArray<T> numbered(const nd::DDim& shape) {
  auto array = nd::empty<T>(shape);
  for (nd::index_t index = 0; index < array.size(); ++index) {
    array.data()[index] = static_cast<T>(index % 251);
  }
  return array;
}

}  // namespace

TEMPLATE_TEST_CASE("an array of every 16-bit value converts as its elements do", "", nd::float16,
                   nd::bfloat16) {
  constexpr int count = 1 << 16;
  const auto narrow = nd::empty<TestType>({count});
  for (int bits = 0; bits < count; ++bits) {
    narrow(bits) = std::bit_cast<TestType>(static_cast<std::uint16_t>(bits));
  }
  const auto wide = nd::eval(nd::cast<float>(narrow));
  int wrong = 0;
  for (int bits = 0; bits < count; ++bits) {
    wrong += int{!same_float(wide(bits), static_cast<float>(narrow(bits)))};
  }

  // Each value, and the floats on and around the tie with the next.
  constexpr std::uint32_t tie = std::same_as<TestType, nd::float16> ? 1U << 12U : 1U << 15U;
  const auto nearby = nd::empty<float>({count});
  for (const std::uint32_t offset : {0U, tie - 1, tie, tie + 1}) {
    for (int bits = 0; bits < count; ++bits) {
      nearby(bits) = std::bit_cast<float>(std::bit_cast<std::uint32_t>(wide(bits)) + offset);
    }
    narrow.assign(nearby);
    for (int bits = 0; bits < count; ++bits) {
      wrong += int{!same_float(narrow(bits), TestType(nearby(bits)))};
    }
  }
  CHECK(wrong == 0);
}

TEMPLATE_TEST_CASE("interleaved channels split and join at every length", "", std::uint8_t,
                   std::int16_t, float, double) {
  for (int channels = 2; channels <= 5; ++channels) {
    for (int pixels = 1; pixels < 200; pixels += 1 + pixels / 16) {
      const auto mixed = numbered<TestType>({pixels, channels});
      const auto planes = nd::empty<TestType>(nd::DDim{channels, pixels});
      const auto joined = nd::empty_like(mixed);
      planes.assign(mixed.transpose());
      joined.assign(planes.transpose());
      int wrong = 0;
      for (int index = 0; index < pixels * channels; ++index) {
        const TestType wanted = mixed.data()[index];
        wrong += int{planes(index % channels, index / channels) != wanted};
        wrong += int{joined.data()[index] != wanted};
      }
      CAPTURE(channels, pixels);
      REQUIRE(wrong == 0);
    }
  }
}

TEMPLATE_TEST_CASE("every other element is read, up to the very last", "", std::uint8_t,
                   std::int16_t, float, double) {
  for (int length = 1; length < 200; ++length) {
    const auto whole = numbered<TestType>({2 * length - 1});
    const auto taken = nd::empty<TestType>(nd::DDim{length});
    taken.assign(whole.slice(nd::range(0, nd::none, 2)));
    int wrong = 0;
    for (int index = 0; index < length; ++index) {
      wrong += int{taken(index) != whole(2 * index)};
    }
    CAPTURE(length);
    REQUIRE(wrong == 0);
  }
}
