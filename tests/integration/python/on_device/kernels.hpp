// The device functions of the extension that the tests on a GPU call.
#pragma once

#include <ndfuse/ndfuse.hpp>

namespace kernels {

template <class T>
using OnDevice = ndfuse::NDArray<T, ndfuse::DDim, ndfuse::Cuda>;

using Input = OnDevice<const float>;
using Floats = OnDevice<float>;

Floats layer_norm(const Input& x, const Input& weight, const Input& bias);
Floats doubled(const Input& x);
void add_one(const Floats& x);
Floats noise_like(const Input& x);
Floats too_large();

// Rows of the product of x with a matrix of twos, which is made on the default stream.
Floats rows_of_product(const Input& x, const OnDevice<const ndfuse::index_t>& rows);

void synchronize();
void empty_cache();

}  // namespace kernels
