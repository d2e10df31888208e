// Whisper's encoder and decoder (Radford et al., 2022, section 2.2). Activations have shape
// (length, width), and (heads, length, width / heads) within attention.
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#if defined(TRANSCRIBE_ON_CUDA)
#include <ndfuse/cuda.hpp>
#endif
#include <ndfuse/nn.hpp>

#include "log_mel.hpp"
#include "network.hpp"

namespace transcribe {
namespace {

#if defined(TRANSCRIBE_ON_CUDA)
using Place = nd::Cuda;
#else
using Place = nd::Cpu;
#endif

using Tensor = nd::NDArray<float, nd::DDim, Place>;
using Weights = examples::Weights<Checkpoint, Place>;

// A matrix of weights. Decoding waits for memory, so it is kept in 16 bits if that changes no
// value. That holds for OpenAI's models, which were trained so. The arithmetic is in float either
// way.
class Projection {
 public:
  explicit Projection(const Weights& weights) : weight_(narrowed(weights["weight"])) {}

  Tensor operator()(const Tensor& x) const {
    return std::visit([&](const auto& weight) -> Tensor { return nd::linear(x, weight); }, weight_);
  }

  [[nodiscard]] Tensor row(int index) const {
    return std::visit([&](const auto& weight) { return nd::astype<float>(weight.slice(index)); },
                      weight_);
  }

 private:
  using Halves = nd::NDArray<nd::float16, nd::DDim, Place>;

  static std::variant<Tensor, Halves> narrowed(const Tensor& weight) {
    Halves halves = nd::astype<nd::float16>(weight);
    if (nd::array_equal(halves, weight)) {
      return halves;
    }
    return weight;
  }

  std::variant<Tensor, Halves> weight_;
};

// The result is lazy, so the bias joins the pass of the activation or the residual sum.
struct Linear {
  Projection project;
  Tensor bias;

  explicit Linear(const Weights& weights) : project(weights), bias(weights["bias"]) {}

  auto operator()(const Tensor& x) const { return project(x) + bias; }
};

struct Convolution {
  Tensor weight;
  Tensor bias;

  explicit Convolution(const Weights& weights) : weight(weights["weight"]), bias(weights["bias"]) {}

  Tensor operator()(const Tensor& x, int stride) const {
    return nd::conv1d(x, weight, bias, {.stride = stride, .padding = 1});
  }
};

struct LayerNorm {
  Tensor weight;
  Tensor bias;

  explicit LayerNorm(const Weights& weights) : weight(weights["weight"]), bias(weights["bias"]) {}

  Tensor operator()(const Tensor& x) const { return nd::layer_norm(x, weight, bias); }
};

// What attention looks at.
struct Memory {
  Tensor keys;
  Tensor values;

  [[nodiscard]] Memory positions(nd::index_t first, nd::index_t end) const {
    return {keys.slice(nd::all, nd::range(first, end)),
            values.slice(nd::all, nd::range(first, end))};
  }

  void assign(const Memory& other) {
    keys.assign(other.keys);
    values.assign(other.values);
  }
};

struct Attention {
  Linear query;
  Projection key;
  Linear value;
  Linear output;
  int heads;

  Attention(const Weights& weights, int head_count)
      : query(weights / "q_proj"),
        key(weights / "k_proj"),
        value(weights / "v_proj"),
        output(weights / "out_proj"),
        heads(head_count) {}

  [[nodiscard]] Tensor split_heads(const Tensor& x) const {
    return x.reshape({x.shape(0), heads, -1}).transpose(0, 1).contiguous();
  }

  [[nodiscard]] Memory remember(const Tensor& x) const {
    return {split_heads(key(x)), split_heads(value(x))};
  }

  [[nodiscard]] Memory blank_memory(nd::index_t length) const {
    const nd::DDim shape{heads, length, value.bias.size() / heads};
    return {nd::zeros<float>(shape, Place{}), nd::zeros<float>(shape, Place{})};
  }

  auto operator()(const Tensor& x, const Memory& memory) const {
    const Tensor mixed =
        nd::scaled_dot_product_attention(split_heads(query(x)), memory.keys, memory.values);
    return output(mixed.transpose(0, 1).reshape(x.shape()));
  }
};

struct FeedForward {
  LayerNorm norm;
  Linear expand;
  Linear contract;

  explicit FeedForward(const Weights& weights)
      : norm(weights / "final_layer_norm"), expand(weights / "fc1"), contract(weights / "fc2") {}

  auto operator()(const Tensor& x) const { return contract(nd::gelu(expand(norm(x)))); }
};

struct EncoderBlock {
  LayerNorm norm;
  Attention attention;
  FeedForward feed_forward;

