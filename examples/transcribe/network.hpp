// The network that turns sound into the scores of tokens.
#pragma once

#include <functional>
#include <span>

#include <ndfuse/ndfuse.hpp>

#include "../common/weights.hpp"

namespace transcribe {

using Samples = nd::NDArray<float, nd::Dim<1>>;
using Logits = nd::NDArray<float, nd::Dim<1>>;  // A score for each token of the vocabulary.

// Whisper hears one channel, a window of 30 seconds at a time.
inline constexpr nd::index_t sample_rate = 16'000;
inline constexpr nd::index_t window_samples = 30 * sample_rate;

struct Checkpoint {
  examples::ReadTensor tensor;
  int mel_bands;
  int encoder_layers;
  int encoder_heads;
  int decoder_layers;
  int decoder_heads;
};

// Appends one or more tokens to those that it was given before, and scores the token to follow.
using Predictor = std::function<Logits(std::span<const int> tokens)>;

// Listens to at most one window, and gives a predictor of its text.
using Network = std::function<Predictor(const Samples& sound)>;

// It runs on the place that network.cpp was built for, and takes and gives host arrays.
Network make_network(const Checkpoint& checkpoint);

}  // namespace transcribe
