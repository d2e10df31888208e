// Checked calls into cuFFT, and the plans that are kept for them. The emulator cannot run cuFFT's
// kernels: there, the transform's definition stands in for it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <ndfuse/backend/cuda/kernels/grid.hpp>
#include <ndfuse/backend/cuda/runtime/memory.hpp>
#include <ndfuse/plan/fft/plan_cache.hpp>
#include <ndfuse/plan/fft/transform_plan.hpp>

#if defined(__CUDACC__)
#include <cufftXt.h>
#else
#include <complex>
#include <numbers>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

#if defined(__CUDACC__)

inline void check_cufft(cufftResult status, const char* call) {
  if (status != CUFFT_SUCCESS) {
    cuda_runtime::fail_library_call(call, status == CUFFT_ALLOC_FAILED, "cufftResult ",
                                    static_cast<int>(status));
  }
}

// A plan on the current device. It has no work area of its own, so streams can share it.
template <class Real>
class CufftPlan {
 public:
  explicit CufftPlan(const LineBatch& batch) : is_backward_(batch.is_backward) {
    constexpr cudaDataType real = sizeof(Real) == 4 ? CUDA_R_32F : CUDA_R_64F;
    constexpr cudaDataType pair = sizeof(Real) == 4 ? CUDA_C_32F : CUDA_C_64F;
    const bool is_from_real = batch.kind == TransformKind::real_to_complex;
    const bool is_to_real = batch.kind == TransformKind::complex_to_real;
    long long length = batch.length;
    // With none, cuFFT takes the lines to be dense rows. Only complex ones ever lie otherwise.
    long long* const extents = batch.from.stride == 1 ? nullptr : &length;
    check_cufft(cufftSetAutoAllocation(handle_.value, 0), "cufftSetAutoAllocation");
    check_cufft(cufftXtMakePlanMany(handle_.value, 1, &length, extents, batch.from.stride,
                                    batch.from.distance, is_from_real ? real : pair, extents,
                                    batch.to.stride, batch.to.distance, is_to_real ? real : pair,
                                    batch.count, &work_bytes_, pair),
                "cufftXtMakePlanMany");
  }

  void run(void* from, void* to, const Cuda& place) const {
    const Buffer work = cuda_runtime::allocate_device(to_index(work_bytes_), place);
    check_cufft(cufftSetStream(handle_.value, cuda_runtime::stream_of(place)), "cufftSetStream");
    if (work.data != nullptr) {
      check_cufft(cufftSetWorkArea(handle_.value, work.data), "cufftSetWorkArea");
    }
    check_cufft(cufftXtExec(handle_.value, from, to, is_backward_ ? CUFFT_INVERSE : CUFFT_FORWARD),
                "cufftXtExec");
  }

 private:
  struct Handle {
    Handle() { check_cufft(cufftCreate(&value), "cufftCreate"); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { static_cast<void>(cufftDestroy(value)); }

    cufftHandle value = 0;
  };

  Handle handle_;
  std::size_t work_bytes_ = 0;
  bool is_backward_;
};

#else

// As cuFFT does, it wants both arrays aligned as complex numbers. On the way to real numbers it
// spoils its input, and goes wrong unless bins 0 and n / 2 are real.
template <class Real>
class CufftPlan {
 public:
  explicit CufftPlan(const LineBatch& batch) : batch_(batch) {}

  void run(void* from, void* to, const Cuda& place) const {
    const auto addresses =
        reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to);
    if (addresses % (2 * sizeof(Real)) != 0) {
      fail<CudaError>("cuda: cuFFT was given a misaligned array");
    }
    const auto transform = [batch = batch_, from, to](index_t line) {
      transform_line(batch, line, static_cast<Real*>(from), static_cast<Real*>(to));
    };
    launch_for_each(batch_.count, transform, place);
  }

 private:
  static void transform_line(const LineBatch& batch, index_t line, Real* from, Real* to) {
    const index_t n = batch.length;
    const index_t in_parts = batch.kind == TransformKind::real_to_complex ? 1 : 2;
    const index_t out_parts = batch.kind == TransformKind::complex_to_real ? 1 : 2;
    const double turn = (batch.is_backward ? 2 : -2) * std::numbers::pi / static_cast<double>(n);
    std::vector<std::complex<double>> values;
    std::vector<std::complex<double>> roots;
    for (index_t k = 0; k < n; ++k) {
      roots.push_back(std::polar(1.0, turn * static_cast<double>(k)));
      if (out_parts == 1 && k > n / 2) {
        values.push_back(std::conj(values[to_size(n - k)]));
        continue;
      }
      Real* const at = from + (line * batch.from.distance + k * batch.from.stride) * in_parts;
      values.emplace_back(at[0], in_parts == 2 ? at[1] : 0);
      if (out_parts == 1) {
        at[0] = infinity<Real>;
      }
    }
    for (index_t k = 0; k < (in_parts == 1 ? n / 2 + 1 : n); ++k) {
      std::complex<double> sum;
      for (index_t term = 0; term < n; ++term) {
        sum += values[to_size(term)] * roots[to_size(term * k % n)];
      }
      Real* const at = to + (line * batch.to.distance + k * batch.to.stride) * out_parts;
      at[out_parts - 1] = static_cast<Real>(sum.imag());
      at[0] = static_cast<Real>(out_parts == 1 ? sum.real() + sum.imag() : sum.real());
    }
  }

  LineBatch batch_;
};

#endif

// The plans of one precision, on one device.
template <class Real>
class CufftPlans {
 public:
  // The device of the place is current.
  static void run(const LineBatch& batch, void* from, void* to, const Cuda& place) {
    auto& devices = cuda_runtime::process_wide<Devices>();
    const bool is_recorded = cuda_runtime::recording_of(place) != nullptr;
    // The stream and the work area are state of the plan, so it takes one call at a time.
    const std::scoped_lock lock(devices.mutex);
    const cuda_runtime::OutsideCapture may_allocate;
    devices.plans[place.device].fetch(batch, is_recorded)->run(from, to, place);
  }

 private:
  using Shared = std::shared_ptr<const CufftPlan<Real>>;

  struct Devices {
    std::mutex mutex;
    std::map<int, CufftPlans> plans;
  };

  // A graph reads the tables of its plans at each launch, and may belong to another library. So the
  // plans that have been recorded are kept for good, apart from the cache.
  Shared fetch(const LineBatch& batch, bool is_recorded) {
    for (const auto& [key, plan] : recorded_) {
      if (key == batch) {
        return plan;
      }
    }
    Shared plan = cache_.find(batch);
    const bool is_new = plan == nullptr;
    if (is_new) {
      plan = std::make_shared<const CufftPlan<Real>>(batch);
    }
    if (is_recorded) {
      recorded_.emplace_back(batch, plan);
    } else if (is_new) {
      cache_.add(batch, batch.length, plan);
    }
    return plan;
  }

  PlanCache<LineBatch, const CufftPlan<Real>> cache_;
  std::vector<std::pair<LineBatch, Shared>> recorded_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
