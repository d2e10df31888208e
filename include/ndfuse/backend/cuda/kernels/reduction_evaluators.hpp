// The evaluators of reductions and row nodes, in the form that evaluators.hpp describes.
#pragma once

#include <utility>

#include <ndfuse/backend/cuda/kernels/evaluators.hpp>
#include <ndfuse/backend/cuda/kernels/nested_walk.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// Reads the results of a reduction that an earlier pass stored. They are usually the same all along
// a row, and are then loaded once. Otherwise they are loaded at the moment of use, which is quick
// because they are few and stay in the cache.
template <class T, int Results>
class StoredResults {
 public:
  __device__ explicit StoredResults(const Entry& entry) : entry_(entry) {}

  [[nodiscard]] __device__ bool are_uniform() const {
    return entry_.stride == 0 && entry_.has_jumps == 0;
  }

  template <class Walk>
  [[nodiscard]] __device__ __forceinline__ math::Values<T, Results> of_row(const Walk& walk) const {
    if (!are_uniform() || !walk.takes(0)) {
      return {};
    }
    const Cursor<T> cursor(walk, entry_);
    return generate<Results>(
        [&](int result) { return cursor.elements[result * entry_.cross_stride]; });
  }

  // Loads one step of each of the results.
  template <class Walk>
  [[nodiscard]] __device__ __forceinline__ auto at(const Walk& walk, int step) const {
    Cursor<T> cursor(walk, entry_);
    return generate<Results>([&](int /*result*/) {
      typename Walk::template Raw<T> raw;
      walk.template fetch<1>(cursor, step, &raw);
      cursor.elements += entry_.cross_stride;
      return Walk::template unpack<T>(raw);
    });
  }

 private:
  const Entry& entry_;
};

// The elements that a thread takes from the axis of a nested reduction at a time.
inline constexpr int nested_width = 4;

// Computes a nested reduction for each element of one step, within one thread. The reducer must be
// a single op, such as a sum. `entry` is the reduction's own entry.
template <class Reducer, class Input, class Walk>
__device__ __forceinline__ auto fold_nested(const Walk& walk, const Entry& entry, int step) {
  using Inner = NestedWalk<Walk, nested_width>;
  using T = lane_t<typename Reducer::Input>;
  const typename Reducer::Combine combine{};
  const auto depth = static_cast<int>(walk.geometry().depth);
  const Inner first(walk, step, 0);
  Context<Inner> context{first, &entry + 1};
  typename Input::template On<Inner, false> input(context);

  auto totals = generate<Walk::width>([](int) { return Reducer::identity(); });
  NDFUSE_NO_UNROLL
  for (int done = 0; done < depth; done += nested_width) {
    const Inner inner(walk, step, done);
    fetch_steps<fetch_registers, false>(input, inner, nullptr, [&](int element) {
      const auto pack = input.template at<false>(inner, element);
      T part = pack[0];
      NDFUSE_DEVICE_UNROLL
      for (int index = 1; index < nested_width; ++index) {
        part = inner.has(element, index) ? combine(part, pack[index]) : part;
      }
      totals[element] = combine(totals[element], part);
    });
  }
  const auto reducer = entry.parameter<Reducer>();
  return generate<Walk::width>(
      [&](int element) { return reducer.finish(state_of<Reducer>{totals[element]}, depth)[0]; });
}

// A reduction as an operand. Its entry's role says where its result comes from.
template <class Reducer, class Input>
struct ReadReduction {
  static constexpr bool is_nestable = Input::traits.reductions == 0 && math::SingleFold<Reducer>;

  static constexpr Traits traits = [] {
    Traits sum =
        Traits{.entries = 1, .reductions = 1, .rescues = Rescuing<Reducer>} + Input::traits;
    sum.nestable = int{is_nestable};
    sum.varies = false;
    return sum;
  }();

  template <class Walk, bool Fuses>
  class On : public FetchesNothing {
   public:
    using T = lane_t<typename Reducer::Input>;

