// Element types as values, for arrays whose type is known only at run time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/error.hpp>

namespace ndfuse {

// g++ 12 warns that the enumerators float16 and bfloat16 shadow the types of the same names.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#endif

/// An element type, under NumPy's name for it.
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128
};

#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

namespace detail {

// The C++ type of each DType, in the order of the enumerators.
using ElementTypes = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                                std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float16,
                                bfloat16, float, double, std::complex<float>, std::complex<double>>;

template <DType Type>
using element_type_t = std::tuple_element_t<static_cast<std::size_t>(Type), ElementTypes>;

struct DTypeFacts {
  const char* name;
  std::size_t size;
  std::size_t alignment;
  Kind kind;
};

template <class... Ts>
constexpr auto facts_about(std::type_identity<std::tuple<Ts...>> /*types*/) {
  return std::array{DTypeFacts{dtype_name<Ts>(), sizeof(Ts), alignof(Ts), kind_of<Ts>}...};
}

inline constexpr auto dtype_facts = facts_about(std::type_identity<ElementTypes>{});

constexpr const DTypeFacts& facts_of(DType dtype) {
  return dtype_facts.at(static_cast<std::size_t>(dtype));
}

// Types are matched by their NumPy name, because long and long long, or char and signed char, are
// distinct C++ types with one dtype.
template <Element T>
constexpr DType find_dtype() {
  std::size_t index = 0;
  while (std::string_view(dtype_facts[index].name) != dtype_name<T>()) {
    ++index;
  }
  return static_cast<DType>(index);
}

// Calls `function.operator()<T>()` for the dtype's T. It must return one type for every T.
template <std::size_t Index = 0, class Function>
constexpr decltype(auto) with_element_type(DType dtype, Function&& function) {
  if constexpr (Index + 1 < dtype_facts.size()) {
    if (static_cast<std::size_t>(dtype) != Index) {
      return with_element_type<Index + 1>(dtype, function);
    }
  }
  return function.template operator()<std::tuple_element_t<Index, ElementTypes>>();
}

}  // namespace detail

/// The dtype of an element type: `nd::dtype_of<float>` is `nd::DType::float32`.
template <class T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

/// The bytes in one element.
constexpr index_t itemsize(DType dtype) {
  return static_cast<index_t>(detail::facts_of(dtype).size);
}

/// NumPy's name, such as "float32".
inline std::string to_string(DType dtype) { return detail::facts_of(dtype).name; }

inline std::ostream& operator<<(std::ostream& stream, DType dtype) {
  return stream << detail::facts_of(dtype).name;
}

}  // namespace ndfuse
