// Attention over a stack of heads, with types and ranks erased.
#pragma once

#include <ndfuse/plan/heavy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// One head computes softmax(query key' * scale + mask) value. No array is empty, and the result is
// contiguous. Heads that share keys and values have a step of 0 in those arrays.
struct AttentionPlan {
  // The order of the arrays in the members below.
  static constexpr int query = 0;   // (queries, features)
  static constexpr int key = 1;     // (keys, features)
  static constexpr int value = 2;   // (keys, outputs)
  static constexpr int mask = 3;    // (queries, keys). Its data is null if there is none.
  static constexpr int result = 4;  // (queries, outputs)
  static constexpr int arrays = 5;

  struct Matrix {
    void* data;
    index_t row_stride;
    index_t column_stride;
  };

  Stack<arrays> stack;
  Matrix matrices[arrays];
  Cuda places[arrays];
  index_t queries;
  index_t keys;
  index_t features;
  index_t outputs;
  double scale = 1;
  bool is_causal = false;  // Query i then sees keys 0 to i.
  bool has_boolean_mask = false;

  explicit AttentionPlan(const ArrayRef (&refs)[arrays])
      : stack({{refs[query], last_axes(2)},
               {refs[key], last_axes(2)},
               {refs[value], last_axes(2)},
               {refs[mask], last_axes(2)},
               {refs[result], last_axes(2)}}),
        queries(refs[query].extent(1)),
        keys(refs[key].extent(1)),
        features(refs[key].extent(0)),
        outputs(refs[value].extent(0)) {
    for (int which = 0; which < arrays; ++which) {
      matrices[which] = {refs[which].data, refs[which].stride(1), refs[which].stride(0)};
      places[which] = refs[which].place;
    }
  }

  [[nodiscard]] NDFUSE_FN bool has_mask() const { return matrices[mask].data != nullptr; }

  // How many keys the queries before `end` can see.
  [[nodiscard]] index_t keys_before(index_t end) const {
    return is_causal ? smaller(keys, end) : keys;
  }

  [[nodiscard]] const Cuda& place() const { return places[result]; }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
