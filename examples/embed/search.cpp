#include <algorithm>
#include <cstddef>
#include <functional>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <utility>

#include "../common/progress.hpp"
#include "model.hpp"
#include "search.hpp"

namespace embed {
namespace {

// Lines that are embedded together: enough to sort into batches with little padding.
struct Chunk {
  std::vector<Line> lines;
  std::vector<Tokens> tokens;
};

// Empty at the end of the file. Blank lines are left out.
Chunk read_chunk(LineReader& reader, const Tokenizer& tokenize) {
  constexpr std::size_t most_tokens = 8192;
  constexpr std::size_t most_bytes = std::size_t{4} << 20;
  Chunk chunk;
  for (std::size_t tokens = 0, bytes = 0; tokens < most_tokens && bytes < most_bytes;) {
    std::optional<Line> line = reader.next();
    if (!line) {
      break;
    }
    if (Tokens sentence = tokenize(line->text); sentence.has_words()) {
      tokens += sentence.ids.size();
      bytes += line->text.size();
      chunk.lines.push_back(std::move(*line));
      chunk.tokens.push_back(std::move(sentence));
    }
  }
  return chunk;
}

// Reading is quick beside embedding, so a bad line is found at once. A pipe cannot be read twice.
std::optional<std::size_t> count_lines(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) {
    return std::nullopt;
  }
  std::size_t count = 0;
  for (LineReader reader(path); reader.next();) {
    ++count;
  }
  return count;
}

void keep_best(std::vector<Match>& matches, std::size_t count) {
  std::ranges::stable_sort(matches, std::greater{}, &Match::similarity);
  matches.resize(std::min(count, matches.size()));
}

}  // namespace

std::vector<Match> search(const std::filesystem::path& model_folder,
                          const std::filesystem::path& path, std::string_view query,
                          std::size_t count) {
  const Model model = load_model(model_folder);
  const Tokens asked = model.tokenize(query);
  if (!is_utf8(query) || !asked.has_words()) {
    throw std::runtime_error("the query must be UTF-8 text that is not blank");
  }
  const auto target = embed_all(model, {&asked, 1}).slice(0);

  examples::Progress progress("Searched", count_lines(path), "lines");
  LineReader reader(path);
  std::vector<Match> best;
  auto cut = std::ptrdiff_t{asked.was_cut};
  for (Chunk chunk; chunk = read_chunk(reader, model.tokenize), !chunk.lines.empty();) {
    const auto similarities = nd::eval(nd::vecdot(embed_all(model, chunk.tokens), target));
    for (std::size_t row = 0; row < chunk.lines.size(); ++row) {
      best.push_back({similarities(row), chunk.lines[row]});
    }
    if (best.size() / 2 > count) {
      keep_best(best, count);
    }
    cut += std::ranges::count(chunk.tokens, true, &Tokens::was_cut);
    progress.report(chunk.lines.back().number);
  }
  if (best.empty()) {
    throw std::runtime_error("'" + path.string() + "' has no text to search");
  }
  if (cut > 0) {
    std::cerr << "Texts of which only the first " << model.tokenize.most_tokens()
              << " tokens count: " << cut << '\n';
  }
  keep_best(best, count);
  return best;
}

}  // namespace embed
