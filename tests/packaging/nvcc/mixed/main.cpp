// Each side must compute the right host results, and take the other's arrays of both places.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <ndfuse/ndfuse.hpp>

#include "device.hpp"

namespace nd = ndfuse;

namespace mixed {
namespace {

constexpr int side = 64;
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

Array make_matrix() {
  Array matrix = nd::empty<float>({side, side});
  int index = 0;
  for (float& value : matrix) {
    value = static_cast<float>(++index % 23);
  }
  return matrix;
}

void check_host_arrays(const Array& matrix) {
  const Unit host = host_unit();
  const Unit nvcc = nvcc_unit();
  for (std::size_t index = 0; index < host.operations.size(); ++index) {
    const Operation& operation = host.operations[index];
    expect(are_close(nvcc.operations[index].run(matrix), operation.run(matrix)),
           std::string(operation.name) + ": both give the same values");
  }

  const auto in_host = host.operations.front().run;
  const auto in_nvcc = nvcc.operations.front().run;
  const Array known = {{-1, 1}, {1, -1}};
  expect(are_close(in_host({{1, 9}, {8, 2}}), known), "the .cpp file's layer norm is right");
  expect(are_close(in_nvcc({{1, 9}, {8, 2}}), known), "the .cu file's layer norm is right");
  expect(are_close(in_host(in_nvcc(matrix)), in_nvcc(in_host(matrix))),
         "each file takes and frees the other's arrays");
}

// No element is touched, so host memory can stand in for a device's.
void check_device_handles() {
  const auto owner = std::make_shared<std::vector<float>>(side * side);
  const nd::Cuda place{.device = 3};
  {
    DeviceArray whole = nd::wrap(owner->data(), {side, side}, owner, place);
    const DeviceArray column = last_row(whole.transpose());
    expect(column.data() == whole.data() + side - 1 && column.shape() == nd::make_ddim({side}) &&
               column.strides() == nd::make_ddim({side}) && column.place() == place,
           "a Cuda array is viewed on both sides");
    expect(explain_doubled(whole).find("cuda") != std::string::npos,
           "the .cu file plans a kernel for it");
    whole = {};
    expect(owner.use_count() == 2, "the other side's view keeps it alive");
  }
  expect(owner.use_count() == 1, "its last handle releases it");
}

void check_device_values(const Array& matrix) {
  if (!has_device()) {
    std::cout << "skipped computing on a device: there is none\n";
    return;
  }
  expect(are_close(download_doubled(upload(matrix).transpose()), matrix.transpose() * 2),
         "the .cu file computes on a view that the .cpp file took");
}

}  // namespace
}  // namespace mixed

int main() {
  const mixed::Array matrix = mixed::make_matrix();
  mixed::check_host_arrays(matrix);
  mixed::check_device_handles();
  mixed::check_device_values(matrix);
  return mixed::failures == 0 ? 0 : 1;
}
