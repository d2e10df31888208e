// The Fourier transforms on any place. tests/differential has the element types.
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "integration/fft/spectra.hpp"

#if defined(NDFUSE_TEST_CUDA)
#include "unit/backend/cuda/stream.hpp"
#endif

namespace transforms_test {

using nd::fft::Norm;
using test::array;
using test::Equals;
using test::Index;
using test::parts_of;
using test::read;
using test::spectrum;
using test::Tensor;

constexpr test::Tolerance close{0, 1e-5};

// The definition, along one axis of a tensor of parts. It gives the first `bins` of n bins. With
// `is_half`, the input is bins 0 to n / 2 of a symmetric spectrum.
Tensor by_definition(const Tensor& x, std::size_t axis, Index n, Index bins, double sign,
                     bool is_half = false) {
  test::Shape shape = x.shape;
  shape[axis] = bins;
  Tensor result = test::filled(shape, 0);
  const Index inner = test::row_major(shape).strides[axis];
  for (Index at = 0; at < test::count(shape); at += 2) {
    const Index first = at / inner / bins * x.shape[axis] * inner + at % inner;
    std::complex<double> sum;
    for (Index term = 0; term < n; ++term) {
      const bool is_mirrored = is_half && 2 * term > n;
      const Index from = is_mirrored ? n - term : term;
      if (from < x.shape[axis]) {
        const double* const parts = x.values.data() + first + from * inner;
        const auto turns = static_cast<double>(term * (at / inner % bins)) / static_cast<double>(n);
        sum += std::complex(parts[0], is_mirrored ? -parts[1] : parts[1]) *
               std::polar(1.0, sign * 2 * std::numbers::pi * turns);
      }
    }
    result.values[static_cast<std::size_t>(at)] = sum.real();
    result.values[static_cast<std::size_t>(at + 1)] = is_half ? 0 : sum.imag();
  }
  return result;
}

Tensor scaled(Tensor x, double factor) {
  for (double& value : x.values) {
    value *= factor;
  }
  return x;
}

Tensor with_zero_parts(const Tensor& real) {
  test::Shape shape = real.shape;
  shape.push_back(2);
  Tensor parts = test::filled(shape, 0);
  for (std::size_t index = 0; index < real.values.size(); ++index) {
    parts.values[2 * index] = real.values[index];
  }
  return parts;
}

// Random real and complex numbers of one shape, in random layouts.
struct Signals {
  Signals(test::Random& random, const test::Shape& shape)
      : real(test::sample(random, shape, {-1, 1})), real_parts(with_zero_parts(real.values)) {
    const test::Layout layout = random.source(shape);
    buffer = spectrum(random.values({test::reach(layout) + 1, 2}, {-1, 1}));
    before = parts_of(buffer);
    complex = test::view(buffer, layout);
    parts = parts_of(complex);
  }

  void check_that_nothing_changed() const {
    CHECK_THAT(read(real.array), Equals(real.values));
    CHECK_THAT(parts_of(buffer), Equals(before));
  }

