// Facts about element types, and copies into them.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <string_view>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/elementwise.hpp>

namespace ndfuse {

/// The element type that arithmetic on arrays of these element types gives.
template <detail::Element... Ts>
using result_type = typename decltype((... + detail::Promoted<Ts, false>{}))::type;

/// Whether `To` is what the two types promote to.
template <detail::Element From, detail::Element To>
inline constexpr bool can_cast =
    std::same_as<detail::lane_t<result_type<From, To>>, detail::lane_t<To>> &&
    detail::converts_implicitly<From, To>;

/// The limits of a floating type, or of the parts of a complex one.
template <detail::Inexact T>
struct finfo {  // NOLINT(readability-identifier-naming): NumPy's name.
  using dtype = detail::part_t<T>;

  static constexpr int bits = 8 * sizeof(dtype);
  static constexpr dtype eps = std::numeric_limits<dtype>::epsilon();
  static constexpr dtype max = detail::largest<dtype>;
  static constexpr dtype min = detail::lowest<dtype>;
  static constexpr dtype smallest_normal = (std::numeric_limits<dtype>::min)();
};

template <detail::Integer T>
struct iinfo {  // NOLINT(readability-identifier-naming): NumPy's name.
  using dtype = T;

  static constexpr int bits = 8 * sizeof(T);
  static constexpr T max = detail::largest<T>;
  static constexpr T min = detail::lowest<T>;
};

/// `kind` is "bool", "signed integer", "unsigned integer", "integral", "real floating", "complex
/// floating" or "numeric".
template <detail::Element T>
constexpr bool isdtype(std::string_view kind) {
  constexpr bool integer = detail::Integer<T>;
  constexpr std::pair<std::string_view, bool> kinds[] = {
      {"bool", std::same_as<T, bool>},
      {"signed integer", integer && std::is_signed_v<T>},
      {"unsigned integer", integer && !std::is_signed_v<T>},
      {"integral", integer},
      {"real floating", detail::Floating<T>},
      {"complex floating", detail::ComplexNumber<T>},
      {"numeric", !std::same_as<T, bool>}};
  for (const auto& [name, matches] : kinds) {
    if (name == kind) {
      return matches;
    }
  }
  detail::fail<ValueError>("isdtype: '", kind, "' is not a kind of element type");
}

inline namespace NDFUSE_BUILD {

/// A new array, with the elements converted as by `cast<T>`.
template <detail::Element T, Expression X>
[[nodiscard]] auto astype(const X& x) {
  return ndfuse::eval(ndfuse::cast<T>(x));
}

/// An array as it is, an expression evaluated, a number, Vec or Mat at rank 0, or a copy of a
/// range of elements.
template <class X>
[[nodiscard]] auto asarray(const X& x) {
  if constexpr (Expression<X>) {
    return ndfuse::eval(x);
  } else if constexpr (detail::Scalar<X> || detail::VecOrMat<X>) {
    return detail::array_of_value(x, Cpu{});
  } else {
    const Dim<1> shape(std::distance(std::begin(x), std::end(x)));
    auto array =
        detail::allocate_array<std::iter_value_t<decltype(std::begin(x))>>("asarray", shape, Cpu{});
    std::copy(std::begin(x), std::end(x), array.data());
    return array;
  }
}

template <detail::Element T>
[[nodiscard]] auto asarray(std::initializer_list<T> values) {
  return ndfuse::asarray<std::initializer_list<T>>(values);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
