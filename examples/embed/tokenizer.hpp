// The WordPiece tokeniser of an uncased BERT.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lines.hpp"
#include "unicode.hpp"

namespace embed {

struct Tokens {
  std::vector<int> ids;  // From [CLS] to [SEP].
  bool was_cut = false;

  [[nodiscard]] bool has_words() const { return ids.size() > 2; }
};

class Tokenizer {
 public:
  // The vocabulary has a token on each line. `most_tokens` counts [CLS] and [SEP].
  Tokenizer(const std::filesystem::path& vocabulary, std::size_t most_tokens)
      : most_tokens_(most_tokens) {
    LineReader reader(vocabulary);
    while (auto line = reader.next()) {
      ids_[std::move(line->text)] = static_cast<int>(line->number - 1);
    }
    for (const std::string_view name : special_tokens) {
      if (!ids_.contains(std::string(name))) {
        throw std::runtime_error("'" + vocabulary.string() + "' has no " + std::string(name));
      }
    }
  }

  [[nodiscard]] std::size_t most_tokens() const { return most_tokens_; }

  // What does not fit is cut from the end. Bytes that are not UTF-8 are ignored.
  Tokens operator()(std::string_view text) const {
    Tokens tokens{{ids_.at("[CLS]")}};
    Word word;
    while (!text.empty() && tokens.ids.size() < most_tokens_) {
      if (const std::string_view name = special_token_at(text); !name.empty()) {
        finish(word, tokens);
        tokens.ids.push_back(ids_.at(std::string(name)));
        text.remove_prefix(name.size());
      } else {
        add(take_character(text), word, tokens);
      }
    }
    finish(word, tokens);
    if (tokens.ids.size() >= most_tokens_) {
      tokens.ids.resize(most_tokens_ - 1);
      tokens.was_cut = true;
    }
    tokens.ids.push_back(ids_.at("[SEP]"));
    return tokens;
  }

 private:
  static constexpr std::array<std::string_view, 5> special_tokens = {"[PAD]", "[UNK]", "[CLS]",
                                                                     "[SEP]", "[MASK]"};
  static constexpr std::size_t longest_word = 100;

  struct Word {
    std::string text;
    std::size_t letters = 0;
  };

  static std::string_view special_token_at(std::string_view text) {
    for (const std::string_view name : special_tokens) {
      if (text.starts_with(name)) {
        return name;
      }
    }
    return {};
  }

  void add(Character character, Word& word, Tokens& tokens) const {
    if (is_space(character)) {
      finish(word, tokens);
    } else if (!is_ignored(character)) {
      for_each_plain_letter(character, [&](Character letter) {
        const bool stands_alone = is_chinese(character) || is_punctuation(letter);
        if (stands_alone) {
          finish(word, tokens);
        }
        append_character(word.text, letter);
        ++word.letters;
        if (stands_alone) {
          finish(word, tokens);
        }
      });
    }
  }

  // Moves the word into the tokens, as its pieces or else as one [UNK].
  void finish(Word& word, Tokens& tokens) const {
    if (word.letters == 0) {
      return;
    }
    const std::size_t before = tokens.ids.size();
    if (word.letters > longest_word || !add_pieces(word.text, tokens.ids)) {
      tokens.ids.resize(before);
      tokens.ids.push_back(ids_.at("[UNK]"));
    }
    word = {};
  }

  // Takes the longest known piece each time. Those after the first are listed with "##" in front.
  bool add_pieces(std::string_view rest, std::vector<int>& ids) const {
    for (std::string_view prefix; !rest.empty(); prefix = "##") {
      std::string piece = std::string(prefix).append(rest);
      while (piece.size() > prefix.size() && !ids_.contains(piece)) {
        piece.pop_back();
      }
      if (piece.size() == prefix.size()) {
        return false;
      }
      ids.push_back(ids_.at(piece));
      rest.remove_prefix(piece.size() - prefix.size());
    }
    return true;
  }

  std::unordered_map<std::string, int> ids_;
  std::size_t most_tokens_;
};

}  // namespace embed
