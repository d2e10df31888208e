// Maps elements to unsigned integer keys that sort in the same order. Sorting and searching work on
// the keys, so they are compiled for two key types and not for every element type.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class T>
using key_t = unsigned_t<(sizeof(T) <= 4 ? 4 : 8)>;

// The bits of infinity: all ones in the exponent, which lies between the sign and the fraction.
template <Floating T>
inline constexpr key_t<T> infinite_bits =
    (key_t<T>{1} << (8 * sizeof(T) - 1)) - (key_t<T>{1} << (std::numeric_limits<T>::digits - 1));

// Computes an element's key. -0 and +0 have the same key, and all NaNs have the largest. A key uses
// only as many bits as an element has, so a narrow one can be counted or sorted by radix.
template <class T>
struct OrderKey : OnReals<T> {
  using Output = key_t<T>;
  using Bits = unsigned_t<sizeof(T)>;

  static constexpr int bits = 8 * sizeof(T);
  static constexpr Output last = largest<Bits>;

  Output flip;  // `last` for a descending order.

  static OrderKey sorting(bool descending) { return {{}, descending ? last : 0}; }

  NDFUSE_FN Output operator()(lane_t<T> x) const {
    const Output raw = std::bit_cast<Bits>(x);
    if constexpr (Floating<T>) {
      const Output size = raw & ~sign;
      // This uses bit masks, since a compiler may turn `?:` into a branch and then not vectorise.
      const Output negative = 0 - (raw >> (bits - 1));
      const Output is_nan = 0 - ((infinite_bits<T> - size) >> (8 * sizeof(Output) - 1));
      return (((sign + ((size ^ negative) - negative)) | is_nan) & last) ^ flip;
    } else {
      return raw ^ (std::is_signed_v<T> ? sign : 0) ^ flip;
    }
  }

  // The inverse mapping. It recovers the original element, unless several share the key.
  [[nodiscard]] NDFUSE_FN lane_t<T> element(Output key) const {
    return std::bit_cast<lane_t<T>>(element_bits(key));
  }

  [[nodiscard]] NDFUSE_FN Bits element_bits(Output key) const {
    Output raw = key ^ flip;
    if constexpr (Floating<T>) {
      raw = raw >= sign ? raw - sign : (sign - raw) | sign;
    } else if constexpr (std::is_signed_v<T>) {
      raw ^= sign;
    }
    return static_cast<Bits>(raw);
  }

  // These are the only keys that several floating-point elements share.
  [[nodiscard]] NDFUSE_FN Output zero_key() const { return sign ^ flip; }
  [[nodiscard]] NDFUSE_FN Output nan_key() const { return last ^ flip; }

  [[nodiscard]] NDFUSE_FN bool is_shared(Output key) const {
    const bool is_zero = key == zero_key();
    const bool is_last = key == nan_key();
    return Floating<T> && (is_zero | is_last);
  }

 private:
  static constexpr Output sign = Output{1} << (bits - 1);
};

// A branch-free binary search, like std::partition_point. It returns how many elements pass the
// test, given that all those that pass come first.
template <class T, class Predicate>
NDFUSE_FN index_t count_leading(const T* elements, index_t count, Predicate passes,
                                index_t stride = 1) {
  index_t leading = 0;
  while (count > 0) {
    const index_t half = count / 2;
    leading += passes(load_lane(elements + (leading + half) * stride)) ? count - half : 0;
    count = half;
  }
  return leading;
}

// How many of the sorted keys are below `key` or, with `or_equal`, no larger than it.
template <class Key>
NDFUSE_FN index_t count_below(const Key* sorted, index_t count, Key key, bool or_equal) {
  return count_leading(sorted, count,
                       [=](Key probe) { return probe < key || (or_equal && probe == key); });
}

// Whether an element comes before the value that is sought, which is given as its key in type T.
template <class T>
struct PrecedesKey {
  template <class Lane>
  NDFUSE_FN bool operator()(Lane element, key_t<T> sought, bool or_equal) const {
    const OrderKey<T> key_of{{}, 0};
    key_t<T> key = 0;
    if constexpr (std::same_as<Lane, lane_t<T>>) {
      key = key_of(element);
    } else {
      key = key_of(convert<T>(element));
    }
    return (key < sought) | (or_equal & (key == sought));
  }
};

// The same for an integer and another number that no one type can hold, so that they have no keys
// in common. It compares their exact values, with the element as a T.
template <class T>
struct PrecedesValue {
  template <class Lane, Number V>
  NDFUSE_FN bool operator()(Lane element, V sought, bool or_equal) const {
    const double difference = true_difference(convert<T>(element), sought);
    return difference < 0 || (or_equal && difference == 0) || is_nan(static_cast<double>(sought));
  }
};

// How many elements of a sorted vector precede a value. It reads the vector where it lies.
template <class Lane, class Precedes>
struct Search {
  using Output = index_t;

  const Lane* sorted;
  index_t count;
  index_t stride;
  bool or_equal;

  template <class V>
  NDFUSE_FN index_t operator()(V sought) const {
    const bool with_equal = or_equal;
    return count_leading(
        sorted, count, [=](Lane element) { return Precedes{}(element, sought, with_equal); },
        stride);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
