// The kernels' results at the sizes where their method or CUDA's limits change.
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <cuda_runtime.h>

#include "row_functions.hpp"

namespace {

namespace reference = test::reference;
using nd::detail::cuda_engine::Divider;
using nd::detail::cuda_engine::Divider32;
using test::Equals;
using test::Index;
using test::read;
using test::RowFunction;
using test::RowProblem;
using test::Tensor;

constexpr Index two_to(int power) { return Index{1} << power; }

template <class AnyDivider>
__global__ void divide_each(AnyDivider divider, Index* values) {
  using Number = decltype(divider.divide(0));
  values[threadIdx.x] = divider.divide(static_cast<Number>(values[threadIdx.x]));
}

// By the runtime alone, so that no offset of the library's is involved.
int byte_at(const std::uint8_t* address) {
  std::uint8_t value = 0;
  REQUIRE(cudaMemcpyAsync(&value, address, 1, cudaMemcpyDeviceToHost) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  return value;
}

}  // namespace

TEST_CASE("row functions are right on both sides of every tier") {
  test::Random random(21);
  // A group doubles at each power of two from 256. A block ends at 16,384, and a cluster at
  // 131,072.
  for (const Index edge :
       {8, 32, 64, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072}) {
    for (const Index columns : {edge - 4, edge - 1, edge, edge + 1, edge + 4}) {
      // The last block is never full of rows.
      const RowProblem problem(random, edge <= 256 ? 37 : 1 + 2 * Index{edge <= 16384}, columns);
      for (const RowFunction function : test::row_functions) {
        CAPTURE(columns, function);
        problem.run(function);
        REQUIRE_THAT(problem.result(), problem.expected(function));
      }
    }
  }
}

TEST_CASE("shifting any one operand off its alignment changes no bit") {
  for (const Index columns : {8, 768, 4096, 20000}) {
    for (const RowFunction function : test::row_functions) {
      const auto result = [&](int shifted) {
        test::Random random(22);
        const RowProblem problem(random, 3, columns, shifted);
        problem.run(function);
        Tensor values = problem.result();
        REQUIRE_THAT(values, problem.expected(function));
        return values;
      };
      const Tensor aligned = result(RowProblem::operand_count);
      for (int shifted = 0; shifted < RowProblem::operand_count; ++shifted) {
        CAPTURE(columns, function, shifted);
        REQUIRE_THAT(result(shifted), Equals(aligned));
      }
    }
  }
}

TEST_CASE("rows are right whether or not their stride keeps them aligned") {
  test::Random random(23);
  for (const Index stride : {64, 65, 66, 68}) {
    const auto x = test::sample(random.values({5, 64}), {{5, 64}, {stride, 1}});
    CAPTURE(stride);
    CHECK_THAT(read(nd::normalize(x.array)),
               Equals(reference::normalize(x.values, 1), {.relative = 2e-6}));
  }
}

TEST_CASE("an operand that is constant along the row joins packed ones") {
  test::Random random(24);
  for (const Index columns : {4, 768, 5000}) {
    const auto x = test::sample(random.values({5, columns}), test::row_major({5, columns}));
    const auto column = test::sample(random.values({5, 1}), {{5, 1}, {3, 1}, 1});
    CAPTURE(columns);
    CHECK_THAT(read(x.array + column.array), Equals(x.values + column.values));
    CHECK_THAT(read(nd::softmax(x.array * 0.5 + column.array)),
               Equals(reference::softmax(x.values * 0.5, 1), {.relative = 2e-6}));
  }
}

TEST_CASE("there may be more than 65,535 rows") {
  const auto x = test::array({2}, {1, 3}).broadcast_to(nd::DDim{65537, 2}).clone();
  const auto zero = test::array({2}, {0, 0});
  const auto one = test::array({2}, {1, 1});
  const Tensor row({2}, {-0.999995, 0.999995});
  CHECK_THAT(read(nd::layer_norm(x + zero, one, zero)),
             Equals(reference::broadcast_to(row, {65537, 2}), {.relative = 1e-6}));
}

TEST_CASE("a tree with too many reductions to fuse is still right") {
  test::Random random(25);
  for (const test::Shape& shape : {test::Shape{5, 768}, test::Shape{3, 33}, test::Shape{2, 9001}}) {
    const auto x = test::sample(random.values(shape), test::row_major(shape));
    const auto w = test::sample(random, {shape[1]});
    const Tensor inner = reference::layer_norm(x.values, {1}) * w.values;
    CAPTURE(shape);
    CHECK_THAT(read(test::written_norm(test::written_norm(x.array) * w.array)),
               Equals(reference::layer_norm(inner, {1}), {.relative = 1e-5, .absolute = 1e-5}));
  }
}

TEST_CASE("Cpu and Cuda agree") {
  test::Random random(26);
  for (const Index columns : {3, 768, 5001}) {
    const auto x = test::array(random.values({7, columns}));
    const auto w = test::array(random.values({columns}));
    const auto host_x = x.to(nd::Cpu{});
    const auto host_w = w.to(nd::Cpu{});
    const auto from_host = [](const auto& expression) {
      const auto values = nd::eval(expression);
      return Tensor(nd::vectorize(values.shape()), {values.begin(), values.end()});
    };
    CAPTURE(columns);
    CHECK_THAT(read(x + w), Equals(from_host(host_x + host_w)));
    CHECK_THAT(read(nd::softmax(x * 0.5 + w)),
               Equals(from_host(nd::softmax(host_x * 0.5 + host_w)), {.relative = 2e-6}));
    CHECK_THAT(read(nd::layer_norm(x + x, w, w)),
               Equals(from_host(nd::layer_norm(host_x + host_x, host_w, host_w)),
                      {.relative = 2e-6, .absolute = 2e-6}));
  }
}

TEST_CASE("offsets past 2^31 are right in views, maps and reductions") {
  const test::Array<std::uint8_t> buffer =
      nd::empty<std::uint8_t>({two_to(31) + two_to(27)}, nd::Cuda{});
  constexpr Index distance = two_to(30) + 64;
  const test::Layout layouts[] = {
      {{3, 64}, {distance, 1}},                           // In packs.
      {{3, 64}, {-distance, 1}, 2 * distance},            // Backwards.
      {{3, 63}, {distance, 2}, 1},                        // Strided.
      {{2, 3}, {1, distance}},                            // Far apart within a row.
      {{32, 32}, {1, two_to(26) + two_to(22)}},           // In tiles.
      {{2, 2, 3}, {two_to(31) + 4096, two_to(20), 1000}}  // In loops that do not merge.
  };
  test::Random random(27);
  for (const test::Layout& layout : layouts) {
    CAPTURE(layout);
    const Tensor values = random.values(layout.shape, {1, 100, 1});
    const auto view = test::view(buffer, layout);
    view.assign(test::array<std::uint8_t>(values));

    const std::vector<Index> positions = test::positions(layout);
    for (const std::size_t index : {std::size_t{0}, positions.size() - 1}) {
      CHECK(byte_at(buffer.data() + positions[index]) == values.values[index]);
      CHECK(buffer.slice(positions[index]).item() == values.values[index]);
    }
    CHECK_THAT(read(view + view), Equals(values + values));
    for (const test::Axes& axes : {test::Axes{0}, test::Axes{1}, test::Axes{0, 1}}) {
      CHECK_THAT(read(nd::sum(view, axes, nd::keepdims)), Equals(reference::sum(values, axes)));
    }
  }
}

// The emulator would take hours over this.
#if defined(__CUDACC__)
TEST_CASE("a dense array of more than 2^31 elements is right to its end") {
  constexpr Index size = two_to(31) + 4099;
  const test::Array<std::uint8_t> x = nd::ones<std::uint8_t>({size}, nd::Cuda{});
  x.slice(nd::range(-1, nd::none)).fill(7);
  x.assign(x + x);
  CHECK(byte_at(x.data() + two_to(31)) == 2);
  CHECK(byte_at(x.data() + size - 1) == 14);
  CHECK(static_cast<Index>(nd::sum(x)) == 2 * size + 12);

  const auto misaligned = x.slice(nd::range(1, nd::none));
  misaligned.assign(misaligned + misaligned);
  CHECK(byte_at(x.data()) == 2);
  CHECK(byte_at(x.data() + size - 1) == 28);
  CHECK(static_cast<Index>(nd::sum(misaligned)) == 4 * (size - 1) + 24);
}
#endif

TEMPLATE_TEST_CASE("a divider agrees with division, up to its limit", "", Divider, Divider32) {
  constexpr int bits = std::same_as<TestType, Divider> ? 63 : 31;
  constexpr Index largest = INT64_MAX >> (63 - bits);
  test::Random random(28);
  std::vector<Index> divisors{1, 3, 7, 641, 768, 6700417, largest - 1, largest};
  for (int power = 1; power < bits; ++power) {
    const Index edge = two_to(power);
    divisors.insert(divisors.end(), {edge - 1, edge, edge + 1, random.between(edge / 2, edge)});
  }
  for (const Index divisor : divisors) {
    // A multiplier that is slightly off shows first beside the largest multiple.
    const Index last = largest / divisor * divisor;
    std::vector<Index> numbers{0, 1, divisor - 1, divisor, last - 1, last, largest};
    for (int power = 1; power < bits; ++power) {
      numbers.insert(numbers.end(), {two_to(power) - 1, random.between(0, two_to(power))});
    }
    const auto on_device = nd::wrap(numbers).to(nd::Cuda{});
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(1);
    config.blockDim = dim3(static_cast<unsigned>(numbers.size()));
    REQUIRE(cudaLaunchKernelEx(&config, divide_each<TestType>, TestType(divisor),
                               on_device.data()) == cudaSuccess);
    const auto quotients = on_device.to(nd::Cpu{});
    for (Index& number : numbers) {
      number /= divisor;
    }
    CAPTURE(divisor);
    REQUIRE(std::vector<Index>(quotients.begin(), quotients.end()) == numbers);
  }
}
