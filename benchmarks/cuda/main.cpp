// Checks and times the hot operations in float32 beside a device-to-device copy, and prints a line
// of CSV for each, which report.py reads.
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <functional>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <ndfuse/cuda.hpp>

#include "reference.hpp"
#include "stopwatch.hpp"

namespace nd = ndfuse;

namespace bench {
namespace {

using Array = nd::NDArray<float, nd::DDim, nd::Cuda>;

struct Operation {
  std::string name;
  std::function<void()> run;
  std::function<Row(const Row& x, const Row& residual)> expected;
};

Array upload(Input input, const nd::DDim& shape) {
  const auto host = nd::empty<float>(shape);
  const nd::index_t size = host.size();
  for (nd::index_t index = 0; index < size; ++index) {
    host.data()[index] = element(input, index);
  }
  return host.to(nd::Cuda{});
}

// Every element must be written, and rows from the first to the last must be right.
void check_answer(const Operation& operation, const Array& out) {
  out.fill(std::numeric_limits<float>::quiet_NaN());
  operation.run();
  if (!std::isfinite(nd::sum(out))) {
    throw std::runtime_error(operation.name + " left an element that is not finite");
  }
  constexpr int intervals = 61;
  const nd::index_t columns = out.shape(1);
  for (int sample = 0; sample <= intervals; ++sample) {
    const nd::index_t row = (out.shape(0) - 1) * sample / intervals;
    const Row expected =
        operation.expected(row_of(Input::x, row, columns), row_of(Input::residual, row, columns));
    if (!agrees(out.slice(row).to(nd::Cpu{}).data(), expected)) {
      throw std::runtime_error(operation.name + " is wrong in row " + std::to_string(row) + " of " +
                               std::to_string(columns) + " columns");
    }
  }
}

void measure(nd::index_t rows, nd::index_t columns) {
  const Array x = upload(Input::x, nd::make_ddim({rows, columns}));
  const Array r = upload(Input::residual, x.shape());
  const Array w = upload(Input::weight, nd::make_ddim({columns}));
  const Array b = upload(Input::bias, w.shape());
  const Array out = nd::empty_like(x);
  const std::size_t bytes = static_cast<std::size_t>(x.size()) * sizeof(float);

  const std::vector<Operation> operations = {
      {"copy",
       [&] { check(cudaMemcpyAsync(out.data(), x.data(), bytes, cudaMemcpyDeviceToDevice)); },
       [](const Row& row, const Row&) { return row; }},
      {"add", [&] { out.assign(x + r); }, reference::add},
      {"normalize", [&] { out.assign(nd::normalize(x, {.axis = -1})); },
       [](const Row& row, const Row&) { return reference::normalize(row); }},
      {"layer_norm", [&] { out.assign(nd::layer_norm(x, w, b)); },
       [](const Row& row, const Row&) { return reference::layer_norm(row); }},
      {"softmax", [&] { out.assign(nd::softmax(x, -1)); },
       [](const Row& row, const Row&) { return reference::softmax(row); }},
      {"add_layer_norm", [&] { out.assign(nd::layer_norm(x + r, w, b)); },
       [](const Row& row, const Row& residual) {
         return reference::layer_norm(reference::add(row, residual));
       }},
  };
  for (const Operation& operation : operations) {
    check_answer(operation, out);
    const double milliseconds = median_milliseconds(operation.run);
    std::cout << "ndfuse," << operation.name << ',' << rows << ',' << columns << ',' << milliseconds
              << '\n'
              << std::flush;
  }
}

// Empty unless every word is a positive number.
std::vector<nd::index_t> parse_extents(const std::vector<std::string>& words) {
  std::vector<nd::index_t> extents;
  for (const std::string& word : words) {
    char* end = nullptr;
    extents.push_back(std::strtoll(word.c_str(), &end, 10));
    if (*end != '\0' || extents.back() <= 0) {
      return {};
    }
  }
  return extents;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    const auto extents = bench::parse_extents({argv + 1, argv + argc});
    if (extents.size() < 2) {
      std::cerr << "usage: ndfuse_cuda_benchmark ROWS COLUMNS...\n";
      return 2;
    }
    for (std::size_t index = 1; index < extents.size(); ++index) {
      bench::measure(extents[0], extents[index]);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "benchmark: " << error.what() << '\n';
    return 1;
  }
}
