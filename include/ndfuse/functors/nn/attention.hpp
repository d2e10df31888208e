// The steps of attention between its two products: the mask, and a softmax that gives zeros to a
// query that may see no key.
#pragma once

#include <ndfuse/functors/reducers/softmax.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The score of a key that a query may not see.
template <class T>
inline constexpr T hidden_score = -upper_limit<T>;

// What a mask adds to a score. Its elements are bools, or numbers of type T.
template <class T>
NDFUSE_FN T mask_term(const void* mask, bool is_boolean, index_t offset) {
  if (is_boolean) {
    return static_cast<const unsigned char*>(mask)[offset] != 0 ? T{0} : hidden_score<T>;
  }
  return static_cast<const T*>(mask)[offset];
}

// exp(score - peak), but 0 where the peak is hidden too.
template <class T>
struct ScoreWeights : ShiftedExp<T> {
  template <class V>
  NDFUSE_FN static V shift(V peak) {
    return select(peak == V(T{hidden_score<T>}), V(T{0}), peak);
  }

  struct Apply {
    template <class V>
    NDFUSE_FN V operator()(V score, V peak) const {
      return typename ShiftedExp<T>::Apply{}(score, shift(peak));
    }
  };
};

// weight / sum(weights). The peak weighs 1, so a smaller sum is one of zeros alone.
template <class T>
struct DivideByWeights : DivideBySum<T> {
  template <class V>
  NDFUSE_FN static V inverse(V sum) {
    const V one(T{1});
    return one / select(sum < one, one, sum);
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 1> state, index_t /*count*/) const {
    return {inverse(state[0])};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
