// What the libraries that the scripts here load have in common.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

/// An array that NumPy owns. Its strides are in elements.
struct Borrowed {
  void* data;
  std::int64_t rank;
  const std::int64_t* shape;
  const std::int64_t* strides;

  template <class T>
  [[nodiscard]] nd::NDArray<T> as() const {
    const auto count = static_cast<std::size_t>(rank);
    return nd::wrap(static_cast<T*>(data), nd::make_ddim(std::span(shape, count)),
                    nd::make_ddim(std::span(strides, count)));
  }
};

/// Makes the call some times, and drops each result. With a count of 0, it makes it once and copies
/// the result to `out`.
template <class Call>
void repeat(std::int64_t count, const Borrowed& out, const Call& call) {
  for (std::int64_t turn = 0; turn < count; ++turn) {
    static_cast<void>(call());
  }
  if (count == 0) {
    const auto result = call();
    std::memcpy(out.data, result.data(),
                static_cast<std::size_t>(result.size()) * sizeof(*result.data()));
  }
}
