// The vector loop of a segment.
#pragma once

#include <cstring>

#include <ndfuse/cpu/code.hpp>
#include <ndfuse/cpu/copy.hpp>
#include <ndfuse/cpu/simd.hpp>
#include <ndfuse/expr/nodes.hpp>
#include <ndfuse/math/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// An evaluator is a tree of the three types below. It is built as a local from the call, so its
// pointers and constants stay in registers. Its members are:
//
//   reads_statistic      whether it may run between the folds of a fused pass
//   is_usual()           whether each slot has the kind of mask that its place in the tree suggests
//   start_row(row)
//   at<Usual>(offset)    the batch at a byte offset in the row; the usual form needs no masks
struct CallReader {
  const Slot* slots;
  const int* inputs;
  const std::byte* parameters;

  template <class T>
  NDFUSE_HOST_CALLEE T take() {
    const T value = read_parameters<T>(parameters);
    parameters += std::is_empty_v<T> ? 0 : sizeof(T);
    return value;
  }
};

template <class T, bool UsuallySplat>
class Load {
 public:
  using V = Batch<T>;

  static constexpr bool reads_statistic = UsuallySplat;

  NDFUSE_HOST_CALLEE explicit Load(CallReader& reader) : slot_(reader.slots[*reader.inputs++]) {}

  [[nodiscard]] bool is_usual() const { return (slot_.mask == 0) == UsuallySplat; }

  void start_row(index_t row) {
    row_ = slot_.data + row * slot_.row_stride;
    if constexpr (UsuallySplat) {
      splat_ = load_batch<V>(row_);
    }
  }

  template <bool Usual>
  [[nodiscard]] V at(index_t offset) const {
    if constexpr (Usual && UsuallySplat) {
      return splat_;
    } else {
      return load_batch<V>(row_ + (Usual ? offset : offset & slot_.mask));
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

  NDFUSE_HOST_CALLEE explicit Splat(CallReader& reader) : batch_(reader.take<T>()) {}

  [[nodiscard]] bool is_usual() const { return true; }
  void start_row(index_t /*row*/) {}

  template <bool Usual>
  [[nodiscard]] V at(index_t /*offset*/) const {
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
  [[nodiscard]] V at(index_t offset) const {
    return inputs_.apply([this, offset](const Inputs&... inputs) {
      return apply_to_lanes(op_, inputs.template at<Usual>(offset)...);
    });
  }

 private:
  [[no_unique_address]] Op op_;  // Empty, unless it is a user's.
  Children<Inputs...> inputs_;
};

template <class Evaluator, bool Usual>
void map_tile(Evaluator& evaluator, const MapCall& call) {
  using V = typename Evaluator::V;
  using T = typename V::value_type;
  const bool stream = call.stream;
  const index_t last = call.columns * size_of<T> - batch_bytes;
  // After a fold, this loop's input is in the L1 cache and memory would stand idle.
  const bool prefetching = Usual && Evaluator::reads_statistic && call.upcoming[0] != nullptr;

  for (index_t row = 0; row < call.rows; ++row) {
    std::byte* const out = call.out + row * call.out_row_stride;
    const auto store = [out](index_t offset, const V& batch, bool streamed) {
      if (streamed) {
        store_streaming(reinterpret_cast<T*>(out + offset), batch);
      } else {
        store_batch(out + offset, batch);
      }
    };
    const auto next_tile = [&](const Slot* slot) {
      return prefetching ? reinterpret_cast<std::uintptr_t>(slot->data) +
                               static_cast<std::uintptr_t>((call.rows + row) * slot->row_stride)
                         : 0;
    };
    const std::uintptr_t first = next_tile(call.upcoming[0]);
    const std::uintptr_t second = next_tile(call.upcoming[1]);
    evaluator.start_row(row);
    // The last batch ends with the row and may overlap the one before, so there is no scalar tail.
    // It is computed first, because the output may be one of the inputs.
    const V tail = evaluator.template at<Usual>(last);
    for (index_t offset = 0; offset < last; offset += batch_bytes) {
      if (prefetching) {
        prefetch(first + to_size(offset));
        prefetch(second + to_size(offset));
      }
      store(offset, evaluator.template at<Usual>(offset), stream);
    }
    store(last, tail, stream && last % batch_bytes == 0);
  }
}

template <class Evaluator>
NDFUSE_FLATTEN NDFUSE_NOINLINE void run_map(const MapCall& call) {
  CallReader reader{call.slots, call.inputs, call.parameters};
  Evaluator evaluator(reader);
  if (evaluator.is_usual()) {
    map_tile<Evaluator, true>(evaluator, call);
  } else {
    map_tile<Evaluator, false>(evaluator, call);
  }
}

template <class Evaluator>
inline constexpr Code map_code{.copy = Copier<size_of<typename Evaluator::V::value_type>>::copy,
                               .map = run_map<Evaluator>};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
