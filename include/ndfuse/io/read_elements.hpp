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
#include <ndfuse/io/byte_stream.hpp>
#include <ndfuse/io/stored_type.hpp>

namespace ndfuse::detail {

/// Small enough that a chunk is still in cache when it is swapped and converted.
inline constexpr std::size_t read_chunk_bytes = std::size_t{256} << 10U;

/// Reads elements of the file's own type, and makes them valid values on this machine.
template <class Stored>
void read_stored(ByteSource& source, std::endian order, Stored* destination, std::size_t count) {
  auto* const bytes = reinterpret_cast<unsigned char*>(destination);
  source.read(bytes, count * sizeof(Stored));
  if constexpr (std::is_same_v<Stored, bool>) {
    // NumPy lets any non-zero byte mean true; in C++ only 1 may.
    for (std::size_t index = 0; index < count; ++index) {
      bytes[index] = bytes[index] != 0 ? 1 : 0;
    }
  } else if (sizeof(Stored) > 1 && order != std::endian::native) {
    constexpr std::size_t width = sizeof(part_t<Stored>);
    for (std::size_t start = 0; start < count * sizeof(Stored); start += width) {
      std::reverse(bytes + start, bytes + start + width);
    }
  }
}

/// `std::in_range` refuses bool and the character types, so the test is spelled out.
template <class T, class Stored>
constexpr bool holds_value(Stored value) {
  if constexpr (std::is_same_v<Stored, bool>) {
    return true;
  } else {
    if constexpr (std::is_signed_v<Stored>) {
      if (value < 0) {
        return value >= static_cast<std::int64_t>(lowest<T>);
      }
    }
    return static_cast<std::uint64_t>(value) <= static_cast<std::uint64_t>(largest<T>);
  }
}

/// The C++ spelling of an element type, for an error that suggests it.
inline std::string spell_stored_type(const StoredType& type) {
  if (type.kind == StoredKind::complex) {
    return type.size == 2 * sizeof(float) ? "std::complex<float>" : "std::complex<double>";
  }
  if (type.kind == StoredKind::floating) {
    return type.size <= sizeof(float) ? "float" : "double";
  }
  return "std::" + type.name() + "_t";
}

[[noreturn]] inline void fail_to_convert(const ByteSource& source, const StoredType& stored,
                                         const char* wanted, const std::string& problem) {
  fail<TypeError>(source.label(), " holds ", stored.name(), problem, wanted, "; load it as ",
                  spell_stored_type(stored), " and convert it with nd::cast");
}

template <class Stored, class T>
void read_converted(ByteSource& source, const StoredType& stored, T* destination,
                    std::size_t count) {
  constexpr std::size_t chunk = read_chunk_bytes / sizeof(Stored);
  if constexpr (std::is_same_v<lane_t<Stored>, lane_t<T>> && kind_of<Stored> == kind_of<T>) {
    for (std::size_t done = 0; done < count; done += chunk) {
      read_stored(source, stored.order, destination + done, smaller(chunk, count - done));
    }
  } else {
    // Not a vector, whose bools are packed into bits.
    const auto buffer = std::make_unique<Stored[]>(smaller(chunk, count));
    Stored* const values = buffer.get();
    for (std::size_t done = 0; done < count; done += chunk) {
      const std::size_t part = smaller(chunk, count - done);
      read_stored(source, stored.order, values, part);
      for (std::size_t index = 0; index < part; ++index) {
        if constexpr (std::is_integral_v<T>) {
          if (!holds_value<T>(values[index])) {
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

/// The reader for the first of the listed types that `stored` describes, or null for none.
/// Conversions are those of assignment: within a kind, or from bool to integer to floating to
/// complex.
template <class T, class Stored, class... Others>
ElementReader<T> find_element_reader(const ByteSource& source, const StoredType& stored) {
  if (stored.kind == stored_type_of<Stored>().kind && stored.size == sizeof(Stored)) {
    if constexpr (kind_of<Stored> <= kind_of<T>) {
      return &read_converted<Stored, T>;
    } else {
      fail_to_convert(source, stored, dtype_name<T>(), ", which does not convert to ");
    }
  } else if constexpr (sizeof...(Others) > 0) {
    return find_element_reader<T, Others...>(source, stored);
  } else {
    return nullptr;
  }
}

/// Chosen apart from the reading, so that a wrong type is refused before memory is allocated.
template <class T>
ElementReader<T> choose_element_reader(const ByteSource& source, const StoredType& stored) {
  const ElementReader<T> reader =
      find_element_reader<T, bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                          std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float16, float,
                          double, std::complex<float>, std::complex<double>>(source, stored);
  if (reader == nullptr) {
    fail<TypeError>(source.label(), " holds ", stored.name(),
                    ", which ndfuse cannot load; save it as ",
                    stored.kind == StoredKind::complex ? "complex128" : "float64");
  }
  return reader;
}

}  // namespace ndfuse::detail
