// The demo's command line.
#pragma once

#include <cmath>
#include <cstdlib>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace demo {

inline constexpr std::string_view usage =
    R"(usage: scripts/run demo [X.npy R.npy WEIGHT.npy BIAS.npy RESULT.npy] [--eps NUMBER]

Computes normalize(layer_norm(x + r, weight, bias)) in float32, and times it. x and r broadcast
together; the layer norm covers the weight's axes, and normalize the last axis. With no files, it
works on built-in data. With files, it saves the result to the last one.

  --eps NUMBER  the layer norm's eps (default 1e-5)
  --help        show this text

Exit status: 0 on success, 1 for files or shapes that cannot be used, 2 for a bad command line.
)";

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Files {
  std::string x;
  std::string residual;
  std::string weight;
  std::string bias;
  std::string result;
};

struct Arguments {
  std::optional<Files> files;
  double eps = 1e-5;
  bool wants_help = false;
};

inline double parse_eps(const std::string& text) {
  char* end = nullptr;
  const double eps = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(eps) || eps < 0) {
    throw UsageError("--eps needs a number that is not negative, but got '" + text + "'");
  }
  return eps;
}

inline Arguments parse_arguments(std::span<const std::string> words) {
  Arguments arguments;
  std::vector<std::string> paths;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--help" || *word == "-h") {
      return {.files = std::nullopt, .wants_help = true};
    }
    if (*word == "--eps") {
      if (++word == words.end()) {
        throw UsageError("--eps needs a number");
      }
      arguments.eps = parse_eps(*word);
    } else if (word->starts_with('-')) {
      throw UsageError("unknown option '" + *word + "'");
    } else {
      paths.push_back(*word);
    }
  }
  if (paths.size() == 5) {
    arguments.files = Files{paths[0], paths[1], paths[2], paths[3], paths[4]};
  } else if (!paths.empty()) {
    throw UsageError("expected 5 files or none, but got " + std::to_string(paths.size()));
  }
  return arguments;
}

}  // namespace demo
