// The `descr` string of a .npy header, such as "<f4": a byte order, a kind and a size in bytes.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/stored_type.hpp>

namespace ndfuse::detail {

struct NpyTypeCode {
  std::string_view code;
  StoredKind kind;
  std::size_t size;
};

inline constexpr auto npy_type_codes = std::to_array<NpyTypeCode>({
    {"b1", StoredKind::boolean, 1},
    {"?", StoredKind::boolean, 1},
    {"i1", StoredKind::signed_integer, 1},
    {"i2", StoredKind::signed_integer, 2},
    {"i4", StoredKind::signed_integer, 4},
    {"i8", StoredKind::signed_integer, 8},
    {"u1", StoredKind::unsigned_integer, 1},
    {"u2", StoredKind::unsigned_integer, 2},
    {"u4", StoredKind::unsigned_integer, 4},
    {"u8", StoredKind::unsigned_integer, 8},
    {"f2", StoredKind::floating, 2},
    {"f4", StoredKind::floating, 4},
    {"f8", StoredKind::floating, 8},
    {"f16", StoredKind::floating, 16},
    {"c8", StoredKind::complex, 8},
    {"c16", StoredKind::complex, 16},
    {"c32", StoredKind::complex, 32},
});

/// Text from a file, cut short and cleared of control characters so that a message can hold it.
inline std::string quote_file_text(std::string_view text) {
  constexpr std::size_t longest = 32;
  std::string quoted = "'";
  for (const char character : text.substr(0, longest)) {
    quoted += character >= ' ' && character <= '~' ? character : '?';
  }
  quoted += text.size() > longest ? "...'" : "'";
  return quoted;
}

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

/// Throws an IoError that begins with `label` unless the descriptor is of bools or numbers.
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
      return {.kind = known.kind, .size = known.size, .order = order};
    }
  }
  fail<IoError>(label, " holds ", describe_refused_npy_code(code), " (dtype ",
                quote_file_text(descriptor), "); only bools and numbers can be loaded");
}

inline std::string format_npy_descriptor(const StoredType& type) {
  const char order = type.order == std::endian::little ? '<' : '>';
  for (const NpyTypeCode& known : npy_type_codes) {
    if (known.kind == type.kind && known.size == type.size) {
      std::string descriptor(1, type.size == 1 ? '|' : order);
      descriptor += known.code;
      return descriptor;
    }
  }
  fail<TypeError>("save_npy: the .npy format has no descriptor for ", type.name());
}

}  // namespace ndfuse::detail
