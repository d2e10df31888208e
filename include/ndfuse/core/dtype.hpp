// The element types and their properties.
#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ndfuse/core/half.hpp>
#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail {

template <class T>
concept Half = std::same_as<T, float16> || std::same_as<T, bfloat16>;

template <class T>
concept Floating = std::floating_point<T> || Half<T>;

template <class T>
concept ComplexNumber =
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
concept Inexact = Floating<T> || ComplexNumber<T>;

template <class T>
concept Element =
    (std::integral<T> && sizeof(T) <= 8) || (Inexact<T> && !std::same_as<T, long double>);

// A plain C++ number that is used as an operand, such as the 2 in `x * 2`.
template <class T>
concept Scalar = std::integral<std::remove_cvref_t<T>> || Inexact<std::remove_cvref_t<T>>;

// The kinds of element type. A value converts implicitly within its kind and to any later kind.
enum class Kind : std::uint8_t { boolean, integer, floating, complex };

template <class T>
inline constexpr Kind kind_of = std::integral<T> ? Kind::integer : Kind::floating;

template <>
inline constexpr Kind kind_of<bool> = Kind::boolean;

template <class T>
inline constexpr Kind kind_of<std::complex<T>> = Kind::complex;

// The type of a complex number's real and imaginary parts. A real type maps to itself.
template <class T>
struct PartOf : std::type_identity<T> {};

template <class T>
struct PartOf<std::complex<T>> : std::type_identity<T> {};

template <class T>
using part_t = typename PartOf<T>::type;

// The type in which arithmetic on elements of type T is done.
template <class T>
using compute_t = std::conditional_t<Half<T>, float, T>;

template <std::size_t Bytes>
using unsigned_t = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

template <std::size_t Bytes>
using signed_t = std::make_signed_t<unsigned_t<Bytes>>;

inline namespace NDFUSE_BUILD {
namespace math {

template <class T>
struct Complex;

}  // namespace math
}  // namespace NDFUSE_BUILD

// The type in which a kernel holds an element, as one SIMD lane. A bool becomes a byte, long and
// long long become one type, and a complex number takes a form that device code can use.
template <class T>
using lane_t = std::conditional_t<
    std::integral<T>,
    std::conditional_t<std::is_signed_v<T>, signed_t<sizeof(T)>, unsigned_t<sizeof(T)>>,
    std::conditional_t<ComplexNumber<T>, math::Complex<part_t<T>>, T>>;

// These are constants rather than calls, so that device code can read them and a macro named max
// cannot break them.
template <class T>
inline constexpr T largest = (std::numeric_limits<T>::max)();

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();

// Infinity is built from its bits, because under -ffast-math clang warns at any mention of
// numeric_limits<T>::infinity.
template <std::floating_point T>
inline constexpr T infinity = std::bit_cast<float>(0x7F80'0000U);

// NumPy's name for the type.
template <Element T>
constexpr const char* dtype_name() {
  constexpr const char* signed_names[] = {"int8", "int16", "int32", "int64"};
  constexpr const char* unsigned_names[] = {"uint8", "uint16", "uint32", "uint64"};
  if constexpr (std::same_as<T, bool>) {
    return "bool";
  } else if constexpr (Half<T>) {
    return std::same_as<T, float16> ? "float16" : "bfloat16";
  } else if constexpr (ComplexNumber<T>) {
    return sizeof(T) == 8 ? "complex64" : "complex128";
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? "float32" : "float64";
  } else {
    constexpr int width = std::countr_zero(sizeof(T));
    return std::is_signed_v<T> ? signed_names[width] : unsigned_names[width];
  }
}

}  // namespace ndfuse::detail
