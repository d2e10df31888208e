// ndfuse's side of time_calls.py: a table of calls, by name and dtype, on arrays that NumPy owns.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace beside_numpy {

struct RawArray {
  void* data;
  nd::index_t rank;
  const nd::index_t* shape;
  const nd::index_t* strides;

  template <class T>
  [[nodiscard]] nd::NDArray<T> as() const {
    const auto count = static_cast<std::size_t>(rank);
    return nd::wrap(static_cast<T*>(data), std::span(shape, count), std::span(strides, count));
  }
};

// Every call gets the same arguments, and uses those that it needs.
struct RawArguments {
  RawArray x;
  RawArray y;
  RawArray i;
  RawArray mask;
  nd::index_t n;
};

template <class T>
struct Arguments {
  nd::NDArray<T> x;
  nd::NDArray<T> y;
  nd::NDArray<nd::index_t> i;
  nd::NDArray<bool> mask;
  nd::index_t n;
};

// Makes a call some number of times, and returns the last result.
using Call = std::function<nd::DArray(const RawArguments&, nd::index_t repeats)>;

void add_call(const char* name, nd::DType dtype, Call call);

template <class... Ts>
struct Types {};

using Reals = Types<float, double>;
using Complexes = Types<std::complex<float>, std::complex<double>>;
using Integers = Types<std::uint8_t, std::int32_t, std::int64_t>;
using Numbers = Types<float, double, nd::float16, std::uint8_t, std::int32_t, std::int64_t>;
using Widths = Types<std::uint8_t, float, double>;  // For calls that only move elements.

template <class Result>
auto finished(const Result& result) {
  if constexpr (nd::Expression<Result>) {
    return nd::eval(result);
  } else {
    return result;
  }
}

template <class T, class Function>
nd::DArray repeat_call(const RawArguments& raw, nd::index_t repeats) {
  const Arguments<T> arguments{raw.x.as<T>(), raw.y.as<T>(), raw.i.as<nd::index_t>(),
                               raw.mask.as<bool>(), raw.n};
  // The compiler cannot see through this pointer, so it keeps every call.
  auto* const volatile call = +[](const Arguments<T>& each) { return finished(Function{}(each)); };
  for (; repeats > 1; --repeats) {
    call(arguments);
  }
  return nd::asarray(call(arguments));
}

template <class Function, class First, class... Others>
bool add_calls(const char* name, Types<First, Others...> /*types*/,
               Function /*function*/) noexcept {
  add_call(name, nd::dtype_of<First>, repeat_call<First, Function>);
#if !defined(__clang_analyzer__)  // The other types would show a linter nothing new.
  (add_call(name, nd::dtype_of<Others>, repeat_call<Others, Function>), ...);
#endif
  return true;
}

}  // namespace beside_numpy

// The expression may use x, y, i, mask, n and T. cases.py has NumPy's form, under the same name.
#define CALL(name, types, ...)                                              \
  constexpr auto call_##name = []<class T>(const Arguments<T>& arguments) { \
    [[maybe_unused]] const auto& [x, y, i, mask, n] = arguments;            \
    return __VA_ARGS__;                                                     \
  };                                                                        \
  [[maybe_unused]] const bool has_##name = add_calls(#name, types{}, call_##name);

#define UNARY(name, types) CALL(name, types, nd::name(x))
#define BINARY(name, types) CALL(name, types, nd::name(x, y))
