// BERT's encoder (Devlin et al., 2019), with Sentence-BERT's mean pooling (Reimers and Gurevych,
// 2019). Activations have shape (sentences, length, width).
#include <cmath>
#include <limits>
#include <memory>
#include <string>
#include <utility>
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
using Weights = examples::Weights<Checkpoint, Place>;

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
  // The projections to queries, keys and values, stacked so that one product makes all three.
  Tensor weight;
  Tensor bias;
  Linear output;
  int heads;

  explicit Attention(const Weights& weights)
      : weight(stacked(weights / "self", "weight")),
        bias(stacked(weights / "self", "bias")),
        output(weights / "output.dense"),
        heads(weights.checkpoint.heads) {}

  static Tensor stacked(const Weights& weights, const char* name) {
    return nd::concat(
        {(weights / "query")[name], (weights / "key")[name], (weights / "value")[name]});
  }

  // The shape is (3, sentences, heads, length, width / heads). The pass that adds the bias also
  // puts the heads' matrices one after another, so that each later product is one batch.
  [[nodiscard]] Tensor project(const Tensor& x) const {
    const Tensor product =
        nd::matmul(x, weight.transpose()).reshape({x.shape(0), x.shape(1), 3, heads, -1});
    return nd::permute_dims(product, {2, 0, 3, 1, 4}) + bias.reshape({3, 1, heads, 1, -1});
  }

  auto operator()(const Tensor& x, const Mask& mask) const {
    const Tensor projections = project(x);
    const Tensor q = projections.slice(0);
    const Tensor k = projections.slice(1);
    const Tensor v = projections.slice(2);

    const auto scores = nd::matmul(q, k.transpose(2, 3)) * (1 / std::sqrt(q.shape(3)));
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

  Tensor operator()(const Ids& ids, const Mask& mask) const {
    Tensor x = embeddings(ids);
    for (const Layer& layer : layers) {
      x = layer(x, mask);
    }
    const Mask counted = mask.unsqueeze(-1);
    return nd::normalize(nd::sum(x * counted, 1) / nd::sum(counted, 1));
  }
};

#if defined(EMBED_ON_CUDA)

// A small batch takes less time to compute than its kernels take to launch. So when a shape comes
// twice in a row, as it does among sorted sentences, the network is recorded as a graph.
class Runner {
 public:
  explicit Runner(SentenceBert network) : network_(std::move(network)) {}

  Matrix operator()(const Batch& batch) {
    if (batch.ids.shape() != ids_.shape()) {
      graph_.reset();
      ids_ = batch.ids.to(Place{});
      mask_ = batch.mask.to(Place{});
      return network_(ids_, mask_).to(nd::Cpu{});
    }
    if (graph_ == nullptr) {
      graph_ = std::make_shared<nd::CudaGraph>(
          nd::capture(Place{}, [&] { embeddings_ = network_(ids_, mask_); }));
    }
    ids_.assign(batch.ids.to(Place{}));
    mask_.assign(batch.mask.to(Place{}));
    graph_->launch();
    return embeddings_.to(nd::Cpu{});
  }

 private:
  SentenceBert network_;
  Ids ids_;
  Mask mask_;
  Tensor embeddings_;
  std::shared_ptr<nd::CudaGraph> graph_;  // An Encoder must be copyable, and a graph is not.
};

#else

struct Runner {
  SentenceBert network;

  Matrix operator()(const Batch& batch) const { return network(batch.ids, batch.mask); }
};

#endif

}  // namespace

Encoder make_encoder(const Checkpoint& checkpoint) {
  return Runner{SentenceBert({checkpoint, ""})};
}

}  // namespace embed
