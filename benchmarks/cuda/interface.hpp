// The C interface through which formula_library.py runs the formulas, and the table that holds
// them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace bench {

/// A row-major array in device memory that the caller owns.
struct RawArray {
  const char* dtype;
  void* data;
  std::int64_t rank;
  const std::int64_t* shape;
};

/// Evaluates a formula `calls` times. Each result is copied to `answer`, unless that is null.
using Runner =
    std::function<void(const RawArray* operands, std::int64_t calls, const RawArray* answer)>;

/// Every formula that was linked, by its name and its operands' dtypes: "add float32 float32".
std::map<std::string, Runner>& runners();

}  // namespace bench

/// Returns null, or the message of the error.
extern "C" const char* ndfuse_run(const char* signature, const bench::RawArray* operands,
                                  std::int64_t calls, const bench::RawArray* answer);
