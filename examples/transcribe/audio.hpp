// Reads a sound file as Whisper hears it: in one channel at 16 kHz. libsndfile decodes the file,
// and libsoxr changes its rate.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <sndfile.h>
#include <soxr.h>

#include "network.hpp"

namespace transcribe {

// It holds little more than what is looked at, however long the file is.
class AudioReader {
 public:
  explicit AudioReader(const std::filesystem::path& path);

  // The whole length, which a pipe does not tell.
  [[nodiscard]] std::optional<std::size_t> seconds() const;

  // Whether the file is a WAV that ends before its header says.
  [[nodiscard]] bool is_cut_short() const;

  // The next `count` samples, or all that are left. The reader stays where it is.
  Samples peek(nd::index_t count);

  // Moves on by some of the samples that `peek` gave.
  void skip(nd::index_t count);

 private:
  void read_block();
  [[noreturn]] void refuse(const std::string& reason) const;

  std::filesystem::path path_;
  SF_INFO format_{};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_;
  std::unique_ptr<soxr, decltype(&soxr_delete)> resampler_;
  std::vector<float> ahead_;
  bool has_ended_ = false;
};

}  // namespace transcribe
