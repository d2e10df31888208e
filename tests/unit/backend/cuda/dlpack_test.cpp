// DLPack on a device. The emulator runs queued work as late as it may, so a missing wait shows.
#include <cstdint>
#include <vector>

#include <cuda_runtime.h>

#include <ndfuse/dlpack.hpp>

#include "stream.hpp"
#include "support/arrays.hpp"

namespace {

constexpr std::int64_t shared_count = 1 << 18;

test::Array<float> shared_constant(float value, const nd::Cuda& place) {
  return nd::full<float>({shared_count}, value, place);
}

test::Equals shared_values(double value) {
  return test::Equals(test::filled({shared_count}, value));
}

}  // namespace

TEST_CASE("a consumer's stream waits for an exported array, and the free waits for the consumer") {
  const test::Stream producer;
  const test::Stream consumer;
  const auto copy = shared_constant(0, consumer.place());
  DLManagedTensorVersioned* const tensor =
      nd::to_dlpack(shared_constant(2, producer.place()), {.stream = consumer.place().stream});
  CHECK(tensor->dl_tensor.device.device_type == kDLCUDA);
  REQUIRE(cudaMemcpyAsync(copy.data(), tensor->dl_tensor.data, shared_count * sizeof(float),
                          cudaMemcpyDeviceToDevice, consumer.place().stream) == cudaSuccess);
  tensor->deleter(tensor);

  // This may take the memory that was just freed.
  CHECK_THAT(test::read(shared_constant(9, producer.place())), shared_values(9));
  CHECK_THAT(test::read(copy), shared_values(2));
}

TEST_CASE("an imported tensor's deleter runs after the kernels that use it") {
  const test::Stream producer;
  const test::Stream consumer;
  auto memory = shared_constant(2, producer.place());
  nd::synchronize(producer.place());

  // As a caching allocator does, this deleter gives the memory to other work at once.
  std::int64_t shape[] = {shared_count};
  DLManagedTensor tensor{
      {memory.data(), {kDLCUDA, 0}, 1, {kDLFloat, 32, 1}, shape, nullptr, 0},
      &memory,
      [](DLManagedTensor* self) { static_cast<test::Array<float>*>(self->manager_ctx)->fill(9); }};
  test::Array<float> sum;
  {
    const auto array = nd::from_dlpack(&tensor, {.stream = consumer.place().stream})
                           .as<float, nd::DDim, nd::Cuda>();
    CHECK(array.data() == memory.data());
    CHECK(array.place() == consumer.place());
    sum = array + array;
  }
  CHECK_THAT(test::read(memory), shared_values(9));
  CHECK_THAT(test::read(sum), shared_values(4));
}
