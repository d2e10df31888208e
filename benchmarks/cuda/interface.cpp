// Finds a formula by its signature and runs it. No exception crosses into Python.
#include <exception>

#include "interface.hpp"

std::map<std::string, bench::Runner>& bench::runners() {
  static std::map<std::string, Runner> table;
  return table;
}

const char* ndfuse_run(const char* signature, const bench::RawArray* operands, std::int64_t calls,
                       const bench::RawArray* answer) {
  static std::string message;
  try {
    const auto found = bench::runners().find(signature);
    if (found != bench::runners().end()) {
      found->second(operands, calls, answer);
      return nullptr;
    }
    message = std::string("the library has no formula ") + signature;
  } catch (const std::exception& error) {
    message = error.what();
  }
  return message.c_str();
}
