// Turns Whisper's tokens into text.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include <nlohmann/json.hpp>

#include "../common/model_folder.hpp"

namespace transcribe {

// A token stands for some bytes, which may be only a part of a character. As GPT-2's does, the file
// spells a printable byte of Latin-1 as that character, and the others as U+0100, U+0101 and so on.
class Vocabulary {
 public:
  explicit Vocabulary(const std::filesystem::path& path) {
    const examples::Settings file(path);
    for (const auto& entry : file.values().items()) {
      spellings_[file.get<int>(entry.key())] = entry.key();
    }
    int substitute = 0x100;
    for (int byte = 0; byte < 0x100; ++byte) {
      const bool is_printable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
      bytes_[is_printable ? byte : substitute++] = static_cast<char>(byte);
    }
  }

  // UTF-8 with no spaces at its start. The tokens from `end` on mark times and tasks, and are left
  // out.
  [[nodiscard]] std::string text(std::span<const int> tokens, int end) const {
    std::string bytes;
    for (const int token : tokens) {
      if (token < end) {
        bytes += unspell(spellings_.at(token));
      }
    }
    bytes.erase(0, bytes.find_first_not_of(' '));
    return replace_broken_characters(bytes);
  }

 private:
  // A character of a spelling takes one or two bytes of UTF-8.
  [[nodiscard]] std::string unspell(const std::string& spelling) const {
    std::string bytes;
    for (std::size_t index = 0; index < spelling.size(); ++index) {
      int character = static_cast<unsigned char>(spelling[index]);
      if (character >= 0x80) {
        character = (character & 0x1F) << 6 | (spelling[++index] & 0x3F);
      }
      bytes += bytes_.at(character);
    }
    return bytes;
  }

  // The model may stop within a character, which then becomes U+FFFD.
  static std::string replace_broken_characters(const std::string& bytes) {
    using Json = nlohmann::json;
    return Json::parse(Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  std::map<int, std::string> spellings_;
  std::map<int, char> bytes_;
};

}  // namespace transcribe
