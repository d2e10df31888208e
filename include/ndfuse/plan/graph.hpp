// An expression with its types erased: the form in which every back end schedules it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <ndfuse/core/inline_vector.hpp>
#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct Value {
  enum class Type : std::uint8_t {
    array,      // Elements in memory.
    position,   // The offset at which an array of this layout would hold each element.
    map,        // Elementwise arithmetic on other values.
    reduction,  // The first result of a reduction of another value.
    sibling,    // A further result of the reduction before it.
  };

  Type type;
  bool keepdims;
  int results;   // Of a reduction: it is followed by results - 1 siblings.
  AxisSet axes;  // Of a reduction.
  const void*
      kernels;  // The back end's routines for this value. It also tells one op from another.
  int first_input;
  int input_count;
  int first_parameter;
  int parameter_size;
  // The elements of an array; the shape of a reduction's input; for a map, only the item size.
  Operand operand;
};

// The inputs and the constants of a map or a reduction, in the order in which its code reads them.
struct Arguments {
  InlineVector<int, 16> inputs;
  InlineVector<std::byte, 64> parameters;

  template <class T>
  void add_parameter(const T& parameter) {
    if constexpr (!std::is_empty_v<T>) {
      parameters.append(&parameter, sizeof(T));
    }
  }
};

// Values are numbered so that inputs come first. Adding a value equal to an earlier one returns the
// earlier number. A tree holds a copy of a subexpression for each use, and this is what makes them
// one again: each array is staged once and each reduction is computed once.
class Graph {
 public:
  template <class T, class D>
  int add_array(const void* kernels, const T* data, const D& shape, const D& strides) {
    start(Value::Type::array, kernels).operand.describe(data, shape, strides);
    return finish();
  }

  template <class D>
  int add_position(const void* kernels, const D& shape, const D& strides) {
    const index_t* const nowhere = nullptr;
    start(Value::Type::position, kernels).operand.describe(nowhere, shape, strides);
    return finish();
  }

  NDFUSE_COMPACT int add_map(const void* kernels, index_t item_size, const Arguments& arguments) {
    Value& value = start(Value::Type::map, kernels);
    value.operand.item_size = item_size;
    attach(value, arguments);
    return finish();
  }

  // The reduction's results, each a T, are the returned value and those that follow it.
  template <class T, class D>
  int add_reduction(const void* kernels, int results, const D& input_shape, AxisSet axes,
                    bool keepdims, const Arguments& arguments) {
    Value& value = start(Value::Type::reduction, kernels);
    value.operand.describe(static_cast<const T*>(nullptr), input_shape, input_shape);
    value.results = results;
    value.axes = axes;
    value.keepdims = keepdims;
    attach(value, arguments);
    return finish();
  }

  [[nodiscard]] int size() const { return values_.size(); }
  Value& operator[](int id) { return values_[id]; }
  const Value& operator[](int id) const { return values_[id]; }

  [[nodiscard]] std::span<const int> inputs(const Value& value) const {
    return {arguments_.inputs.begin() + value.first_input, to_size(value.input_count)};
  }

  [[nodiscard]] const std::byte* parameters(const Value& value) const {
    return arguments_.parameters.begin() + value.first_parameter;
  }

 private:
  Value& start(Value::Type type, const void* kernels) {
    Value& value = *values_.extend();
    value.type = type;
    value.keepdims = false;
    value.results = 1;
    value.axes = 0;
    value.kernels = kernels;
    value.first_input = arguments_.inputs.size();
    value.input_count = 0;
    value.first_parameter = arguments_.parameters.size();
    value.parameter_size = 0;
    value.operand.data = nullptr;
    value.operand.rank = 0;
    return value;
  }

  void attach(Value& value, const Arguments& arguments) {
    value.input_count = arguments.inputs.size();
    value.parameter_size = arguments.parameters.size();
    arguments_.inputs.append(arguments.inputs.begin(), value.input_count);
    arguments_.parameters.append(arguments.parameters.begin(), value.parameter_size);
  }

  NDFUSE_COMPACT int finish() {
    const int id = size() - 1;
    for (int earlier = 0; earlier < id; ++earlier) {
      if (equal(values_[earlier], values_[id])) {
        arguments_.inputs.truncate(values_[id].first_input);
        arguments_.parameters.truncate(values_[id].first_parameter);
        values_.truncate(id);
        return earlier;
      }
    }
    for (int result = 1; result < values_[id].results; ++result) {
      Value& sibling = start(Value::Type::sibling, nullptr);
      sibling.operand.item_size = values_[id].operand.item_size;
      sibling.input_count = 1;
      arguments_.inputs.push_back(id);
    }
    return id;
  }

  [[nodiscard]] bool equal(const Value& a, const Value& b) const {
    return a.kernels == b.kernels && a.type == b.type && a.axes == b.axes &&
           a.keepdims == b.keepdims && a.input_count == b.input_count &&
           a.parameter_size == b.parameter_size && same_elements(a.operand, b.operand) &&
           std::memcmp(inputs(a).data(), inputs(b).data(), inputs(a).size_bytes()) == 0 &&
           std::memcmp(parameters(a), parameters(b), to_size(a.parameter_size)) == 0;
  }

  InlineVector<Value, 32> values_;
  Arguments arguments_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
