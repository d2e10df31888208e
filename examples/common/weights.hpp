// How a network finds its weights by name, and brings them to the place that it runs on.
#pragma once

#include <functional>
#include <string>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace examples {

using ReadTensor = std::function<nd::NDArray<float>(const std::string& name)>;

// The weights whose names start with a prefix: `(weights / "encoder" / "norm")["bias"]` is the
// tensor encoder.norm.bias, on the place. A checkpoint has a ReadTensor named `tensor`, beside its
// settings.
template <class Checkpoint, class Place>
struct Weights {
  const Checkpoint& checkpoint;
  std::string prefix;

  Weights operator/(const std::string& name) const { return {checkpoint, prefix + name + '.'}; }

  nd::NDArray<float, nd::DDim, Place> operator[](const char* name) const {
    return checkpoint.tensor(prefix + name).to(Place{});
  }
};

}  // namespace examples
