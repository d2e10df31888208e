// Children: the tuple in which a kernel holds its inputs. Unlike std::tuple, it is an aggregate, is
// trivially copyable when its members are, and is cheap to compile.
#pragma once

#include <cstddef>
#include <utility>

#include <ndfuse/core/config.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <std::size_t Index, class Node>
struct Child {
  Node node;
};

template <class Indices, class... Nodes>
struct IndexedChildren;

template <std::size_t... Index, class... Nodes>
struct IndexedChildren<std::index_sequence<Index...>, Nodes...> : Child<Index, Nodes>... {
  // Calls function(children...).
  template <class Function>
  NDFUSE_FN decltype(auto) apply(Function&& function) const {
    return function(Child<Index, Nodes>::node...);
  }

  template <class Function>
  NDFUSE_FN decltype(auto) apply(Function&& function) {
    return function(Child<Index, Nodes>::node...);
  }
};

template <class... Nodes>
using Children = IndexedChildren<std::index_sequence_for<Nodes...>, Nodes...>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
