// Shows the model's steps to the scripts that compare it with PyTorch. Each line of FILE is a
// sentence.
#include <chrono>
#include <exception>
#include <iostream>
#include <string_view>
#include <vector>

#include "lines.hpp"
#include "model.hpp"

namespace {

constexpr std::string_view usage = R"(usage: ndfuse_embed_probe MODEL FILE [RESULT.npy]

With no result, prints the tokens of each line. With one, saves the embeddings of the lines as one
padded batch. For each number on the standard input, it then runs that batch so many times, and
prints the seconds of each run.
)";

void print_tokens(const std::vector<embed::Tokens>& sentences) {
  for (const embed::Tokens& tokens : sentences) {
    for (const int id : tokens.ids) {
      std::cout << id << ' ';
    }
    std::cout << '\n';
  }
}

void time_on_request(const embed::Encoder& encode, const embed::Batch& batch) {
  using Clock = std::chrono::steady_clock;
  for (int runs = 0; std::cin >> runs;) {
    for (int run = 0; run < runs; ++run) {
      const auto start = Clock::now();
      encode(batch);
      std::cout << std::chrono::duration<double>(Clock::now() - start).count() << ' ';
    }
    std::cout << '\n' << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::cerr << usage;
    return 2;
  }
  try {
    const embed::Model model = embed::load_model(argv[1]);
    std::vector<embed::Tokens> sentences;
    for (embed::LineReader reader(argv[2]); const auto line = reader.next();) {
      sentences.push_back(model.tokenize(line->text));
    }
    if (argc == 3 || sentences.empty()) {
      print_tokens(sentences);
    } else {
      const embed::Batch batch = embed::pad_batch(sentences);
      nd::save_npy(argv[3], model.encode(batch));
      time_on_request(model.encode, batch);
    }
  } catch (const std::exception& error) {
    std::cerr << "probe: " << error.what() << '\n';
    return 1;
  }
}
