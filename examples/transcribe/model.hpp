// A Whisper model in a folder, and its passage through a whole recording.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "audio.hpp"
#include "decoding.hpp"
#include "network.hpp"

namespace transcribe {

struct Model {
  Network network;
  Rules rules;
  std::function<std::string(std::span<const int> tokens)> text;
};

// Throws for anything but a multilingual Whisper.
Model load_model(const std::filesystem::path& folder);

// The token of a code such as "en". Throws for a language that the model lacks.
int find_language(const Model& model, const std::string& code);

// Calls `deliver` with each passage in turn, and reports progress on the standard error. If the
// language is to be detected, that of the first passage holds for all.
void transcribe_all(const Model& model, AudioReader& audio, int language,
                    const std::function<void(const Passage&)>& deliver);

}  // namespace transcribe
