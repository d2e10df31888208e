// Carries std::vectors to the place under test and back, for tests that compare bits.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "support/arrays.hpp"

namespace test {

template <class T>
Array<T> upload(const std::vector<T>& elements, const Shape& shape) {
  const auto host = nd::empty<T>(shape);
  REQUIRE(host.size() == std::ssize(elements));
  std::ranges::copy(elements, host.data());
  return host.to(Place{});
}

template <class T>
Array<T> upload(const std::vector<T>& elements) {
  return test::upload(elements, {std::ssize(elements)});
}

/// The elements of a contiguous array.
template <class T, class D>
std::vector<T> download(const Array<T, D>& array) {
  REQUIRE(array.is_contiguous());
  const auto host = array.to(nd::Cpu{});
  return std::vector<T>(host.data(), host.data() + host.size());
}

template <class T, class Make>
std::vector<T> generate(Index count, Make make) {
  std::vector<T> elements;
  elements.reserve(static_cast<std::size_t>(count));
  for (Index index = 0; index < count; ++index) {
    elements.push_back(static_cast<T>(make(index)));
  }
  return elements;
}

inline constexpr Index same_bits = -1;

/// The first position at which the bits differ or one side ends, or else `same_bits`.
template <class T, class D>
Index first_difference(const Array<T, D>& array, const std::vector<T>& expected) {
  const auto alike = [](const T& a, const T& b) {
    return std::memcmp(static_cast<const void*>(&a), static_cast<const void*>(&b), sizeof(T)) == 0;
  };
  const std::vector<T> actual = test::download(array);
  const auto [ours, theirs] = std::ranges::mismatch(actual, expected, alike);
  return ours == actual.end() && theirs == expected.end() ? same_bits : ours - actual.begin();
}

}  // namespace test

#define CHECK_BITS(array, expected) \
  CHECK(test::first_difference(array, expected) == test::same_bits)
