// Tests on data that others made, such as NumPy's files and ONNX's cases. The data is not in the
// repository: NDFUSE_TEST_DATA names its folder.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include <catch2/catch_test_macros.hpp>

namespace ndfuse::test {

/// Skips its test case, before the body starts, if there is no data. Catch2 reports a SKIP from
/// within an assertion as a failure, so no function that a test body calls may skip.
class OutsideData {
 public:
  OutsideData() {
    const char* const named = std::getenv("NDFUSE_TEST_DATA");
    if (named == nullptr || *named == '\0') {
      SKIP("NDFUSE_TEST_DATA is not set");
    }
    current() = named;
  }
  OutsideData(const OutsideData&) = delete;
  OutsideData& operator=(const OutsideData&) = delete;
  ~OutsideData() { current().clear(); }

  /// Fails a test that was not declared by TEST_CASE_ON_OUTSIDE_DATA, with or without the data.
  static std::filesystem::path folder() {
    if (current().empty()) {
      throw std::logic_error("declare this test with TEST_CASE_ON_OUTSIDE_DATA");
    }
    return current();
  }

 private:
  static std::filesystem::path& current() {
    static std::filesystem::path path;
    return path;
  }
};

}  // namespace ndfuse::test

/// The end of the name lets `scripts/run test -R 'outside data'` run just these tests.
#define TEST_CASE_ON_OUTSIDE_DATA(name) \
  TEST_CASE_METHOD(::ndfuse::test::OutsideData, name " (outside data)")
