// A user's function, as the function of a call.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include <ndfuse/core/memory/place.hpp>
#include <ndfuse/functors/complex.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// nvcc refuses a call from our NDFUSE_FN adapters to a host function, even if no device runs it.
// It does not look inside this.
template <class Function>
struct HostFunction {
  [[no_unique_address]] Function function;

  template <class... Arguments>
  NDFUSE_HOST_CALLEE decltype(auto) operator()(Arguments&&... arguments) const {
    return function(std::forward<Arguments>(arguments)...);
  }
};

// What an adapter holds a user's function as, if it is to run on the place P.
#if defined(__CUDACC__)
template <class P, class Function>
using function_on_t =
    std::conditional_t<std::same_as<const P, const Cpu>, HostFunction<Function>, Function>;
#else
template <class P, class Function>
using function_on_t = Function;
#endif

// Back ends copy a call's function as bytes, into one that they default-construct, which a lambda
// with captures does not allow. The type is also the same to nvcc's host and device compilers,
// which see one lambda as two types with different traits.
template <class Function>
class BytesOf {
 public:
  BytesOf() = default;

  explicit BytesOf(const Function& function) : bytes_{} {
    if constexpr (!std::is_empty_v<Function>) {
      std::memcpy(bytes_, static_cast<const void*>(&function), sizeof(Function));
    }
  }

  [[nodiscard]] NDFUSE_FN const Function& get() const {
    const void* const address = bytes_;
    return *static_cast<const Function*>(address);
  }

 private:
  alignas(Function) std::byte bytes_[sizeof(Function)];
};

template <class Result, class Function, class... Elements>
struct UserFunction {
  using Output = Result;

  BytesOf<Function> function;

  NDFUSE_FN lane_t<Result> operator()(lane_t<Elements>... lanes) const {
    return std::bit_cast<lane_t<Result>>(Result(function.get()(element<Elements>(lanes)...)));
  }

 private:
  template <class T>
  NDFUSE_FN static T element(lane_t<T> lane) {
    if constexpr (ComplexNumber<T>) {
      return T(lane.re, lane.im);
    } else {
      return static_cast<T>(lane);
    }
  }
};

// It takes whatever an op does: batches where the back end has them, and otherwise numbers.
template <class T, class Function>
struct UserOp {
  using Output = T;
  static constexpr bool takes_batches = true;

  BytesOf<Function> function;

  template <class V, class... Others>
  NDFUSE_FN V operator()(const V& first, const Others&... others) const {
    return static_cast<V>(function.get()(first, others...));
  }
};

template <class Function>
concept TakesBatches = Function::takes_batches;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
