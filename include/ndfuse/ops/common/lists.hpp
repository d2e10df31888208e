// Iterates over a list of arrays that is passed as one argument, as to concatenate or stack.
#pragma once

#include <iterator>
#include <tuple>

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

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
