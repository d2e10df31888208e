// The vector loop of a segment.
#pragma once

#include <cstring>
#include <utility>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/simd/complex_batches.hpp>
#include <ndfuse/backend/cpu/simd/narrow_storage.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/core/children.hpp>
#include <ndfuse/expr/tree.hpp>
#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// An evaluator is a tree of the three types below. It is built as a local from the call, so its
// pointers and constants stay in registers. Its members are:
//
//   reads_statistic      whether it may run between the folds of a fused pass
//   operations           how many ops it has
//   long_functions       how many functions as long as exp or sin those ops take
//   is_usual()           whether each slot has the kind of mask that its place in the tree suggests
//   start_row(row)
//   at<Usual>(column)    the batch that starts at a column; the usual form needs no masks
struct CallReader {
  const Slot* slot_table;
  const int* inputs;
  const std::byte* parameters;

  template <class T>
  NDFUSE_HOST_CALLEE T take() {
    const T value = read_parameters<T>(parameters);
    parameters += std::is_empty_v<T> ? 0 : sizeof(T);
    return value;
  }
};

template <class T, bool UsuallySplat, class Stored = T>
class Load {
 public:
  using V = Batch<T>;

  static constexpr bool reads_statistic = UsuallySplat;
  static constexpr int operations = 0;
  static constexpr int long_functions = 0;

  NDFUSE_HOST_CALLEE explicit Load(CallReader& reader)
      : slot_(reader.slot_table[*reader.inputs++]) {}

  [[nodiscard]] bool is_usual() const { return (slot_.mask == 0) == UsuallySplat; }

  void start_row(index_t row) {
    row_ = slot_.data + row * slot_.row_stride;
    if constexpr (UsuallySplat) {
      splat_ = Storage<T, Stored>::load(row_);
    }
  }

  template <bool Usual>
  [[nodiscard]] V at(index_t column) const {
    if constexpr (Usual && UsuallySplat) {
      return splat_;
    } else {
      return Storage<T, Stored>::load(row_ +
                                      (Usual ? column : column & slot_.mask) * size_of<Stored>);
    }
  }

 private:
  Slot slot_;
  const std::byte* row_ = nullptr;
  V splat_{T{0}};
};

template <class T>
class Splat {
 public:
  using V = Batch<T>;

  static constexpr bool reads_statistic = false;
  static constexpr int operations = 0;
  static constexpr int long_functions = 0;

  NDFUSE_HOST_CALLEE explicit Splat(CallReader& reader) : batch_(reader.take<T>()) {}

  [[nodiscard]] bool is_usual() const { return true; }
  void start_row(index_t /*row*/) {}

  template <bool Usual>
  [[nodiscard]] V at(index_t /*column*/) const {
    return batch_;
  }

 private:
  V batch_;
};

template <class T, class Op, class... Inputs>
class Apply {
 public:
  using V = Batch<T>;

  static constexpr bool reads_statistic = (Inputs::reads_statistic || ...);
  static constexpr int operations = (1 + ... + Inputs::operations);
  static constexpr int long_functions = (long_functions_in<Op> + ... + Inputs::long_functions);

  // Braces evaluate left to right, which is the order of the inputs and the parameters.
  NDFUSE_HOST_CALLEE explicit Apply(CallReader& reader)
      : op_(reader.take<Op>()), inputs_{{Inputs(reader)}...} {}

  [[nodiscard]] bool is_usual() const {
    return inputs_.apply([](const Inputs&... inputs) { return (inputs.is_usual() && ...); });
  }

  void start_row(index_t row) {
    inputs_.apply([row](Inputs&... inputs) { (inputs.start_row(row), ...); });
  }

  template <bool Usual>
  [[nodiscard]] V at(index_t column) const {
    return inputs_.apply([this, column](const Inputs&... inputs) {
      using math::rounded;
      return rounded(apply_to_lanes(op_, inputs.template at<Usual>(column)...));
    });
  }

 private:
  [[no_unique_address]] Op op_;  // Empty, unless it is a user's.
  Children<Inputs...> inputs_;
};

// Returns the condition, and tells the compiler which value to lay out the code for.
template <bool Expected>
bool usually(bool condition) {
#if defined(__GNUC__)
  return __builtin_expect(long{condition}, long{Expected}) != 0;
#else
  return condition;
#endif
}

// Fetches the next tile of two arrays, a line for each batch that a loop computes of this one.
class Prefetcher {
 public:
  explicit Prefetcher(const MapCall& call) : upcoming_(call.upcoming) {}

  void start_row(index_t row) {
    if (upcoming_ != nullptr) {
      first_ = row_of(upcoming_[0], row);
      second_ = row_of(upcoming_[1], row);
    }
  }

  // `Expected` says that the loop usually has something to fetch.
  template <bool Expected>
  void fetch(index_t offset) const {
    if (usually<!Expected>(first_ == 0)) {
      return;
    }
    prefetch(first_ + to_size(offset));
    if (second_ != first_) {
      prefetch(second_ + to_size(offset));
    }
  }

 private:
  static std::uintptr_t row_of(const NextTile& tile, index_t row) {
    return tile.address + static_cast<std::uintptr_t>(row * tile.row_stride);
  }

  const NextTile* upcoming_;
  std::uintptr_t first_ = 0;
  std::uintptr_t second_ = 0;
};

