// Crops or pads a photograph, with no resizing, and normalises it as ImageNet models expect: from
// bytes in (height, width, RGB) to floats in (RGB, 224, 224).
#include <algorithm>
#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

using Image = nd::NDArray<std::uint8_t, nd::Dim<3>>;
constexpr nd::index_t side = 224;

// The middle of an axis, or all of it if it is short.
auto middle(nd::index_t length) {
  const nd::index_t start = std::max<nd::index_t>(length - side, 0) / 2;
  return nd::range(start, start + side);
}

// A square from the middle of the image, with black around it where the image is too small.
Image crop_and_pad(const Image& image) {
  const Image crop = image.slice(middle(image.shape(0)), middle(image.shape(1)));
  const auto rows = side - crop.shape(0);
  const auto columns = side - crop.shape(1);
  return nd::pad(crop, {{rows / 2, rows - rows / 2}, {columns / 2, columns - columns / 2}, {0, 0}});
}

// One pass splits the channels, converts the bytes and scales them.
nd::NDArray<float> normalise(const Image& image) {
  const nd::NDArray<float> mean = {0.485, 0.456, 0.406};
  const nd::NDArray<float> deviation = {0.229, 0.224, 0.225};
  const auto planes = image.permute({2, 0, 1});
  return (planes / 255.F - mean.reshape({3, 1, 1})) / deviation.reshape({3, 1, 1});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: ndfuse_preprocess IMAGE.npy RESULT.npy\n";
    return 2;
  }
  try {
    const Image image = nd::load_npy<std::uint8_t, nd::Dim<3>>(argv[1]);
    if (image.shape(2) != 3 || image.size() == 0) {
      throw std::invalid_argument("the image must have shape (height, width, 3), and pixels");
    }
    nd::save_npy(argv[2], normalise(crop_and_pad(image)));
  } catch (const std::exception& error) {
    std::cerr << "preprocess: " << error.what() << '\n';
    return 1;
  }
}
