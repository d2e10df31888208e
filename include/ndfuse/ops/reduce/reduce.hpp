// Parses the arguments that every reduction takes, and builds its expression.
//
//   nd::sum(x)                     runs at once and returns a number
//   nd::sum(x, 1)                  lazy, without axis 1
//   nd::sum(x, {0, 2})             lazy; the list may also be a Dim, a DDim or a range of integers
//   nd::sum(x, -1, nd::keepdims)   lazy, with the axis kept at extent 1
//   nd::sum(x, nd::keepdims)       lazy, with every axis kept at extent 1
//   nd::sum(x, {.axis = 1})        the same as nd::sum(x, 1)
//   nd::sum(x, {.axis = {0, 2}, .keepdims = true})   lazy, of a dynamic rank
#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/common/apply.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse {
namespace detail {

struct KeepDims {
  constexpr explicit KeepDims(int /*not from braces*/) {}
};

// PyTorch's names for the options, which are refused.
struct DimOptions {
  NamedFieldsOnly guard = {};
  AxesOption dim;
  bool keepdim = false;
};

}  // namespace detail

/// Keeps the reduced axes, at extent 1, so that the result broadcasts against the input.
inline constexpr detail::KeepDims keepdims{0};

/// The last argument of `var` and `stddev`: they divide by the count minus this. The default is 0.
struct ddof {  // NOLINT(readability-identifier-naming): reads as NumPy's keyword.
  template <detail::Scalar S>
  constexpr explicit ddof(S correction) : value(static_cast<double>(correction)) {}

  double value;
};

/// The arguments of a reduction by NumPy's names, and in NumPy's order. Their values are not known
/// to the compiler, so the result has a dynamic rank.
struct ReduceOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxesOption axis = none;  ///< By default all of them.
  detail::OptionalReal ddof = {};  ///< Only for variances. By default 0.
  bool keepdims = false;
};

namespace detail::inline NDFUSE_BUILD {

struct EveryAxis {};

// ReduceOptions on their way from the overload that takes braces to the one that takes any values.
struct ByName {
  ReduceOptions options;
};

// The parsed arguments of a reduction. `OneAxis` is true if it is known at compile time that they
// name exactly one axis.
template <class D, bool OneAxis = false>
struct ReductionRequest {
  static constexpr bool names_one_axis = OneAxis;

  const char* operation;
  AxisSet axes;
  bool keep;
  D shape;  // Of the result.
  double ddof = 0;

  template <class X>
  void require_elements(const X& x) const {
    if (reduced_count(x.shape(), axes) == 0) {
      fail<ShapeError>(operation, ": shape ", x.shape(), " has no elements along a reduced axis");
    }
  }
};

// Builds the expression that applies the reducer to `x`, with elements of type T.
template <class T, class Reducer, class X, class Request>
auto apply_reducer(Reducer reducer, X&& x, const Request& request) {
  if constexpr (requires { Reducer::needs_elements; }) {
    request.require_elements(x);
  }
  auto input = to_input<typename Reducer::Input>(request.operation, std::forward<X>(x));
  return make_lazy(to_result<T>(make_reduction(reducer, std::move(input), x.shape(), request.axes,
                                               request.keep)),
                   request.shape, x.place());
}

// A reduction is a function object that makes an expression or an array from an operand and a
// request. This one applies a reducer of functors/reducers/. `Result` maps the operand's element
// type to that of the result.
template <template <class> class Reducer, template <class> class Result>
struct PlainReduction {
  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    using T = Result<value_of<X>>;
    return apply_reducer<T>(Reducer<compute_t<T>>{}, std::forward<X>(x), request);
  }
};

// Each component of a Vec or a Mat is reduced on its own.
template <class Reduction, class X, class D, bool OneAxis>
auto apply_reduction(Reduction reduction, X&& x, const ReductionRequest<D, OneAxis>& request) {
  if constexpr (HasComponents<X>) {
    using Form = form_with_t<bool, X>;
    auto components =
        reduction(to_components(std::forward<X>(x)),
                  ReductionRequest<components_dim_t<Form, D>, OneAxis>{
                      request.operation, request.axes << component_rank<Form>, request.keep,
                      shape_of_components<Form>(request.shape), request.ddof});
    return from_components<with_components_t<Form, value_of<decltype(components)>>>(
        request.operation, std::move(components));
  } else {
    return reduction(std::forward<X>(x), request);
  }
}

