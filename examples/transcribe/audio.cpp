#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "audio.hpp"

namespace transcribe {
namespace {

constexpr nd::index_t block_frames = 4096;

// A rate outside these comes from a damaged header.
constexpr int lowest_rate = 1'000;
constexpr int highest_rate = 1'000'000;

}  // namespace

AudioReader::AudioReader(const std::filesystem::path& path)
    : path_(path), file_(nullptr, sf_close), resampler_(nullptr, soxr_delete) {
  if (std::filesystem::is_directory(path)) {
    refuse("it is a folder, not a file");
  }
  file_.reset(sf_open(path.string().c_str(), SFM_READ, &format_));
  if (file_ == nullptr) {
    refuse(sf_error(nullptr) == SF_ERR_UNRECOGNISED_FORMAT
               ? "it is not sound in a known format, such as WAV, FLAC, Ogg or MP3"
               : sf_strerror(nullptr));
  }
  if (format_.samplerate < lowest_rate || format_.samplerate > highest_rate) {
    refuse("its sample rate of " + std::to_string(format_.samplerate) +
           " Hz is not between 1 kHz and 1 MHz");
  }
  soxr_error_t error = nullptr;
  resampler_.reset(
      soxr_create(format_.samplerate, sample_rate, 1, &error, nullptr, nullptr, nullptr));
  if (error != nullptr) {
    refuse(error);
  }
  if (peek(1).size() == 0) {
    refuse("it has no samples");
  }
}

std::optional<std::size_t> AudioReader::seconds() const {
  if (format_.seekable == 0 || format_.frames == SF_COUNT_MAX) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(format_.frames / format_.samplerate);
}

bool AudioReader::is_cut_short() const {
  SF_CHUNK_INFO whole{.id = "RIFF", .id_size = 4, .datalen = 0, .data = nullptr};
  const SF_CHUNK_ITERATOR* const chunk = sf_get_chunk_iterator(file_.get(), &whole);
  return std::filesystem::is_regular_file(path_) && chunk != nullptr &&
         sf_get_chunk_size(chunk, &whole) == SF_ERR_NO_ERROR &&
         whole.datalen > std::filesystem::file_size(path_);
}

Samples AudioReader::peek(nd::index_t count) {
  while (!has_ended_ && std::ssize(ahead_) < count) {
    read_block();
  }
  return nd::wrap(ahead_).slice(nd::range(0, count)).clone();
}

void AudioReader::skip(nd::index_t count) { ahead_.erase(ahead_.begin(), ahead_.begin() + count); }

void AudioReader::read_block() {
  auto block = nd::empty<float>({block_frames, format_.channels});
  const sf_count_t frames = sf_readf_float(file_.get(), block.data(), block_frames);
  if (sf_error(file_.get()) != SF_ERR_NO_ERROR) {
    refuse(sf_strerror(file_.get()));
  }
  const Samples mono = nd::mean(block.slice(nd::range(0, frames)), 1);
  if (!nd::all(nd::isfinite(mono))) {
    refuse("it has a sample that is infinite or not a number");
  }

  // No input tells the resampler to give up the samples that it holds back.
  std::vector<float> resampled(
      static_cast<std::size_t>(block_frames * sample_rate / format_.samplerate + 1));
  std::size_t count = 0;
  const soxr_error_t error = soxr_process(resampler_.get(), frames > 0 ? mono.data() : nullptr,
                                          static_cast<std::size_t>(frames), nullptr,
                                          resampled.data(), resampled.size(), &count);
  if (error != nullptr) {
    refuse(error);
  }
  std::copy_n(resampled.begin(), count, std::back_inserter(ahead_));
  has_ended_ = frames == 0 && count == 0;
}

void AudioReader::refuse(const std::string& reason) const {
  throw std::runtime_error("cannot read '" + path_.string() + "': " + reason);
}

}  // namespace transcribe
