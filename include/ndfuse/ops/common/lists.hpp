// Lists that are passed as one argument: of arrays, as to concatenate, and of numbers, as to take.
#pragma once

#include <iterator>
#include <tuple>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/common/apply.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A list is a range of expressions of one type, or a tuple of expressions of any types.
template <class List>
struct PartsOf {
  using First = std::remove_cvref_t<decltype(*std::begin(std::declval<const List&>()))>;
  using Element = value_of<First>;

  template <class Visit>
  static void each(const List& list, Visit visit) {
    for (const auto& part : list) {
      visit(part);
    }
  }
};

template <class X, class... Rest>
struct PartsOf<std::tuple<X, Rest...>> {
  using First = std::remove_cvref_t<X>;
  using Element = common_t<X, Rest...>;

  template <class Visit>
  static void each(const std::tuple<X, Rest...>& list, Visit visit) {
    std::apply([&](const auto&... parts) { (visit(parts), ...); }, list);
  }
};

// A host vector of convert(item), for each item of a range.
template <class T, class Range, class Convert>
NDArray<T, Dim<1>> listed_vector(const char* operation, const Range& items, Convert convert) {
  const Dim<1> shape(std::distance(std::begin(items), std::end(items)));
  auto vector = allocate_array<T>(operation, shape, Cpu{});
  T* element = vector.data();
  for (const auto& item : items) {
    *element++ = convert(item);
  }
  return vector;
}

// Numbers that an argument gave either as an array on the place P, or as a list on the host, which
// must wait until the call knows its device and stream.
template <class T, class P>
struct ArrayOrList {
  ConstArray<T, P> array;
  ConstArray<T, Cpu> list;
  bool is_list = false;

  [[nodiscard]] ConstArray<T, P> on(const P& place) const {
    return is_list ? list.to(place) : array;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
