// ndfuse's side of beside_python.py. It loads one file, and prints the seconds that took, the
// process's peak memory in bytes, and the sum of the elements.
#include <chrono>
#include <exception>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include <ndfuse/csv.hpp>
#include <ndfuse/safetensors.hpp>

namespace nd = ndfuse;

namespace {

nd::DArray load(const std::string& function, const std::string& path) {
  if (function == "load_npy") {
    return nd::load_npy(path);
  }
  if (function == "mmap_npy") {
    return nd::mmap_npy(path);
  }
  if (function == "mmap_safetensors") {
    return nd::mmap_safetensors(path).at("x");
  }
  return nd::load_csv(path);
}

// Not from getrusage, which starts at the peak of the process that started this one.
double peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> word) {
      return std::stod(word) * 1024;
    }
  }
  throw nd::Error("peak memory is measured on Linux only");
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto start = std::chrono::steady_clock::now();
  const nd::DArray array = load(arguments.at(0), arguments.at(1));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << std::setprecision(17) << time.count() << ' ' << peak_bytes() << ' ';
  std::cout << nd::sum(array.as<const double>()) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
