// From a DArray's run-time dtype and place to the NDArray that has them as types.
#pragma once

#include <cstring>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/ops/common/heavy.hpp>

// Whether a file can evaluate on a device must follow from its compiler alone, and not from what it
// includes, or two files of one build would define the functions below differently. The second
// macro is set by the project's tests, which run the kernels on an emulator.
#if defined(__CUDACC__) || defined(NDFUSE_EMULATE_CUDA)
#include <ndfuse/backend/cuda/backend.hpp>
#define NDFUSE_EVALUATES_CUDA 1
#else
#define NDFUSE_EVALUATES_CUDA 0
#endif

namespace ndfuse::detail {

template <Place P>
P typed_place([[maybe_unused]] const char* operation, AnyPlace place) {
  if (place.is_cuda() != std::same_as<P, Cuda>) {
    fail<TypeError>(operation, ": the array is on ", place.is_cuda() ? "Cuda" : "Cpu", ", not ",
                    place.is_cuda() ? "Cpu" : "Cuda", "; move it with .to()");
  }
  if constexpr (std::same_as<P, Cuda>) {
    return place.cuda();
  } else {
    return {};
  }
}

// The caller has checked the dtype, and that the array is writable if it is to be written.
template <class T, class P, class Dynamic>
NDArray<T, DDim, P> typed_as(const Dynamic& array, const P& place) {
  return Access::make<NDArray<T, DDim, P>>(Access::handle(array), place);
}

inline namespace NDFUSE_BUILD {

// Calls the function with a Cpu or a Cuda.
template <class Function>
auto with_place([[maybe_unused]] const char* operation, AnyPlace place, Function function) {
  if (place.is_cuda()) {
#if NDFUSE_EVALUATES_CUDA
    return function(place.cuda());
#else
    fail<CudaError>(operation, ": this file cannot work on Cuda arrays; compile it with nvcc");
#endif
  }
  return function(Cpu{});
}

// The handle of a new row-major array.
template <class P>
Handle<DDim> allocate_handle(const char* operation, DType dtype, const DDim& shape,
                             const P& place) {
  check_shape(operation, shape);
  const index_t bytes = product(shape) * itemsize(dtype);
  if (std::same_as<P, Cpu> && bytes != 0) {
    return Handle<DDim>::allocate(bytes, shape);
  }
  Buffer buffer = bytes == 0 ? Buffer{} : Backend<P>::allocate(bytes, place);
  return {buffer.data, std::move(buffer.owner), shape, contiguous_strides(shape)};
}

// Copies and fills move bits, so the dtypes of one size and alignment share a kernel.

template <class P>
NDFUSE_NOINLINE void copy_dynamic(const ArrayRef& to, const ArrayRef& from, DType dtype) {
  with_element_type(dtype, [&]<class T>() { copy_array<bits_t<T>, P>(to, from); });
}

template <class Bits, class P>
NDFUSE_NOINLINE void fill_bits(const char* operation, const Handle<DDim>& handle, const P& place,
                               const void* value) {
  const auto array = Access::make<NDArray<Bits, DDim, P>>(handle, place);
  write_array(operation, array,
              [&](const Region& /*numbers*/) { fill_array<Bits, P>(borrow(array), value); });
}

template <class P>
NDFUSE_NOINLINE void fill_dynamic(const char* operation, const Handle<DDim>& handle, DType dtype,
                                  const P& place, const void* value) {
  with_element_type(dtype,
                    [&]<class T>() { fill_bits<bits_t<T>>(operation, handle, place, value); });
}

// Between any two places.
template <class P, class Q>
void copy_bytes(void* to, const P& place, const void* from, const Q& source, index_t bytes) {
  if constexpr (std::same_as<P, Cpu> && std::same_as<Q, Cpu>) {
    std::memcpy(to, from, to_size(bytes));
  } else {
    Backend<std::conditional_t<std::same_as<P, Cpu>, Q, P>>::transfer(to, place, from, source,
                                                                      bytes);
  }
}

// A C++ scalar as an element of a type that was not known when the caller was compiled.
template <class T, class S>
T checked_scalar(const char* operation, S value) {
  if constexpr (converts_implicitly<S, T> || (std::integral<S> && std::same_as<T, bool>)) {
    return convert_scalar<T>(operation, value);
  } else {
    fail<TypeError>(operation, ": a value of ", dtype_name<S>(), " does not convert to ",
                    dtype_name<T>());
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
