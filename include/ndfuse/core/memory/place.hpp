// Where an array's elements live, and so which back end evaluates it.
#pragma once

#include <concepts>

#include <ndfuse/core/error.hpp>

// What cudaStream_t points to. Declared here so that Cuda needs no CUDA header.
struct CUstream_st;

namespace ndfuse {

/// Host memory, evaluated on SIMD lanes and OpenMP threads.
struct Cpu {
  friend constexpr bool operator==(Cpu, Cpu) = default;
};

/// The memory of one CUDA device, evaluated in order on one stream of that device.
struct Cuda {
  int device = 0;
  CUstream_st* stream = nullptr;  ///< A `cudaStream_t`; null is the default stream.

  friend constexpr bool operator==(Cuda, Cuda) = default;
};

/// Either place, for an array whose place is known only at run time. It converts from and compares
/// with both.
class AnyPlace {
 public:
  constexpr AnyPlace() = default;
  constexpr AnyPlace(Cpu /*place*/) {}
  constexpr AnyPlace(Cuda place) : cuda_(place), is_cuda_(true) {}

  [[nodiscard]] constexpr bool is_cuda() const { return is_cuda_; }

  /// The device and the stream. Throws TypeError for the host.
  [[nodiscard]] constexpr Cuda cuda() const {
    if (!is_cuda_) {
      detail::fail<TypeError>("cuda: the place is Cpu");
    }
    return cuda_;
  }

  friend constexpr bool operator==(AnyPlace, AnyPlace) = default;

 private:
  Cuda cuda_;
  bool is_cuda_ = false;
};

namespace detail {

template <class P>
concept Place = std::same_as<P, Cpu> || std::same_as<P, Cuda>;

}  // namespace detail
}  // namespace ndfuse
