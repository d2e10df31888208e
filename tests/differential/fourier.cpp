#include <ndfuse/fft.hpp>

#include "call.hpp"

namespace differential {
namespace {

// The arguments are the norm, and then a flag and a value for the axes and for the lengths.
nd::fft::Options one_axis(const Call& call) {
  nd::fft::Options options{.norm = static_cast<nd::fft::Norm>(call.integer(1))};
  if (call.flag(2)) {
    options.axis = call.integer(3);
  }
  if (call.flag(4)) {
    options.n = call.integer(5);
  }
  return options;
}

nd::fft::AxesOptions several_axes(const Call& call) {
  nd::fft::AxesOptions options{.norm = static_cast<nd::fft::Norm>(call.integer(1))};
  if (call.flag(2)) {
    options.axes = call.list(3);
  }
  if (call.flag(4)) {
    options.s = call.list(5);
  }
  return options;
}

}  // namespace
}  // namespace differential

#define TRANSFORM(name, options, ...) GIVES(#name, (__VA_ARGS__), nd::fft::name(x, options(c)))

void differential::add_fourier() {
  TRANSFORM(fft, one_axis, Types<complex64, complex128, float>{} + Types<double, bool>{});
  TRANSFORM(ifft, one_axis, Types<complex64, complex128, double>{});
  TRANSFORM(rfft, one_axis, Types<float, double>{} + Types<float16, int16_t>{});
  TRANSFORM(irfft, one_axis, Types<complex64, complex128>{} + Types<float>{});
  TRANSFORM(hfft, one_axis, Types<complex64, complex128>{});
  TRANSFORM(ihfft, one_axis, Types<float, double>{});
  TRANSFORM(fftn, several_axes, Types<complex64, complex128, float>{});
  TRANSFORM(ifftn, several_axes, Types<complex64, complex128, double>{});
  TRANSFORM(rfftn, several_axes, Types<float, double>{});
  TRANSFORM(irfftn, several_axes, Types<complex64, complex128>{});
  TRANSFORM(fft2, several_axes, Types<complex64>{});
  TRANSFORM(ifft2, several_axes, Types<complex64>{});
  TRANSFORM(rfft2, several_axes, Types<float>{});
  TRANSFORM(irfft2, several_axes, Types<complex64>{});
  GIVES("fftshift", Types<float>{}, nd::fft::fftshift(x), nd::fft::fftshift(x, c.list(1)));
  GIVES("ifftshift", Types<float>{}, nd::fft::ifftshift(x), nd::fft::ifftshift(x, c.list(1)));
  GIVES("fftfreq", Types<float>{}, nd::fft::fftfreq(c.integer(1), c.real(2), x.place()));
  GIVES("rfftfreq", Types<float>{}, nd::fft::rfftfreq(c.integer(1), c.real(2), x.place()));
}

#undef TRANSFORM
