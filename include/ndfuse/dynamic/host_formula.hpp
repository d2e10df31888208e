// Formulas on the host whose dtypes are known only at run time.
//
// Their nodes are those of any formula. Their Lowering, which is otherwise a constant made from a
// type, is put together here: from that of a typed core, if there is one, and a dense loop for
// each conversion around it. So operands of any dtypes still take one pass.
//
//   layer_norm(int16 x, float16 weight)
//
//   to float16 ── multiply ─┬─ row map ── reduction ── to float32 ── x
//                           └─ to float32 ── weight
#pragma once

#include <bit>

#include <ndfuse/array/to_node.hpp>
#include <ndfuse/dynamic/tables.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class... Inputs>
NodeRef make_loop_node(DenseLoop loop, DType output, DType input, Inputs&... inputs) {
  const LoopParameters parameters{loop, static_cast<std::int16_t>(itemsize(output)),
                                  static_cast<std::int16_t>(itemsize(input)), sizeof...(Inputs)};
  return make_node(Node::Kind::map, parameters, inputs...);
}

// Puts a node above this one for each step of a conversion. There is at least one, so the result is
// a map even if the dtypes are the same.
template <class Conversions>
NDFUSE_NOINLINE NodeRef make_conversion_nodes(NodeRef node, DType from, DType to) {
  do {
    const DType next = next_conversion(from, to);
    node = make_loop_node(conversion_loop<Conversions>(from, next), next, from, node);
    from = next;
  } while (from != to);
  return node;
}

// The elements of an array, as those of another dtype.
template <class Conversions>
NodeRef operand_node(const Handle<DDim>& array, DType from, DType to) {
  NodeRef node = numbers_node(array, itemsize(from), Cpu{});
  if (keeps_bits(from, to)) {
    return node;
  }
  return make_conversion_nodes<Conversions>(std::move(node), from, to);
}

// The Lowering of one formula. The sizes are those of all the dtypes.
template <index_t... Size>
class DynamicLowering {
 public:
  // `core` is for the nodes that are neither arrays nor loops, and is null if there are none. A
  // typed map has no parameters, which tells it from a loop.
  NDFUSE_COMPACT const Lowering& add(const Node& node, const Lowering* core) {
    static constexpr Lowering arrays[] = {{&array_kernels<Size>, nullptr, int{Size}}...};
    static constexpr Lowering loops[] = {{&loop_kernels<Size>, nullptr, int{Size}}...};
    if (node.kind == Node::Kind::array) {
      return arrays[std::countr_zero(to_size(node.operand.item_size))];
    }
    if (node.kind == Node::Kind::constant) {
      return *core;
    }
    const bool is_loop = node.kind == Node::Kind::map && node.parameter_size != 0;
    const Lowering& model =
        is_loop ? loops[std::countr_zero(
                      to_size(read_parameters<LoopParameters>(node.parameters()).output_size))]
                : *core;
    Entry& entry = entries_[count_++];
    Lowering& lowering = *::new (&entry.lowering) Lowering(model);
    lowering.inputs = entry.inputs;
    for (int index = 0; index < node.input_count; ++index) {
      entry.inputs[index] = &add(node.input(index), is_loop ? core : &core->input(index));
    }
    return lowering;
  }

 private:
  // The largest formula has three operands, of up to three conversions each, and four more nodes.
  static constexpr int most_inputs = 3;
  static constexpr int most_nodes = 16;

  struct Entry {
    Entry() {}  // NOLINT(modernize-use-equals-default): that would be deleted.

    union {
      Lowering lowering;  // It is not initialised until it is used.
    };
    const Lowering* inputs[most_inputs];
  };

  Entry entries_[most_nodes];
  int count_ = 0;
};

// Computes a formula whose root is a map into a new array. `Caller` is any type, and delays the
// kernels until a use.
template <class Caller, index_t Largest = 16>
NDFUSE_NOINLINE void evaluate_dynamic(const Node& root, const Lowering* core,
                                      const Handle<DDim>& result, DType dtype) {
  DynamicLowering<1, 2, 4, 8, Largest> lowering;
  Region elements;
  result.describe(elements, itemsize(dtype));
  run_formula(root, {&lowering.add(root, core), nullptr, nullptr}, elements, nullptr);
}

// Converts the elements of an array into a new one of the same shape.
template <class Conversions>
NDFUSE_NOINLINE void convert_on_host(const Handle<DDim>& result, DType to,
                                     const Handle<DDim>& array, DType from) {
  const NodeRef root =
      make_conversion_nodes<Conversions>(numbers_node(array, itemsize(from), Cpu{}), from, to);
  evaluate_dynamic<Build>(*root, nullptr, result, to);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
