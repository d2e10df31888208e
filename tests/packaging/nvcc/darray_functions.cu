// Each function that takes a DArray. Only nvcc's front end reads this file, since generating the
// code for every dtype on both places takes minutes.
#include <ndfuse/cuda.hpp>

namespace nd = ndfuse;

nd::DArray every_function(const nd::DArray& x) {
  return nd::normalize(nd::layer_norm(x + x, x, x)) + 1;
}
