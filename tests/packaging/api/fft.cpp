// The record of the Fourier transforms.
#include <complex>

#include <ndfuse/fft.hpp>

#include "packaging/api/record.hpp"

namespace record::fourier {

using Spectra = Array<std::complex<float>, 2>;
extern Spectra z;

GIVES(nd::fft::fft(z), Spectra);
GIVES(nd::fft::ifft(z, nd::fft::Options{.axis = 0, .n = 8, .norm = nd::fft::Norm::ortho}), Spectra);
GIVES(nd::fft::rfft(x, {.norm = nd::fft::Norm::forward}), Spectra);
GIVES(nd::fft::irfft(z, {.norm = nd::fft::Norm::backward}), Array<float, 2>);
GIVES(nd::fft::hfft(z), Array<float, 2>);
GIVES(nd::fft::ihfft(x), Spectra);
GIVES(nd::fft::fftn(z, nd::fft::AxesOptions{.axes = {1, 0}, .s = {4, 4}}), Spectra);
GIVES(nd::fft::ifftn(z, {.axes = 0}), Spectra);
GIVES(nd::fft::rfftn(x), Spectra);
GIVES(nd::fft::rfftn(x, {.axes = nd::none, .s = nd::none}), Spectra);
GIVES(nd::fft::irfftn(z), Array<float, 2>);
GIVES(nd::fft::fft2(z), Spectra);
GIVES(nd::fft::ifft2(z), Spectra);
GIVES(nd::fft::rfft2(x), Spectra);
GIVES(nd::fft::irfft2(z), Array<float, 2>);
GIVES(nd::fft::fftfreq(8), Array<double, 1>);
GIVES(nd::fft::rfftfreq<float>(8, 0.1, nd::Cpu{}), Array<float, 1>);
GIVES(nd::fft::fftshift(x), Array<float, 2>);
GIVES(nd::fft::ifftshift(x, {0, 1}), Array<float, 2>);

}  // namespace record::fourier
