// The ops and reducers of the reductions that skip NaN, such as nanmean.
//
// A sum or a product only needs each NaN replaced by its identity. A mean or a variance must also
// count the other elements. That count differs from row to row, so it is a part of the state.
#pragma once

#include <ndfuse/functors/comparison.hpp>
#include <ndfuse/functors/ordering.hpp>
#include <ndfuse/functors/reducers/moments.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class T, int Replacement>
struct ReplaceNan {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return select(IsNan{}(x), V(static_cast<lane_t<T>>(Replacement)), x);
  }
};

template <class T>
struct ZeroForNan : ReplaceNan<T, 0> {};

template <class T>
struct OneForNan : ReplaceNan<T, 1> {};

// One part of a complex number, or NaN if either part is NaN.
template <class T, bool Imaginary>
struct PartOrNan {
  using Output = T;

  NDFUSE_FN T operator()(Complex<T> z) const {
    return select(IsNan{}(z), not_a_number<T>, Imaginary ? z.im : z.re);
  }
};

// The larger or the smaller of two numbers, which is NaN only if both are.
template <bool Larger>
struct NumberExtreme {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (Simd<V> && extremes_keep_first_nan) {
      return select(IsNan{}(a), b, Larger ? max(a, b) : min(a, b));
    } else {
      return select(IsNan{}(a), b, select(Larger ? a < b : b < a, b, a));
    }
  }
};

// The reducer of nanmax and nanmin. Its identity is NaN, which is also the result of a row that has
// no number.
template <class T, bool Larger>
struct NanExtreme : Fold<T, NumberExtreme<Larger>, Identity::nan> {
  static constexpr bool needs_elements = true;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 1> accumulate(const Row& row) const {
    using Stat = typename Row::Stat;
    if constexpr (Simd<Stat> && extremes_keep_first_nan) {
      // From an infinite start, one instruction skips each NaN. Only if that infinity is also the
      // result does it take more to tell whether the row has a number.
      constexpr T start = Larger ? -upper_limit<T> : upper_limit<T>;
      const auto keep_first = [](auto a, auto b) { return Larger ? max(a, b) : min(a, b); };
      const Stat quick = fold_with(row, keep_first, start, Itself{}, Stat(start));
      if (!row.any(quick == Stat(start))) [[likely]] {
        return {quick};
      }
    }
    return Fold<T, NumberExtreme<Larger>, Identity::nan>::accumulate(row);
  }
};

template <class T>
struct NanLargest : NanExtreme<T, true> {};

template <class T>
struct NanSmallest : NanExtreme<T, false> {};

// The key of sign * x, so that the least key belongs to the smallest number or, with a sign of -1,
// to the largest. NaN has the last key either way. An infinity in its place would tie with a real
// one.
template <class T>
struct SignedKey {
  using Output = key_t<T>;

  T sign;

  NDFUSE_FN Output operator()(T x) const { return OrderKey<T>{}(x * sign); }
};

// The reducer of nanargmax and nanargmin: the position of the first least key, or -1 if every key
// is that of NaN.
template <class Key>
struct FirstNumber : FirstExtreme<Key, Smallest> {
  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 2> state, index_t /*count*/) const {
    return {select(state[0] == V(Key{largest<Key>}), state[0], state[1])};
  }

  struct ToIndex {
    using Output = index_t;

    NDFUSE_FN index_t operator()(Key position) const {
      return position == largest<Key> ? -1 : static_cast<index_t>(position);
    }
  };
};

// The state is the sum of the numbers, and their count.
template <class T>
struct NanMean {
  using Input = T;
  static constexpr int states = 2;
  static constexpr int results = 1;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    const auto add_number = [](auto& values, auto x, auto /*given*/) {
      const auto is_number = Equal{}(x, x);
      values[0] = select(is_number, Add<T>{}(values[0], x), values[0]);
      values[1] = select(is_number, values[1] + decltype(x)(T{1}), values[1]);
    };
    return row.template fold<2>(Add<T>{}, T{0}, add_number, typename Row::Stat(T{0}));
  }

  template <class V>
  NDFUSE_FN Values<V, 2> merge(Values<V, 2> a, index_t, Values<V, 2> b, index_t) const {
    return {a[0] + b[0], a[1] + b[1]};
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 2> state, index_t /*count*/) const {
    return {state[0] / state[1]};
  }
};

