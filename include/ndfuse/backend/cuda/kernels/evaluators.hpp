// An evaluator is the device code for one node of an expression tree. This file has the evaluators
// of arrays, constants and elementwise ops. Their types do not depend on ranks.
//
// Each evaluator has `traits`, and a class template On<Walk, Fuses> that a thread constructs from
// the node's entries. If Fuses is true, the constructor computes the node's reductions; otherwise
// they are read from memory. The thread then calls for_arrays(visit) to start the loads of the
// node's `arrays`, which together take `registers` for each step. Last, at<Uniform>(walk, step)
// gives the elements of each step. Uniform promises that every reduction has one result for the
// whole row.
#pragma once

#include <ndfuse/backend/cuda/kernels/rows.hpp>
#include <ndfuse/core/children.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// A reducer that reduces a row a second time if its arithmetic overflowed. The code for that takes
// more registers.
template <class Reducer>
concept Rescuing = Reducer::rescales_on_overflow;

struct Traits {
  int entries = 0;
  int reductions = 0;
  int row_nodes = 0;
  int nestable = 0;          // The reductions that one thread can compute, under no other.
  int widest = 1;            // The largest element, in bytes.
  int widest_in_memory = 0;  // The same among the arrays.
  bool varies = false;       // It is more than a function of reductions and constants.
  bool rescues = false;      // A reducer in it is Rescuing.

  friend constexpr Traits operator+(Traits a, Traits b) {
    return {a.entries + b.entries,      a.reductions + b.reductions,
            a.row_nodes + b.row_nodes,  a.nestable + b.nestable,
            larger(a.widest, b.widest), larger(a.widest_in_memory, b.widest_in_memory),
            a.varies || b.varies,       a.rescues || b.rescues};
  }
};

// Holds the result of a reduction, of any element type, for the entries that repeat it.
using Memo = math::Values<std::uint64_t, 2>;

// What the constructors of one thread's evaluators share.
template <class Walk>
struct Context {
  const Walk& walk;
  const Entry* next;
  Memo* memos = nullptr;
  LastRow* last_row = nullptr;

  // Consumes `count` entries, and returns the first of them.
  const __device__ Entry& take(int count) {
    const Entry& first = *next;
    next += count;
    return first;
  }
};

// Evaluates the thread's part of a reduction's input row into registers. `context` must be at the
// first entry of that input.
template <class Input, bool Fuses, class Walk>
__device__ __forceinline__ auto hold(Context<Walk>& context) {
  using Source = typename Input::template On<Walk, Fuses>;
  return Held<typename Source::T, Walk>(Source(context), context.walk, context.last_row,
                                        std::bool_constant<(Input::traits.reductions > 0)>{});
}

// The base of the evaluators that have nothing to load ahead.
struct FetchesNothing {
  static constexpr int registers = 0;
  static constexpr int arrays = 0;

  template <class Visit>
  __device__ void for_arrays(Visit /*visit*/) {}
};

template <class Element>
struct ReadArray {
  static constexpr Traits traits{
      .entries = 1, .widest = sizeof(Element), .widest_in_memory = sizeof(Element), .varies = true};

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = Element;
    static constexpr int registers = Walk::template registers<T>;
    static constexpr int arrays = 1;

    __device__ __forceinline__ explicit On(Context<Walk>& context)
        : cursor_(context.walk, context.take(1)) {}

    template <class Visit>
    __device__ __forceinline__ void for_arrays(Visit visit) {
      visit(*this);
    }

    [[nodiscard]] __device__ __forceinline__ int identity() const { return cursor_.entry.identity; }

    // Each of these three sets `Count` steps, from the step `first` on.
    template <int Count>
    __device__ __forceinline__ void load(const Walk& walk, int first) {
      walk.template fetch<Count>(cursor_, first, raw_ + first);
    }

    template <int Count>
    __device__ __forceinline__ void clear(int first) {
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < Count; ++step) {
        raw_[first + step] = {};
      }
    }

    template <int Count>
    __device__ __forceinline__ void copy(const On& twin, int first) {
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < Count; ++step) {
        raw_[first + step] = twin.raw_[first + step];
      }
    }

    __device__ __forceinline__ void save(LastRow& row) const {
      if constexpr (sizeof raw_ <= sizeof row.words) {
        row.identity = identity();
        memcpy(row.words, raw_, sizeof raw_);
      }
    }

    // Takes the saved elements, and returns whether they are this array's.
    __device__ __forceinline__ bool restore(const LastRow& row) {
      if constexpr (sizeof raw_ <= sizeof row.words) {
        memcpy(static_cast<void*>(raw_), row.words, sizeof raw_);
      }
      return row.identity == identity();
    }

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& /*walk*/, int step) const {
      return Walk::template unpack<T>(raw_[step]);
    }

   private:
    Cursor<T> cursor_;
    typename Walk::template Raw<T> raw_[to_size(Walk::steps)];
  };
};

