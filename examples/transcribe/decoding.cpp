#include <algorithm>
#include <limits>
#include <ranges>
#include <vector>

#include "decoding.hpp"

namespace transcribe {
namespace {

constexpr nd::index_t samples_per_timestamp = sample_rate / 50;
constexpr float never = -std::numeric_limits<float>::infinity();

int best_token(const Logits& logits) { return static_cast<int>(nd::argmax(logits)); }

void forbid(Logits& logits, const std::vector<int>& tokens) {
  nd::put(logits, nd::wrap(tokens), never, 0);
}

int detect_language(const Logits& logits, const Rules& rules) {
  const auto score = [&](int token) { return logits.at(token); };
  return std::ranges::max(std::views::values(rules.languages), {}, score);
}

// Each phrase must lie between two timestamps, and time must not run backwards:
//
//   <0.00> Good morning. <1.20> <1.50> How are you? <2.80> <3.00> end
//
// A phrase that is opened and left empty, as the last one here, goes on after the window.
void apply_timestamp_rules(Logits& logits, const Rules& rules, const std::vector<int>& tokens) {
  const int first = rules.first_timestamp();
  const auto is_timestamp = [&](int token) { return token >= first; };
  auto words = logits.slice(nd::range(0, first));
  auto times = logits.slice(nd::range(first, nd::none));
  logits.at(rules.no_timestamps) = never;
  if (tokens.empty()) {
    words.fill(never);
    times.slice(nd::range(rules.latest_first_timestamp + 1, nd::none)).fill(never);
    return;
  }

  const bool after_text = tokens.size() > 1 && !is_timestamp(tokens.end()[-2]);
  const bool has_closed = is_timestamp(tokens.back()) && after_text;
  const bool has_opened = is_timestamp(tokens.back()) && !after_text;
  const int latest = *std::ranges::find_if(std::views::reverse(tokens), is_timestamp) - first;
  times.slice(nd::range(0, has_closed ? latest : latest + 1)).fill(never);
  if (has_opened) {
    times.fill(never);
  } else if (has_closed) {
    words.slice(nd::range(0, rules.end)).fill(never);
  }
  // The probability of a pause is spread over many timestamps, so they compete as one.
  if (nd::logsumexp(times) > nd::max(words)) {
    words.fill(never);
  }
}

// Drops a last phrase that was opened and not closed, and ends the passage before it.
void drop_unfinished_phrase(Passage& passage, const Rules& rules) {
  const int first = rules.first_timestamp();
  const auto are_timestamps = [&](int left, int right) { return std::min(left, right) >= first; };
  const auto backwards = std::views::reverse(passage.tokens);
  const auto opening = std::ranges::adjacent_find(backwards, are_timestamps);
  if (opening == backwards.end() || (opening != backwards.begin() && backwards.front() >= first)) {
    return;
  }
  passage.tokens.erase(opening.base() - 1, passage.tokens.end());
  passage.samples =
      std::min(window_samples, (passage.tokens.back() - first) * samples_per_timestamp);
}

}  // namespace

Passage decode(const Network& network, const Rules& rules, const Samples& sound, int language) {
  const Samples window = sound.slice(nd::range(0, window_samples));
  const bool has_more = sound.size() > window.size();
  const Predictor predict = network(window);

  Logits logits = predict(std::vector{rules.start});
  Passage passage{.tokens = {},
                  .language = language == any_language ? detect_language(logits, rules) : language,
                  .samples = window.size()};
  std::vector input{passage.language, rules.transcribe};
  if (!has_more) {
    input.push_back(rules.no_timestamps);
  }

  for (std::size_t length = 1 + input.size(); length < rules.most_tokens; ++length) {
    logits = predict(input);
    forbid(logits, rules.suppressed);
    if (passage.tokens.empty()) {
      forbid(logits, rules.suppressed_first);
    }
    if (has_more) {
      apply_timestamp_rules(logits, rules, passage.tokens);
    }
    const int token = best_token(logits);
    if (token == rules.end) {
      break;
    }
    passage.tokens.push_back(token);
    input = {token};
  }
  if (has_more) {
    drop_unfinished_phrase(passage, rules);
  }
  return passage;
}

}  // namespace transcribe
