// ndfuse's side of `heavy_calls.py fft`, and the direct calls of FFTW beside it.
#include <algorithm>
#include <complex>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <ndfuse/fft.hpp>

#include "repeated.hpp"

namespace {

struct Problem {
  const char* name;  // fft, ifft, rfft or irfft.
  Borrowed in;
  Borrowed out;
  std::int64_t first_axis;
  std::int64_t last_axis;  // It is the first or the next.
  std::int64_t is_double;
};

template <class Real>
void by_ndfuse(std::int64_t count, const Problem& problem) {
  const std::string_view name = problem.name;
  const auto x = problem.in.as<Real>();
  const auto z = problem.in.as<std::complex<Real>>();
  const nd::fft::Options along{.axis = problem.last_axis};
  const bool has_two = problem.first_axis != problem.last_axis;
  if (name == "fft") {
    repeat(count, problem.out, [&] { return has_two ? nd::fft::fft2(z) : nd::fft::fft(z, along); });
  } else if (name == "ifft") {
    repeat(count, problem.out,
           [&] { return has_two ? nd::fft::ifft2(z) : nd::fft::ifft(z, along); });
  } else if (name == "rfft") {
    repeat(count, problem.out,
           [&] { return has_two ? nd::fft::rfft2(x) : nd::fft::rfft(x, along); });
  } else {
    repeat(count, problem.out,
           [&] { return has_two ? nd::fft::irfft2(z) : nd::fft::irfft(z, along); });
  }
}

// What a user of FFTW would write for the same result: one plan for the whole problem, made
// beforehand, into an array that exists. An inverse is then scaled, and a transform to real numbers
// first copies its input, which it would destroy.
template <class Real>
class Direct {
  using Calls = nd::detail::Fftw<Real>;  // FFTW's own functions, for either precision.
  using Pair = typename Calls::Pair;

 public:
  explicit Direct(const Problem& problem)
      : name_(problem.name),
        in_(static_cast<Real*>(problem.in.data)),
        out_(static_cast<Real*>(problem.out.data)),
        numbers_(problem.out.as<Real>().size() * (name_ == "irfft" ? 1 : 2)),
        copy_(nd::empty<Real>(name_ == "irfft" ? 2 * problem.in.as<Real>().size() : 0)) {
    std::vector<typename Calls::Axis> axes;
    std::vector<typename Calls::Axis> loops;
    for (std::int64_t axis = 0; axis < problem.in.rank; ++axis) {
      const bool is_transformed = axis >= problem.first_axis && axis <= problem.last_axis;
      const std::int64_t extent = std::max(problem.in.shape[axis], problem.out.shape[axis]);
      (is_transformed ? axes : loops)
          .push_back({extent, problem.in.strides[axis], problem.out.strides[axis]});
      scale_ /= is_transformed && name_[0] == 'i' ? static_cast<Real>(extent) : 1;
    }
    const auto plan = [&](auto make, auto* from, auto* to, auto... sign) {
      return make(static_cast<int>(axes.size()), axes.data(), static_cast<int>(loops.size()),
                  loops.data(), from, to, sign..., FFTW_ESTIMATE);
    };
    if (name_ == "rfft") {
      plan_ = plan(Calls::plan_from_real, in_, pairs(out_));
    } else if (name_ == "irfft") {
      plan_ = plan(Calls::plan_to_real, pairs(copy_.data()), out_);
    } else {
      plan_ = plan(Calls::plan_complex, pairs(in_), pairs(out_),
                   name_ == "fft" ? FFTW_FORWARD : FFTW_BACKWARD);
    }
  }

  Direct(const Direct&) = delete;
  Direct& operator=(const Direct&) = delete;
  ~Direct() { Calls::destroy(plan_); }

  void run(std::int64_t count) const {
    const bool is_from_real = name_ == "rfft";
    const auto copied = static_cast<std::size_t>(copy_.size()) * sizeof(Real);
    const Real scale = scale_;
    for (std::int64_t turn = 0; turn < count; ++turn) {
      if (is_from_real) {
        Calls::run_from_real(plan_, in_, pairs(out_));
      } else if (copied != 0) {
        std::memcpy(copy_.data(), in_, copied);
        Calls::run_to_real(plan_, pairs(copy_.data()), out_);
      } else {
        Calls::run_complex(plan_, pairs(in_), pairs(out_));
      }
      for (Real& number : std::span(out_, static_cast<std::size_t>(scale == 1 ? 0 : numbers_))) {
        number *= scale;
      }
    }
  }

 private:
  static Pair* pairs(Real* numbers) { return reinterpret_cast<Pair*>(numbers); }

  std::string_view name_;
  Real* in_;
  Real* out_;
  std::int64_t numbers_;
  nd::NDArray<Real> copy_;
  Real scale_ = 1;
  typename Calls::Plan plan_;
};

// The plan of the problem that is being timed.
template <class Real>
std::unique_ptr<Direct<Real>> direct;

}  // namespace

extern "C" void ndfuse_fft(std::int64_t count, const Problem* problem) {
  (problem->is_double != 0 ? by_ndfuse<double> : by_ndfuse<float>)(count, *problem);
}

extern "C" void plan_direct_fft(const Problem* problem) {
  if (problem->is_double != 0) {
    direct<double> = std::make_unique<Direct<double>>(*problem);
  } else {
    direct<float> = std::make_unique<Direct<float>>(*problem);
  }
}

extern "C" void direct_fft(std::int64_t count, const Problem* problem) {
  if (problem->is_double != 0) {
    direct<double>->run(count);
  } else {
    direct<float>->run(count);
  }
}
