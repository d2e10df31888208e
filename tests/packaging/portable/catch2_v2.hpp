// What the tests use of Catch2 3, in terms of Catch2 2. That is one header, and so needs no library
// built for each target.
#pragma once

#include <iostream>

#include <catch2/catch.hpp>

// NOLINTBEGIN(readability-identifier-naming): Catch2's names.
namespace Catch::Matchers {

using Impl::MatcherBase;

inline auto ContainsSubstring(const std::string& text) { return Contains(text); }

}  // namespace Catch::Matchers
// NOLINTEND(readability-identifier-naming)

#define STATIC_CHECK STATIC_REQUIRE

// That exception ends a test case, and is no failure of itself.
#define SKIP(reason)                                                                             \
  do {                                                                                           \
    std::cout << "Skipped: " << Catch::getResultCapture().getCurrentTestName() << ": " << reason \
              << '\n';                                                                           \
    throw Catch::TestFailureException();                                                         \
  } while (false)
