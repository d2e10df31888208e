#include <iostream>
#include <stdexcept>
#include <string>

#include "model.hpp"
#include "transcript.hpp"

namespace transcribe {

void print_transcript(const char* folder, const char* path, const char* language) {
  AudioReader audio(path);
  if (audio.is_cut_short()) {
    std::cerr << "transcribe: '" << path << "' is shorter than its header says\n";
  }
  const Model model = load_model(folder);
  bool has_words = false;
  const auto print = [&](const Passage& passage) {
    const std::string text = model.text(passage.tokens);
    if (!text.empty() && !(std::cout << text << '\n' << std::flush)) {
      throw std::runtime_error("cannot write the text");
    }
    has_words = has_words || !text.empty();
  };
  transcribe_all(model, audio, language == nullptr ? any_language : find_language(model, language),
                 print);
  if (!has_words) {
    std::cerr << "transcribe: nothing is said in '" << path << "'\n";
  }
}

}  // namespace transcribe
