// Greedy decoding: the best token that the rules allow is chosen, until the text ends.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "network.hpp"

namespace transcribe {

// The tokens that steer Whisper. Those of text come before `end`, and the timestamps come last.
struct Rules {
  int end;
  int start;
  std::map<std::string, int> languages;  // By names such as "<|en|>".
  int transcribe;
  int no_timestamps;
  std::vector<int> suppressed;
  std::vector<int> suppressed_first;
  int latest_first_timestamp;  // In steps of 20 ms.
  std::size_t most_tokens;     // The prompt counts too.

  [[nodiscard]] int first_timestamp() const { return no_timestamps + 1; }
};

struct Passage {
  std::vector<int> tokens;  // Without the prompt and the end.
  int language;
  nd::index_t samples;  // How much of the sound the tokens cover.
};

// The value of `language` that asks for it to be detected.
inline constexpr int any_language = -1;

// Transcribes the first window of the sound. If more follows, the passage stops after the last
// phrase that ends within the window, so that the next one need not start within a word.
Passage decode(const Network& network, const Rules& rules, const Samples& sound, int language);

}  // namespace transcribe
