// The tables that a DArray's dtype indexes: promotions, conversions and sums.
//
// Each is a template, so a file compiles only the tables of the functions that it calls.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <ndfuse/core/promotion.hpp>
#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/dynamic/dense_loops.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline constexpr std::size_t dtype_count = dtype_facts.size();

// A table of pairs has a row for each first dtype.
constexpr std::size_t pair_index(DType first, DType second) {
  return static_cast<std::size_t>(first) * dtype_count + static_cast<std::size_t>(second);
}

constexpr DType first_of_pair(std::size_t index) { return static_cast<DType>(index / dtype_count); }
constexpr DType second_of_pair(std::size_t index) {
  return static_cast<DType>(index % dtype_count);
}

template <class Indices>
inline constexpr bool promotions = false;

template <std::size_t... Pair>
inline constexpr std::array<DType, sizeof...(Pair)> promotions<std::index_sequence<Pair...>>{
    dtype_of<
        promote_t<element_type_t<first_of_pair(Pair)>, element_type_t<second_of_pair(Pair)>>>...};

// The dtype of arithmetic on two arrays. `Caller` is any type, and delays the table until a use.
template <class Caller, std::size_t Count = dtype_count>
constexpr DType promoted(DType a, DType b) {
  return promotions<std::make_index_sequence<Count * Count>>[pair_index(a, b)];
}

constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }
constexpr bool is_complex(DType dtype) { return facts_of(dtype).kind == Kind::complex; }

// What arithmetic on the dtype is done in, as compute_t is.
constexpr DType compute_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

// Whether the conversion leaves every bit as it is.
constexpr bool keeps_bits(DType from, DType to) {
  return from == to || (itemsize(from) == itemsize(to) && facts_of(from).kind <= Kind::integer &&
                        facts_of(to).kind == Kind::integer);
}

// The next dtype on the way from one to another. Where a conversion gives the same values in
// several steps, it takes them, so that fewer loops are compiled:
//
//   float16 -> float32 -> float64 -> complex128
constexpr DType next_conversion(DType from, DType to) {
  const auto part_of = [](DType dtype) {
    return dtype == DType::complex64 ? DType::float32 : DType::float64;
  };
  if (from == to) {
    return to;
  }
  if (is_half(from) || (is_half(to) && itemsize(from) <= 2)) {
    return DType::float32;
  }
  if (is_complex(from) && !is_complex(to) && to != DType::bool_) {
    return part_of(from);
  }
  return is_complex(to) && !is_complex(from) && from != part_of(to) ? part_of(to) : to;
}

// Each of these is a set of conversions.

struct AllConversions {
  static constexpr bool has(DType /*from*/, DType /*to*/) { return true; }
};

template <DType To>
struct ConversionsTo {
  static constexpr bool has(DType /*from*/, DType to) { return to == To; }
};

// Those that arithmetic makes: of an operand to a wider type, and of a float to a 16-bit result.
template <class Caller>
struct Promotions {
  static constexpr bool has(DType from, DType to) {
    return is_half(to) ? from == DType::float32
                       : promoted<Caller>(from, to) == to && !keeps_bits(from, to);
  }
};

// The implementation file compiles them all.
template <class Conversions>
using compiled_set_t = std::conditional_t<is_precompiled, AllConversions, Conversions>;

// For each pair of dtypes, whether it is a step of one of the conversions.
template <class Conversions>
inline constexpr auto conversion_steps = [] {
  std::array<bool, dtype_count * dtype_count> steps{};
  for (std::size_t pair = 0; pair < steps.size(); ++pair) {
    DType from = first_of_pair(pair);
    const DType to = second_of_pair(pair);
    for (bool goes_on = Conversions::has(from, to); goes_on; goes_on = from != to) {
      const DType next = next_conversion(from, to);
      steps[pair_index(from, next)] = true;
      from = next;
    }
  }
  return steps;
}();

// Signed and unsigned integers of one size share a loop wherever their bits are the same.
template <std::size_t Pair, bool IsWanted>
constexpr DenseLoop conversion_entry() {
  if constexpr (!IsWanted) {
    return nullptr;
  } else {
    using From = element_type_t<first_of_pair(Pair)>;
    using To = element_type_t<second_of_pair(Pair)>;
    using FromBits = unsigned_t<sizeof(From)>;
    if constexpr (keeps_bits(first_of_pair(Pair), second_of_pair(Pair)) && !ComplexNumber<To>) {
      return convert_loop<FromBits, FromBits>;
    } else if constexpr (std::integral<From> && std::integral<To> && sizeof(To) <= sizeof(From)) {
      return convert_loop<std::conditional_t<Integer<To>, unsigned_t<sizeof(To)>, To>, FromBits>;
    } else if constexpr (std::integral<From> && std::integral<To>) {
      return convert_loop<unsigned_t<sizeof(To)>, lane_t<From>>;
    } else {
      return convert_loop<To, lane_t<From>>;
    }
  }
}

template <class Conversions, std::size_t... Pair>
DenseLoop find_conversion(std::size_t pair, std::index_sequence<Pair...> /*pairs*/) {
  static constexpr DenseLoop loops[] = {
      conversion_entry<Pair, conversion_steps<Conversions>[Pair]>()...};
  return loops[pair];
}

// The loop for one step of a conversion, as `next_conversion` gives it.
template <class Conversions>
DenseLoop conversion_loop(DType from, DType to) {
  return find_conversion<Conversions>(pair_index(from, to),
                                      std::make_index_sequence<dtype_count * dtype_count>{});
}

// The loop that adds two arrays. It is null for float and double, which use the typed kernels.
template <class Caller>
DenseLoop sum_loop(DType dtype) {
  return with_element_type(dtype, [&]<class T>() -> DenseLoop {
    if constexpr (std::floating_point<T>) {
      return nullptr;
    } else {
      return add_loop<std::conditional_t<Integer<T>, unsigned_t<sizeof(T)>, T>>;
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
