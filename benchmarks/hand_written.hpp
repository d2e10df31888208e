// The loops that an expert would write in xsimd for one known case: float32, aligned, contiguous,
// and rows that are a multiple of four batches. Each comes with plain and with streaming stores.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include <ndfuse/cpu/simd.hpp>

namespace bench {

template <bool Stream>
struct HandWritten {
  using Batch = xsimd::batch<float>;
  static constexpr std::int64_t lanes = Batch::size;

  std::int64_t rows;
  std::int64_t columns;

  static Batch load(const float* from) { return Batch::load_aligned(from); }

  static void store(float* to, Batch batch) {
    if constexpr (Stream) {
      batch.store(to, xsimd::stream_mode{});
    } else {
      batch.store_aligned(to);
    }
  }

  // Four chains, to hide the latency of each step.
  template <class Step>
  [[nodiscard]] float sum(Step step) const {
    Batch a(0.F);
    Batch b(0.F);
    Batch c(0.F);
    Batch d(0.F);
    for (std::int64_t i = 0, end = columns; i < end; i += 4 * lanes) {
      a = step(a, i);
      b = step(b, i + lanes);
      c = step(c, i + 2 * lanes);
      d = step(d, i + 3 * lanes);
    }
    return xsimd::reduce_add((a + b) + (c + d));
  }

  void add(const float* x, const float* y, float* out) const {
    for (std::int64_t i = 0, end = rows * columns; i < end; i += lanes) {
      store(out + i, load(x + i) + load(y + i));
    }
  }

  void normalize(const float* x, float* out) const {
    for (std::int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
      const float squares = sum([x](Batch total, std::int64_t i) {
        const Batch value = load(x + i);
        return xsimd::fma(value, value, total);
      });
      const Batch scale(1 / std::max(std::sqrt(squares), 1e-12F));
      for (std::int64_t i = 0, end = columns; i < end; i += lanes) {
        store(out + i, load(x + i) * scale);
      }
    }
  }

  void layer_norm(const float* x, const float* weight, const float* bias, float* out) const {
    for (std::int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
      const float total = sum([x](Batch partial, std::int64_t i) { return partial + load(x + i); });
      standardize(x, total, weight, bias, out);
    }
  }

  // `scratch` holds one row.
  void add_layer_norm(const float* x, const float* y, const float* weight, const float* bias,
                      float* scratch, float* out) const {
    for (std::int64_t row = 0; row < rows; ++row, x += columns, y += columns, out += columns) {
      const float total = sum([=](Batch partial, std::int64_t i) {
        const Batch value = load(x + i) + load(y + i);
        value.store_aligned(scratch + i);
        return partial + value;
      });
      standardize(scratch, total, weight, bias, out);
    }
  }

  void softmax(const float* x, float* scratch, float* out) const {
    for (std::int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
      Batch even(-std::numeric_limits<float>::infinity());
      Batch odd = even;
      for (std::int64_t i = 0, end = columns; i < end; i += 2 * lanes) {
        even = xsimd::max(even, load(x + i));
        odd = xsimd::max(odd, load(x + i + lanes));
      }
      const Batch peak(xsimd::reduce_max(xsimd::max(even, odd)));
      const Batch scale(1 / sum([=](Batch partial, std::int64_t i) {
                          const Batch value = xsimd::exp(load(x + i) - peak);
                          value.store_aligned(scratch + i);
                          return partial + value;
                        }));
      for (std::int64_t i = 0, end = columns; i < end; i += lanes) {
        store(out + i, load(scratch + i) * scale);
      }
    }
  }

 private:
  void standardize(const float* row, float total, const float* weight, const float* bias,
                   float* out) const {
    const float inverse_count = 1 / static_cast<float>(columns);
    const Batch mean(total * inverse_count);
    const float squares = sum([=](Batch partial, std::int64_t i) {
      const Batch deviation = load(row + i) - mean;
      return xsimd::fma(deviation, deviation, partial);
    });
    const Batch scale(1 / std::sqrt(squares * inverse_count + 1e-5F));
    for (std::int64_t i = 0, end = columns; i < end; i += lanes) {
      store(out + i, xsimd::fma((load(row + i) - mean) * scale, load(weight + i), load(bias + i)));
    }
  }
};

}  // namespace bench
