// Reads and writes all of a .npy file that comes before its elements.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ndfuse/core/config.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/io/byte_stream.hpp>
#include <ndfuse/io/npy_descriptor.hpp>
#include <ndfuse/io/npy_dictionary.hpp>
#include <ndfuse/layout/shape.hpp>

namespace ndfuse::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// NumPy's own limit. The header of any array that can be loaded takes under 400 bytes.
inline constexpr std::size_t npy_header_limit = 10000;

/// Says what a file given by mistake seems to be, from its first bytes.
inline const char* describe_foreign_file(std::string_view start) {
  const auto is_text = [](char character) {
    return static_cast<unsigned char>(character) >= ' ' || character == '\t' || character == '\n' ||
           character == '\r';
  };
  if (start.empty()) {
    return "it is empty";
  }
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) {
    return "it is a ZIP archive, such as .npz; unzip it to get the .npy files";
  }
  if (start.starts_with('\x80')) {
    return "it looks like a Python pickle; write it with numpy.save";
  }
  if (std::all_of(start.begin(), start.end(), is_text)) {
    return "it looks like text; write it with numpy.save";
  }
  return "it does not begin with \\x93NUMPY";
}

inline std::string read_npy_header_bytes(ByteSource& source, std::size_t count) {
  if (source.remaining() < count) {
    fail<IoError>(source.label(), " is truncated: it ends inside its header");
  }
  std::string bytes(count, '\0');
  source.read(bytes.data(), count);
  return bytes;
}

/// Checks the magic string and the version, and gives the length of the text that follows.
inline std::size_t read_npy_preamble(ByteSource& source) {
  const std::uint64_t available = smaller<std::uint64_t>(source.remaining(), npy_magic.size());
  const std::string start = read_npy_header_bytes(source, static_cast<std::size_t>(available));
  if (start.empty() || !npy_magic.starts_with(start)) {
    fail<IoError>(source.label(), " is not a .npy file: ", describe_foreign_file(start));
  }
  const std::string version = read_npy_header_bytes(source, 2);
  const int major_version = static_cast<unsigned char>(version[0]);
  const int minor_version = static_cast<unsigned char>(version[1]);
  if (major_version < 1 || major_version > 3 || minor_version != 0) {
    fail<IoError>(source.label(), " has format version ", major_version, ".", minor_version,
                  "; versions 1.0, 2.0 and 3.0 can be loaded");
  }
  const std::string field = read_npy_header_bytes(source, major_version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t index = 0; index < field.size(); ++index) {
    length |= std::size_t{static_cast<unsigned char>(field[index])} << (8 * index);
  }
  if (length > npy_header_limit) {
    fail<IoError>(source.label(), " has a header of ", length, " bytes, above the limit of ",
                  npy_header_limit);
  }
  return length;
}

/// An empty array's other extents must not overflow either, since its strides are their products.
inline std::uint64_t checked_npy_data_bytes(const NpyHeader& header, const std::string& label) {
  index_t elements = 1;
  for (const index_t extent : header.shape) {
    if (extent > max_elements / elements) {
      fail<IoError>(label, " has shape ", header.shape, ", whose size overflows");
    }
    elements *= larger<index_t>(extent, 1);
  }
  return static_cast<std::uint64_t>(product(header.shape)) * header.type.size;
}

/// Leaves `source` at the first element, having checked that it holds them all.
inline NpyHeader read_npy_header(ByteSource& source) {
  const std::string text = read_npy_header_bytes(source, read_npy_preamble(source));
  const NpyHeader header = NpyDictionaryParser(text, source.label()).parse();
  const std::uint64_t bytes = checked_npy_data_bytes(header, source.label());
  if (bytes > source.remaining()) {
    fail<IoError>(source.label(), " is truncated: shape ", header.shape, " of ", header.type.name(),
                  " needs ", bytes, " bytes, but ", source.remaining(), " follow the header");
  }
  return header;
}

/// Writes version 1.0, spaced exactly as NumPy spaces it.
inline void write_npy_header(ByteSink& sink, const NpyHeader& header) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_size = npy_magic.size() + 4;
  constexpr std::size_t growth_digits = 21;

  std::string text = "{'descr': '" + format_npy_descriptor(header.type) + "', 'fortran_order': ";
  text += header.fortran_order ? "True, 'shape': (" : "False, 'shape': (";
  const int rank = header.shape.rank();
  for (int axis = 0; axis < rank; ++axis) {
    text += axis == 0 ? "" : ", ";
    text += std::to_string(header.shape[axis]);
  }
  text += rank == 1 ? ",), }" : "), }";
  if (rank > 0) {
    // Room for the slowest axis to grow, should a program append to the file.
    const index_t slowest = header.shape[header.fortran_order ? rank - 1 : 0];
    text.append(growth_digits - std::to_string(slowest).size(), ' ');
  }
  text.append(alignment - ((preamble_size + text.size() + 1) % alignment), ' ');
  text += '\n';

  const std::array<std::uint8_t, 4> version_and_length = {
      1, 0, static_cast<std::uint8_t>(text.size()), static_cast<std::uint8_t>(text.size() >> 8U)};
  sink.write(npy_magic.data(), npy_magic.size());
  sink.write(version_and_length.data(), version_and_length.size());
  sink.write(text.data(), text.size());
}

}  // namespace ndfuse::detail
