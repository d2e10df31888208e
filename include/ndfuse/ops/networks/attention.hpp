// Scaled dot-product attention. It runs at once.
#pragma once

#include <cmath>

#include <ndfuse/backend/cpu/nn/attention.hpp>
#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/networks/results.hpp>

namespace ndfuse {

struct AttentionOptions {
  detail::NamedFieldsOnly guard = {};
  bool is_causal = false;           ///< Whether query i sees only keys 0 to i.
  detail::OptionalReal scale = {};  ///< By default 1 / sqrt(features).
};

namespace detail::inline NDFUSE_BUILD {

inline constexpr const char* attention_name = "scaled_dot_product_attention";

// How many query heads share each head of keys and values. One head of those simply broadcasts.
inline index_t queries_per_key_head(const ArrayRef& query, const ArrayRef& key,
                                    const ArrayRef& value) {
  const index_t heads = larger(key.extent(2), value.extent(2));
  const bool is_grouped = heads > 1 && query.extent(2) > heads && query.extent(2) % heads == 0;
  return is_grouped ? query.extent(2) / heads : 1;
}

// Checks the operands' shapes, and returns that of the result.
inline DDim attention_shape(const ArrayRef& query, const ArrayRef& key, const ArrayRef& value,
                            const ArrayRef& mask) {
  if (query.rank() < 2 || key.rank() < 2 || value.rank() < 2 || query.extent(0) != key.extent(0) ||
      key.extent(1) != value.extent(1)) {
    fail<ShapeError>(attention_name, ": shapes ", query.shape, ", ", key.shape, " and ",
                     value.shape, " must be (..., queries, features), (..., keys, features) and ",
                     "(..., keys, outputs)");
  }
  const index_t group = queries_per_key_head(query, key, value);
  DDim shape;
  for (int back = larger(larger(query.rank(), key.rank()), value.rank()) - 1; back >= 2; --back) {
    index_t extent = query.extent(back);
    for (const index_t other : {key.extent(back), value.extent(back)}) {
      const index_t served = back == 2 && other != 1 ? other * group : other;
      if (extent != 1 && served != 1 && served != extent) {
        fail<ShapeError>(attention_name, ": shapes ", query.shape, ", ", key.shape, " and ",
                         value.shape, " must broadcast before their last two axes, except that ",
                         "the query heads may be a multiple of the key heads");
      }
      extent = extent == 1 ? served : extent;
    }
    shape.push_back(extent);
  }
  shape.push_back(query.extent(1));
  shape.push_back(key.extent(1));
  if (!broadcasts_to(mask.shape, shape)) {
    fail<ShapeError>(attention_name, ": a mask of shape ", mask.shape,
                     " does not broadcast to the scores' shape ", shape);
  }
  shape[shape.rank() - 1] = value.extent(0);
  return shape;
}

// Splits the axis of the heads in two: the key heads, and the queries' group for each. An array of
// keys, or one with a single head, is repeated along the group.
inline Layout with_grouped_heads(const ArrayRef& array, index_t query_heads, index_t group) {
  Layout layout;
  for (int back = array.rank() - 1; back >= 0; --back) {
    const index_t extent = array.extent(back);
    const index_t stride = array.stride(back);
    if (back != 2 || group == 1) {
      layout.push_back(extent, stride);
    } else {
      const index_t own = extent == query_heads ? group : 1;
      layout.push_back(extent / own, stride * own);
      layout.push_back(own, stride);
    }
  }
  return layout;
}

inline AttentionPlan plan_attention(const ArrayRef (&arrays)[AttentionPlan::arrays],
                                    const AttentionOptions& options) {
  const index_t heads = arrays[AttentionPlan::query].extent(2);
  const index_t group = queries_per_key_head(
      arrays[AttentionPlan::query], arrays[AttentionPlan::key], arrays[AttentionPlan::value]);
  Layout layouts[AttentionPlan::arrays];
  for (int which = 0; which < AttentionPlan::arrays; ++which) {
    layouts[which] = with_grouped_heads(arrays[which], heads, group);
  }
  const auto grouped = [&](int which) {
    return ArrayRef{arrays[which].data, layouts[which].shape, layouts[which].strides.data(),
                    arrays[which].place};
  };
  AttentionPlan plan({grouped(0), grouped(1), grouped(2), grouped(3), grouped(4)});
  plan.scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(plan.features)));
  plan.is_causal = options.is_causal;
  return plan;
}