    __device__ __forceinline__ explicit On(Context<Walk>& context)
        : entry_(context.take(traits.entries)) {
      if (entry_.role == Entry::Role::in_memory) {
        value_ = Stored(entry_).of_row(context.walk)[0];
      } else if constexpr (Fuses) {
        if (entry_.role == Entry::Role::repeated) {
          memcpy(&value_, &context.memos[entry_.identity], sizeof value_);
        } else {
          const Walk& walk = context.walk;
          Context<Walk> below{walk, &entry_ + 1, context.memos, context.last_row};
          const auto held = hold<Input, true>(below);
          const auto reducer = entry_.parameter<Reducer>();
          value_ = reducer.finish(accumulate_row(reducer, held, walk), walk.geometry().columns)[0];
          memcpy(&context.memos[entry_.identity], &value_, sizeof value_);
        }
      }
    }

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& walk, int step) const {
      if constexpr (is_nestable && is_nesting<Walk>) {
        if (entry_.role == Entry::Role::nested) {
          return fold_nested<Reducer, Input>(walk, entry_, step);
        }
      }
      if (Uniform || is_uniform()) {
        return generate<Walk::width>([&](int) { return value_; });
      }
      return Stored(entry_).at(walk, step)[0];
    }

    [[nodiscard]] __device__ bool is_uniform() const {
      return entry_.role == Entry::Role::in_memory ? Stored(entry_).are_uniform() : Fuses;
    }

    [[nodiscard]] __device__ T value() const { return value_; }

   private:
    using Stored = StoredResults<T, 1>;

    const Entry& entry_;
    T value_{};
  };
};

// The evaluator of a row node, such as layer_norm, which maps each element with the statistics of
// its row. A kernel that Fuses computes the statistics of every row node, and any other kernel
// reads them from memory.
template <class Reducer, class Input>
struct MapRow {
  static constexpr Traits traits = Traits{.entries = 1,
                                          .reductions = 1,
                                          .row_nodes = 1,
                                          .varies = true,
                                          .rescues = Rescuing<Reducer>} +
                                   Input::traits;

  using Element = lane_t<typename Reducer::Input>;

  // Applies the row node's function to the elements of one step. result(number, index) must give
  // the statistic with that number, for the element with that index.
  template <int Width, class Result>
  __device__ __forceinline__ static auto apply(const math::Values<Element, Width>& x,
                                               Result result) {
    return [&]<int... Number>(std::integer_sequence<int, Number...>) {
      const typename Reducer::Apply op{};
      return generate<Width>([&](int index) { return op(x[index], result(Number, index)...); });
    }(std::make_integer_sequence<int, Reducer::results>{});
  }

  template <class Walk>
  class Fused : public FetchesNothing {
   public:
    using T = Element;

    __device__ __forceinline__ explicit Fused(Context<Walk>& context)
        : reducer_(context.take(1).template parameter<Reducer>()),
          held_(hold<Input, true>(context)),
          results_(reducer_.finish(accumulate_row(reducer_, held_, context.walk),
                                   context.walk.geometry().columns)) {}

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& /*walk*/, int step) const {
      return apply(held_.steps[step], [&](int result, int /*index*/) { return results_[result]; });
    }

   private:
    Reducer reducer_;
    Held<T, Walk> held_;
    math::Values<T, Reducer::results> results_;
  };

  template <class Walk>
  class Stored {
    using Source = typename Input::template On<Walk, false>;

   public:
    using T = Element;
    static constexpr int registers = Source::registers;
    static constexpr int arrays = Source::arrays;

    __device__ __forceinline__ explicit Stored(Context<Walk>& context)
        : stored_(context.take(1)), source_(context), results_(stored_.of_row(context.walk)) {}

    template <class Visit>
    __device__ __forceinline__ void for_arrays(Visit visit) {
      source_.for_arrays(visit);
    }

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& walk, int step) {
      const auto x = source_.template at<Uniform>(walk, step);
      if (stored_.are_uniform()) [[likely]] {
        return apply(x, [&](int result, int /*index*/) { return results_[result]; });
      }
      const auto results = stored_.at(walk, step);
      return apply(x, [&](int result, int index) { return results[result][index]; });
    }

   private:
    StoredResults<T, Reducer::results> stored_;
    Source source_;
    math::Values<T, Reducer::results> results_;
  };

  template <class Walk, bool Fuses>
  using On = std::conditional_t<Fuses, Fused<Walk>, Stored<Walk>>;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