// A row with its NaNs left out, for Moments. Its size is a Stat, and is at least 1.
template <class Row>
struct NumbersOfRow {
  using Stat = typename Row::Stat;

  Row row;
  Stat count;
  Stat mean;

  [[nodiscard]] NDFUSE_FN Stat size() const { return count; }
  [[nodiscard]] NDFUSE_FN Stat sample_mean() const { return mean; }

  [[nodiscard]] NDFUSE_FN auto plain() const {
    return NumbersOfRow<decltype(row.plain())>{row.plain(), count, mean};
  }

  template <class Mask>
  [[nodiscard]] NDFUSE_FN bool any(const Mask& condition) const {
    return row.any(condition);
  }

  template <int N, class Combine, class T, class Step>
  [[nodiscard]] NDFUSE_FN Values<Stat, N> fold(Combine combine, T identity, Step step,
                                               Stat given) const {
    const auto step_if_number = [=](auto& values, auto x, auto lane) {
      auto stepped = values;
      step(stepped, x, lane);
      NDFUSE_UNROLL
      for (int index = 0; index < N; ++index) {
        values[index] = select(Equal{}(x, x), stepped[index], values[index]);
      }
    };
    return row.template fold<N>(combine, identity, step_if_number, given);
  }
};

// Variance, over the numbers of a row. One fold finds their count and their mean, and Moments then
// sums the deviations.
//
// A device has room for four values of state, and Moments has four without the count. But only one
// of its two sums of squares is in use at a time, so they share a field: a negative value stands
// for the scaled sum. For a sum that underflowed, it is minus the root, which is far nearer to 0.
template <class T, bool Root>
struct NanVariance {
  using Input = T;
  static constexpr int states = 4;
  static constexpr int results = 1;
  static constexpr bool rescales_on_overflow = true;

  T ddof;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, states> accumulate(const Row& row) const {
    const auto sums = NanMean<T>{}.accumulate(row);
    const auto size = at_least_one(sums[1]);
    return packed(Plain{}.accumulate(NumbersOfRow<Row>{row, size, sums[0] / size}), sums[1]);
  }

  template <class V>
  NDFUSE_FN Values<V, states> merge(Values<V, states> a, index_t, Values<V, states> b,
                                    index_t) const {
    const V total = a[count] + b[count];
    const V share = b[count] / at_least_one(total);
    auto state = packed(Plain::joined(unpacked(a), unpacked(b), share, a[count] * share), total);
    // A run with no numbers has no mean to measure a gap from.
    NDFUSE_UNROLL
    for (int field = 0; field < count; ++field) {
      state[field] = select(a[count] == V(T{0}), b[field],
                            select(b[count] == V(T{0}), a[field], state[field]));
    }
    return state;
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, states> state, index_t /*count*/) const {
    const V divisor = state[count] - V(ddof);
    const V spread = Variance<T, Root>::divided(unpacked(state), divisor);
    return {select(state[count] > V(larger(ddof, T{0})), spread, V(T{not_a_number<T>}))};
  }

 private:
  using Plain = std::conditional_t<Root, MomentsForRoot<T>, Moments<T>>;
  enum Field : std::uint8_t { mean, mean_error, squares, count };

  template <class V>
  NDFUSE_FN static V at_least_one(V size) {
    return select(size == V(T{0}), V(T{1}), size);
  }

  template <class V>
  NDFUSE_FN static Values<V, states> packed(Values<V, Plain::states> moments, V size) {
    const V scaled = moments[Plain::scaled_squares];
    V sum = select(Plain::overflowed(moments), -scaled, moments[Plain::squares]);
    if constexpr (Root) {
      if (any(Plain::underflowed(moments))) {
        sum = select(Plain::underflowed(moments), -sqrt(scaled) * V(Plain::shrink), sum);
      }
    }
    return {moments[Plain::mean], moments[Plain::mean_error], sum, size};
  }

  template <class V>
  NDFUSE_FN static Values<V, Plain::states> unpacked(Values<V, states> state) {
    V sum = select(state[squares] < V(T{0}), V(T{infinity<T>}), state[squares]);
    V scaled = -state[squares];
    if constexpr (Root) {
      const auto is_root = scaled > V(T{0}) && scaled < V(range_step<T, -3> * 2);
      const V grown = scaled * V(Plain::grow);
      sum = select(is_root, scaled * scaled, sum);
      scaled = select(is_root, grown * grown, scaled);
    }
    return {state[mean], state[mean_error], sum, scaled};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
