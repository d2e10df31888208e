// The network that turns tokens into sentence embeddings.
#pragma once

#include <functional>

#include <ndfuse/ndfuse.hpp>

#include "../common/weights.hpp"

namespace embed {

using Matrix = nd::NDArray<float, nd::Dim<2>>;

// Sentences padded to one length. Both arrays have shape (sentences, length).
struct Batch {
  nd::NDArray<int, nd::Dim<2>> ids;
  nd::NDArray<bool, nd::Dim<2>> mask;  // False for padding.
};

struct Checkpoint {
  examples::ReadTensor tensor;
  int layers;
  int heads;
  double eps;
};

// Gives a row of length 1 for each sentence.
using Encoder = std::function<Matrix(const Batch&)>;

// It runs on the place that encoder.cpp was built for, and takes and gives host arrays. One
// thread may call it at a time.
Encoder make_encoder(const Checkpoint& checkpoint);

}  // namespace embed
