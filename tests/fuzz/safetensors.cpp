#include <ndfuse/safetensors.hpp>

#include "fuzz.hpp"

void fuzz::run(std::span<const std::byte> input) {
  read_archive(input, [](const auto& path) { return nd::load_safetensors(path); });
  read_archive(input, [](const auto& path) { return nd::mmap_safetensors(path); });
}