struct ReadPosition {
  static constexpr Traits traits{.entries = 1, .widest = sizeof(index_t), .varies = true};

  template <class Walk, bool Fuses>
  class On : public FetchesNothing {
   public:
    using T = index_t;

    __device__ __forceinline__ explicit On(Context<Walk>& context)
        : entry_(context.take(1)),
          start_(entry_.parameter<index_t>() + context.walk.start(entry_)) {}

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& walk, int step) const {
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
  class On : public FetchesNothing {
   public:
    using T = Element;

    __device__ __forceinline__ explicit On(Context<Walk>& context)
        : value_(context.take(1).template parameter<T>()) {}

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& /*walk*/, int /*step*/) const {
      return generate<Walk::width>([&](int) { return value_; });
    }

    // An evaluator that reads no array has these two members. They say whether it has one value for
    // the whole row, and what that value is.
    [[nodiscard]] __device__ bool is_uniform() const { return true; }
    [[nodiscard]] __device__ T value() const { return value_; }

   private:
    T value_;
  };
};

// Applies an op, or the function of a call, to its inputs. A function that holds constants keeps
// them in entries of its own, which come before those of its inputs.
template <class Element, class Op, class... Inputs>
struct ApplyOp {
  static constexpr bool has_constants = !std::is_empty_v<Op>;
  static constexpr int own_entries = has_constants ? Entry::count_for<Op> : 0;
  // A constant may be a pointer, which must be indexed only for elements that exist.
  static constexpr Traits traits =
      (Traits{.entries = own_entries, .widest = sizeof(Element), .varies = has_constants} + ... +
       Inputs::traits);

  template <class Walk, bool Fuses>
  class On {
   public:
    using T = Element;
    static constexpr int registers = (0 + ... + Inputs::template On<Walk, Fuses>::registers);

    // With too many arrays for the registers, each input is loaded when it is needed.
    static constexpr bool fetches_ahead = registers <= fetch_registers;
    static constexpr int arrays =
        fetches_ahead ? (0 + ... + Inputs::template On<Walk, Fuses>::arrays) : 0;

    // Braces evaluate left to right, which is the order of the entries.
    __device__ __forceinline__ explicit On(Context<Walk>& context)
        : op_(has_constants ? context.take(own_entries).template parameter<Op>() : Op{}),
          inputs_{{typename Inputs::template On<Walk, Fuses>(context)}...} {
      if constexpr (is_statistic) {
        if (is_uniform()) {
          value_ = inputs_.apply(
              [&](const auto&... inputs) { return math::rounded(T(op_(inputs.value()...))); });
        }
      }
    }

    template <class Visit>
    __device__ __forceinline__ void for_arrays(Visit visit) {
      if constexpr (fetches_ahead) {
        inputs_.apply([&](auto&... inputs) { (inputs.for_arrays(visit), ...); });
      }
    }

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& walk, int step) {
      if constexpr (is_statistic) {
        if (Uniform || is_uniform()) [[likely]] {
          return generate<Walk::width>([&](int) { return value_; });
        }
      }
      return inputs_.apply(
          [&](auto&... inputs) { return zip(walk, step, read<Uniform>(inputs, walk, step)...); });
    }

    [[nodiscard]] __device__ bool is_uniform() const {
      return inputs_.apply([](const auto&... inputs) { return (inputs.is_uniform() && ...); });
    }

    [[nodiscard]] __device__ T value() const { return value_; }

   private:
    // Arithmetic on the results of reductions is done once for the row, where they allow.
    static constexpr bool is_statistic = !traits.varies;

    template <bool Uniform, class Input>
    __device__ __forceinline__ static auto read(Input& input, const Walk& walk, int step) {
      if constexpr (!fetches_ahead) {
        fetch_arrays<1, false>(input, walk, step);
      }
      return input.template at<Uniform>(walk, step);
    }

    template <class... Packs>
    [[nodiscard]] __device__ __forceinline__ auto zip(const Walk& walk, int step,
                                                      const Packs&... packs) const {
      return generate<Walk::width>([&](int index) {
        return !has_constants || (walk.takes(step) && walk.has(step, index))
                   ? math::rounded(T(op_(packs[index]...)))
                   : T{};
      });
    }

    Op op_;
    Children<typename Inputs::template On<Walk, Fuses>...> inputs_;
    T value_{};
  };
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
