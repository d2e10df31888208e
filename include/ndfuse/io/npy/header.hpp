// Reads and writes all of a .npy file that comes before its elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ndfuse/core/config.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/file_text.hpp>
#include <ndfuse/io/npy/descriptor.hpp>
#include <ndfuse/io/npy/dictionary.hpp>

namespace ndfuse::detail {

/// This is NumPy's own limit. The header of any array that we can load takes under 400 bytes.
inline constexpr std::size_t npy_header_limit = 10000;

/// Checks the magic string and the version, and gives the length of the text that follows.
inline std::size_t read_npy_preamble(ByteSource& source) {
  const std::string start = read_text(source, npy_magic.size());
  if (start.empty() || !npy_magic.starts_with(start)) {
    const char* const description = describe_file(start);
    const char* const unknown = looks_like_text(start) ? "it looks like text; load_csv reads that"
                                                       : "it does not begin with \\x93NUMPY";
    fail<IoError>(source.label(),
                  " is not a .npy file: ", description != nullptr ? description : unknown);
  }
  const std::string version = read_header_bytes(source, 2);
  const int major_version = static_cast<unsigned char>(version[0]);
  const int minor_version = static_cast<unsigned char>(version[1]);
  if (major_version < 1 || major_version > 3 || minor_version != 0) {
    fail<IoError>(source.label(), " has format version ", major_version, ".", minor_version,
                  "; versions 1.0, 2.0 and 3.0 can be loaded");
  }
  const std::uint64_t length =
      little_endian_number(read_header_bytes(source, major_version == 1 ? 2 : 4));
  if (length > npy_header_limit) {
    fail<IoError>(source.label(), " has a header of ", length, " bytes, above the limit of ",
                  npy_header_limit);
  }
  return static_cast<std::size_t>(length);
}

/// Reads the header, and checks that the source is long enough for all the elements. It leaves
/// `source` at the first of them.
inline NpyHeader read_npy_header(ByteSource& source) {
  const std::string text = read_header_bytes(source, read_npy_preamble(source));
  const NpyHeader header = NpyDictionaryParser(text, source.label()).parse();
  const std::uint64_t bytes = checked_bytes(header.shape, header.type.dtype, source.label());
  if (const std::uint64_t found = source.available(bytes); found < bytes) {
    fail<IoError>(source.label(), " is truncated: shape ", header.shape, " of ",
                  to_string(header.type.dtype), " needs ", bytes, " bytes, but ", found,
                  " follow the header");
  }
  return header;
}

/// Returns a header of version 1.0, byte for byte as NumPy writes it. Errors begin with `context`.
inline std::string format_npy_header(const NpyHeader& header, const std::string& context) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_size = npy_magic.size() + 4;
  constexpr std::size_t growth_digits = 21;

  std::string text =
      "{'descr': '" + format_npy_descriptor(header.type, context) + "', 'fortran_order': ";
  text += header.fortran_order ? "True, 'shape': (" : "False, 'shape': (";
  const int rank = header.shape.rank();
  for (int axis = 0; axis < rank; ++axis) {
    text += axis == 0 ? "" : ", ";
    text += std::to_string(header.shape[axis]);
  }
  text += rank == 1 ? ",), }" : "), }";
  if (rank > 0) {
    // NumPy leaves room for the outermost extent to grow, so that a program can append to the file.
    const index_t slowest = header.shape[header.fortran_order ? rank - 1 : 0];
    text.append(growth_digits - std::to_string(slowest).size(), ' ');
  }
  text.append(alignment - ((preamble_size + text.size() + 1) % alignment), ' ');
  text += '\n';

  return std::string(npy_magic) + std::string("\1\0", 2) + little_endian_bytes(text.size(), 2) +
         text;
}

}  // namespace ndfuse::detail