  explicit EncoderBlock(const Weights& weights)
      : norm(weights / "self_attn_layer_norm"),
        attention(weights / "self_attn", weights.checkpoint.encoder_heads),
        feed_forward(weights) {}

  Tensor operator()(const Tensor& x) const {
    const Tensor normed = norm(x);
    const Tensor y = x + attention(normed, attention.remember(normed));
    return y + feed_forward(y);
  }
};

struct Encoder {
  Convolution first;
  Convolution second;
  Tensor positions;
  std::vector<EncoderBlock> blocks;
  LayerNorm norm;

  explicit Encoder(const Weights& weights)
      : first(weights / "conv1"),
        second(weights / "conv2"),
        positions(weights["embed_positions.weight"]),
        norm(weights / "layer_norm") {
    for (int index = 0; index < weights.checkpoint.encoder_layers; ++index) {
      blocks.emplace_back(weights / "layers" / std::to_string(index));
    }
  }

  Tensor operator()(const Tensor& spectrogram) const {
    const Tensor features = nd::gelu(second(nd::gelu(first(spectrogram, 1)), 2));
    Tensor x = features.transpose() + positions;
    for (const EncoderBlock& block : blocks) {
      x = block(x);
    }
    return norm(x);
  }
};

// The keys and values of one decoder block. Those of the sound are computed once, and each token
// adds its own to those of the text.
struct Cache {
  Memory sound;
  Memory text;
};

struct DecoderBlock {
  LayerNorm self_norm;
  Attention self_attention;
  LayerNorm cross_norm;
  Attention cross_attention;
  FeedForward feed_forward;

  explicit DecoderBlock(const Weights& weights)
      : self_norm(weights / "self_attn_layer_norm"),
        self_attention(weights / "self_attn", weights.checkpoint.decoder_heads),
        cross_norm(weights / "encoder_attn_layer_norm"),
        cross_attention(weights / "encoder_attn", weights.checkpoint.decoder_heads),
        feed_forward(weights) {}

  // x is one token. It sees only itself and those before it, so no causal mask is needed.
  Tensor operator()(const Tensor& x, nd::index_t position, Cache& cache) const {
    const Tensor normed = self_norm(x);
    cache.text.positions(position, position + 1).assign(self_attention.remember(normed));
    const Tensor y = x + self_attention(normed, cache.text.positions(0, position + 1));
    const Tensor z = y + cross_attention(cross_norm(y), cache.sound);
    return z + feed_forward(z);
  }
};

struct Decoder {
  Projection vocabulary;  // It both embeds tokens and scores them.
  Tensor positions;
  std::vector<DecoderBlock> blocks;
  LayerNorm norm;

  struct State {
    std::vector<Cache> caches;
    nd::index_t position = 0;
  };

  explicit Decoder(const Weights& weights)
      : vocabulary(weights / "embed_tokens"),
        positions(weights["embed_positions.weight"]),
        norm(weights / "layer_norm") {
    for (int index = 0; index < weights.checkpoint.decoder_layers; ++index) {
      blocks.emplace_back(weights / "layers" / std::to_string(index));
    }
  }

  [[nodiscard]] State start(const Tensor& encoded) const {
    State state;
    for (const DecoderBlock& block : blocks) {
      state.caches.push_back({.sound = block.cross_attention.remember(encoded),
                              .text = block.self_attention.blank_memory(positions.shape(0))});
    }
    return state;
  }

  Tensor operator()(std::span<const int> tokens, State& state) const {
    Tensor x;
    for (const int token : tokens) {
      x = vocabulary.row(token) + positions.slice(state.position, nd::newaxis);
      for (std::size_t index = 0; index < blocks.size(); ++index) {
        x = blocks[index](x, state.position, state.caches[index]);
      }
      ++state.position;
    }
    return vocabulary(norm(x)).slice(0);
  }
};

struct Whisper {
  LogMel<Place> log_mel;
  Encoder encoder;
  Decoder decoder;

  explicit Whisper(const Weights& weights)
      : log_mel(weights.checkpoint.mel_bands),
        encoder(weights / "encoder"),
        decoder(weights / "decoder") {}
};

}  // namespace

Network make_network(const Checkpoint& checkpoint) {
  const auto whisper = std::make_shared<const Whisper>(Weights{checkpoint, "model."});
  return [whisper](const Samples& sound) -> Predictor {
    const Tensor encoded = whisper->encoder(whisper->log_mel(sound.to(Place{})));
    return [whisper, state = whisper->decoder.start(encoded)](std::span<const int> tokens) mutable {
      return Logits(whisper->decoder(tokens, state).to(nd::Cpu{}));
    };
  };
}

}  // namespace transcribe
