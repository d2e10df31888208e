// Parses and writes the `descr` string of a .npy header. NumPy writes a byte order, a kind and a
// size in bytes, as in "<f4". Other programs also use the letters and names that `numpy.dtype`
// takes, such as "<f" or "float32".
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/common/stored_type.hpp>
#include <ndfuse/io/file/file_text.hpp>

namespace ndfuse::detail {

struct NpyTypeCode {
  std::string_view code;
  DType dtype;
};

/// The codes that NumPy writes.
inline constexpr auto npy_type_codes = std::to_array<NpyTypeCode>({
    {"b1", DType::bool_},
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

/// The other spellings of a kind and size. As in NumPy, C's types have this machine's sizes.
struct NpyTypeAlias {
  std::string_view letters;
  std::string_view names;  ///< Each name has a space before and after it.
  char kind;
  std::size_t size;
};

inline constexpr auto npy_type_aliases = std::to_array<NpyTypeAlias>({
    {"?", " bool bool_ ", 'b', 1},
    {"b", " int8 byte ", 'i', 1},
    {"h", " int16 short ", 'i', 2},
    {"i", " int32 intc ", 'i', 4},
    {"q", " int64 longlong ", 'i', 8},
    {"l", " long ", 'i', sizeof(long)},
    {"np", " int int_ intp ", 'i', sizeof(void*)},
    {"B", " uint8 ubyte ", 'u', 1},
    {"H", " uint16 ushort ", 'u', 2},
    {"I", " uint32 uintc ", 'u', 4},
    {"Q", " uint64 ulonglong ", 'u', 8},
    {"L", " ulong ", 'u', sizeof(long)},
    {"NP", " uint uintp ", 'u', sizeof(void*)},
    {"e", " float16 half ", 'f', 2},
    {"f", " float32 single ", 'f', 4},
    {"d", " float64 double float ", 'f', 8},
    {"g", " float128 longdouble ", 'f', 16},
    {"F", " complex64 csingle ", 'c', 8},
    {"D", " complex128 cdouble complex ", 'c', 16},
    {"G", " complex256 clongdouble ", 'c', 32},
});

/// Turns a letter or a name, such as "d" or "double", into a kind and a size, such as "f8". Any
/// other code is returned unchanged.
inline std::string resolve_npy_alias(std::string_view code) {
  const bool is_word = code.find(' ') == std::string_view::npos;
  const std::string spaced = concatenate_text(" ", code, " ");
  for (const NpyTypeAlias& alias : npy_type_aliases) {
    const std::size_t found =
        code.size() == 1 ? alias.letters.find(code) : alias.names.find(spaced);
    if (is_word && found != std::string_view::npos) {
      return alias.kind + std::to_string(alias.size);
    }
  }
  return std::string(code);
}

inline const char* describe_unsupported_npy_code(std::string_view code) {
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
  std::endian order = std::endian::native;
  if (descriptor.starts_with('<')) {
    order = std::endian::little;
  } else if (descriptor.starts_with('>')) {
    order = std::endian::big;
  }
  const bool has_order = descriptor.find_first_of("<>|=") == 0;
  const std::string code = resolve_npy_alias(descriptor.substr(has_order ? 1 : 0));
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
  fail<IoError>(label, " holds ", describe_unsupported_npy_code(code), " (dtype ",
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
