// The nodes of a tree as device code. No rank appears in these types.
//
// Each has `Traits`, and a class template On<Walk, Fuses>. A thread builds that from the node's
// entries, which is when fused reductions are computed, and then asks it for the values at(step).
#pragma once

#include <ndfuse/cuda/rows.hpp>
#include <ndfuse/expr/nodes.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

struct Traits {
  int entries = 0;
  int reductions = 0;
  int widest = 1;  // The largest element, in bytes.

  friend constexpr Traits operator+(Traits a, Traits b) {
    return {a.entries + b.entries, a.reductions + b.reductions, larger(a.widest, b.widest)};
  }
};

// Room for any one element.
using Memo = math::Values<std::uint64_t, 2>;

// What the constructors of one thread's evaluators share.
template <class Walk>
struct Context {
  const Walk& walk;
  const Entry* next;
  Memo* memos;

  // The first of the next entries.
  const __device__ Entry& take(int count) {
    const Entry& first = *next;
    next += count;
    return first;
  }
};

template <class Element>
struct ReadArray {
  static constexpr Traits traits{.entries = 1, .widest = sizeof(Element)};

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = Element;

    __device__ explicit On(Context<Walk>& context) : cursor_(context.walk, *context.next++) {
      cursor_.template prepare_to_load<Walk>();
    }

    [[nodiscard]] __device__ auto at(const Walk& walk, int step) const {
      return walk.load(cursor_, step);
    }

   private:
    Cursor<T> cursor_;
  };
};

struct ReadPosition {
  static constexpr Traits traits{.entries = 1, .widest = sizeof(index_t)};

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = index_t;

    __device__ explicit On(Context<Walk>& context)
        : entry_(*context.next++), start_(context.walk.start(entry_)) {}

    [[nodiscard]] __device__ auto at(const Walk& walk, int step) const {
      return generate<Walk::width>(
          [&](int index) { return start_ + walk.offset(entry_, step, index); });
    }

   private:
    const Entry& entry_;
    index_t start_;
  };
};

template <class Element>
struct ReadConstant {
  static constexpr Traits traits{.entries = 1, .widest = sizeof(Element)};

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = Element;

    __device__ explicit On(Context<Walk>& context)
        : value_(context.next++->template parameter<T>()) {}

    [[nodiscard]] __device__ auto at(const Walk& /*walk*/, int /*step*/) const {
      return generate<Walk::width>([&](int) { return value_; });
    }

   private:
    T value_;
  };
};

// An op, or the function of a call. One that holds constants has entries, before its inputs'.
template <class Element, class Op, class... Inputs>
struct ApplyOp {
  static constexpr bool has_constants = !std::is_empty_v<Op>;
  static constexpr int own_entries = has_constants ? Entry::count_for<Op> : 0;
  static constexpr Traits traits =
      (Traits{.entries = own_entries, .widest = sizeof(Element)} + ... + Inputs::traits);

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = Element;

    // Braces evaluate left to right, which is the order of the entries.
    __device__ explicit On(Context<Walk>& context)
        : op_(has_constants ? context.take(own_entries).template parameter<Op>() : Op{}),
          inputs_{{typename Inputs::template On<Walk, Fuses>(context)}...} {}

    [[nodiscard]] __device__ auto at(const Walk& walk, int step) const {
      return inputs_.apply(
          [&](const auto&... inputs) { return zip(walk, step, inputs.at(walk, step)...); });
    }

   private:
    // A constant may be a pointer, which the filler of a missing element must not index.
    template <class... Packs>
    [[nodiscard]] __device__ auto zip(const Walk& walk, int step, const Packs&... packs) const {
      return generate<Walk::width>([&](int index) {
        return !has_constants || walk.has(step, index) ? T(op_(packs[index]...)) : T{};
      });
    }

    Op op_;
    Children<typename Inputs::template On<Walk, Fuses>...> inputs_;
  };
};

// A reduction as an operand: computed here, taken from the entry that computed it, or read from
// where an earlier pass stored it.
template <class Reducer, class Input>
struct ReadReduction {
  static constexpr Traits traits = Traits{.entries = 1, .reductions = 1} + Input::traits;

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = lane_t<typename Reducer::Input>;

    __device__ explicit On(Context<Walk>& context) : cursor_(context.walk, *context.next) {
      const Entry& entry = cursor_.entry;
      T& result = cursor_.filler;
      if (is_stored()) {
        cursor_.template prepare_to_load<Walk>();
      } else if (entry.role == Entry::Role::repeated) {
        memcpy(&result, &context.memos[entry.memo], sizeof result);
      } else if constexpr (Fuses) {
        Context<Walk> below{context.walk, context.next + 1, context.memos};
        const typename Input::template On<Walk, Fuses> input(below);
        const auto reducer = entry.parameter<Reducer>();
        result = reducer.finish(scan_row(reducer, input, context.walk), context.walk.size())[0];
        memcpy(&context.memos[entry.memo], &result, sizeof result);
      }
      context.next += traits.entries;
    }

    [[nodiscard]] __device__ auto at(const Walk& walk, int step) const {
      if (is_stored()) {
        return walk.load(cursor_, step);
      }
      return generate<Walk::width>([&](int) { return cursor_.filler; });
    }

   private:
    [[nodiscard]] __device__ bool is_stored() const {
      return !Fuses || cursor_.entry.role == Entry::Role::in_memory;
    }

    Cursor<T> cursor_;
  };
};

// A resident walk is chosen only when every row node is fused, so it has no code for stored ones.
template <class Reducer, class Input>
struct MapRow {
  static constexpr Traits traits = Traits{.entries = 1, .reductions = 1} + Input::traits;

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = lane_t<typename Reducer::Input>;

    __device__ explicit On(Context<Walk>& context)
        : stored_(context.walk, *context.next++), held_(Source(context), context.walk) {
      if constexpr (Fuses) {
        if (is_fused()) {
          const auto reducer = stored_.entry.template parameter<Reducer>();
          results_ = reducer.finish(scan_row(reducer, held_, context.walk), context.walk.size());
        }
      }
    }

    [[nodiscard]] __device__ auto at(const Walk& walk, int step) const {
      return apply(walk, step, std::make_integer_sequence<int, Reducer::results>{});
    }

   private:
    using Source = typename Input::template On<Walk, Fuses>;
    using Pack = math::Values<T, Walk::width>;

    [[nodiscard]] __device__ bool is_fused() const {
      return Fuses && (Walk::resident_steps > 0 || stored_.entry.role == Entry::Role::fused);
    }

    [[nodiscard]] __device__ Cursor<T> stored_result(int result) const {
      Cursor<T> cursor = stored_;
      cursor.elements += result * cursor.entry.plane;
      return cursor;
    }

    template <int... Result>
    [[nodiscard]] __device__ Pack apply(const Walk& walk, int step,
                                        std::integer_sequence<int, Result...> /*results*/) const {
      const typename Reducer::Apply op{};
      const Pack x = held_.at(walk, step);
      if (is_fused()) {
        return generate<Walk::width>([&](int index) { return op(x[index], results_[Result]...); });
      }
      const Pack stored[] = {walk.load(stored_result(Result), step)...};
      return generate<Walk::width>(
          [&](int index) { return op(x[index], stored[Result][index]...); });
    }

    Cursor<T> stored_;
    Held<Source, Walk> held_;
    math::Values<T, Reducer::results> results_{};
  };
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
