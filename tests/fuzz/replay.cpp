// Gives a fuzz target each input of a corpus, in place of libFuzzer. corpus.py describes the file.
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  std::ifstream corpus(count == 2 ? arguments[1] : "");
  int inputs = 0;
  for (std::string line; std::getline(corpus, line);) {
    // It has exactly the input's size, so that AddressSanitizer sees a read past the end.
    std::vector<std::uint8_t> input(line.size() / 2);
    for (std::size_t index = 0; index < input.size(); ++index) {
      input[index] = static_cast<std::uint8_t>(std::stoi(line.substr(2 * index, 2), nullptr, 16));
    }
    std::cerr << ++inputs << ' ';  // The last number before a crash is the line that caused it.
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  if (inputs == 0) {
    std::cerr << "usage: replay CORPUS, which must not be empty\n";
    return 1;
  }
  return 0;
}
