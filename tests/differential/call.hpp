// One call from Python into ndfuse, and the table of the functions that it can reach.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "support/place.hpp"

namespace differential {

/// A NumPy view and the flat buffer that it lies in. library.py has the same layout.
struct RawArray {
  const char* dtype;
  const void* buffer;
  std::int64_t buffer_size;
  std::int64_t offset;
  std::int64_t rank;
  const std::int64_t* shape;
  const std::int64_t* strides;
};

template <class T>
using Array = nd::NDArray<T, nd::DDim, test::Place>;

/// The arguments of a call, and where its results go.
struct Call {
  const RawArray* arguments;
  void (*receive)(const RawArray*);

  /// A copy on the place under test, with the same strides.
  template <class T>
  [[nodiscard]] Array<T> array(int index) const;

  [[nodiscard]] double real(int index) const;
  [[nodiscard]] nd::DDim list(int index) const;
  [[nodiscard]] nd::index_t integer(int index) const { return list(index)[0]; }
  [[nodiscard]] bool flag(int index) const { return integer(index) != 0; }

  template <class T>
  void send(const Array<const T>& result) const;

  /// Arrays, expressions and numbers.
  template <class... Results>
  void give(const Results&... results) const {
    const auto give_one = [this]<class X>(const X& result) {
      if constexpr (nd::Expression<X>) {
        this->send<typename X::value_type>(nd::eval(result));
      } else {
        this->send<X>(nd::asarray(result).to(test::Place{}));
      }
    };
    (give_one(results), ...);
  }
};

template <class... Ts>
struct Types {};

/// A kernel takes far longer to compile for a device, so that place gets only the first list.
template <class... Everywhere, class... OnCpu>
auto operator+(Types<Everywhere...> /*everywhere*/, Types<OnCpu...> /*on_cpu*/) {
  return std::conditional_t<std::same_as<test::Place, nd::Cpu>, Types<Everywhere..., OnCpu...>,
                            Types<Everywhere...>>{};
}

using complex64 = std::complex<float>;
using complex128 = std::complex<double>;
using nd::bfloat16;
using nd::float16;
using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

void add_entry(const std::string& name, const char* dtype, void (*function)(const Call&));

/// Adds Function(call, x) for each element type, where x is the first argument.
template <class... Ts, class Function>
void add(const char* name, Types<Ts...> /*types*/, Function /*function*/) {
  (add_entry(name, nd::detail::dtype_name<Ts>(),
             [](const Call& call) { Function{}(call, call.array<Ts>(0)); }),
   ...);
}

/// An argument of the element type of x.
template <class T>
Array<T> like(const Array<T>& /*x*/, const Call& call, int index) {
  return call.array<T>(index);
}

void add_arithmetic();
void add_einsum();
void add_elementary();
void add_fourier();
void add_linalg();
void add_logic();
void add_manipulation();
void add_networks();
void add_normalization();
void add_products();
void add_reductions();
void add_selection();
void add_statistics();

}  // namespace differential

// The statements after the types see the call as `c` and its first argument as `x`.
#define ENTRY(name, types, ...) add(name, types, [](const Call& c, const auto& x) { __VA_ARGS__; })
#define GIVES(name, types, ...) ENTRY(name, types, c.give(__VA_ARGS__))
#define UNARY(name, types) GIVES(#name, types, nd::name(x))
#define BINARY(name, types) GIVES(#name, types, nd::name(x, like(x, c, 1)))
