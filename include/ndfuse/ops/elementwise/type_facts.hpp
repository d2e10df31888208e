// The data type functions of the array API standard: result_type, can_cast, finfo, iinfo and
// isdtype.
#pragma once

#include <limits>
#include <string_view>
#include <utility>

#include <ndfuse/ops/common/operands.hpp>

namespace ndfuse {

/// The element type that arithmetic on arrays of these element types gives.
template <detail::Element... Ts>
using result_type = typename decltype((... + detail::Promoted<Ts, void>{}).result())::type;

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

}  // namespace ndfuse
