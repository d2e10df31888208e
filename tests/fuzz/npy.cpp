#include <cstdint>
#include <sstream>
#include <string>

#include "fuzz.hpp"

namespace {

// The elements, or what kind of error refused them.
template <class Load>
std::string outcome(Load load) {
  try {
    return fuzz::bytes_of(load());
  } catch (const nd::Error& error) {
    return typeid(error).name();
  }
}

}  // namespace

// Memory and a stream must agree.
void fuzz::run(std::span<const std::byte> input) {
  const std::string text(reinterpret_cast<const char*>(input.data()), input.size());
  require(outcome([&] { return nd::load_npy(input); }) ==
          outcome([&] { return nd::load_npy(std::istringstream(text)); }));
  require(outcome([&] { return nd::load_npy<std::int16_t>(input); }) ==
          outcome([&] { return nd::load_npy<std::int16_t>(std::istringstream(text)); }));
}
