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
// only as many bits as an element has, so a radix sort takes no more passes than it must.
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
    Output raw = key ^ flip;
    if constexpr (Floating<T>) {
      raw = raw >= sign ? raw - sign : (sign - raw) | sign;
    } else if constexpr (std::is_signed_v<T>) {
      raw ^= sign;
    }
    return std::bit_cast<lane_t<T>>(static_cast<Bits>(raw));
  }

  // These are the only keys that several floating-point elements share.
  [[nodiscard]] NDFUSE_FN Output zero_key() const { return sign ^ flip; }
  [[nodiscard]] NDFUSE_FN Output nan_key() const { return last ^ flip; }

  [[nodiscard]] NDFUSE_FN bool is_shared(Output key) const {
    return Floating<T> && (key == zero_key() || key == nan_key());
  }

 private:
  static constexpr Output sign = Output{1} << (bits - 1);
};

// A branch-free binary search, like std::partition_point. It returns how many elements pass the
// test, given that all those that pass come first.
template <class T, class Predicate>
NDFUSE_FN index_t count_leading(const T* elements, index_t count, Predicate passes) {
  index_t leading = 0;
  while (count > 0) {
    const index_t half = count / 2;
    leading += passes(load_lane(elements + leading + half)) ? count - half : 0;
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

template <class Key>
struct Search {
  using Output = index_t;

  const Key* sorted;
  index_t count;

  NDFUSE_FN index_t operator()(Key key, lane_t<bool> or_equal) const {
    return count_below(sorted, count, key, or_equal != 0);
  }
};

// Like Search, for an integer and another number that no one type can hold, so that they have no
// keys in common. It compares their exact values.
template <class T>
struct SearchByValue {
  using Output = index_t;

  const lane_t<T>* sorted;
  index_t count;

  template <Number V>
  NDFUSE_FN index_t operator()(V value, lane_t<bool> or_equal) const {
    const index_t below = count_leading(sorted, count, [=](lane_t<T> probe) {
      const double difference = true_difference(probe, value);
      return difference < 0 || (or_equal != 0 && difference == 0);
    });
    return is_nan(static_cast<double>(value)) ? count : below;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
