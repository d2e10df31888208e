// A sentence-transformers model in a folder, and the batches that it is fed.
#pragma once

#include <filesystem>
#include <span>

#include "encoder.hpp"
#include "tokenizer.hpp"

namespace embed {

struct Model {
  Tokenizer tokenize;
  Encoder encode;
};

// Throws for anything but an uncased BERT with mean pooling.
Model load_model(const std::filesystem::path& folder);

Batch pad_batch(std::span<const Tokens> sentences);

// The embeddings of one or more sentences, in their order. Those of like length share a batch.
Matrix embed_all(const Model& model, std::span<const Tokens> sentences);

}  // namespace embed
