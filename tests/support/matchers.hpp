// Catch2 matchers for values and for errors.
#pragma once

#include <exception>
#include <initializer_list>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>

#include "support/tensor.hpp"

namespace test {

/// An element may differ by `relative * |expected| + absolute`.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// The same shape and the same values. NaN matches NaN alone.
class Equals final : public Catch::Matchers::MatcherBase<Tensor> {
 public:
  explicit Equals(Tensor expected, Tolerance tolerance = {});
  Equals(std::initializer_list<Index> shape, std::initializer_list<double> values,
         Tolerance tolerance = {});

  bool match(const Tensor& actual) const override;
  std::string describe() const override;

 private:
  Tensor expected_;
  Tolerance tolerance_;
  mutable std::string first_difference_;
};

/// An error whose text begins with "operation:" and holds each of the values.
class Names final : public Catch::Matchers::MatcherBase<std::exception> {
 public:
  Names(const char* operation, std::initializer_list<const char*> values);

  bool match(const std::exception& error) const override;
  std::string describe() const override;

 private:
  std::string prefix_;
  std::vector<std::string> values_;
};

}  // namespace test

#define CHECK_ERROR(expression, Type, operation, ...) \
  CHECK_THROWS_MATCHES(expression, Type, (test::Names(operation, {__VA_ARGS__})))
