// Reads a file's elements into memory of any element type, swapping bytes and converting.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/common/stored_type.hpp>
#include <ndfuse/io/file/byte_stream.hpp>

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

/// Reads the last of what is wanted from `source` into a new array, and verifies it.
inline DArray read_array(ByteSource& source, const StoredType& stored, const DDim& shape,
                         bool writable = true) {
  const index_t count = product(shape);
  const Buffer buffer = count == 0 ? Buffer{} : allocate_host(count * itemsize(stored.dtype));
  read_stored(source, stored, buffer.data, to_size(count));
  source.verify();
  return host_array(stored.dtype, buffer, shape, writable);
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

template <class Value>
[[noreturn]] void fail_to_fit(const ByteSource& source, const StoredType& stored,
                              const char* wanted, Value value) {
  std::string text;
  if constexpr (std::is_integral_v<Value>) {
    text = std::to_string(value);
  } else {
    text = concatenate_text(static_cast<double>(value));
  }
  fail_to_convert(source, stored, wanted, ", and its value " + text + " does not fit ");
}

/// As std::isinf, but -ffast-math does not take it to be false.
template <class Number>
bool has_infinite_bits(Number value) {
  if constexpr (std::is_same_v<Number, double>) {
    return std::bit_cast<std::uint64_t>(value) << 1U == 0xFFE0'0000'0000'0000U;
  } else {
    return std::bit_cast<std::uint32_t>(static_cast<float>(value)) << 1U == 0xFF00'0000U;
  }
}

/// Whether a real number, or a part of a complex one, neither wraps nor becomes infinite as a T.
template <class T, class Value>
bool fits_element(Value value) {
  if constexpr (std::is_integral_v<T>) {
    return side_of_range<T>(value) == 0;
  } else {
    return !has_infinite_bits(static_cast<part_t<T>>(value)) || has_infinite_bits(value);
  }
}

/// A test that is cheap and vectorises. It is true at least wherever `fits_element` is false.
template <class T, class Stored>
bool may_not_fit(Stored value, T result) {
  if constexpr (std::is_integral_v<T>) {
    return !fits_element<T>(value);
  } else if constexpr (sizeof(part_t<T>) > smaller(sizeof(part_t<Stored>), sizeof(float))) {
    return false;
  } else if constexpr (ComplexNumber<T>) {
    return has_infinite_bits(result.real()) || has_infinite_bits(result.imag());
  } else {
    return has_infinite_bits(result);
  }
}

template <class T, class Stored>
void require_fit(const ByteSource& source, const StoredType& stored, const Stored* values,
                 std::size_t count) {
  const auto* const first = reinterpret_cast<const part_t<Stored>*>(values);
  const auto* const last = first + (ComplexNumber<Stored> ? 2 * count : count);
  const auto* const misfit = std::find_if_not(first, last, fits_element<T, part_t<Stored>>);
  if (misfit != last) {
    fail_to_fit(source, stored, dtype_name<T>(), *misfit);
  }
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
      unsigned doubtful = 0;
      for (std::size_t index = 0; index < part; ++index) {
        using Step = std::conditional_t<ComplexNumber<Stored>, T, part_t<T>>;
        const auto result = static_cast<T>(static_cast<Step>(values[index]));
        destination[done + index] = result;
        doubtful |= unsigned{may_not_fit(values[index], result)};
      }
      if (doubtful != 0) {
        require_fit<T>(source, stored, values, part);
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
