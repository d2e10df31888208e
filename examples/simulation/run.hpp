// What the two simulations share: their place, their arguments, and the loop that shows progress.
#pragma once

#include <charconv>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include <ndfuse/cuda.hpp>
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace simulation {

#if defined(SIMULATE_ON_CUDA)
using Place = nd::Cuda;
#else
using Place = nd::Cpu;
#endif

inline int parse_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < 1) {
    throw std::invalid_argument(std::string(text) + " is not a count of 1 or more");
  }
  return count;
}

// A Simulation is made from a size, and has step(), report(stream) and state().
template <class Simulation>
int run(int argc, char** argv, const char* usage, int size, int steps) {
  if (argc > 4 || (argc > 1 && argv[1] == std::string_view("--help"))) {
    (argc > 4 ? std::cerr : std::cout) << "usage: " << usage << '\n';
    return argc > 4 ? 2 : 0;
  }
  try {
    size = argc > 1 ? parse_count(argv[1]) : size;
    steps = argc > 2 ? parse_count(argv[2]) : steps;
    Simulation simulation(size);
    std::cout << std::fixed;
    std::cout.precision(4);
    for (nd::index_t step = 0; step <= steps; ++step) {
      if (step > 0) {
        simulation.step();
      }
      if (step % (1 + (steps - 1) / 10) == 0 || step == steps) {
        std::cout << "step " << step << " of " << steps << ": ";
        simulation.report(std::cout);
        std::cout << '\n' << std::flush;
      }
    }
    if (argc > 3) {
      nd::save_npy(argv[3], simulation.state());
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\nusage: " << usage << '\n';
    return 1;
  }
}

}  // namespace simulation
