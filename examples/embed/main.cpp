// Prints the lines of a text file that are nearest in meaning to a query.
#include <charconv>
#include <cstddef>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "search.hpp"

namespace {

constexpr std::string_view usage = R"(usage: ndfuse_embed MODEL FILE QUERY [COUNT]

Prints the COUNT lines of FILE (5 by default) that are nearest in meaning to QUERY, each after its
cosine similarity and its number. MODEL is a folder that examples/download.py has filled.
)";

// 0 for a word that is not a count.
std::size_t parse_count(const std::string& word) {
  std::size_t count = 0;
  const char* const end = word.data() + word.size();
  return std::from_chars(word.data(), end, count).ptr == end ? count : 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "--help") {
    std::cout << usage;
    return 0;
  }
  const std::size_t count = parse_count(argc == 5 ? argv[4] : "5");
  if (argc < 4 || argc > 5 || count == 0) {
    std::cerr << usage;
    return 2;
  }
  try {
    for (const auto& [similarity, line] : embed::search(argv[1], argv[2], argv[3], count)) {
      std::cout << std::fixed << std::setprecision(4) << similarity << '\t' << line.number << '\t'
                << line.text << '\n';
    }
    if (!std::cout.flush()) {
      throw std::runtime_error("cannot write the results");
    }
  } catch (const std::exception& error) {
    std::cerr << "embed: " << error.what() << '\n';
    return 1;
  }
}
