#pragma once

#include <ndfuse/ndfuse.hpp>

namespace bench {

/// nd::matmul from a file that is built without BLAS.
void built_in_matmul(const ndfuse::NDArray<float>& a, const ndfuse::NDArray<float>& b,
                     const ndfuse::NDArray<float>& out);

}  // namespace bench
