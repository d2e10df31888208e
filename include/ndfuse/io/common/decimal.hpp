// Finds the shortest decimal form of a 16-bit floating-point number, for printing and for CSV.
#pragma once

#include <charconv>
#include <limits>

#include <ndfuse/core/dtype.hpp>

namespace ndfuse::detail {

/// For a 16-bit value, returns the float with the fewest decimal digits that rounds to it. A float
/// or a double is returned as it is.
template <class T>
compute_t<T> shortest_equivalent(T value) {
  const compute_t<T> exact = value;
  if constexpr (Half<T>) {
    for (int digits = 0; digits < std::numeric_limits<T>::max_digits10; ++digits) {
      char text[32];
      const char* const end =
          std::to_chars(text, text + sizeof text, exact, std::chars_format::scientific, digits).ptr;
      compute_t<T> shorter = exact;
      std::from_chars(text, end, shorter);
      if (static_cast<T>(shorter) == value) {
        return shorter;
      }
    }
  }
  return exact;
}

}  // namespace ndfuse::detail
