// What the suite asks of a contender. Each is a module of its own, since their headers and
// libraries clash: xtensor, for one, needs another version of xsimd.
#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <string_view>
#include <vector>

namespace bench {

using Job = std::function<void()>;
using Jobs = std::vector<Job>;

enum class Op : std::uint8_t {
  add,             // x + y
  arithmetic,      // x * y + x * 2 - y
  scale_shift,     // x * w + b
  add_transposed,  // x + y.T, both square
  image,           // x / 255, from uint8 HWC to CHW
  sum,             // Along the axis, as are the rest.
  normalize,
  layer_norm,      // With w and b, and along the last axis.
  add_layer_norm,  // Of x + y.
  softmax,
};

inline constexpr std::string_view op_names[] = {
    "add", "arithmetic", "scale_shift", "add_transposed", "image",
    "sum", "normalize",  "layer_norm",  "add_layer_norm", "softmax"};

enum class Type : std::uint8_t { float32, float64, bfloat16 };

inline constexpr std::string_view type_names[] = {"float32", "float64", "bfloat16"};

inline constexpr float layer_norm_eps = 1e-5F;
inline constexpr float normalize_eps = 1e-12F;

struct Problem {
  Op op;
  std::vector<std::int64_t> shape;  // Of x and y.
  int axis = 1;
  Type type = Type::float32;
  bool dynamic_rank = false;
  // With two axes, x and y may be slices of wider rows: wide[:, :length * step:step].
  std::int64_t padding = 0;
  std::int64_t step = 1;
  std::int64_t misalignment = 0;  // Of x, y and out from 64 bytes, in elements.

  const void* x = nullptr;
  const void* y = nullptr;
  const void* w = nullptr;
  const void* b = nullptr;
  void* out = nullptr;  // Row-major, with no gaps.

  // The axes before the axis as one, the axis, and those after it as one.
  [[nodiscard]] std::int64_t outer() const { return size() / length() / inner(); }
  [[nodiscard]] std::int64_t length() const { return shape[static_cast<std::size_t>(axis)]; }
  [[nodiscard]] std::int64_t inner() const { return size_from(axis + 1); }

  [[nodiscard]] std::int64_t size() const { return size_from(0); }
  [[nodiscard]] std::int64_t out_size() const { return op == Op::sum ? size() / length() : size(); }
  [[nodiscard]] bool contiguous() const { return padding == 0 && step == 1; }

  [[nodiscard]] std::vector<std::int64_t> strides() const {
    std::vector<std::int64_t> all;
    for (int next = 1; next <= std::ssize(shape); ++next) {
      all.push_back(size_from(next) * step + (next == 1 ? padding : 0));
    }
    return all;
  }

 private:
  [[nodiscard]] std::int64_t size_from(int first) const {
    return std::accumulate(shape.begin() + first, shape.end(), std::int64_t{1},
                           std::multiplies<>{});
  }
};

}  // namespace bench

// Adds a job for each way that an expert might solve the problem, or none if the contender cannot.
// The fastest counts. The problem outlives its jobs.
extern "C" [[gnu::visibility("default")]] void prepare(const bench::Problem& problem,
                                                       bench::Jobs& jobs);
