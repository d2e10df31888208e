// Reads a file's elements into memory of any element type, swapping bytes and converting.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include <ndfuse/array/darray.hpp>
#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/byte_stream.hpp>
#include <ndfuse/io/stored_type.hpp>

namespace ndfuse::detail {

/// Small enough that a chunk is still in cache when it is swapped and converted.
inline constexpr std::size_t read_chunk_bytes = std::size_t{256} << 10U;

template <std::size_t Width>
void reverse_each(unsigned char* bytes, std::size_t count) {
  for (std::size_t start = 0; start < count; start += Width) {
    std::reverse(bytes + start, bytes + start + Width);
  }
}

/// Makes elements as a file has them valid values on this machine.
inline void repair_elements(const StoredType& stored, unsigned char* bytes, std::size_t count) {
  if (stored.dtype == DType::bool_) {
    // NumPy lets any non-zero byte mean true; in C++ only 1 may.
    for (std::size_t index = 0; index < count; ++index) {
      bytes[index] = bytes[index] != 0 ? 1 : 0;
    }
  } else if (stored.order != std::endian::native) {
    with_element_type(stored.dtype,
                      [&]<class T>() { reverse_each<sizeof(part_t<T>)>(bytes, count); });
  }
}

/// Reads elements of the file's own type.
inline void read_stored(ByteSource& source, const StoredType& stored, void* destination,
                        std::size_t count) {
  auto* const bytes = static_cast<unsigned char*>(destination);
  const std::size_t total = count * facts_of(stored.dtype).size;
  for (std::size_t done = 0; done < total; done += read_chunk_bytes) {
    const std::size_t part = smaller(read_chunk_bytes, total - done);
    source.read(bytes + done, part);
    repair_elements(stored, bytes + done, part);
  }
}

inline DArray read_array(ByteSource& source, const StoredType& stored, const DDim& shape) {
  const index_t count = product(shape);
  const Buffer buffer = count == 0 ? Buffer{} : allocate_host(count * itemsize(stored.dtype));
  read_stored(source, stored, buffer.data, to_size(count));
  return host_array(stored.dtype, buffer, shape, true);
}

/// The C++ spelling of an element type, for an error that suggests it.
inline std::string spell_dtype(DType dtype) {
  const DTypeFacts& facts = facts_of(dtype);
  if (facts.kind == Kind::complex) {
    return facts.size == 2 * sizeof(float) ? "std::complex<float>" : "std::complex<double>";
  }
  if (facts.kind == Kind::floating) {
    return facts.size <= sizeof(float) ? "float" : "double";
  }
  return "std::" + to_string(dtype) + "_t";
}

[[noreturn]] inline void fail_to_convert(const ByteSource& source, const StoredType& stored,
                                         const char* wanted, const std::string& problem) {
  fail<TypeError>(source.label(), " holds ", to_string(stored.dtype), problem, wanted,
                  "; load it as ", spell_dtype(stored.dtype), " and convert it with nd::cast");
}

template <class Stored, class T>
void read_converted(ByteSource& source, const StoredType& stored, T* destination,
                    std::size_t count) {
  constexpr std::size_t chunk = read_chunk_bytes / sizeof(Stored);
  if constexpr (dtype_of<Stored> == dtype_of<T>) {
    read_stored(source, stored, destination, count);
  } else {
    // Not a vector, whose bools are packed into bits.
    const auto buffer = std::make_unique<Stored[]>(smaller(chunk, count));
    Stored* const values = buffer.get();
    for (std::size_t done = 0; done < count; done += chunk) {
      const std::size_t part = smaller(chunk, count - done);
      read_stored(source, stored, values, part);
      for (std::size_t index = 0; index < part; ++index) {
        if constexpr (std::is_integral_v<T>) {
          if (side_of_range<T>(values[index]) != 0) {
            fail_to_convert(source, stored, dtype_name<T>(),
                            ", and its value " + std::to_string(values[index]) + " does not fit ");
          }
        }
        using Step = std::conditional_t<ComplexNumber<Stored>, T, part_t<T>>;
        destination[done + index] = static_cast<T>(static_cast<Step>(values[index]));
      }
    }
  }
}

template <class T>
using ElementReader = void (*)(ByteSource&, const StoredType&, T* destination, std::size_t count);

/// Chosen apart from the reading, so that a wrong type is refused before memory is allocated.
/// Conversions are those of assignment: within a kind, or from bool to integer to floating to
/// complex.
template <class T>
ElementReader<T> choose_element_reader(const ByteSource& source, const StoredType& stored) {
  return with_element_type(stored.dtype, [&]<class Stored>() -> ElementReader<T> {
    if constexpr (converts_implicitly<Stored, T>) {
      return &read_converted<Stored, T>;
    } else {
      fail_to_convert(source, stored, dtype_name<T>(), ", which does not convert to ");
    }
  });
}

}  // namespace ndfuse::detail
