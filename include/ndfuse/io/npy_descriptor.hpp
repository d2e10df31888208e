// The `descr` string of a .npy header, such as "<f4": a byte order, a kind and a size in bytes.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/file_text.hpp>
#include <ndfuse/io/stored_type.hpp>

namespace ndfuse::detail {

struct NpyTypeCode {
  std::string_view code;
  DType dtype;
};

inline constexpr auto npy_type_codes = std::to_array<NpyTypeCode>({
    {"b1", DType::bool_},
    {"?", DType::bool_},
    {"i1", DType::int8},
    {"i2", DType::int16},
    {"i4", DType::int32},
    {"i8", DType::int64},
    {"u1", DType::uint8},
    {"u2", DType::uint16},
    {"u4", DType::uint32},
    {"u8", DType::uint64},
    {"f2", DType::float16},
    {"f4", DType::float32},
    {"f8", DType::float64},
    {"c8", DType::complex64},
    {"c16", DType::complex128},
});

inline const char* describe_refused_npy_code(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'O':
      return "pickled Python objects";
    case 'S':
    case 'U':
      return "strings";
    case 'V':
      return "raw bytes";
    case 'M':
    case 'm':
      return "dates or durations";
    default:
      return "an unknown type";
  }
}

/// Throws an error that begins with `label` unless the descriptor is of a dtype that ndfuse has.
inline StoredType parse_npy_descriptor(std::string_view descriptor, const std::string& label) {
  std::string_view code = descriptor;
  std::endian order = std::endian::native;
  if (code.starts_with('<')) {
    order = std::endian::little;
  } else if (code.starts_with('>')) {
    order = std::endian::big;
  }
  if (code.find_first_of("<>|=") == 0) {
    code.remove_prefix(1);
  }
  for (const NpyTypeCode& known : npy_type_codes) {
    if (known.code == code) {
      return {.dtype = known.dtype, .order = order};
    }
  }
  if (code == "f16" || code == "c32") {
    fail<TypeError>(label, " holds ", code == "f16" ? "float128" : "complex256",
                    ", which ndfuse cannot load; save it as ",
                    code == "f16" ? "float64" : "complex128");
  }
  fail<IoError>(label, " holds ", describe_refused_npy_code(code), " (dtype ",
                quote_file_text(descriptor), "); only bools and numbers can be loaded");
}

inline std::string format_npy_descriptor(const StoredType& type, const std::string& context) {
  const char order = type.order == std::endian::little ? '<' : '>';
  for (const NpyTypeCode& known : npy_type_codes) {
    if (known.dtype == type.dtype) {
      std::string descriptor(1, itemsize(type.dtype) == 1 ? '|' : order);
      descriptor += known.code;
      return descriptor;
    }
  }
  fail<TypeError>(context, ": NumPy has no ", to_string(type.dtype), "; convert it to float32");
}

}  // namespace ndfuse::detail
