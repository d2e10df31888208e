// The encoder behind C functions, so that on_gpu.py can run it and PyTorch in one process.
#include <algorithm>
#include <exception>
#include <iostream>
#include <string>

#include "encoder.hpp"

extern "C" {

// Gives the elements of a tensor, and writes its extents. The second of a vector's is 0.
using FindTensor = float* (*)(const char* name, nd::index_t* extents);

// Null after an error, which is printed. The encoder lasts as long as the process.
embed::Encoder* embed_create(FindTensor find, int layers, int heads, double eps) {
  const auto tensor = [find](const std::string& name) -> nd::NDArray<float> {
    nd::index_t extents[2] = {};
    float* const data = find(name.c_str(), extents);
    return nd::wrap(data,
                    extents[1] == 0 ? nd::DDim{extents[0]} : nd::DDim{extents[0], extents[1]});
  };
  try {
    return new embed::Encoder(embed::make_encoder({tensor, layers, heads, eps}));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return nullptr;
  }
}

// False after an error, which is printed.
bool embed_encode(embed::Encoder* encode, int* ids, bool* mask, nd::index_t sentences,
                  nd::index_t length, float* embeddings) {
  try {
    const embed::Matrix rows =
        (*encode)({nd::wrap(ids, {sentences, length}), nd::wrap(mask, {sentences, length})});
    std::copy_n(rows.data(), rows.size(), embeddings);
    return true;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return false;
  }
}
}
