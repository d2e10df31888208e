// Machines that lack something, and runtime calls that fail.
#include <cstddef>

#include <cuda_emulator.hpp>

#include "stream.hpp"
#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

namespace reference = test::reference;
using cuda_emulator::counters;
using cuda_emulator::Machine;
using cuda_emulator::settings;
using test::Equals;
using test::read;
using test::Tensor;
using Array = test::Array<float>;

// Long enough that its mean takes temporaries and several launches.
Tensor tall() { return test::Random(41).values({4200, 32}); }

auto centred(const Array& x) { return x - nd::mean(x, 0, nd::keepdims); }

Equals is_centred(const Tensor& x) {
  return Equals(x - reference::mean(x, {0}), {.absolute = 1e-6});
}

// Counts the failures of one evaluation's calls, by how each came out.
struct Outcomes {
  std::size_t calls = 0;
  std::size_t thrown = 0;
  std::size_t temporaries = 0;
  std::size_t refused_frees = 0;
};

// Fails each runtime call of an assignment in turn. Its operand is freed straight afterwards.
Outcomes fail_each_call(const nd::Cuda& place, const nd::Cuda& operand_place) {
  const Tensor values = tall();
  Outcomes outcomes;
  for (std::size_t nth = 0; nth <= outcomes.calls; ++nth) {
    CAPTURE(nth);
    bool thrown = false;
    {
      const Array out = nd::empty<float>(values.shape, place);
      Array x = test::array(values).to(operand_place);
      cuda_emulator::reset_counters();
      cuda_emulator::fail_call(nth);
      try {
        out.assign(centred(x));
      } catch (const nd::CudaError& error) {
        CHECK_THAT(error, test::Names("cuda", {"cudaErrorUnknown"}));
        thrown = true;
      }
      if (nth == 0) {
        outcomes.calls = counters().calls;
        outcomes.temporaries = counters().allocations;
      }
      CHECK(cudaGetLastError() == cudaSuccess);
      x = Array();
      nd::synchronize(place);
      if (!thrown) {
        CHECK_THAT(read(out), is_centred(values));
      }
    }
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    outcomes.thrown += std::size_t{thrown};
    CHECK(counters().live_allocations <= (thrown ? 0U : 1U));
    outcomes.refused_frees += counters().live_allocations;
    cuda_emulator::reset();
  }
  return outcomes;
}

}  // namespace

TEST_CASE("a missing driver or device is named at the first use") {
  const nd::NDArray<float> host = {1, 2};
  const char* cause = "no CUDA driver";
  SECTION("no driver") { settings().machine = Machine::no_driver; }
  SECTION("no device") {
    settings().machine = Machine::no_device;
    cause = "no CUDA device";
  }
  CHECK_ERROR(host.to(nd::Cuda{}), nd::CudaError, "cuda", cause);
  CHECK_ERROR(nd::empty<float>({2}, nd::Cuda{1}), nd::CudaError, "cuda", cause);
  CHECK_ERROR(nd::synchronize(nd::Cuda{}), nd::CudaError, "cuda", cause);
}

TEST_CASE("no memory for a temporary leaves the destination as it was") {
  const Tensor values = tall();
  const Array x = test::array(values);
  settings().memory_bytes = values.values.size() * sizeof(float);
  CHECK_ERROR(x.assign(centred(x)), nd::CudaError, "cuda", "out of memory");
  CHECK_THAT(read(x), Equals(values));
  CHECK(counters().live_allocations == 1);
}

// Destructors cannot throw. So a failure goes unreported in the two calls that free a temporary,
// and in the one that destroys an event; and memory that the runtime refuses to free is lost.
TEST_CASE("any failed call of an evaluation is a CudaError, and leaks nothing") {
  const test::Stream stream;
  nd::Cuda operand_place;
  std::size_t events = 0;
  SECTION("on one stream") {}
  SECTION("with an operand on another stream") {
    operand_place = stream.place();
    events = 2;
  }
  const Outcomes outcomes = fail_each_call({}, operand_place);
  CHECK(outcomes.temporaries >= 2);
  CHECK(outcomes.thrown == outcomes.calls - 2 * outcomes.temporaries - events);
  CHECK(outcomes.refused_frees == outcomes.temporaries);
}

TEST_CASE("any failed call of a copy to the device is a CudaError, and leaks nothing") {
  const nd::NDArray<float> host = {1, 2};
  CHECK_THAT(read(host.to(nd::Cuda{})), Equals({2}, {1, 2}));
  cuda_emulator::reset_counters();
  const Array copy = host.to(nd::Cuda{});
  const std::size_t calls = counters().calls;
  for (std::size_t nth = 1; nth <= calls; ++nth) {
    CAPTURE(nth);
    cuda_emulator::fail_call(nth);
    CHECK_ERROR(host.to(nd::Cuda{}), nd::CudaError, "cuda", "cudaErrorUnknown");
    CHECK(counters().live_allocations == 1);
  }
}

TEST_CASE("a device without memory pools gives the same results") {
  settings().memory_pools_supported = false;
  const Tensor values = tall();
  {
    const test::Stream stream;
    const Array result = centred(test::array(values).to(stream.place()));
    CHECK_THAT(read(result), is_centred(values));
    CHECK_THAT(read(result.to(nd::Cuda{1})), is_centred(values));
  }
  CHECK(counters().live_allocations == 0);
}

TEST_CASE("an array may outlive the runtime, as a static one does") {
  Array x = test::array({2}, {1, 2});
  settings().machine = Machine::no_driver;
  x = Array();
  CHECK(cudaGetLastError() == cudaSuccess);
  cuda_emulator::reset();
}

TEST_CASE("a call that fails during a product is an error that names it") {
  const auto x = test::array(test::filled({6, 6}, 1));
  const auto out = nd::matmul(x, x);
  cuda_emulator::reset_counters();
  nd::matmul(x, x, out);
  const std::size_t calls = cuda_emulator::counters().calls;
  for (std::size_t nth = 1; nth < calls; ++nth) {
    cuda_emulator::fail_call(nth);
    CHECK_THROWS_AS(nd::matmul(x, x, out), nd::CudaError);
  }
  cuda_emulator::fail_call(calls);
  CHECK_ERROR(nd::matmul(x, x, out), nd::CudaError, "cuda", "cublasGemm", "EXECUTION_FAILED");
  CHECK(cudaGetLastError() == cudaSuccess);
}
