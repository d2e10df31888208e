// Loads, maps and saves whole .npy files.
//
// Every header-only file includes this one. So the larger classes and functions below it are
// templates, some with a parameter that has no other use: the compiler skips the body of a template
// that nobody calls, but instantiates all that an inline function uses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <ndfuse/io/common/mapping.hpp>
#include <ndfuse/io/common/read_elements.hpp>
#include <ndfuse/io/common/write_elements.hpp>
#include <ndfuse/io/file/input.hpp>
#include <ndfuse/io/file/output.hpp>
#include <ndfuse/io/npy/header.hpp>
#include <ndfuse/io/npy/npy.hpp>  // NOLINT(misc-header-include-cycle)

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Calls `make` with the shape for which the file's elements are in row-major order. For a file in
/// Fortran order that is the reversed shape, and the result is transposed back without a copy.
template <class Make>
DArray in_file_order(const NpyHeader& header, Make make) {
  DDim shape = header.shape;
  if (header.fortran_order) {
    std::reverse(shape.begin(), shape.end());
  }
  const auto array = make(shape);
  return header.fortran_order ? array.transpose() : array;
}

inline void require_rank(const std::string& label, const DDim& shape, const WantedArray* wanted) {
  if (wanted != nullptr && wanted->rank != dynamic_rank && shape.rank() != wanted->rank) {
    fail<ShapeError>(label, " has shape ", shape, ", but rank ", wanted->rank, " was asked for");
  }
}

template <class B = Build>
DArray read_npy_elements(ByteSource& source, const NpyHeader& header, const WantedArray* wanted) {
  return in_file_order(header, [&](const DDim& shape) {
    if (wanted == nullptr || wanted->dtype == header.type.dtype) {
      return read_array(source, header.type, shape);
    }
    return read_converted_array<B>(source, header.type, shape, wanted->dtype,
                                   wanted->converter_from(header.type.dtype));
  });
}

template <class B = Build>
DArray read_npy(ByteSource& source, const WantedArray* wanted) {
  const NpyHeader header = read_npy_header(source);
  require_rank(source.label(), header.shape, wanted);
  return read_npy_elements<B>(source, header, wanted);
}

template <class B>
DArray load_npy_array(const InputArgument& input, const WantedArray* wanted) {
  return with_source("load_npy", input,
                     [&](ByteSource& source) { return read_npy<B>(source, wanted); });
}

template <class B>
DArray map_npy_array(const NativePath& path, const WantedArray* wanted) {
  InputFile file("mmap_npy", path);
  const NpyHeader header = read_npy_header(file);
  Buffer elements = map_file(file);
  elements.data += file.position();
  if (const char* reason = why_not_mappable(header.type, elements.data, product(header.shape))) {
    fail<IoError>(file.label(), " cannot be mapped, as ", reason, "; use load_npy");
  }
  if (wanted != nullptr && wanted->dtype != header.type.dtype) {
    fail<TypeError>(file.label(), " holds ", to_string(header.type.dtype), ", not ",
                    to_string(wanted->dtype), "; load_npy converts it");
  }
  require_rank(file.label(), header.shape, wanted);
  return in_file_order(header, [&](const DDim& shape) {
    return host_array(header.type.dtype, elements, shape, false);
  });
}

/// A file to be written: its header, and the array whose row-major elements follow.
template <class A>
struct NpyContents {
  NpyContents(const A& array, const std::string& context) : elements(array) {
    const bool fortran_order = !array.is_contiguous() && array.transpose().is_contiguous();
    if (fortran_order) {
      elements = array.transpose();
    }
    header = format_npy_header({{DArray(array).dtype()}, fortran_order, array.shape()}, context);
  }

  [[nodiscard]] std::uint64_t size() const { return header.size() + byte_count(elements); }

  std::string header;
  A elements;
};

template <class A>
void save_npy_array(const OutputArgument& output, const A& array) {
  const NpyContents<A> contents(array, "save_npy");
  with_sink("save_npy", output, [&](ByteSink& sink) {
    sink.reserve(contents.size());
    sink.write(contents.header.data(), contents.header.size());
    write_elements(sink, contents.elements);
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
