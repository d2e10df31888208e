// The loops that an expert would write in xsimd for one known case: float32, aligned, contiguous,
// and rows that are a multiple of four batches. Each comes with plain and with streaming stores.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include <ndfuse/backend/cpu/simd/simd.hpp>

#include "problem.hpp"

namespace bench {
namespace {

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

  void arithmetic(const float* x, const float* y, float* out) const {
    for (std::int64_t i = 0, end = rows * columns; i < end; i += lanes) {
      const Batch a = load(x + i);
      const Batch b = load(y + i);
      store(out + i, a * b + a * 2 - b);
    }
  }

  void scale_shift(const float* x, const float* weight, const float* bias, float* out) const {
    for (std::int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
      for (std::int64_t i = 0, end = columns; i < end; i += lanes) {
        store(out + i, xsimd::fma(load(x + i), load(weight + i), load(bias + i)));
      }
    }
  }

  // Blocks of 64 x 64, transposed in registers.
  void add_transposed(const float* x, const float* y, float* out) const {
    constexpr std::int64_t block = 64;
    const std::int64_t side = columns;
    for (std::int64_t corner = 0; corner < side * side / block; corner += block) {
      for (std::int64_t i = corner / side * block, end = i + block; i < end; i += lanes) {
        for (std::int64_t j = corner % side; j < corner % side + block; j += lanes) {
          Batch tile[lanes];
          for (std::int64_t k = 0; k < lanes; ++k) {
            tile[k] = load(y + (j + k) * side + i);
          }
          xsimd::transpose(tile, tile + lanes);
          for (std::int64_t k = 0; k < lanes; ++k) {
            store(out + (i + k) * side + j, load(x + (i + k) * side + j) + tile[k]);
          }
        }
      }
    }
  }

  void sum_rows(const float* x, float* out) const {
    for (std::int64_t row = 0; row < rows; ++row, x += columns) {
      out[row] = sum([x](Batch partial, std::int64_t i) { return partial + load(x + i); });
    }
  }

  void sum_columns(const float* x, float* out) const {
    std::fill_n(out, columns, 0.F);
    for (std::int64_t row = 0; row < rows; ++row, x += columns) {
      for (std::int64_t i = 0, end = columns; i < end; i += lanes) {
        (load(out + i) + load(x + i)).store_aligned(out + i);
      }
    }
  }

  void normalize(const float* x, float* out) const {
    for (std::int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
      const float squares = sum([x](Batch total, std::int64_t i) {
        const Batch value = load(x + i);
        return xsimd::fma(value, value, total);
      });
      const Batch scale(1 / std::max(std::sqrt(squares), normalize_eps));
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
    const Batch scale(1 / std::sqrt(squares * inverse_count + layer_norm_eps));
    for (std::int64_t i = 0, end = columns; i < end; i += lanes) {
      store(out + i, xsimd::fma((load(row + i) - mean) * scale, load(weight + i), load(bias + i)));
    }
  }
};

// The compiler vectorises these two.
void image(const std::uint8_t* __restrict x, float* __restrict out, std::int64_t pixels) {
  for (std::int64_t i = 0; i < pixels; ++i) {
    for (std::int64_t channel = 0; channel < 3; ++channel) {
      out[channel * pixels + i] = static_cast<float>(x[3 * i + channel]) * (1.F / 255);
    }
  }
}

void normalize_triples(const float* __restrict x, float* __restrict out, std::int64_t rows) {
  for (std::int64_t i = 0; i < 3 * rows; i += 3) {
    const float norm = std::sqrt(x[i] * x[i] + x[i + 1] * x[i + 1] + x[i + 2] * x[i + 2]);
    const float scale = 1 / (norm > normalize_eps ? norm : normalize_eps);
    for (std::int64_t k = 0; k < 3; ++k) {
      out[i + k] = x[i + k] * scale;
    }
  }
}

template <bool Stream>
void solve(const Problem& p, float* scratch) {
  const HandWritten<Stream> loops{p.shape[0], p.shape[1]};
  const auto* const x = static_cast<const float*>(p.x);
  const auto* const y = static_cast<const float*>(p.y);
  const auto* const w = static_cast<const float*>(p.w);
  const auto* const b = static_cast<const float*>(p.b);
  auto* const out = static_cast<float*>(p.out);
  switch (p.op) {
    case Op::add:
      return loops.add(x, y, out);
    case Op::arithmetic:
      return loops.arithmetic(x, y, out);
    case Op::scale_shift:
      return loops.scale_shift(x, w, b, out);
    case Op::add_transposed:
      return loops.add_transposed(x, y, out);
    case Op::image:
      return image(static_cast<const std::uint8_t*>(p.x), out, p.size() / 3);
    case Op::sum:
      return p.axis == 1 ? loops.sum_rows(x, out) : loops.sum_columns(x, out);
    case Op::normalize:
      return loops.columns == 3 ? normalize_triples(x, out, loops.rows) : loops.normalize(x, out);
    case Op::layer_norm:
      return loops.layer_norm(x, w, b, out);
    case Op::add_layer_norm:
      return loops.add_layer_norm(x, y, w, b, scratch, out);
    case Op::softmax:
      return loops.softmax(x, scratch, out);
  }
}

}  // namespace
}  // namespace bench

void prepare(const bench::Problem& problem, bench::Jobs& jobs) {
  using namespace bench;
  using Scratch = std::vector<float, xsimd::aligned_allocator<float>>;
  const std::int64_t columns = problem.shape[1];
  const bool whole_batches = problem.shape.size() == 2 && columns % 64 == 0;
  const bool triples = problem.op == Op::image || (problem.op == Op::normalize && columns == 3);
  if (problem.type == Type::float32 && problem.contiguous() && problem.misalignment == 0 &&
      (whole_batches || triples)) {
    for (const auto form : {solve<false>, solve<true>}) {
      jobs.emplace_back([&, form, scratch = Scratch(static_cast<std::size_t>(columns))]() mutable {
        form(problem, scratch.data());
      });
    }
  }
}