  test::Sample<float> real;
  Tensor real_parts;
  test::Spectrum buffer;
  test::Spectrum complex;
  Tensor before = 0;
  Tensor parts = 0;
};

void check_along_one_axis(const Signals& x, std::size_t axis, Index n) {
  INFO("axis " << axis << ", n " << n << ", " << x.real.layout);
  const nd::fft::Options options{.axis = axis, .n = n};
  const double back = 1 / static_cast<double>(n);
  const test::Tolerance tolerance{0, 2e-6 * static_cast<double>(n)};
  const auto expected = [&](const Tensor& input, Index bins, double sign, bool is_half = false) {
    return Equals(scaled(by_definition(input, axis, n, bins, sign, is_half), sign > 0 ? back : 1),
                  tolerance);
  };
  const auto& real = x.real.array;
  CHECK_THAT(parts_of(nd::fft::fft(x.complex, options)), expected(x.parts, n, -1));
  CHECK_THAT(parts_of(nd::fft::ifft(x.complex, options)), expected(x.parts, n, 1));
  CHECK_THAT(parts_of(nd::fft::fft(real, options)), expected(x.real_parts, n, -1));
  CHECK_THAT(parts_of(nd::fft::ifft(real, options)), expected(x.real_parts, n, 1));
  CHECK_THAT(parts_of(nd::fft::rfft(real, options)), expected(x.real_parts, n / 2 + 1, -1));
  CHECK_THAT(parts_of(nd::fft::ihfft(real, options)), expected(x.real_parts, n / 2 + 1, 1));
  CHECK_THAT(with_zero_parts(read(nd::fft::irfft(x.complex, options))),
             expected(x.parts, n, 1, true));
  CHECK_THAT(with_zero_parts(read(nd::fft::hfft(x.complex, options))),
             expected(x.parts, n, -1, true));
  x.check_that_nothing_changed();
}

test::Shape small_shape(test::Random& random) {
  test::Shape shape(static_cast<std::size_t>(random.between(1, 4)));
  for (Index& extent : shape) {
    extent = random.between(1, shape.size() > 2 ? 4 : 12);
  }
  return shape;
}

TEST_CASE("a transform along one axis follows its definition, and leaves its input unchanged") {
  test::Random random(1807);
  for (int turn = 0; turn < 60; ++turn) {
    const test::Shape shape = small_shape(random);
    const auto axis = static_cast<std::size_t>(random.between(0, std::ssize(shape) - 1));
    const Index n = random.one_in(2) ? shape[axis] : random.between(1, 2 * shape[axis] + 1);
    check_along_one_axis(Signals(random, shape), axis, n);
  }
  // Several blocks of lines and a shorter one, as rows and as columns that lie far apart.
  check_along_one_axis(Signals(random, {2, 261, 4}), 2, 4);
  check_along_one_axis(Signals(random, {5, 1699}), 0, 5);
}

TEST_CASE("a transform along several axes is one along each, scaled by the lengths transformed") {
  test::Random random(1822);
  for (int turn = 0; turn < 60; ++turn) {
    const test::Shape shape = small_shape(random);
    const Signals x(random, shape);
    std::vector<std::size_t> axes;
    test::Shape lengths;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (axes.empty() || !random.one_in(3)) {
        const Index at = random.between(0, std::ssize(axes));
        axes.insert(axes.begin() + at, axis);
        lengths.insert(lengths.begin() + at, random.one_in(2) ? shape[axis] : random.between(1, 6));
      }
    }
    const auto along_others = [&](Tensor parts, double sign) {
      for (std::size_t which = 0; which + 1 < axes.size(); ++which) {
        parts = by_definition(parts, axes[which], lengths[which], lengths[which], sign);
      }
      return parts;
    };
    const Index n = lengths.back();
    const auto expected = [&](const Tensor& input, Index bins, double sign, bool is_half = false) {
      const Tensor sums =
          by_definition(along_others(input, sign), axes.back(), n, bins, sign, is_half);
      return Equals(scaled(sums, 1 / std::sqrt(static_cast<double>(test::count(lengths)))), close);
    };
    const nd::fft::AxesOptions options{.axes = axes, .s = lengths, .norm = Norm::ortho};
    INFO("axes " << options.axes.values << ", s " << options.s.values << ", " << x.real.layout);
    CHECK_THAT(parts_of(nd::fft::fftn(x.complex, options)), expected(x.parts, n, -1));
    CHECK_THAT(parts_of(nd::fft::ifftn(x.real.array, options)), expected(x.real_parts, n, 1));
    CHECK_THAT(parts_of(nd::fft::rfftn(x.real.array, options)),
               expected(x.real_parts, n / 2 + 1, -1));
    CHECK_THAT(with_zero_parts(read(nd::fft::irfftn(x.complex, options))),
               expected(x.parts, n, 1, true));
    x.check_that_nothing_changed();
  }
}

TEST_CASE("the inverse real transform ignores what a real signal cannot have") {
  const auto half = spectrum({{3, 2}, {4, 1, 0, 0, 0, 2}});
  CHECK_THAT(read(nd::fft::irfft(half)), Equals({4}, {1, 1, 1, 1}));
  const auto odd = array({5}, {3, -1, 4, 1, -5});
  CHECK_THAT(read(nd::fft::irfft(nd::fft::rfft(odd), {.n = 5})), Equals(read(odd), close));
  CHECK(nd::fft::irfft(nd::fft::rfft(odd)).shape() == nd::DDim(4));
}

TEST_CASE("each norm divides its own direction, by the padded length") {
  const auto x = array({2}, {4, 4});
  const auto first = [](const test::Spectrum& z) { return parts_of(z).values[0]; };
  CHECK(first(nd::fft::fft(x, {.n = 4})) == 8);
  CHECK(first(nd::fft::fft(x, {.n = 4, .norm = Norm::ortho})) == 4);
  CHECK(first(nd::fft::fft(x, {.n = 4, .norm = Norm::forward})) == 2);
  CHECK(first(nd::fft::ifft(x, {.n = 4})) == 2);
  CHECK(first(nd::fft::ifft(x, {.n = 4, .norm = Norm::ortho})) == 4);
  CHECK(first(nd::fft::ifft(x, {.n = 4, .norm = Norm::forward})) == 8);
}