// The mask has no data if there is none.
template <class T, class P>
NDArray<T, DDim, P> attend(const ConstArray<T, P>& query, const ConstArray<T, P>& key,
                           const ConstArray<T, P>& value, const ArrayRef& mask, bool is_boolean,
                           const AttentionOptions& options) {
  const P place = common_place(attention_name, query.place(),
                               common_place(attention_name, key.place(), value.place()));
  auto result = allocate_array<T>(
      attention_name, attention_shape(borrow(query), borrow(key), borrow(value), mask), place);
  if (result.size() == 0 || value.size() == 0) {
    result.fill(0);
    return result;
  }
  if (query.size() == 0) {
    fail<ShapeError>(attention_name, ": queries of shape ", query.shape(), " have no features");
  }
  const ArrayRef arrays[] = {borrow(query), borrow(key), borrow(value), mask, borrow(result)};
  AttentionPlan plan = plan_attention(arrays, options);
  plan.has_boolean_mask = is_boolean;
  Library<AttentionPlan, P>::template run<T>(plan);
  return result;
}

template <class Query, class Key, class Value>
auto attention_of(const Query& query, const Key& key, const Value& value, const ArrayRef& mask,
                  bool is_boolean, const AttentionOptions& options) {
  using T = layer_result_t<Query, Key, Value>;
  using Wide = compute_t<T>;
  using D = broadcast_dim_t<dim_of<Query>, broadcast_dim_t<dim_of<Key>, dim_of<Value>>>;
  return array_for<Query, T, D>(finished<T>(attend<Wide, place_of<Query>>(
      shared_or_converted<Wide>(query), shared_or_converted<Wide>(key),
      shared_or_converted<Wide>(value), mask, is_boolean, options)));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `softmax(query @ key.T * scale) @ value` over the last two axes, without ever holding all the
/// scores. The other axes broadcast. The one before those two counts the heads, and the queries may
/// have a multiple of the keys' heads: each head of keys then serves consecutive query heads.
template <Expression Query, Expression Key, Expression Value>
[[nodiscard]] auto scaled_dot_product_attention(const Query& query, const Key& key,
                                                const Value& value,
                                                const AttentionOptions& options = {}) {
  const detail::ArrayRef no_mask{nullptr, {}, nullptr, detail::stored_place(query.place())};
  return detail::attention_of(query, key, value, no_mask, false, options);
}

/// A mask of bools is true where a query may see a key, and a floating one is added to the scores.
/// A query that may see no key gives zeros.
template <Expression Query, Expression Key, Expression Value, Expression Mask>
[[nodiscard]] auto scaled_dot_product_attention(const Query& query, const Key& key,
                                                const Value& value, const Mask& mask,
                                                const AttentionOptions& options = {}) {
  constexpr bool is_boolean = std::same_as<detail::value_of<Mask>, bool>;
  static_assert(!detail::Integer<detail::value_of<Mask>>,
                "ndfuse: a mask of attention is bool or floating; for integers, write mask != 0");
  using Wide = detail::compute_t<detail::layer_result_t<Query, Key, Value>>;
  detail::common_place(detail::attention_name, query.place(), mask.place());
  const auto stored = detail::shared_or_converted<std::conditional_t<is_boolean, bool, Wide>>(mask);
  return detail::attention_of(query, key, value, detail::borrow(stored), is_boolean, options);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
