#include <cstddef>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "../common/model_folder.hpp"
#include "../common/progress.hpp"
#include "model.hpp"
#include "vocabulary.hpp"

namespace transcribe {
namespace {

using examples::Settings;

Rules read_rules(const Settings& generation, const Settings& network) {
  generation.require("is_multilingual", true);
  using Names = std::map<std::string, int>;
  Rules rules{.end = generation.positive<int>("eos_token_id"),
              .start = generation.positive<int>("decoder_start_token_id"),
              .languages = generation.get<Names>("lang_to_id"),
              .transcribe = generation.get<Names>("task_to_id")["transcribe"],
              .no_timestamps = generation.positive<int>("no_timestamps_token_id"),
              .suppressed = generation.get<std::vector<int>>("suppress_tokens"),
              .suppressed_first = generation.get<std::vector<int>>("begin_suppress_tokens"),
              .latest_first_timestamp = generation.positive<int>("max_initial_timestamp_index"),
              .most_tokens = network.positive<std::size_t>("max_target_positions")};
  if (rules.languages.empty() || rules.transcribe <= rules.end) {
    throw std::runtime_error("generation_config.json lacks the languages or the task transcribe");
  }
  return rules;
}

// Whisper makes words up for silence, such as "you". This is 80 dB below the loudest sound.
bool is_silent(const Samples& sound) { return nd::max(nd::abs(sound)) < 1e-4F; }

}  // namespace

Model load_model(const std::filesystem::path& folder) {
  const Settings network = examples::read_config(folder, "whisper");
  network.require("activation_function", "gelu");
  network.require("scale_embedding", false);
  network.require("tie_word_embeddings", true);
  const Rules rules = read_rules(Settings(folder / "generation_config.json"), network);
  return {
      .network = make_network({.tensor = examples::open_weights(folder),
                               .mel_bands = network.positive<int>("num_mel_bins"),
                               .encoder_layers = network.positive<int>("encoder_layers"),
                               .encoder_heads = network.positive<int>("encoder_attention_heads"),
                               .decoder_layers = network.positive<int>("decoder_layers"),
                               .decoder_heads = network.positive<int>("decoder_attention_heads")}),
      .rules = rules,
      .text = [vocabulary = Vocabulary(folder / "vocab.json"), end = rules.end](
                  std::span<const int> tokens) { return vocabulary.text(tokens, end); }};
}

int find_language(const Model& model, const std::string& code) {
  const auto found = model.rules.languages.find("<|" + code + "|>");
  if (found == model.rules.languages.end()) {
    throw std::runtime_error("the model has no language '" + code +
                             "'; give a code such as en, de or zh");
  }
  return found->second;
}

void transcribe_all(const Model& model, AudioReader& audio, int language,
                    const std::function<void(const Passage&)>& deliver) {
  examples::Progress progress("Transcribed", audio.seconds(), "seconds");
  nd::index_t done = 0;
  // One sample beyond the window tells whether more follows.
  for (Samples sound; sound = audio.peek(window_samples + 1), sound.size() > 0;) {
    const Samples window = sound.slice(nd::range(0, window_samples));
    const Passage passage = is_silent(window) ? Passage{{}, language, window.size()}
                                              : decode(model.network, model.rules, sound, language);
    deliver(passage);
    language = passage.language;
    audio.skip(passage.samples);
    done += passage.samples;
    progress.report(static_cast<std::size_t>(done / sample_rate));
  }
}

}  // namespace transcribe
