// Each file must run its own kernels, and take the other's arrays.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <string>

#include <ndfuse/ndfuse.hpp>

#include "avx_tracer.hpp"
#include "unit.hpp"

namespace mixed {
namespace {

constexpr int skipped = 77;
int failures = 0;

void expect(bool holds, const std::string& claim) {
  std::cout << (holds ? "ok      " : "FAILED  ") << claim << '\n';
  failures += holds ? 0 : 1;
}

bool are_close(const Array& a, const Array& b) {
  return a.shape() == b.shape() && std::ranges::equal(a, b, [](float left, float right) {
           return std::abs(left - right) <= 1e-5f * (1 + std::abs(right));
         });
}

// Wide enough for whole batches and tiles, small enough to trace.
Array make_matrix() {
  Array matrix = ndfuse::empty<float>({16, 16});
  int index = 0;
  for (float& value : matrix) {
    value = static_cast<float>(++index % 23);
  }
  return matrix;
}

void check_kernels(const Operation& sse2, const Operation& avx2, const Array& matrix) {
  const std::string name = sse2.name;
  Array from_sse2;
  Array from_avx2;
  expect(count_avx_kernel_instructions([&] { from_sse2 = sse2.run(matrix); }) == 0,
         name + ": the SSE2 file runs no AVX kernel");
  // This is also the proof that the tracer sees kernels.
  expect(count_avx_kernel_instructions([&] { from_avx2 = avx2.run(matrix); }) > 0,
         name + ": the AVX2 file runs an AVX kernel");
  expect(are_close(from_sse2, from_avx2), name + ": both give the same values");
}

void check_lanes(const std::string& explanation, const std::string& lanes) {
  expect(explanation.find(lanes) != std::string::npos, "explain says " + lanes);
}

int check_all() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    std::cout << "Skipped: this processor has no AVX2\n";
    return skipped;
  }
  const Unit sse2 = sse2_unit();
  const Unit avx2 = avx2_unit();
  const Array matrix = make_matrix();

  for (std::size_t index = 0; index < sse2.operations.size(); ++index) {
    check_kernels(sse2.operations[index], avx2.operations[index], matrix);
  }
  check_lanes(sse2.explain(matrix), "lanes: 4");
  check_lanes(avx2.explain(matrix), "lanes: 8");

  const auto in_sse2 = sse2.operations.front().run;
  const auto in_avx2 = avx2.operations.front().run;
  expect(are_close(in_sse2(in_avx2(matrix)), in_avx2(in_sse2(matrix))),
         "each file takes and frees the other's arrays");
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace mixed

int main() { return mixed::check_all(); }
