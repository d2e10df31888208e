// The evaluator of floor_divide and remainder, for integers and a divisor that is one number. It
// finds the reciprocal once, before the loop.
#pragma once

#include <ndfuse/backend/cpu/kernels/map_kernel.hpp>
#include <ndfuse/backend/cpu/simd/divisor.hpp>
#include <ndfuse/functors/math/rounding.hpp>

#if !defined(__CUDACC__)

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <std::integral T, class Element, bool Quotient, class Dividend>
class Apply<T, math::FlooredDivision<Element, Quotient>, Dividend, Splat<T>> : public Dividend {
 public:
  static constexpr int operations = 1 + Dividend::operations;

  explicit Apply(CallReader& reader) : Dividend(reader), divisor_(reader.take<T>()) {}

  template <bool Usual>
  [[nodiscard]] Batch<T> at(index_t column) const {
    const Batch<T> dividend = Dividend::template at<Usual>(column);
    return Quotient ? divisor_.quotient(dividend) : divisor_.remainder(dividend);
  }

 private:
  Divisor<T> divisor_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#endif