// The forms of the loop. A test in it would slow the usual one, which runs from the cache.
enum class Loop : std::uint8_t { usual, beyond_cache, masked };

// Each form of the loop has two copies of the arithmetic, so a longer segment gets fewer forms.
template <class Evaluator>
inline constexpr bool has_usual_form = Evaluator::operations < 8 && Evaluator::long_functions < 4;

template <class Stored, Loop Form, class Evaluator>
void map_tile(Evaluator& evaluator, const MapCall& call) {
  using V = typename Evaluator::V;
  using T = typename V::value_type;
  constexpr bool usual = Form != Loop::masked;
  // Copies, which no store can change. They are made one by one, because the caller has just
  // written the call, and a wider load would have to wait for that.
  std::byte* const first_out = call.out;
  const index_t out_row_stride = call.out_row_stride;
  const index_t rows = call.rows;
  constexpr bool may_stream = Form != Loop::usual && std::same_as<T, Stored>;
  constexpr bool mostly_streams = Form == Loop::beyond_cache && has_usual_form<Evaluator>;
  const bool stream = may_stream && call.stream;
  const index_t last = call.columns - lanes_of<T>;
  Prefetcher prefetcher(call);

  for (index_t row = 0; row < rows; ++row) {
    std::byte* const out = first_out + row * out_row_stride;
    const auto store = [out](index_t column, const V& batch, bool streamed) {
      if (usually<mostly_streams>(streamed)) {
        store_streaming(reinterpret_cast<T*>(out) + column, batch);
      } else {
        Storage<T, Stored>::store(out + column * size_of<Stored>, batch);
      }
    };
    evaluator.start_row(row);
    // After a fold or a transpose, this loop's input is in the cache and memory would stand idle.
    if constexpr (Form == Loop::beyond_cache) {
      prefetcher.start_row(row);
    }
    // The last batch ends with the row and may overlap the one before, so there is no scalar tail.
    // It is computed first, because the output may be one of the inputs.
    const V tail = evaluator.template at<usual>(last);
    // Streaming needs aligned addresses, so the second batch of a row may overlap the first too.
    const index_t aligned = stream ? bytes_to_align(out, batch_bytes) / size_of<T> : 0;
    const index_t first_streamed = stream ? aligned : last;
    for (index_t column = 0, next = aligned == 0 ? lanes_of<T> : aligned; column < last;
         column = next, next += lanes_of<T>) {
      prefetcher.fetch<Evaluator::reads_statistic>(column * size_of<Stored>);
      store(column, evaluator.template at<usual>(column), may_stream && column >= first_streamed);
    }
    prefetcher.fetch<Evaluator::reads_statistic>(last * size_of<Stored>);
    store(last, tail, stream && last % lanes_of<T> == aligned);
  }
}

// The same loop with one copy of the arithmetic, for a segment that takes so long that masks and
// tests cost nothing. Its first turn computes the last batch, which waits on the stack.
template <class Stored, class Evaluator>
void map_tile_compactly(Evaluator& evaluator, const MapCall& call) {
  using T = typename Evaluator::V::value_type;
  constexpr index_t lanes = lanes_of<T>;
  const index_t last = call.columns - lanes;
  for (index_t row = 0; row < call.rows; ++row) {
    std::byte* const out = call.out + row * call.out_row_stride;
    alignas(T) std::byte tail[to_size(lanes) * sizeof(Stored)];
    evaluator.start_row(row);
    NDFUSE_ROLLED
    for (index_t column = -lanes; column < last; column += lanes) {
      Storage<T, Stored>::store(column < 0 ? tail : out + column * size_of<Stored>,
                                evaluator.template at<false>(column < 0 ? last : column));
    }
    std::memcpy(out + last * size_of<Stored>, tail, sizeof tail);
  }
}

// The forms other than the usual one are out of line, so that a small call does not set them up.
template <class Evaluator, class Stored>
NDFUSE_FLATTEN NDFUSE_NOINLINE void run_map_in_any_form(const MapCall& call) {
  CallReader reader{call.slot_table, call.inputs, call.parameters};
  Evaluator evaluator(reader);
  if constexpr (Evaluator::long_functions < 4) {
    if (evaluator.is_usual()) {
      map_tile<Stored, Loop::beyond_cache>(evaluator, call);
      return;
    }
  }
  if constexpr (has_usual_form<Evaluator> && Evaluator::long_functions == 0) {
    map_tile<Stored, Loop::masked>(evaluator, call);
  } else {
    map_tile_compactly<Stored>(evaluator, call);
  }
}

template <class Evaluator, class Stored = typename Evaluator::V::value_type>
NDFUSE_FLATTEN NDFUSE_NOINLINE void run_map(const MapCall& call) {
  if constexpr (has_usual_form<Evaluator>) {
    if (!call.stream && call.upcoming == nullptr) [[likely]] {
      CallReader reader{call.slot_table, call.inputs, call.parameters};
      Evaluator evaluator(reader);
      if (evaluator.is_usual()) [[likely]] {
        map_tile<Stored, Loop::usual>(evaluator, call);
        return;
      }
    }
  }
  run_map_in_any_form<Evaluator, Stored>(call);
}

template <class Evaluator, class Stored = typename Evaluator::V::value_type>
inline constexpr KernelTable map_kernels{.copy = copy_items<size_of<Stored>>,
                                         .map = run_map<Evaluator, Stored>};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
