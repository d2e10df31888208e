// How a file stores one element. Files hold types that no array does, and errors must name them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <ndfuse/core/dtype.hpp>

namespace ndfuse::detail {

enum class StoredKind : std::uint8_t {
  boolean,
  signed_integer,
  unsigned_integer,
  floating,
  complex
};

struct StoredType {
  StoredKind kind = StoredKind::boolean;
  std::size_t size = 1;  ///< In bytes.
  std::endian order = std::endian::native;

  /// NumPy's name for it, such as "float32".
  [[nodiscard]] std::string name() const {
    const std::string bits = std::to_string(size * 8);
    switch (kind) {
      case StoredKind::signed_integer:
        return "int" + bits;
      case StoredKind::unsigned_integer:
        return "uint" + bits;
      case StoredKind::floating:
        return "float" + bits;
      case StoredKind::complex:
        return "complex" + bits;
      case StoredKind::boolean:
        break;
    }
    return "bool";
  }
};

/// How a `T` lies in memory.
template <class T>
constexpr StoredType stored_type_of() {
  static_assert(Element<T>, "ndfuse: files hold only the element types of NDArray");
  static_assert(!std::is_same_v<T, bfloat16>,
                "ndfuse: NumPy has no bfloat16; save nd::cast<float>(x)");
  if constexpr (std::is_same_v<T, bool>) {
    return {.kind = StoredKind::boolean, .size = 1};
  } else if constexpr (ComplexNumber<T>) {
    return {.kind = StoredKind::complex, .size = sizeof(T)};
  } else if constexpr (Floating<T>) {
    return {.kind = StoredKind::floating, .size = sizeof(T)};
  } else if constexpr (std::is_signed_v<T>) {
    return {.kind = StoredKind::signed_integer, .size = sizeof(T)};
  } else {
    return {.kind = StoredKind::unsigned_integer, .size = sizeof(T)};
  }
}

}  // namespace ndfuse::detail