// The shape type of a result that has lost these axes.
template <class D, class Axes>
constexpr auto without_axes() {
  if constexpr (std::same_as<Axes, EveryAxis>) {
    return Dim<0>{};
  } else if constexpr (Axes::static_rank == dynamic_rank) {
    return DDim{};
  } else {
    return resized_dim_t<D, -Axes::static_rank>{};
  }
}

template <bool Keep, class Reduction, class X, class Axes, class... Correction>
auto reduce_over(const char* operation, Reduction reduction, X&& x, const Axes& list,
                 Correction... correction) {
  constexpr bool corrects = (std::same_as<Correction, ddof> && ...);
  static_assert(
      corrects && sizeof...(Correction) <= (requires { Reduction::takes_ddof; } ? 1 : 0),
      "ndfuse: a reduction takes its axes, then nd::keepdims, then (var and stddev) "
      "nd::ddof{n}; the elementwise forms of max and min are nd::maximum and nd::minimum");
  AxisSet axes = last_axes(x.rank());
  if constexpr (AnyDim<Axes>) {
    axes = listed_axes(operation, list, x.rank());
  }
  using D = std::conditional_t<Keep, dim_of<X>, decltype(without_axes<dim_of<X>, Axes>())>;
  ReductionRequest<D, std::same_as<Axes, Dim<1>>> request{operation, axes, Keep,
                                                          reduced_shape(x.shape(), axes, Keep)};
  if constexpr (corrects) {
    ((request.ddof = correction.value), ...);
  }
  if constexpr (std::same_as<Axes, EveryAxis> && !Keep) {
    return apply_reduction(reduction, std::forward<X>(x), request).item();
  } else {
    return apply_reduction(reduction, std::forward<X>(x), request);
  }
}

// These overloads peel off the optional arguments in order: first the axes, and then keepdims.
template <class Reduction, class X, class Axes, class... Rest>
auto reduce_given_axes(const char* operation, Reduction reduction, X&& x, const Axes& axes,
                       Rest... rest) {
  return reduce_over<false>(operation, reduction, std::forward<X>(x), axes, rest...);
}

template <class Reduction, class X, class Axes, class... Rest>
auto reduce_given_axes(const char* operation, Reduction reduction, X&& x, const Axes& axes,
                       KeepDims /*keepdims*/, Rest... rest) {
  return reduce_over<true>(operation, reduction, std::forward<X>(x), axes, rest...);
}

template <class Reduction, class X, class... Rest>
auto reduce(const char* operation, Reduction reduction, X&& x, const Rest&... rest) {
  return reduce_given_axes(operation, reduction, std::forward<X>(x), EveryAxis{}, rest...);
}

template <class Reduction, class X, ShapeLike Axes, class... Rest>
  requires(!Expression<Axes> && !VecOrMat<Axes>)
auto reduce(const char* operation, Reduction reduction, X&& x, const Axes& axes,
            const Rest&... rest) {
  return reduce_given_axes(operation, reduction, std::forward<X>(x), to_axis_list(axes), rest...);
}

template <class Reduction, class X, class... Rest>
auto reduce(const char* operation, Reduction reduction, X&& x, const ByName& named,
            const Rest&... /*rest*/) {
  const ReduceOptions& options = named.options;
  static_assert(sizeof...(Rest) == 0,
                "ndfuse: give these options by name too: {.axis = {0, 2}, .ddof = 1, .keepdims = "
                "true}");
  if (options.ddof.given && !requires { Reduction::takes_ddof; }) {
    fail<ValueError>(operation, ": ddof is an option of variances only");
  }
  const AxisSet axes = options.axis.to_set(operation, x.rank());
  const ReductionRequest<DDim> request{operation, axes, options.keepdims,
                                       reduced_shape(x.shape(), axes, options.keepdims),
                                       options.ddof.value_or(0)};
  return apply_reduction(reduction, std::forward<X>(x), request);
}

// Evaluates `x` as a matrix, in which each row holds the elements that are reduced to one result.
template <class X>
auto reduced_axes_last(const X& x, AxisSet axes) {
  DDim order;
  for (const bool reduced : {false, true}) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (has_axis_from_end(axes, x.rank() - 1 - axis) == reduced) {
        order.push_back(axis);
      }
    }
  }
  return evaluate_for_reading(x).permute(order).reshape(
      DDim(reduced_count(x.shape(), ~axes), reduced_count(x.shape(), axes)));
}

