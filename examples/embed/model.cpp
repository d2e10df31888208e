#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "../common/model_folder.hpp"
#include "model.hpp"

namespace embed {
namespace {

using examples::Settings;

void require_mean_pooling(const std::filesystem::path& folder) {
  const Settings pooling(folder / "1_Pooling" / "config.json");
  pooling.require("pooling_mode", "mean");
  pooling.require("pooling_mode_mean_tokens", true);
  for (const std::string other :
       {"cls_token", "max_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken"}) {
    pooling.require("pooling_mode_" + other, false);
  }
  for (const auto& module : nlohmann::json::parse(examples::open_file(folder / "modules.json"))) {
    const std::string type = module.at("type");
    if (!type.ends_with("Transformer") && !type.ends_with("Pooling") &&
        !type.ends_with("Normalize")) {
      throw std::runtime_error("modules.json lists " + type + ", which is not supported");
    }
  }
}

// Padding included. It bounds the memory, and more would be no quicker.
constexpr std::size_t tokens_per_batch = 1024;

}  // namespace

Model load_model(const std::filesystem::path& folder) {
  const Settings network = examples::read_config(folder, "bert");
  network.require("hidden_act", "gelu");
  network.require("position_embedding_type", "absolute");
  const Settings tokens(folder / "tokenizer_config.json");
  for (const char* const key : {"do_lower_case", "strip_accents", "tokenize_chinese_chars"}) {
    tokens.require(key, true);
  }
  require_mean_pooling(folder);
  const Settings sentences(folder / "sentence_bert_config.json");

  return {Tokenizer(folder / "vocab.txt", sentences.positive<std::size_t>("max_seq_length")),
          make_encoder({.tensor = examples::open_weights(folder),
                        .layers = network.positive<int>("num_hidden_layers"),
                        .heads = network.positive<int>("num_attention_heads"),
                        .eps = network.positive<double>("layer_norm_eps")})};
}

Batch pad_batch(std::span<const Tokens> sentences) {
  const auto length = [](const Tokens& tokens) { return tokens.ids.size(); };
  const std::size_t longest = length(*std::ranges::max_element(sentences, {}, length));
  Batch batch{nd::zeros<int>({sentences.size(), longest}),
              nd::zeros<bool>({sentences.size(), longest})};
  for (std::size_t row = 0; row < sentences.size(); ++row) {
    const auto used = nd::range(0, length(sentences[row]));
    batch.ids.slice(row, used).assign(nd::wrap(sentences[row].ids));
    batch.mask.slice(row, used).fill(true);
  }
  return batch;
}

Matrix embed_all(const Model& model, std::span<const Tokens> sentences) {
  std::vector<std::size_t> order(sentences.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t index) { return sentences[index].ids.size(); });
  Matrix embeddings;
  for (std::size_t first = 0; first < order.size();) {
    const std::size_t fitting = tokens_per_batch / sentences[order[first]].ids.size();
    const auto chosen =
        std::span(order).subspan(first, std::clamp<std::size_t>(fitting, 1, order.size() - first));
    std::vector<Tokens> members;
    for (const std::size_t index : chosen) {
      members.push_back(sentences[index]);
    }
    const Matrix rows = model.encode(pad_batch(members));
    if (first == 0) {
      embeddings = nd::empty<float>({order.size(), rows.shape(1)});
    }
    nd::put(embeddings, nd::wrap(chosen), rows, 0);
    first += chosen.size();
  }
  return embeddings;
}

}  // namespace embed
