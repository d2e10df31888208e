// A product from a file that is built without NDFUSE_USE_BLAS.
#pragma once

#include <ndfuse/ndfuse.hpp>

namespace test {

ndfuse::NDArray<float> square_without_blas(const ndfuse::NDArray<float>& x);

}  // namespace test
