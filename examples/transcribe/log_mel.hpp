// Whisper's input: the logarithm of the sound's power in bands of pitch, every 10 ms.
#pragma once

#include <cmath>

#include <ndfuse/fft.hpp>
#include <ndfuse/statistics.hpp>

#include "network.hpp"

namespace transcribe {

inline constexpr nd::index_t frame_samples = 400;
inline constexpr nd::index_t hop_samples = 160;

// Triangles of equal area, of shape (bands, frequencies). Each rises from the peak of the one
// before and falls to the peak of the next. The peaks are evenly spaced on Slaney's mel scale,
// which is linear up to 1 kHz (15 mels) and logarithmic above.
inline nd::NDArray<float> mel_filters(nd::index_t bands) {
  const double growth = std::log(6.4) / 27;
  const double highest = 15 + std::log(sample_rate / 2000.0) / growth;
  const auto mels = nd::linspace<double>(0, highest, bands + 2);
  const auto peaks =
      nd::eval(1000 * nd::where(mels < 15, mels / 15, nd::exp((mels - 15) * growth)));

  const auto low = peaks.slice(nd::range(0, -2), nd::newaxis);
  const auto peak = peaks.slice(nd::range(1, -1), nd::newaxis);
  const auto high = peaks.slice(nd::range(2, nd::none), nd::newaxis);
  const auto hertz = nd::fft::rfftfreq(frame_samples, 1.0 / sample_rate);
  const auto triangles = nd::minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak));
  return nd::relu(triangles) * 2 / (high - low);
}

template <class Place>
struct LogMel {
  using Tensor = nd::NDArray<float, nd::DDim, Place>;

  Tensor filters;
  Tensor taper = nd::hann<float>(frame_samples, {.sym = false}, Place{});

  explicit LogMel(nd::index_t bands) : filters(mel_filters(bands).to(Place{})) {}

  // The shape is (bands, 3000), since silence fills the window up.
  Tensor operator()(const Tensor& sound) const {
    const Tensor filled = nd::pad(sound, {0, window_samples - sound.size()});
    const Tensor centred =
        nd::pad(filled, {frame_samples / 2, frame_samples / 2}, {.mode = nd::PadMode::reflect});
    const auto frames = nd::sliding_window_view(centred, frame_samples)
                            .slice(nd::range(0, window_samples, hop_samples));
    const auto spectra = nd::fft::rfft(frames * taper);
    const Tensor power = nd::square(nd::real(spectra)) + nd::square(nd::imag(spectra));
    const Tensor bels = nd::log10(nd::maximum(nd::matmul(filters, power.transpose()), 1e-10F));
    return (nd::maximum(bels, nd::max(bels) - 8) + 4) / 4;
  }
};

}  // namespace transcribe
