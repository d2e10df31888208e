// The functions of DArrays on the host. `Conversions` is a set that includes the promotions.
#pragma once

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/ops/nn/normalization.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The dtype that arithmetic on the arrays gives, promoting from the left as typed operands do.
template <class... Rest>
DType common_dtype(const DArray& first, const Rest&... rest) {
  DType common = first.dtype();
  ((common = promoted<Build>(common, rest.dtype())), ...);
  return common;
}

// The dtype of a norm of the arrays, as norm_result_t gives it.
template <class... Xs>
DType norm_dtype(const char* operation, const Xs&... operands) {
  const DType common = common_dtype(operands...);
  if (is_complex(common)) {
    fail<TypeError>(operation, ": it takes real numbers, not ", facts_of(common).name);
  }
  return facts_of(common).kind == Kind::floating ? common : DType::float64;
}

template <class Conversions>
NodeRef host_operand(const char* operation, const DArray& array, DType dtype) {
  typed_place<Cpu>(operation, array.place());
  return operand_node<Conversions>(Access::handle(array), array.dtype(), dtype);
}

// A new array of the dtype, from a formula of that dtype.
template <class Caller>
DArray host_result(const char* operation, const Node& root, const Lowering* core, DType dtype,
                   const DDim& shape) {
  Handle<DDim> result = allocate_handle(operation, dtype, shape, Cpu{});
  evaluate_dynamic<Caller>(root, core, result, dtype);
  return Access::make<DArray>(dtype, std::move(result), Cpu{});
}

// The same from a tree of floats or doubles, which is rounded if the dtype has 16 bits.
template <class Conversions, class Tree>
DArray host_result(const char* operation, Tree tree, DType dtype, const DDim& shape) {
  if (is_half(dtype)) {
    tree.node = make_conversion_nodes<Conversions>(std::move(tree.node), DType::float32, dtype);
  }
  return host_result<Build>(operation, *tree.node, &Lower<Tree>::value, dtype, shape);
}

// Calls `function.operator()<T>()` with the type of a real floating dtype's arithmetic.
template <class Function>
DArray with_compute_type(DType dtype, const Function& function) {
  return dtype == DType::float64 ? function.template operator()<double>()
                                 : function.template operator()<float>();
}

// Operands of a 16-bit sum are added as floats if either has another dtype, so that the sum is
// rounded only once.
template <class Conversions>
NDFUSE_NOINLINE DArray add_on_host(const DArray& a, const DArray& b) {
  constexpr const char* name = "add";
  const DType dtype = promoted<Conversions>(a.dtype(), b.dtype());
  const DType input = a.dtype() == b.dtype() ? dtype : compute_dtype(dtype);
  NodeRef left = host_operand<Conversions>(name, a, input);
  NodeRef right = host_operand<Conversions>(name, b, input);
  const DDim shape = broadcast_shapes(name, a.shape(), b.shape());
  if (const DenseLoop loop = sum_loop<Conversions>(input)) {
    const NodeRef sum = make_loop_node(loop, dtype, dtype, left, right);
    return host_result<Build>(name, *sum, nullptr, dtype, shape);
  }
  return with_compute_type(dtype, [&]<class T>() {
    auto sum = make_map<math::Add<T>>(Leaf<T>{std::move(left)}, Leaf<T>{std::move(right)});
    return host_result<Conversions>(name, std::move(sum), dtype, shape);
  });
}

// The result has the dtype, and the value is of the type of its arithmetic.
template <class Conversions>
NDFUSE_NOINLINE DArray add_value_on_host(const DArray& a, const void* value, DType dtype) {
  constexpr const char* name = "add";
  NodeRef left = host_operand<Conversions>(name, a, compute_dtype(dtype));
  if (const DenseLoop loop = sum_loop<Conversions>(compute_dtype(dtype))) {
    NodeRef right = make_array_node(value, itemsize(dtype), {}, nullptr);
    const NodeRef sum = make_loop_node(loop, dtype, dtype, left, right);
    return host_result<Build>(name, *sum, nullptr, dtype, a.shape());
  }
  return with_compute_type(dtype, [&]<class T>() {
    auto sum = make_map<math::Add<T>>(Leaf<T>{std::move(left)},
                                      make_constant(*static_cast<const T*>(value)));
    return host_result<Conversions>(name, std::move(sum), dtype, a.shape());
  });
}

template <class Conversions>
NDFUSE_NOINLINE DArray normalize_on_host(const DArray& x, const NormalizeOptions& options) {
  constexpr const char* name = "normalize";
  const DType dtype = norm_dtype(name, x);
  const AxisSet axes = one_axis(name, feature_axis(options.axis, x.rank()), x.rank());
  return with_compute_type(dtype, [&]<class T>() {
    const math::Normalize<T> reducer{checked_norm<T>(name, options.p, options.eps)};
    Leaf<T> input{host_operand<Conversions>(name, x, dtype_of<T>)};
    return host_result<Conversions>(name, make_row_map(reducer, std::move(input), x.shape(), axes),
                                    dtype, x.shape());
  });
}

// The parameters are a weight and a bias, a weight, or neither.
template <class Conversions, class... Parameters>
NDFUSE_NOINLINE DArray layer_norm_on_host(const LayerNormOptions& options, const DArray& x,
                                          const Parameters&... parameters) {
  constexpr const char* name = "layer_norm";
  const DType dtype = norm_dtype(name, x, parameters...);
  return with_compute_type(dtype, [&]<class T>() {
    const auto leaf = [&](const DArray& array) {
      return Leaf<T>{host_operand<Conversions>(name, array, dtype_of<T>)};
    };
    const auto reducer = layer_norm_reducer<T>(options);
    const AxisSet axes = trailing_axes(name, options.axis, x, parameters...);
    auto rows = make_row_map(reducer, leaf(x), x.shape(), axes);
    if constexpr (sizeof...(Parameters) == 0) {
      return host_result<Conversions>(name, std::move(rows), dtype, x.shape());
    } else {
      using Affine =
          std::conditional_t<sizeof...(Parameters) == 1, math::Multiply<T>, math::MultiplyAdd<T>>;
      return host_result<Conversions>(name, make_map<Affine>(std::move(rows), leaf(parameters)...),
                                      dtype, x.shape());
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
