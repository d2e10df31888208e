// How race.py hands a problem to a program in C++.
#pragma once

#include <cstdint>

// A row-major array that NumPy owns. Extents past its rank are 1.
struct Buffer {
  void* data;
  std::int64_t shape[3];
};

// Every program takes its arrays in the order of its NumPy form, and a number of steps, which those
// that run to an end ignore.
#define PROGRAM(name) extern "C" void name(const Buffer* arrays, [[maybe_unused]] int steps)
