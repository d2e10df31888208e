// Defines ndfuse's side of a workload. peers.py has PyTorch's, under the same name.
//
// The formulas are spread over many files only so that they compile in parallel. Any of the files
// can be left out of the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <cuda_runtime.h>

#include <ndfuse/cuda.hpp>

#include "../interface.hpp"

namespace nd = ndfuse;

namespace bench {

using nd::all, nd::bfloat16, nd::float16, nd::keepdims, nd::none, nd::range;

template <class T>
std::string dtype_name() {
  return nd::to_string(nd::dtype_of<T>);
}

inline nd::DDim shape_of(const RawArray& array) {
  return nd::make_ddim(std::span(array.shape, static_cast<std::size_t>(array.rank)));
}

/// Copies a row-major result, from the host or the device, if it is what PyTorch's would be.
template <class T>
void copy_out(const T* data, const nd::DDim& shape, nd::index_t size, const RawArray& answer) {
  if (dtype_name<T>() != answer.dtype || shape != shape_of(answer)) {
    throw std::runtime_error("the result's dtype or shape is not that of PyTorch's");
  }
  const std::size_t bytes = static_cast<std::size_t>(size) * sizeof(T);
  if (const auto status = cudaMemcpy(answer.data, data, bytes, cudaMemcpyDefault);
      status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

/// Evaluates into a new array, as PyTorch does, so both sides pay for an allocation from a pool.
template <class Result>
void evaluate(const Result& result, const RawArray* answer) {
  if constexpr (std::is_arithmetic_v<Result>) {
    if (answer != nullptr) {
      copy_out(&result, nd::DDim(), 1, *answer);
    }
  } else {
    const auto array = nd::eval(result);
    if (answer != nullptr) {
      if (!array.is_contiguous()) {
        throw std::runtime_error("the result is not row-major");
      }
      copy_out(array.data(), nd::DDim(array.shape()), array.size(), *answer);
    }
  }
}

/// Enters `formula` in the table, for operands with these element types.
template <class... Elements, class Formula>
void define(const std::string& name, Formula formula) {
  const std::string signature = (name + ... + (' ' + dtype_name<Elements>()));
  runners()[signature] = [formula](const RawArray* raw, std::int64_t calls,
                                   const RawArray* answer) {
    const auto wrap_next = [&raw]<class T>(std::type_identity<T>) {
      const RawArray& operand = *raw++;
      return nd::wrap(static_cast<T*>(operand.data), shape_of(operand), nd::Cuda{});
    };
    const std::tuple operands{wrap_next(std::type_identity<Elements>())...};
    for (std::int64_t call = 0; call < calls; ++call) {
      evaluate(std::apply(formula, operands), answer);
    }
  };
}

/// Runs a file's definitions when the library is loaded.
struct OnLoad {
  explicit OnLoad(void (*definitions)()) { definitions(); }
};

}  // namespace bench
