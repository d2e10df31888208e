// BERT's encoder (Devlin et al., 2019), with Sentence-BERT's mean pooling (Reimers and Gurevych,
// 2019). Activations have shape (sentences, length, width).
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "encoder.hpp"

#if defined(EMBED_ON_CUDA)
#include <ndfuse/cuda.hpp>
using Place = nd::Cuda;
#else
using Place = nd::Cpu;
#endif

namespace embed {
namespace {

using Tensor = nd::NDArray<float, nd::DDim, Place>;
using Ids = nd::NDArray<int, nd::DDim, Place>;
using Mask = nd::NDArray<bool, nd::DDim, Place>;

// The weights whose names start with a prefix.
struct Weights {
  const Checkpoint& checkpoint;
  std::string prefix;

  Weights operator/(const std::string& name) const { return {checkpoint, prefix + name + '.'}; }
  Tensor operator[](const char* name) const { return checkpoint.tensor(prefix + name).to(Place{}); }
};

// This and LayerNorm give lazy results, so each bias, activation, residual sum and norm joins the
// pass of whatever uses it.
struct Linear {
  Tensor weight;
  Tensor bias;

  explicit Linear(const Weights& weights) : weight(weights["weight"]), bias(weights["bias"]) {}

  auto operator()(const Tensor& x) const { return nd::matmul(x, weight.transpose()) + bias; }
};

struct LayerNorm {
  Tensor weight;
  Tensor bias;
  double eps;

  explicit LayerNorm(const Weights& weights)
      : weight(weights["weight"]), bias(weights["bias"]), eps(weights.checkpoint.eps) {}

  auto operator()(const nd::Expression auto& x) const {
    return nd::layer_norm(x, weight, bias, {.eps = eps});
  }
};

struct Embeddings {
  Tensor words;
  Tensor positions;
  Tensor segments;
  LayerNorm norm;

  explicit Embeddings(const Weights& weights)
      : words(weights["word_embeddings.weight"]),
        positions(weights["position_embeddings.weight"]),
        segments(weights["token_type_embeddings.weight"]),
        norm(weights / "LayerNorm") {}

  Tensor operator()(const Ids& ids) const {
    const auto first_positions = positions.slice(nd::range(0, ids.shape(1)));
    return norm(nd::take(words, ids, 0) + first_positions + segments.slice(0));
  }
};

struct Attention {
  Linear query;
  Linear key;
  Linear value;
  Linear output;
  int heads;

  explicit Attention(const Weights& weights)
      : query(weights / "self.query"),
        key(weights / "self.key"),
        value(weights / "self.value"),
        output(weights / "output.dense"),
        heads(weights.checkpoint.heads) {}

  // A view of shape (sentences, heads, length, width / heads).
  [[nodiscard]] Tensor split_heads(const Tensor& x) const {
    return x.reshape({x.shape(0), x.shape(1), heads, -1}).transpose(1, 2);
  }

  auto operator()(const Tensor& x, const Mask& mask) const {
    const Tensor q = split_heads(query(x));
    const Tensor k = split_heads(key(x));
    const Tensor v = split_heads(value(x));

    const auto scores = nd::matmul(q, k.transpose(2, 3)) / std::sqrt(q.shape(3));
    const Mask visible = mask.slice(nd::all, nd::newaxis, nd::newaxis);
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const Tensor shares = nd::softmax(nd::where(visible, scores, -infinity));
    return output(nd::matmul(shares, v).transpose(1, 2).reshape(x.shape()));
  }
};

struct Layer {
  Attention attention;
  LayerNorm attention_norm;
  Linear expand;
  Linear contract;
  LayerNorm output_norm;

  explicit Layer(const Weights& weights)
      : attention(weights / "attention"),
        attention_norm(weights / "attention.output.LayerNorm"),
        expand(weights / "intermediate.dense"),
        contract(weights / "output.dense"),
        output_norm(weights / "output.LayerNorm") {}

  Tensor operator()(const Tensor& x, const Mask& mask) const {
    const Tensor y = attention_norm(x + attention(x, mask));
    return output_norm(y + contract(nd::gelu(expand(y))));
  }
};

struct SentenceBert {
  Embeddings embeddings;
  std::vector<Layer> layers;

  explicit SentenceBert(const Weights& weights) : embeddings(weights / "embeddings") {
    for (int index = 0; index < weights.checkpoint.layers; ++index) {
      layers.emplace_back(weights / "encoder.layer" / std::to_string(index));
    }
  }

  Matrix operator()(const Batch& batch) const {
    const Mask mask = batch.mask.to(Place{});
    Tensor x = embeddings(batch.ids.to(Place{}));
    for (const Layer& layer : layers) {
      x = layer(x, mask);
    }
    const Mask counted = mask.unsqueeze(-1);
    const auto mean = nd::sum(x * counted, 1) / nd::sum(counted, 1);
    return nd::normalize(mean).to(nd::Cpu{});
  }
};

}  // namespace

Encoder make_encoder(const Checkpoint& checkpoint) { return SentenceBert({checkpoint, ""}); }

}  // namespace embed
