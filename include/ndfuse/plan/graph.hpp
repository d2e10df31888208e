// An expression with its types erased: the form in which every back end schedules it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <ndfuse/core/inline_vector.hpp>
#include <ndfuse/plan/lowering.hpp>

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
  // The back end's routines for this value. The address also tells one op from another.
  const void* kernels;
  int first_input;
  int input_count;
  int first_parameter;
  int parameter_size;
  // The elements of an array; the shape of a reduction's input; for a map, only the item size.
  Operand operand;

  [[nodiscard]] bool is_reduction() const { return type == Type::reduction; }
  [[nodiscard]] bool is_strided() const { return type == Type::array || type == Type::position; }

  // The layout in which a reduction's result is stored: row-major, with null data.
  [[nodiscard]] NDFUSE_COMPACT Operand dense_result() const {
    Operand result = operand;
    result.rank = 0;
    for (int back = 0; back < operand.rank; ++back) {
      const bool reduced = has_axis_from_end(axes, back);
      if (!reduced || keepdims) {
        result.extents[result.rank++] = reduced ? 1 : operand.extents[back];
      }
    }
    result.make_row_major();
    return result;
  }
};

// The inputs and the constants of a map or a reduction, in the order in which its code reads them.
struct Arguments {
  InlineVector<int, 16> inputs;
  InlineVector<std::byte, 64> parameters;

  void add_parameters(const Node& node) {
    parameters.append(node.parameters(), node.parameter_size);
  }
};

// Values are numbered so that inputs come first. Adding a value equal to an earlier one returns the
// earlier number. A tree holds a copy of a subexpression for each use, and this is what makes them
// one again: each array is staged once and each reduction is computed once.
class Graph {
 public:
  // An array, or positions, whose parameter is the offset at which they start.
  NDFUSE_COMPACT int add_strided(const void* kernels, const Node& node) {
    const bool is_array = node.kind == Node::Kind::array;
    Value& value = start(is_array ? Value::Type::array : Value::Type::position, kernels);
    value.operand = static_cast<const Operand&>(node.operand);
    if (!is_array) {
      value.parameter_size = sizeof node.offset;
      arguments_.parameters.append(&node.offset, value.parameter_size);
    }
    return finish();
  }

  NDFUSE_COMPACT int add_map(const void* kernels, index_t item_size, const Arguments& arguments) {
    Value& value = start(Value::Type::map, kernels);
    value.operand.item_size = item_size;
    attach(value, arguments);
    return finish();
  }

  // The reduction's results are the returned value and those that follow it.
  NDFUSE_COMPACT int add_reduction(const Node& node, const Lowering& lowering,
                                   const Arguments& arguments) {
    Value& value = start(Value::Type::reduction, lowering.kernels);
    value.operand = static_cast<const Operand&>(node.operand);
    value.operand.item_size = lowering.item_size;
    value.results = lowering.results;
    value.axes = node.axes;
    value.keepdims = node.keepdims;
    attach(value, arguments);
    return finish();
  }

  // What a row node reads: the input of its reduction, and then each result.
  void add_row_inputs(int reduction, Arguments& arguments) const {
    arguments.inputs.push_back(inputs(values_[reduction]).front());
    for (int result = 0; result < values_[reduction].results; ++result) {
      arguments.inputs.push_back(reduction + result);
    }
  }

  // A map that copies a value to the destination of the result with this number. The number is a
  // parameter that no kernel reads, so that two results never share a copy.
  int add_copy(const void* kernels, index_t item_size, int id, int result) {
    Arguments arguments;
    arguments.inputs.push_back(id);
    arguments.parameters.append(&result, sizeof result);
    return add_map(kernels, item_size, arguments);
  }

  // If the last value is a reduction that drops its axes, and an earlier one differs only in
  // keeping them, removes the last and returns the earlier. Otherwise returns `id`.
  int prefer_kept_twin(int id) {
    if (id != size() - 1 || values_[id].keepdims) {
      return id;
    }
    values_[id].keepdims = true;
    const int twin = finish();
    values_[twin].keepdims = twin != id;
    return twin;
  }

  // From now on, a reduction's results are arrays that follow one another from `data`.
  NDFUSE_COMPACT void replace_with_array(int reduction, std::byte* data) {
    Operand result = values_[reduction].dense_result();
    const index_t bytes = result.size() * result.item_size;
    for (int index = 0; index < values_[reduction].results; ++index) {
      result.data = data == nullptr ? data : data + index * bytes;
      Value& stored = values_[reduction + index];
      stored.type = Value::Type::array;
      stored.kernels = values_[reduction].kernels;
      stored.input_count = 0;
      stored.operand = result;
    }
  }

  // For a graph that is empty.
  void copy_from(const Graph& other) {
    values_.append(other.values_.begin(), other.size());
    arguments_.inputs.append(other.arguments_.inputs.begin(), other.arguments_.inputs.size());
    arguments_.parameters.append(other.arguments_.parameters.begin(),
                                 other.arguments_.parameters.size());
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

// Some values of a graph, and all that they are computed from.
class ValueSet {
 public:
  ValueSet(const Graph& graph, int id) : graph_(graph) {
    std::memset(members_.extend(graph.size()), 0, to_size(graph.size()));
    add(id);
  }

  NDFUSE_COMPACT void add(int id) {
    members_[id] = true;
    for (; id >= 0; --id) {
      for (const int input : graph_.inputs(graph_[id])) {
        members_[input] = members_[input] || members_[id];
      }
    }
  }

  [[nodiscard]] bool has(int id) const { return members_[id]; }

 private:
  const Graph& graph_;
  InlineVector<bool, 128> members_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
