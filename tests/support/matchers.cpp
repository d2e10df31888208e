#include <algorithm>
#include <cmath>
#include <cstddef>
#include <sstream>
#include <string_view>
#include <utility>

#include "support/matchers.hpp"

namespace test {
namespace {

bool agree(double actual, double expected, Tolerance tolerance) {
  if (!std::isfinite(expected)) {
    return std::isnan(expected) ? std::isnan(actual) : actual == expected;
  }
  return std::abs(actual - expected) <=
         tolerance.relative * std::abs(expected) + tolerance.absolute;
}

}  // namespace

Equals::Equals(Tensor expected, Tolerance tolerance)
    : expected_(std::move(expected)), tolerance_(tolerance) {}

Equals::Equals(std::initializer_list<Index> shape, std::initializer_list<double> values,
               Tolerance tolerance)
    : Equals(Tensor(shape, values), tolerance) {}

bool Equals::match(const Tensor& actual) const {
  if (actual.shape != expected_.shape) {
    return false;
  }
  for (std::size_t index = 0; index < actual.values.size(); ++index) {
    if (!agree(actual.values[index], expected_.values[index], tolerance_)) {
      std::ostringstream text;
      text.precision(17);
      text << "; element " << index << " is " << actual.values[index] << ", not "
           << expected_.values[index];
      first_difference_ = text.str();
      return false;
    }
  }
  return true;
}

std::string Equals::describe() const {
  std::ostringstream text;
  text << "equals " << expected_ << first_difference_;
  return text.str();
}

Names::Names(const char* operation, std::initializer_list<const char*> values)
    : prefix_(std::string(operation) + ':'), values_(values.begin(), values.end()) {}

bool Names::match(const std::exception& error) const {
  const std::string_view text = error.what();
  return text.starts_with(prefix_) && std::ranges::all_of(values_, [&](const std::string& value) {
           return text.find(value) != std::string_view::npos;
         });
}

std::string Names::describe() const {
  return "begins with \"" + prefix_ + "\" and holds " + Catch::Detail::stringify(values_);
}

}  // namespace test
