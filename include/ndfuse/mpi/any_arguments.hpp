// The parameter types with which a refusal matches any call that has a sharded argument.
#pragma once

#include <tuple>
#include <vector>

#include <ndfuse/mpi/sharded.hpp>
#include <ndfuse/ops/common/advice.hpp>

namespace ndfuse::detail {

// Whether a type is sharded, or is one of the usual lists and has a sharded item.
template <class T>
inline constexpr bool holds_shards = is_sharded<T>;

template <class T>
inline constexpr bool holds_shards<TransposedShards<T>> = true;

template <class T>
inline constexpr bool holds_shards<std::vector<T>> = is_sharded<T>;

template <class... Ts>
inline constexpr bool holds_shards<std::tuple<Ts...>> = AnySharded<Ts...>;

template <class... Ts>
concept AnyHoldsShards = (holds_shards<Ts> || ...);

// A list in braces that has a sharded array, such as the {s, t} of nd::concatenate({s, t}).
struct ListWithShards {
  template <class... Xs>
    requires AnySharded<Xs...>
  ListWithShards(const Xs&... /*items*/) {}
};

// An argument in braces, or one that is left out. Braces deduce no type, so this is the default.
// A designated initialiser matches only a struct that has its name, so this one has the names of
// the options of all the refused functions. They are in an order that suits each struct.
struct AnyBraces {
  advice::Anything rowvar = {};
  advice::Anything bias = {};
  advice::Anything dx = {};
  advice::Anything axis = {};
  advice::Anything axes = {};
  advice::Anything s = {};
  advice::Anything n = {};
  advice::Anything ddof = {};
  advice::Anything fweights = {};
  advice::Anything aweights = {};
  advice::Anything size = {};
  advice::Anything scale_factor = {};
  advice::Anything mode = {};
  advice::Anything align_corners = {};
  advice::Anything value = {};
  advice::Anything norm = {};
  advice::Anything ord = {};
  advice::Anything keepdims = {};
  advice::Anything descending = {};
  advice::Anything include_initial = {};
  advice::Anything edge_order = {};
  advice::Anything stride = {};
  advice::Anything padding = {};
  advice::Anything dilation = {};
  advice::Anything groups = {};
  advice::Anything ceil_mode = {};
  advice::Anything count_include_pad = {};
  advice::Anything divisor_override = {};
  advice::Anything is_causal = {};
  advice::Anything scale = {};
  advice::Anything atol = {};
  advice::Anything rtol = {};
  advice::Anything rcond = {};
  advice::Anything upper = {};
  advice::Anything full_matrices = {};
  advice::Anything range = {};
  advice::Anything density = {};
  advice::Anything left = {};
  advice::Anything right = {};
  advice::Anything period = {};
  advice::Anything metric = {};
  advice::Anything p = {};
  advice::Anything eps = {};
  advice::Anything matrix_indexing = {};
  advice::Anything separator = {};
  advice::Anything decimal = {};
  advice::Anything names = {};
};

}  // namespace ndfuse::detail
