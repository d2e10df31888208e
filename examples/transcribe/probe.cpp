// Shows the model's steps to the scripts that compare it with PyTorch.
#include <chrono>
#include <ctime>
#include <exception>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "model.hpp"

namespace {

constexpr std::string_view usage = R"(usage: ndfuse_transcribe_probe MODEL FILE [LOGITS.npy]

Prints a line for each passage: the samples that it covers, and its tokens. With LOGITS.npy, it
instead saves the scores that follow the start token in the first window. For each line of the
standard input, it then transcribes that window, and prints the seconds on the clock, the seconds
of processor time, and the tokens.
)";

void print_tokens(const transcribe::Passage& passage) {
  for (const int token : passage.tokens) {
    std::cout << ' ' << token;
  }
  std::cout << '\n' << std::flush;
}

void time_on_request(const transcribe::Model& model, const transcribe::Samples& sound) {
  using Clock = std::chrono::steady_clock;
  for (std::string line; std::getline(std::cin, line);) {
    const auto start = Clock::now();
    const std::clock_t ticks = std::clock();
    const auto passage = decode(model.network, model.rules, sound, transcribe::any_language);
    std::cout << std::chrono::duration<double>(Clock::now() - start).count() << ' '
              << static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC;
    print_tokens(passage);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << usage;
    return 2;
  }
  try {
    const transcribe::Model model = transcribe::load_model(argv[1]);
    transcribe::AudioReader audio(argv[2]);
    if (argc == 3) {
      transcribe_all(model, audio, transcribe::any_language, [](const auto& passage) {
        std::cout << passage.samples;
        print_tokens(passage);
      });
    } else {
      const transcribe::Samples sound = audio.peek(transcribe::window_samples);
      nd::save_npy(argv[3], model.network(sound)(std::vector{model.rules.start}));
      time_on_request(model, sound);
    }
  } catch (const std::exception& error) {
    std::cerr << "probe: " << error.what() << '\n';
    return 1;
  }
}
