// Finds the lines of a text file that are nearest in meaning to a query.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

#include "lines.hpp"

namespace embed {

struct Match {
  float similarity;
  Line line;
};

// The `count` nearest, best first. It holds only those and a chunk of lines, however long the file
// is, and reports its progress on the standard error.
std::vector<Match> search(const std::filesystem::path& model_folder,
                          const std::filesystem::path& path, std::string_view query,
                          std::size_t count);

}  // namespace embed