TEST_CASE("the transforms have NumPy's defaults for their axes and lengths") {
  const auto x = array(test::filled({2, 3, 6}, 1));
  const auto z = nd::fft::rfftn(x + x);
  CHECK(z.shape() == nd::DDim(2, 3, 4));
  CHECK(parts_of(z).values[0] == 72);
  CHECK(parts_of(nd::fft::fft2(x)).values[0] == 18);
  CHECK(parts_of(nd::fft::rfft(x)).values[0] == 6);
  CHECK(nd::fft::irfftn(z).shape() == x.shape());
  CHECK(nd::fft::fftn(x, {.s = {4, -1}}).shape() == nd::DDim(2, 4, 6));
  CHECK(nd::fft::irfftn(z, {.axes = {2, 1}, .s = {-1, -1}}).shape() == nd::DDim(2, 4, 4));
  CHECK(nd::fft::rfftn(x, {.axes = 0}).shape() == nd::DDim(2, 3, 6));
  CHECK_THAT(parts_of(nd::fft::fftn(x, {.axes = {}})), Equals(with_zero_parts(read(x))));
  CHECK_THAT(parts_of(nd::fft::ifftn(x.slice(0, 0, 0))), Equals({2}, {1, 0}));
}

TEST_CASE("an empty stack gives an empty result, and a padded empty axis gives zeros") {
  const auto none = array(test::filled({0, 4}, 1));
  CHECK(nd::fft::rfft(none).shape() == nd::DDim(0, 3));
  CHECK_THAT(parts_of(nd::fft::fft2(none, {.s = {2, 3}})), Equals(test::filled({2, 3, 2}, 0)));
}

TEST_CASE("a transform names the axis or the length that it cannot take") {
  const auto x = array(test::filled({0, 1}, 1));
  const auto z = spectrum(test::filled({3, 1, 2}, 1));
  CHECK_ERROR(nd::fft::fft(x, {.axis = 2}), nd::IndexError, "fft", "axis 2");
  CHECK_ERROR(nd::fft::fft(x, {.n = 0}), nd::ValueError, "fft", "points is 0");
  CHECK_ERROR(nd::fft::rfft(x, {.axis = 0}), nd::ShapeError, "rfft", "axis 0", "(0, 1)");
  CHECK_ERROR(nd::fft::irfft(z), nd::ShapeError, "irfft", "axis -1", "(3, 1)");
  CHECK_ERROR(nd::fft::fft(z, {.n = Index{1} << 60}), nd::ShapeError, "fft", "too many");
  CHECK_ERROR(nd::fft::fftn(z, {.axes = {0, -2}}), nd::IndexError, "fftn", "twice");
  CHECK_ERROR(nd::fft::fftn(z, {.axes = 0, .s = {2, 2}}), nd::ValueError, "fftn", "(2, 2)", "(0)");
  CHECK_ERROR(nd::fft::fftn(z, {.s = -2}), nd::ValueError, "fftn", "points is -2");
  CHECK_ERROR(nd::fft::fft2(z.slice(0)), nd::IndexError, "fft2", "axis -2");
  CHECK_ERROR(nd::fft::rfftn(x, {.axes = {}}), nd::IndexError, "rfftn", "needs an axis");
  CHECK_ERROR(nd::fft::fftshift(x, 2), nd::IndexError, "fftshift", "axis 2");
  CHECK_ERROR(nd::fft::fftfreq(0, 1, test::Place{}), nd::ValueError, "fftfreq", "points is 0");
  CHECK_ERROR(nd::fft::rfftfreq(4, 0, test::Place{}), nd::ValueError, "rfftfreq", "is 0");
}

TEST_CASE("fftshift sorts the frequencies of fftfreq, and ifftshift undoes it") {
  const auto frequencies = [](Index n, double d) -> test::Array<float> {
    return nd::fft::fftfreq<float>(n, d, test::Place{});
  };
  const auto odd = frequencies(5, 0.2);
  CHECK_THAT(read(odd), Equals({5}, {0, 1, 2, -2, -1}));
  CHECK_THAT(read(nd::fft::fftshift(odd)), Equals({5}, {-2, -1, 0, 1, 2}));
  CHECK_THAT(read(nd::fft::ifftshift(nd::fft::fftshift(odd))), Equals(read(odd)));
  CHECK_THAT(read(frequencies(4, 0.5)), Equals({4}, {0, 0.5, -1, -0.5}));
  CHECK_THAT(read(nd::fft::rfftfreq<float>(4, 0.5, test::Place{})), Equals({3}, {0, 0.5, 1}));

  const auto m = array({2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK_THAT(read(nd::fft::fftshift(m)), Equals({2, 3}, {6, 4, 5, 3, 1, 2}));
  CHECK_THAT(read(nd::fft::ifftshift(m, -1)), Equals({2, 3}, {2, 3, 1, 5, 6, 4}));
}

#if defined(NDFUSE_TEST_CUDA)
TEST_CASE("a graph records transforms on the stream of their input") {
  const test::Stream stream;
  const auto x = array({2, 4}, {1, 2, 3, 4, 5, 6, 7, 8}).to(stream.place());
  const auto y = x.clone();
  const auto round_trip = [&] { y.assign(nd::fft::irfft2(nd::fft::rfft2(x))); };
  round_trip();
  auto graph = nd::capture(stream.place(), round_trip);
  x.fill(3);
  graph.launch();
  CHECK_THAT(read(y), Equals(test::filled({2, 4}, 3), close));
}
#endif

}  // namespace transforms_test
