// Prints what is said in a sound file.
#include <exception>
#include <iostream>
#include <string_view>

#include "transcript.hpp"

namespace {

constexpr std::string_view usage = R"(usage: ndfuse_transcribe MODEL FILE [LANGUAGE]

Prints what is said in FILE, which is WAV, FLAC, Ogg or MP3. LANGUAGE is a code such as en or de,
and is detected by default. MODEL is a folder that this has filled:

  python examples/download.py openai/whisper-tiny MODEL
)";

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "--help") {
    std::cout << usage;
    return 0;
  }
  if (argc != 3 && argc != 4) {
    std::cerr << usage;
    return 2;
  }
  try {
    transcribe::print_transcript(argv[1], argv[2], argc == 4 ? argv[3] : nullptr);
  } catch (const std::exception& error) {
    std::cerr << "transcribe: " << error.what() << '\n';
    return 1;
  }
}
