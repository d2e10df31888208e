// The expressions that must each be one fused kernel, beside their reference values.
#pragma once

#include <cstdint>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace test {

enum class RowFunction : std::uint8_t { layer_norm, normalize, softmax, written_norm };

inline constexpr RowFunction row_functions[] = {RowFunction::layer_norm, RowFunction::normalize,
                                                RowFunction::softmax, RowFunction::written_norm};

/// A layer norm as a user would write it. The tree holds three reductions, of which two differ.
template <class X>
auto written_norm(const X& x) {
  const auto offsets = x - nd::mean(x, -1, nd::keepdims);
  return offsets / nd::sqrt(nd::mean(offsets * offsets, -1, nd::keepdims) + 1e-5);
}

/// Contiguous operands and a destination for any of the functions.
class RowProblem {
 public:
  enum Operand : std::uint8_t { input, residual, weight, bias, output, operand_count };

  /// The `shifted` operand starts one element past an aligned address.
  RowProblem(Random& random, Index rows, Index columns, int shifted = operand_count)
      : x_(make(random, {rows, columns}, shifted == input)),
        r_(make(random, {rows, columns}, shifted == residual)),
        w_(make(random, {columns}, shifted == weight)),
        b_(make(random, {columns}, shifted == bias)),
        out_(layout({rows, columns}, shifted == output)) {}

  void run(RowFunction function) const {
    switch (function) {
      case RowFunction::layer_norm:
        return out_.array().assign(nd::layer_norm(x_.array + r_.array, w_.array, b_.array));
      case RowFunction::normalize:
        return out_.array().assign(nd::normalize(x_.array));
      case RowFunction::softmax:
        return out_.array().assign(nd::softmax(x_.array * 0.5 + b_.array));
      case RowFunction::written_norm:
        return out_.array().assign(written_norm(x_.array));
    }
  }

  [[nodiscard]] Tensor result() const { return out_.values(); }

  [[nodiscard]] Equals expected(RowFunction function) const {
    constexpr Tolerance centred{.relative = 1e-5, .absolute = 1e-5};
    constexpr Tolerance scaled{.relative = 2e-6};
    switch (function) {
      case RowFunction::layer_norm:
        return Equals(reference::layer_norm(x_.values + r_.values, {1}) * w_.values + b_.values,
                      centred);
      case RowFunction::normalize:
        return Equals(reference::normalize(x_.values, 1), scaled);
      case RowFunction::softmax:
        return Equals(reference::softmax(x_.values * 0.5 + b_.values, 1), scaled);
      default:
        return Equals(reference::layer_norm(x_.values, {1}), centred);
    }
  }

 private:
  static Layout layout(const Shape& shape, bool shifted) {
    Layout result = row_major(shape);
    result.offset = shifted ? 1 : 0;
    return result;
  }

  static Sample<float> make(Random& random, const Shape& shape, bool shifted) {
    return sample(random.values(shape), layout(shape, shifted));
  }

  Sample<float> x_;
  Sample<float> r_;
  Sample<float> w_;
  Sample<float> b_;
  Destination<float> out_;
};

}  // namespace test
