// Reads a file's elements into a new array, swapping bytes and converting the type as needed.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/common/convert_elements.hpp>
#include <ndfuse/io/common/stored_type.hpp>
#include <ndfuse/io/file/byte_stream.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Files are read in chunks of this size, so that each is still in cache when it is converted.
inline constexpr std::size_t read_chunk_bytes = std::size_t{256} << 10U;

template <std::size_t Width>
void reverse_each(unsigned char* bytes, std::size_t count) {
  for (std::size_t start = 0; start < count; start += Width) {
    std::reverse(bytes + start, bytes + start + Width);
  }
}

/// Turns elements as a file stores them into valid values on this machine, in place.
inline void convert_to_native(const StoredType& stored, unsigned char* bytes, std::size_t count) {
  if (stored.dtype == DType::bool_) {
    // NumPy lets any non-zero byte mean true; in C++ only 1 may.
    for (std::size_t index = 0; index < count; ++index) {
      bytes[index] = bytes[index] != 0 ? 1 : 0;
    }
  } else if (stored.order != std::endian::native) {
    const DTypeFacts& facts = facts_of(stored.dtype);
    const std::size_t width = facts.kind == Kind::complex ? facts.size / 2 : facts.size;
    if (width == 2) {
      reverse_each<2>(bytes, count);
    } else if (width == 4) {
      reverse_each<4>(bytes, count);
    } else if (width == 8) {
      reverse_each<8>(bytes, count);
    }
  }
}

/// Reads `count` elements without changing their dtype.
inline void read_stored(ByteSource& source, const StoredType& stored, void* destination,
                        std::size_t count) {
  auto* const bytes = static_cast<unsigned char*>(destination);
  const std::size_t total = count * facts_of(stored.dtype).size;
  for (std::size_t done = 0; done < total; done += read_chunk_bytes) {
    const std::size_t part = smaller(read_chunk_bytes, total - done);
    source.read(bytes + done, part);
    convert_to_native(stored, bytes + done, part);
  }
}

inline Buffer allocate_elements(index_t count, DType dtype) {
  return count == 0 ? Buffer{} : allocate_host(count * itemsize(dtype));
}

/// Reads elements into a new array, and then verifies the source. So it must be the last read.
inline DArray read_array(ByteSource& source, const StoredType& stored, const DDim& shape,
                         bool writable = true) {
  const index_t count = product(shape);
  const Buffer buffer = allocate_elements(count, stored.dtype);
  read_stored(source, stored, buffer.data, to_size(count));
  source.verify();
  return host_array(stored.dtype, buffer, shape, writable);
}

/// The C++ spelling of an element type, for an error that suggests it.
inline std::string cpp_type_name(DType dtype) {
  const DTypeFacts& facts = facts_of(dtype);
  if (facts.kind == Kind::complex) {
    return facts.size == 2 * sizeof(float) ? "std::complex<float>" : "std::complex<double>";
  }
  if (facts.kind == Kind::floating) {
    return facts.size <= sizeof(float) ? "float" : "double";
  }
  return "std::" + to_string(dtype) + "_t";
}

[[noreturn]] inline void fail_to_convert(const ByteSource& source, DType stored, DType wanted,
                                         const std::string& problem) {
  fail<TypeError>(source.label(), " holds ", to_string(stored), problem, to_string(wanted),
                  "; load it as ", cpp_type_name(stored), " and convert it with nd::cast");
}

/// The text of a real number of this dtype, or of one part of a complex number.
template <class B = Build>
std::string format_number(DType dtype, const void* number) {
  return with_element_type(dtype, [&]<class T>() {
    using Widest = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    using Shown = std::conditional_t<std::is_integral_v<T>, Widest, double>;
    return concatenate_text(static_cast<Shown>(*static_cast<const part_t<T>*>(number)));
  });
}

/// As `read_array`, but converts the elements to `wanted`, one chunk at a time.
template <class B = Build>
DArray read_converted_array(ByteSource& source, const StoredType& stored, const DDim& shape,
                            DType wanted, Converter convert) {
  if (convert == nullptr) {
    fail_to_convert(source, stored.dtype, wanted, ", which does not convert to ");
  }
  const index_t count = product(shape);
  const index_t chunk = smaller(count, to_index(read_chunk_bytes) / itemsize(stored.dtype));
  const Buffer values = allocate_elements(chunk, stored.dtype);
  const Buffer result = allocate_elements(count, wanted);
  for (index_t done = 0; done < count; done += chunk) {
    const std::size_t part = to_size(smaller(chunk, count - done));
    read_stored(source, stored, values.data, part);
    if (const void* overflowed =
            convert(values.data, result.data + done * itemsize(wanted), part)) {
      fail_to_convert(
          source, stored.dtype, wanted,
          ", and its value " + format_number<B>(stored.dtype, overflowed) + " does not fit ");
    }
  }
  source.verify();
  return host_array(wanted, result, shape, true);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