// Checks that a kernel can count the positions along the reduced axes in a Count.
template <class Count, class X, class Request>
void require_positions_fit(const X& x, const Request& request) {
  if (std::cmp_greater(reduced_count(x.shape(), request.axes), largest<Count>)) {
    fail<ShapeError>(
        request.operation, ": shape ", x.shape(),
        " has 2^32 or more elements along the reduced axes; cast them to a 64-bit type");
  }
}

// Runs a search such as argmax over several axes. A pass visits those in the order of memory, but a
// position must count in row-major order, so they are first flattened into one.
template <class Search, class X, class Request>
auto positions_over_axes(const Search& search, const X& x, const Request& request) {
  const auto rows = reduced_axes_last(x, request.axes);
  const ReductionRequest<DDim, true> along_rows{request.operation, 1, false, DDim(rows.shape(0))};
  return ndfuse::eval(search(rows, along_rows)).reshape(request.shape);
}

}  // namespace detail::inline NDFUSE_BUILD
}  // namespace ndfuse

#define NDFUSE_UNWRAP(...) __VA_ARGS__

// Defines the overloads of a reduction whose axes or options are in braces. Each passes them on, as
// a value with a type, to an overload that has been declared before. `parameters` are those before
// the axes, starting with the operand, of type X, and `arguments` pass them on. Both are in
// parentheses.
//
// `{.axis = 1}` fits both option structs. The overload for AxisOptions is the more specialised, so
// it is chosen, and the result keeps a static rank.
#define NDFUSE_AXES_IN_BRACES_OF(Operand, name, parameters, arguments)                      \
  template <Operand X, class... Options>                                                    \
  [[nodiscard]] auto(name)(NDFUSE_UNWRAP parameters, detail::NoAxes /*axes*/,               \
                           const Options&... options) {                                     \
    return (ndfuse::name)(NDFUSE_UNWRAP arguments, Dim<0>{}, options...);                   \
  }                                                                                         \
  template <Operand X, class... Options>                                                    \
  [[nodiscard]] auto(name)(NDFUSE_UNWRAP parameters, const AxisOptions& one,                \
                           const Options&... options) {                                     \
    return (ndfuse::name)(NDFUSE_UNWRAP arguments, one.axis.value, options...);             \
  }                                                                                         \
  template <Operand X, class... Options>                                                    \
  [[nodiscard]] auto(name)(NDFUSE_UNWRAP parameters, const detail::AxisPair& axes,          \
                           const Options&... options) {                                     \
    return (ndfuse::name)(NDFUSE_UNWRAP arguments, axes.list(), options...);                \
  }                                                                                         \
  template <Operand X, std::size_t N, class... Options>                                     \
    requires(N > 2)                                                                         \
  [[nodiscard]] auto(name)(NDFUSE_UNWRAP parameters, const detail::Extent(&axes)[N],        \
                           const Options&... options) {                                     \
    return (ndfuse::name)(NDFUSE_UNWRAP arguments, detail::to_dim(axes), options...);       \
  }                                                                                         \
  template <Operand X, std::same_as<ReduceOptions> Named = ReduceOptions, class... Options> \
  [[nodiscard]] auto(name)(NDFUSE_UNWRAP parameters, const Named& named,                    \
                           const Options&... options) {                                     \
    return (ndfuse::name)(NDFUSE_UNWRAP arguments, detail::ByName{named}, options...);      \
  }                                                                                         \
  template <Operand X>                                                                      \
  void(name)(NDFUSE_UNWRAP parameters, const detail::DimOptions&)                           \
      NDFUSE_REFUSED("the options are {.axis = 1, .keepdims = true}");

// `Operand` above is the concept that X must satisfy. This is for arrays and formulas.
#define NDFUSE_AXES_IN_BRACES(...) NDFUSE_AXES_IN_BRACES_OF(Expression, __VA_ARGS__)

// Defines the overloads of a public reduction. The name is in parentheses so that a function-like
// macro, such as max, does not expand.
#define NDFUSE_REDUCTION(name, ...)                                              \
  template <Expression X, class... Options>                                      \
  [[nodiscard]] auto(name)(X && x, const Options&... options) {                  \
    return detail::reduce(#name, __VA_ARGS__{}, std::forward<X>(x), options...); \
  }                                                                              \
  NDFUSE_AXES_IN_BRACES(name, (X && x), (std::forward<X>(x)))
